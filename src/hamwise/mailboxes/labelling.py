"""Decide what each message under one path is learned as."""

import os
import re
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

from hamwise.mailboxes import marks
from hamwise.mailboxes.entries import Entry, Skipped
from hamwise.mailboxes.files import Found, messages_in
from hamwise.mailboxes.names import Role, Roles, same_name, usual_role
from hamwise.mailboxes.reading import is_empty_folder
from hamwise.mailboxes.tree import File, Folder, Root, as_folder, own_names, walk
from hamwise.values import Label

# A file with one message after a `From ` line is a folder if it is named like one, and not like mail.
_FOLDER_FILENAME = re.compile(r"[^\d.]+(?:-\d)?|.*\.(?:mbox|mbx)(?:\.\w+)?", re.IGNORECASE)


class Source(NamedTuple):
    root: Root
    stated: Label | None  # None for a bare path


class Placed(NamedTuple):
    """A message, or a folder that may be empty, and what becomes of it."""

    entry: Entry | None
    folder: Folder
    role: Role | None
    label: Label | None  # None: passed over
    part: str = ""  # which part of the folder: a Gmail label, or "deleted"
    gmail_labels: tuple[str, ...] = ()
    sent: bool = False  # the user sent this message


class Labeller:
    """The rules for one path, which depend on how it was given and on what it is called."""

    def __init__(self, source: Source, roles: Roles) -> None:
        self._root, self._stated = source
        self._roles = roles
        self._last: tuple[Folder, Role | None] | None = None

    @cached_property
    def _own(self) -> tuple[str, ...]:
        """A corpus in `spam-project/` is not in doubt. The user chose that path."""
        names = own_names(self._root)
        return tuple(name for name in names if usual_role(name) != "doubtful" or self._roles.given([name]))

    @cached_property
    def _title(self) -> str:
        return "".join(own_names(self._root)[-1:])

    def survey(self) -> Iterator[Placed | Skipped]:
        """Every folder and message, read only as far as labelling needs."""
        return self._place(whole=False)

    def lessons(self, on_sent: Callable[[Entry], object] | None) -> Iterator[tuple[Entry, Label] | Skipped]:
        for item in self._place(whole=True):
            if isinstance(item, Skipped):
                yield item
                continue
            if item.entry and item.sent and on_sent:
                on_sent(item.entry)
            if item.entry and item.label:
                yield item.entry, item.label

    def _place(self, *, whole: bool) -> Iterator[Placed | Skipped]:
        for step in walk(self._root):
            if isinstance(step, Skipped):
                yield step
            elif isinstance(step, Folder):
                yield self._in_folder(None, step)
            elif not (whole and step.in_maildir and self._is_unwanted(step.folder)):
                for item in messages_in(step, whole=whole):
                    if isinstance(item, Found):
                        yield self._place_message(step, item)
                    elif is_empty_folder(step, item):
                        yield self._in_folder(None, as_folder(step))
                    else:
                        yield item

    def _is_unwanted(self, folder: Folder) -> bool:
        return self._role(folder) == "aside" and not self._is_sent(self._own + folder.names)

    def _is_sent(self, names: tuple[str, ...]) -> bool:
        return self._stated != "spam" and self._roles.is_sent(names)

    def _place_message(self, file: File, found: Found) -> Placed:
        is_mbox = not found.alone or (found.framed and self._is_named_like_folder(file))
        if is_mbox or self._root.kind == "stream":
            placed = self._in_folder(found.entry, as_folder(file))
        elif file.named:  # a message's own filename says nothing
            placed = Placed(found.entry, file.folder, None, self._stated)
        else:
            placed = self._in_folder(found.entry, file.folder)
        if found.deleted:
            return placed._replace(label=None, part="deleted", sent=False)
        # A label is older than a move to Junk, or than the user's word on a message that was picked out.
        if self._stated:
            heeded = not found.alone and self._roles.of_folder(self._own) not in ("spam", "ham", "aside")
        else:
            heeded = is_mbox or placed.role is None
        if heeded and placed.role in (None, "kept", "doubtful"):
            return self._by_gmail_labels(placed, marks.gmail_labels(found.entry.raw))
        return placed

    @staticmethod
    def _is_named_like_folder(file: File) -> bool:
        return _FOLDER_FILENAME.fullmatch(os.path.basename(file.path)) is not None

    def _role(self, folder: Folder) -> Role | None:
        if self._last is None or self._last[0] != folder:
            # Whatever the path after --spam or --ham is called, the user has said what it holds.
            start = len(self._own) if self._stated else 0
            role = self._roles.of_folder(self._own + folder.names, start)
            if role is None and folder.is_inbox and (folder.names or not self._stated):
                role = "kept"
            self._last = folder, role
        return self._last[1]

    def _in_folder(self, entry: Entry | None, folder: Folder) -> Placed:
        role = self._role(folder)
        sent = self._is_sent(self._own + folder.names)
        loose = role is None and not folder.names and not self._stated  # beside the folders, in none
        return Placed(entry, folder, role, None if loose else self._label(role), sent=sent)

    def _by_gmail_labels(self, placed: Placed, labels: tuple[str, ...]) -> Placed:
        if not labels:
            return placed
        role, part = self._roles.of_labels(labels)
        label = self._label(role or "kept")
        if self._stated == "spam" and role != "aside" and any(same_name(it, self._title) for it in labels):
            role, label, part = "spam", "spam", self._title  # the export of one label, given as spam
        known = role or ("kept" if placed.role == "kept" else None)
        sent = self._is_sent(labels) and bool(placed.entry and marks.has_own_gmail_labels(placed.entry.raw))
        return Placed(placed.entry, placed.folder, known, label, part or "other labels", labels, sent)

    def _label(self, role: Role | None) -> Label | None:
        if self._stated == "spam":
            return "spam" if role in (None, "spam", "doubtful") else None
        if role in (None, "ham", "kept"):
            return "ham"
        return "spam" if role == "spam" and not self._stated else None
