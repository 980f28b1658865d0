"""The few things that the watcher asks of an IMAP server. None of them alters a message or marks it read."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from hamwise.imap.connection.extensions import STATUS_ITEMS, Client
from hamwise.imap.connection.failures import Refused, Stopped, Unreachable, quoted, refusal
from hamwise.imap.connection.login import ANSWER_SECONDS
from hamwise.slices import in_slices
from hamwise.store.watcher.state import Copy

# Flags are compared in lower case.
SEEN, DELETED = "\\seen", "\\deleted"
NOT_JUNK = frozenset(("$notjunk", "notjunk", "nonjunk"))  # the standard's keyword, Apple's and Thunderbird's
VALUED = NOT_JUNK | {"\\answered", "\\flagged"}  # a message with one of these is never junked
JUNK = "$Junk"
# The watcher's own keywords, for mail that it has put in Junk, is unsure of, or has taken out of Junk.
FILED, UNSURE, RETURNED = OWN_KEYWORDS = "$HamwiseFiled", "$HamwiseUnsure", "$HamwiseReturned"

GROUP_UIDS = 500  # in one command, which keeps it under the 8,000 bytes that RFC 7162 advises
_MOVE_SECONDS = 300.0  # allowed for a move, as a server may run a program for each message
_GLANCE_SECONDS = 0.25  # how soon a wait notices that it should end
_LOGOUT_SECONDS = 0.25  # the answer to LOGOUT does not matter, and during IDLE none may come

Flags = frozenset[str]
Items = Mapping[bytes, Any]  # what FETCH says of one message


class FolderStatus(NamedTuple):
    """The three numbers that show whether mail has come to a folder or left it."""

    validity: int
    next_uid: int  # 0 if the server does not say
    messages: int


class Server:
    """One logged-in connection. Its methods raise the errors of `failures.py`."""

    def __init__(self, client: Client, stopping: threading.Event) -> None:
        self._client = client
        self._stopping = stopping
        self._open: tuple[str, bool] = ("", False)  # the folder, and whether it is open for writing
        self._status = FolderStatus(0, 0, 0)
        self._just_opened = False

    def close(self) -> None:
        """Log out. CLOSE is never sent, as it would destroy all mail that is marked as deleted."""
        with suppress(OSError, Client.Error):
            self._client.socket().settimeout(_LOGOUT_SECONDS)
            self._client.logout()
        with suppress(OSError):
            self._client.shutdown()

    def call(self, method: str, *arguments: object) -> Any:
        """Call a method of the client."""
        if self._stopping.is_set():
            raise Stopped
        self._just_opened = False
        try:
            return getattr(self._client, method)(*arguments)
        except (OSError, Client.AbortError) as error:
            raise Unreachable(f"The connection was lost: {quoted(error)}.") from None
        except Client.Error as error:
            raise refusal(error) from None

    def has(self, capability: str) -> bool:
        return capability.encode() in self._capabilities

    @cached_property
    def _capabilities(self) -> Sequence[bytes]:
        return list(self.call("capabilities"))

    @property
    def can_move(self) -> bool:
        """Whether mail can be moved safely. Without MOVE or UIDPLUS, that would expunge other mail too."""
        return self.has("MOVE") or self.has("UIDPLUS")

    @property
    def lists_statuses(self) -> bool:
        """Whether one LIST can give every folder's status, and still show which are Junk and Trash."""
        return self.has("LIST-STATUS") and self.has("SPECIAL-USE")

    @cached_property
    def namespaces(self) -> tuple[str, tuple[str, ...]]:
        """The prefix of the user's own folders, and the prefixes of other people's."""
        if not self.has("NAMESPACE"):
            return "", ()
        personal, others, shared = (spaces or () for spaces in self.call("namespace"))
        return personal[0][0] if personal else "", tuple(start for start, _ in (*others, *shared) if start)

    def list_folders(self) -> tuple[list[Any], dict[str, FolderStatus]]:
        """Return the rows of LIST, and the statuses of the folders if the server sends them along."""
        if self.lists_statuses:
            with suppress(Refused):  # one damaged folder can fail the whole command
                rows, statuses = self.call("list_with_status")
                # The status of the open folder may be out of date.
                return rows, {
                    name: _status(found) for name, found in statuses.items() if not self.is_open(name)
                }
        return self.call("list_folders"), {}

    def open(self, folder: str, *, write: bool = False) -> FolderStatus:
        self._open = ("", False)
        found = self.call("select_folder", folder, not write)
        self._open, self._status, self._just_opened = (folder, write), _status(found), True
        return self._status

    def open_unless_just_opened(self, folder: str) -> FolderStatus:
        """Open a folder, unless the very last command did."""
        return self._status if self._just_opened and self.is_open(folder) else self.open(folder)

    def is_open(self, folder: str) -> bool:
        return folder == self._open[0]

    def status(self, folder: str) -> FolderStatus:
        if self.is_open(folder):  # STATUS may be out of date for the open folder
            return self.open(folder)
        return _status(self.call("folder_status", folder, STATUS_ITEMS))

    def new_uids(self, first_uid: int, limit: int) -> list[int]:
        """Return the open folder's UIDs from `first_uid` on, but only among its newest `limit`."""
        messages = self._status.messages
        newest = [f"{messages - limit + 1}:*"] if messages > limit else []
        found = self.call("search", [*newest, "UID", f"{first_uid}:*"]) if messages else []
        return sorted(uid for uid in found if uid >= first_uid)  # `n:*` always matches the last message

    def fetch(self, uids: list[int], *items: str) -> dict[int, Items]:
        """Return the flags and these items for messages of the open folder."""
        found: dict[int, Items] = {}
        for group in in_slices(uids, GROUP_UIDS):
            found |= self.call("fetch", group, ["FLAGS", *items])
        return found

    def flags(self, copies: Iterable[Copy]) -> dict[Copy, Flags]:
        """Return the flags of those copies that are still where they were seen."""
        return {
            here[uid]: flags_of(items)
            for here in self.in_each_folder(copies)
            for uid, items in self.fetch([*here]).items()
        }

    def present(self, copies: Iterable[Copy]) -> dict[Copy, Flags]:
        """Like `flags`, without those marked as deleted: some mail programs end a move in that way."""
        return {copy: flags for copy, flags in self.flags(copies).items() if DELETED not in flags}

    def in_each_folder(self, copies: Iterable[Copy]) -> Iterator[dict[int, Copy]]:
        """Open each of the copies' folders in turn, and yield its copies by UID, unless it has gone."""
        for here in by_folder(copies, limit=None):
            folder = here[0].folder
            try:
                if not self.is_open(folder):
                    self.open(folder)
            except Refused:
                if self.call("folder_exists", folder):
                    raise
                continue
            yield {copy.uid: copy for copy in here if copy.validity == self._status.validity}

    def writable(self, copies: Sequence[Copy]) -> list[int]:
        """Open the folder of these copies for writing. Return their UIDs, or none if it was renumbered."""
        folder = copies[0].folder
        if self._open != (folder, True):
            self.open(folder, write=True)
        return [copy.uid for copy in copies if copy.validity == self._status.validity]

    def set_keyword(self, copies: Iterable[Copy], keyword: str, *, on: bool = True) -> None:
        for here in by_folder(copies):
            if uids := self.writable(here):
                self.call("add_flags" if on else "remove_flags", uids, [keyword], True)

    def try_keyword(self, copies: Iterable[Copy], keyword: str, *, on: bool = True) -> None:
        """Set or clear a keyword that the watcher can do without, as some servers keep none."""
        for here in by_folder(copies):
            with suppress(Refused):
                self.set_keyword(here, keyword, on=on)

    def transfer(self, method: str, uids: list[int], target: str) -> None:
        """Move or copy messages of the open folder. `method` is "move" or "copy"."""
        self._client.socket().settimeout(_MOVE_SECONDS)
        try:
            self.call(method, uids, target)
        finally:
            with suppress(OSError):
                self._client.socket().settimeout(ANSWER_SECONDS)

    def remove_originals(self, uids: list[int]) -> None:
        """Delete these messages of the open folder, as the second half of a move by COPY."""
        self.call("delete_messages", uids, True)
        self.call("uid_expunge", uids)

    def idle(self, seconds: float, is_needed: Callable[[], bool]) -> None:
        """Wait until mail comes to the open folder or leaves it, `is_needed()`, or the time is up."""
        deadline, has_news = time.monotonic() + seconds, self.call("start_idle")
        while not has_news and (left := deadline - time.monotonic()) > 0 and not is_needed():
            has_news = self.call("wait_for_news", min(left, _GLANCE_SECONDS))
        self.call("idle_done")

    def sleep(self, seconds: float, is_needed: Callable[[], bool]) -> None:
        """Send nothing until `is_needed()` or the time is up."""
        deadline, self._just_opened = time.monotonic() + seconds, False
        while (left := deadline - time.monotonic()) > 0 and not is_needed():
            if self._stopping.wait(min(left, _GLANCE_SECONDS)):
                raise Stopped


def by_folder(copies: Iterable[Copy], limit: int | None = GROUP_UIDS) -> Iterator[list[Copy]]:
    """Split copies into groups of up to `limit`, each from one folder."""
    folders: dict[str, list[Copy]] = defaultdict(list)
    for copy in copies:
        folders[copy.folder].append(copy)
    for here in folders.values():
        yield from in_slices(here, limit or len(here))


def content_of(items: Items) -> bytes:
    """Return the fetched part of a message, whose name servers spell differently. Empty if none came."""
    return next((bytes(value or b"") for name, value in items.items() if name.startswith(b"BODY[")), b"")


def flags_of(items: Items) -> Flags:
    return frozenset(flag.decode("latin1").lower() for flag in items.get(b"FLAGS", ()) if type(flag) is bytes)


def _status(found: Mapping[bytes, Any]) -> FolderStatus:
    messages = found.get(b"EXISTS", found.get(b"MESSAGES", 0))
    return FolderStatus(found.get(b"UIDVALIDITY", 0), found.get(b"UIDNEXT", 0), messages)
