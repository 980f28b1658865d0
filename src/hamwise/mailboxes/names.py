"""Work out what a folder holds from its name, and what a message is from its labels."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import filterfalse
from typing import Literal, NamedTuple

from hamwise.errors import InputError
from hamwise.mailboxes import vocabulary
from hamwise.wording import printable

# A role is what a name says about the mail under it:
#   aside     it is never learned: Trash, Drafts, Sent, Notes, Unsure
#   spam      it is spam: Junk
#   ham       it is ham, even within Junk: Not spam
#   doubtful  the name only mentions spam: Spam reports
#   kept      it is ham, unless it lies within Junk: Inbox, Archive
Role = Literal["aside", "spam", "ham", "doubtful", "kept"]
_STRONGEST_FIRST: tuple[Role, ...] = ("aside", "spam", "ham", "doubtful", "kept")
# A subfolder inherits the role of its parent, unless its own name has one of these roles.
_OVERRULED_BY: dict[Role, tuple[Role, ...]] = {
    "aside": (),
    "spam": ("aside", "ham"),
    "doubtful": ("aside", "spam", "ham"),
    "ham": ("aside", "spam", "doubtful"),
    "kept": ("aside", "spam", "ham", "doubtful"),
}

UNSURE_FOLDER = "Unsure"  # the folder that the watcher's set-up offers; its mail has no label yet
_CACHED_NAMES = 4096  # a Takeout repeats a few labels on every message
_MODIFIED_UTF7 = re.compile(r"&([A-Za-z0-9+,]*)-")
_WORD = re.compile(r"[^\W\d_]+")


class FolderNames(NamedTuple):
    """Folders or Gmail labels that the user has named. They overrule the usual names."""

    spam: Sequence[str] = ()
    ham: Sequence[str] = ()
    skip: Sequence[str] = ()
    # The folders that the watched accounts' settings name. The lists above overrule them. None need exist.
    watched: Sequence[tuple[str, Role]] = ()


def decoded(name: str) -> str:
    """Undo IMAP's modified UTF-7, in which servers spell folder names on disk."""

    def decode(run: re.Match[str]) -> str:
        try:
            return f"+{run[1].replace(',', '/')}-".encode().decode("utf-7") if run[1] else "&"
        except UnicodeDecodeError:
            return run[0]

    return _MODIFIED_UTF7.sub(decode, name)


@lru_cache(_CACHED_NAMES)
def _folded(name: str) -> str:
    """Return a name in a form for comparing: lower case, without accents, and with `/` in place of `.`."""
    letters = unicodedata.normalize("NFKD", decoded(name).casefold())
    return "".join(filterfalse(unicodedata.combining, letters)).replace(".", "/").strip("/ ")


def _words(name: str) -> tuple[str, ...]:
    """Return the words of a name, without digits and punctuation, so that `Junk-1` is Junk too."""
    return tuple(_WORD.findall(_folded(name)))


@cache
def _usual_names() -> dict[tuple[str, ...], Role]:
    aside = (vocabulary.TRASH, vocabulary.DRAFTS, vocabulary.SENT, vocabulary.NOT_MAIL, UNSURE_FOLDER)
    lists: dict[Role, str] = {
        "aside": "\n".join(aside),
        "spam": vocabulary.JUNK,
        "ham": vocabulary.HAM,
        "kept": vocabulary.KEPT,
    }
    return {words: role for role, text in lists.items() for words in _listed_names(text)}


def _own_words(name: str) -> tuple[str, ...]:
    """Return the words of a name without the parent in a flattened path, such as `[Gmail].Spam`."""
    words = _words(name)
    if words[:1] in (("inbox",), ("gmail",), ("imap",)) and "/" in _folded(name):
        return words[1:] or words
    return words


@lru_cache(_CACHED_NAMES)
def usual_role(name: str) -> Role | None:
    """Return what a folder with this name usually holds, or None for a name that says nothing."""
    words = _own_words(name)
    if role := _usual_names().get(words):
        return role
    if "spam" in words or "junk" in words:
        return "doubtful"
    return "kept" if "ham" in words else None


@cache
def _listed_names(text: str) -> frozenset[tuple[str, ...]]:
    """Return the words of each name in one of the lists in `vocabulary`."""
    return frozenset(_words(name) for name in re.split("[,\n]", text) if name)


@lru_cache(_CACHED_NAMES)
def _is_sent_name(name: str) -> bool:
    return _own_words(name) in _listed_names(vocabulary.SENT)


def is_own_mail_name(name: str) -> bool:
    """Return whether this is a usual name for the Sent or Drafts folder."""
    return _is_sent_name(name) or _own_words(name) in _listed_names(vocabulary.DRAFTS)


def same_name(one: str, other: str) -> bool:
    """Return whether two folder names differ only in case, accents or separators."""
    return _folded(one) == _folded(other)


class Roles:
    """Gives roles to folders and labels, by their usual names and by the names that the user gave."""

    def __init__(self, names: FolderNames) -> None:
        self._given: dict[str, tuple[Role, str]] = {}
        self._met: set[str] = set()
        lists: dict[Role, Sequence[str]] = {"spam": names.spam, "ham": names.ham, "aside": names.skip}
        for role, listed in lists.items():
            for name in listed:
                if self._given.setdefault(_folded(name), (role, name))[0] != role:
                    raise InputError(f'The folder "{printable(name)}" is given two meanings. Choose one.')
        for name, role in names.watched:
            if (key := _folded(name).removeprefix("inbox/")) not in self._given and usual_role(name) != role:
                self._given[key] = role, name
                self._met.add(key)

    def unmet(self) -> list[str]:
        """Return the names from the user that no folder or label has matched so far."""
        return [name for key, (_, name) in self._given.items() if key not in self._met]

    def given(self, names: Sequence[str]) -> Role | None:
        """Return the role that the user gave the last of these nested folders, by its name or its path."""
        for start in range(len(names) if self._given else 0):
            if (key := "/".join(map(_folded, names[start:]))) in self._given:
                self._met.add(key)
                return self._given[key][0]
        return None

    def of_folder(self, names: Sequence[str], start: int = 0) -> Role | None:
        """Return the role of the last of these nested folders, ignoring the names before `start`.

        A folder inherits its parent's role unless its own name overrules it. Within Trash, only a name
        that the user gave does so.
        """
        role: Role | None = None
        for depth in range(len(names)):
            given, usual = self.given(names[: depth + 1]), usual_role(names[depth])
            if depth < start:
                continue
            if given:
                role = given
            elif usual and (role is None or usual in _OVERRULED_BY[role]):
                role = usual
        return role

    def is_sent(self, names: Sequence[str]) -> bool:
        """Return whether mail in these nested folders, or with these labels, is the user's sent mail.

        It is not if it is also in Junk, Trash or Drafts, or if the user said to skip it.
        """
        if not any(map(_is_sent_name, names)):
            return False
        for depth, name in enumerate(names, 1):
            if self.given(names[:depth]) in ("aside", "spam"):
                return False
            if not _is_sent_name(name) and usual_role(name) in ("aside", "spam", "doubtful"):
                return False
        return True

    def of_labels(self, labels: Sequence[str]) -> tuple[Role | None, str]:
        """Return the role of a message with these labels, and the label that decided it."""
        given = [(self.given([label]), label) for label in labels]
        usual = [(role or usual_role(label), label) for role, label in given]
        for wanted in _STRONGEST_FIRST:
            for role, label in usual:
                if role == wanted:
                    return role, label
        return None, ""
