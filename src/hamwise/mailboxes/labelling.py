"""Decide what each message under one path is learned as: spam, ham or nothing."""

import os
import re
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

from hamwise.mailboxes import marks, proton
from hamwise.mailboxes.copies import Copies
from hamwise.mailboxes.entries import Entry, Skipped, skipped
from hamwise.mailboxes.files import Found, messages_in
from hamwise.mailboxes.names import Role, Roles, same_name, usual_role
from hamwise.mailboxes.reading import is_empty_folder
from hamwise.mailboxes.storage import Sidecar
from hamwise.mailboxes.tree import File, Folder, Root, as_folder, own_names, walk
from hamwise.values import Label

# A file with one message after a `From ` line is a folder if it is named like one, and not like a message.
_FOLDER_FILENAME = re.compile(r"[^\d.]+(?:-\d)?|.*\.(?:mbox|mbx)(?:\.\w+)?", re.IGNORECASE)


class Source(NamedTuple):
    """A path, and the label that the user gave it with --spam or --ham."""

    root: Root
    stated: Label | None  # None for a bare path


class Placed(NamedTuple):
    """A message and its label. Without an entry it only reports a folder, which may be empty."""

    entry: Entry | None
    folder: Folder
    role: Role | None
    label: Label | None  # None: passed over
    part: str = ""  # what the plan shows after the folder's name: a label, or a reason such as "deleted"
    labels: tuple[str, ...] = ()  # from Gmail or Proton
    sent: bool = False  # the user sent this message


class Labeller:
    """Labels the messages under one path, by its folders and by the flag that it was given with."""

    def __init__(self, source: Source, roles: Roles) -> None:
        self._root, self._stated = source
        self._roles = roles
        self._last: tuple[Folder, Role | None] | None = None  # the role of the latest folder, cached
        self._copies: Copies | None = None
        self._proton_names: tuple[str, Sidecar | None] = "", None  # the latest `labels.json`, cached

    def survey(self) -> Iterator[Placed | Skipped]:
        """Yield every folder and message, reading only as much of each as labelling needs."""
        return self._place(whole=False)

    def lessons(self, on_sent: Callable[[Entry], object] | None) -> Iterator[tuple[Entry, Label] | Skipped]:
        """Yield each message to learn with its label, and call `on_sent` with each that the user sent."""
        for item in self._place(whole=True):
            if isinstance(item, Skipped):
                yield item
                continue
            if item.entry and item.sent and on_sent:
                on_sent(item.entry)
            if item.entry and item.label:
                yield item.entry, item.label

    @cached_property
    def _root_names(self) -> tuple[str, ...]:
        """The root's own folder names, except one that merely mentions spam, such as `spam-project`."""
        names = own_names(self._root)
        return tuple(name for name in names if usual_role(name) != "doubtful" or self._roles.given([name]))

    @cached_property
    def _root_title(self) -> str:
        return "".join(own_names(self._root)[-1:])

    @cached_property
    def _root_is_sorted(self) -> bool:
        """Whether the root is named as one kind of mail, such as Junk. Its name then outranks any label."""
        return self._roles.of_folder(self._root_names) in ("spam", "ham", "aside")

    def _place(self, *, whole: bool) -> Iterator[Placed | Skipped]:
        for step in walk(self._root):
            if isinstance(step, Skipped):
                yield step
            elif isinstance(step, Folder):
                yield self._by_folder(None, step)
            elif not (whole and step.in_maildir and self._is_unwanted(step.folder)):
                for item in messages_in(step, whole=whole):
                    if isinstance(item, Found):
                        yield self._place_message(step, item)
                    elif is_empty_folder(step, item):
                        yield self._by_folder(None, as_folder(step))
                    else:
                        yield item

    def _is_unwanted(self, folder: Folder) -> bool:
        return self._role(folder) == "aside" and not self._is_sent(self._root_names + folder.names)

    def _is_sent(self, names: tuple[str, ...]) -> bool:
        return self._stated != "spam" and self._roles.is_sent(names)

    def _place_message(self, file: File, found: Found) -> Placed | Skipped:
        named_like_folder = found.from_line and _FOLDER_FILENAME.fullmatch(os.path.basename(file.path))
        is_mbox = not found.alone or bool(named_like_folder)
        if is_mbox or self._root.kind == "stream":
            placed = self._by_folder(found.entry, as_folder(file))
        elif file.named:  # the name of a message's own file says nothing
            placed = Placed(found.entry, file.folder, None, self._stated)
        else:
            placed = self._by_folder(found.entry, file.folder)
        if found.deleted:
            return placed._replace(label=None, part="deleted", sent=False)
        if is_mbox and placed.folder.in_imap_cache and found.indexed_as is None:
            placed = placed._replace(part="no index")  # the user should see that deleted mail may count
        if placed.role not in (None, "kept", "doubtful"):
            return placed  # labels date from the export, and a move to a folder such as Junk came later
        if file.sidecar.endswith(proton.METADATA_SUFFIX):
            overruled = self._stated and (file.named or self._root_is_sorted)
            return placed if overruled else self._by_proton_labels(placed, file)
        if self._stated:  # a message that the user picked out is what the user says
            use_labels = is_mbox and not (found.alone and file.named) and not self._root_is_sorted
        else:
            use_labels = is_mbox or placed.role is None
        if use_labels and found.may_have_labels and (labels := marks.gmail_labels(found.entry.raw)):
            return self._by_labels(placed, labels)
        return self._without_copies(placed, found) if placed.label == "ham" else placed

    def _role(self, folder: Folder) -> Role | None:
        if self._last is None or self._last[0] != folder:
            # Whatever the path after --spam or --ham is called, the user has said what it holds.
            start = len(self._root_names) if self._stated else 0
            role = self._roles.of_folder(self._root_names + folder.names, start)
            if role is None and folder.is_inbox and (folder.names or not self._stated):
                role = "kept"
            self._last = folder, role
        return self._last[1]

    def _by_folder(self, entry: Entry | None, folder: Folder) -> Placed:
        role = self._role(folder)
        sent = self._is_sent(self._root_names + folder.names)
        in_no_folder = role is None and not folder.names and not self._stated
        return Placed(entry, folder, role, None if in_no_folder else self._label(role), sent=sent)

    def _by_proton_labels(self, placed: Placed, file: File) -> Placed | Skipped:
        path = os.path.join(os.path.dirname(file.path), proton.LABELS_FILE)
        if self._proton_names[0] != path:
            self._proton_names = path, file.storage.sidecar(path)
        metadata, names = file.storage.sidecar(file.sidecar), self._proton_names[1]
        names = names if isinstance(names, proton.LabelNames) else None
        if isinstance(metadata, proton.Metadata):
            return self._by_labels(placed, proton.labels_of(metadata, names))
        if names is None and file.storage.is_file(path) and not file.storage.is_file(file.sidecar):
            return placed  # some other program wrote this `labels.json`
        advice = f"{os.path.basename(file.sidecar)} is missing or damaged. Export the mail again."
        return skipped(file.path, "unlabelled", f"may be spam or ham: {advice}")

    def _by_labels(self, placed: Placed, labels: tuple[str, ...]) -> Placed:
        role, part = self._roles.of_labels(labels)
        label, title = self._label(role or "kept"), self._root_title
        if self._stated == "spam" and role != "aside" and any(same_name(one, title) for one in labels):
            role, label, part = "spam", "spam", title  # the export of one label, given as spam
        known = role or ("kept" if placed.role == "kept" else None)
        part = part or "other labels"
        return Placed(placed.entry, placed.folder, known, label, part, labels, self._is_sent(labels))

    def _without_copies(self, placed: Placed, found: Found) -> Placed:
        """Pass over a ham that is a copy of the user's own mail, or of mail that went to Junk or Trash."""
        folder = placed.folder
        if not (folder.account or found.indexed_as):
            return placed
        if placed.role == "ham" or (self._stated and self._root_is_sorted):
            return placed  # the user has said that it is ham
        if folder.account:
            self._copies = self._copies or Copies(self._root, folder.account, self._roles)
            if self._copies.is_own_mail(folder, found):
                return placed._replace(label=None, part="your own")
            if folder.in_imap_cache and found.indexed_as is None and self._copies.was_moved(folder, found):
                return placed._replace(label=None, part="moved")
        if found.indexed_as:
            return placed._replace(label=None, part="your own", sent=found.indexed_as == "Sent")
        return placed

    def _label(self, role: Role | None) -> Label | None:
        """Return the label for mail with this role, or None if it is passed over."""
        if self._stated == "spam":
            return "spam" if role in (None, "spam", "doubtful") else None
        if role in (None, "ham", "kept"):
            return "ham"
        return "spam" if role == "spam" and not self._stated else None
