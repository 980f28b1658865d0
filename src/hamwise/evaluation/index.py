"""Read an index in the style of TREC's spam track: a label and a path on each line."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from hamwise import mailboxes
from hamwise.errors import InputError
from hamwise.evaluation.trial import Case, require_both_labels
from hamwise.filter.parallel import read_all
from hamwise.limits import MAX_MESSAGE_BYTES, MIB
from hamwise.mailboxes.texts import read_texts
from hamwise.text import Text
from hamwise.values import LABELS, Reading

MAX_INDEX_CHARS = 64 * MIB  # a million lines; TREC's largest index has 92,000
_MAX_QUOTED = 200  # characters of a bad line that an error shows
_SPELLINGS = {word: label for label in LABELS for word in (label, label.capitalize())}


def read_index(path: str) -> list[Case]:
    """Return the messages that an index lists. All lines are checked now, and not during a long replay."""
    try:
        with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
            text = file.read(MAX_INDEX_CHARS + 1)
    except OSError as error:
        raise InputError(f"Cannot read the index {path}: {error.strerror}. Check the path.") from error
    if len(text) > MAX_INDEX_CHARS:
        raise InputError(f"{path} is over {MAX_INDEX_CHARS // MIB} MiB, the limit for an index.")
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text. Save the index in that encoding.")
    folder = os.path.dirname(path) or os.curdir
    cases = [
        _case(line.strip(), folder, f"{path}, line {number}")
        for number, line in enumerate(text.split("\n"), 1)
        if line.strip()
    ]
    require_both_labels((case.label for case in cases), path)
    if not any(case.learn for case in cases):
        raise InputError(
            f"Every label in {path} has a capital, which means `score, but do not learn`. "
            "Write `spam` and `ham` on the lines to learn from."
        )
    return cases


def _case(line: str, folder: str, place: str) -> Case:
    word, *name = line.split(None, 1)
    if word not in _SPELLINGS or not name:
        raise InputError(
            f"{place}: expected spam, ham, Spam or Ham, then a space and a path, not {line[:_MAX_QUOTED]!r}."
        )
    source = os.path.join(folder, name[0])
    if not os.path.isfile(source):
        raise InputError(
            f"{place}: there is no file {name[0][:_MAX_QUOTED]!r}. Paths start from the index's folder."
        )
    if not os.access(source, os.R_OK):
        raise InputError(f"{place}: {source} cannot be read. Check its permissions.")
    return Case(source, _SPELLINGS[word], word.islower())


def in_index_order(cases: Iterable[Case], *, is_text: bool = False) -> Iterator[tuple[Reading, Case]]:
    """Read the file of each case as one message, or with `is_text` as one plain text."""
    return read_all(((_one_text if is_text else _one_message)(case.source), case) for case in cases)


def _one_text(path: str) -> Text:
    """Read the file as `classify --text` does. An empty one is kept, so that every line is scored."""
    item = next(read_texts([path]))
    if isinstance(item, mailboxes.Entry):
        return Text(item.raw.decode())
    if item.reason == "empty":
        return Text("")
    raise InputError(item.message)


def _one_message(path: str) -> bytes:
    """Read a file as `classify` does. If that does not give exactly one message, return its bytes."""
    with suppress(InputError):
        match list(islice(mailboxes.read([path]), 2)):
            case [mailboxes.Entry(raw=raw)]:
                return raw
    with open(path, "rb") as file:
        return file.read(min(os.path.getsize(path), MAX_MESSAGE_BYTES))
