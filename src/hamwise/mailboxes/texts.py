"""Read files as plain text, for `--text`. Each file is one text, whatever it begins with.

The bytes of each `Entry` from here are UTF-8 without a byte order mark.
"""

import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext

from hamwise import limits
from hamwise.mailboxes.entries import (
    Entry,
    Skipped,
    SkipTally,
    display_name,
    empty,
    skipped,
    too_large,
    unreadable,
)
from hamwise.mailboxes.labelling import Source
from hamwise.mailboxes.names import FolderNames
from hamwise.mailboxes.planning import Plan, Row
from hamwise.mailboxes.reading import no_messages
from hamwise.mailboxes.tree import File, Root, roots, walk
from hamwise.values import Label


class TextPlan(Plan):
    """A plan whose files are texts. Each has the label that its path was given with."""

    def messages(
        self, on_sent: Callable[[Entry], object] | None = None
    ) -> Iterator[tuple[Entry, Label] | Skipped]:
        """Read the paths again, and yield each text with its label. No text counts as sent mail."""
        for root, label in self.sources:
            if label:
                yield from (item if isinstance(item, Skipped) else (item, label) for item in _texts(root))


def plan_texts(spam: Sequence[str], ham: Sequence[str]) -> Plan:
    """Count the texts under the paths. Raises InputError for a path that is missing or has no files."""
    labels: list[Label] = ["spam" if at < len(spam) else "ham" for at in range(len(spam) + len(ham))]
    sources = tuple(map(Source, roots([*spam, *ham]), labels))
    pipes, unread = [], SkipTally()
    counts: Counter[tuple[str, Label | None]] = Counter()
    for root, label in sources:
        if root.kind == "stream":
            pipes.append(Row(display_name(root.path), label, None))
            continue
        for item in _texts(root):
            if isinstance(item, Skipped):
                unread.add(item)
            else:
                counts[root.path, label] += 1
    rows = (*(Row(path, label, count) for (path, label), count in counts.items()), *pipes)
    return TextPlan(rows, None if pipes else counts.total(), "stated", sources, FolderNames(), unread)


def read_texts(paths: Sequence[str]) -> Iterator[Entry | Skipped]:
    """Stream the text of each file under `paths`. A missing path raises InputError at once."""
    return (item for root in roots(paths) for item in _texts(root))


def _texts(root: Root) -> Iterator[Entry | Skipped]:
    is_empty = True
    for step in walk(root):
        if isinstance(step, File | Skipped):
            is_empty = False
            yield step if isinstance(step, Skipped) else _read_file(step)
    if is_empty:
        raise no_messages(root)


def _read_file(file: File) -> Entry | Skipped:
    raw = bytearray()
    try:
        with (
            nullcontext(sys.stdin.buffer.read)
            if file.path == "-"
            else file.storage.reading(file.path) as read
        ):
            while chunk := read(limits.MIB):
                raw += chunk
                if len(raw) > limits.MAX_MESSAGE_BYTES:
                    return too_large(file.path)
        text: str | None = raw.decode("utf-8-sig")
    except OSError as error:
        return unreadable(file.path, error)
    except UnicodeDecodeError:
        text = None
    if text is None or "\0" in text:  # UTF-16 without its mark is valid UTF-8, but full of zeros
        return skipped(file.path, "not-utf-8", "is not UTF-8 text. Save it in that encoding.")
    return Entry(file.path, text.encode()) if text.strip() else empty(file.path)
