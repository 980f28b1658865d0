"""Record the messages that have appeared in folders. Only a few header fields are fetched, and only once."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from hamwise.imap.connection.client import DELETED, SEEN, FolderStatus
from hamwise.imap.connection.fetching import fetch_listing
from hamwise.imap.session import Session
from hamwise.imap.tracking.folders import INBOX
from hamwise.imap.tracking.states import FIRST_STATE, UNFINISHED, after
from hamwise.limits import DAY
from hamwise.store.watcher.state import Copy, Cursor

# How many of a folder's newest messages are remembered, at about 400 bytes each: for the inbox and Junk,
# and for the others. Both are judgements.
MAX_REMEMBERED, MAX_REMEMBERED_ELSEWHERE = 50_000, 5_000
_CLOCK_SLACK = DAY  # seconds by which the server's clock may differ from ours


class Scan:
    """One pass over some folders. All that it finds gets the same time, which shows what came together."""

    def __init__(self, session: Session, statuses: Mapping[str, FolderStatus], now: float) -> None:
        self._session, self._statuses, self._now = session, statuses, now
        self._cursors = session.state.cursors()
        self._is_first_run = not session.state.progress().ready
        self._displaced: dict[str, set[str]] | None = None

    @property
    def has_lost_folders(self) -> bool:
        """Whether a folder has gone or has been renumbered, so that `trim` has rows to remove."""
        return not all(self._is_current(name, cursor.validity) for name, cursor in self._cursors.items())

    def read(self, folder: str) -> None:
        """Save the copies that are new in one of the folders."""
        session, status, cursor = self._session, self._statuses[folder], self._cursors.get(folder)
        if cursor and status.validity == cursor.validity and 0 < status.next_uid <= cursor.next_uid:
            if status.messages != cursor.messages:
                session.state.advance(folder, self._counted(cursor, status), [])
            return
        status = session.server.open_unless_just_opened(folder)
        is_continued = cursor is not None and cursor.validity == status.validity
        start = cursor.next_uid if cursor and is_continued else 1
        copies = []
        for found in fetch_listing(session.server, start, _limit(session, folder)):
            copy = Copy(
                *(folder, status.validity, found.uid, found.key, found.size, found.arrived),
                *(SEEN in found.flags, session.folders.side(folder), FIRST_STATE, self._now),
            )
            if DELETED in found.flags:
                copy = after(copy, "means_nothing")
            elif self._is_first_run and not cursor:
                copy = after(copy, "found_by_first_run")
            copies.append(copy)
        if cursor and not is_continued:
            copies = self._match_renumbered(folder, copies, cursor)
        if not is_continued and folder != INBOX:
            copies = [self._unless_renamed(copy) for copy in copies]
        next_uid = max(start, status.next_uid, *(copy.uid + 1 for copy in copies))
        counted = self._counted(cursor or Cursor(0, 0, 0), status)
        advanced = counted._replace(validity=status.validity, next_uid=next_uid, time=self._now)
        session.state.advance(folder, advanced if is_continued else advanced._replace(sent_uid=0), copies)

    def _counted(self, cursor: Cursor, status: FolderStatus) -> Cursor:
        """Return the cursor with the folder's number of messages, noting if it has become empty."""
        if cursor.messages and not status.messages:
            cursor = cursor._replace(emptied_at=self._now, emptied=cursor.messages)
        return cursor._replace(messages=status.messages)

    def _is_current(self, folder: str, validity: int) -> bool:
        if status := self._statuses.get(folder):
            return status.validity == validity
        return self._session.folders.is_watched(folder)

    def _unless_renamed(self, copy: Copy) -> Copy:
        """Settle a copy in a folder's first listing if it came with the folder, and so by nobody's drag.

        IMAP does not report a renamed folder. The sign is that the message's earlier folder has gone.
        """
        if copy.number is not None or copy.state != FIRST_STATE:
            return copy
        if self._displaced is None:
            self._displaced = self._find_displaced()
        return after(copy, "means_nothing") if self._displaced.get(copy.key, set()) - {copy.folder} else copy

    def _find_displaced(self) -> dict[str, set[str]]:
        """Return by key the folders that held a message and have gone, or that we moved it to unconfirmed."""
        state, displaced = self._session.state, defaultdict(set)
        for folder in self._cursors:
            for copy in state.in_folder(folder):
                if not self._is_current(folder, copy.validity):
                    displaced[copy.key].add(folder)
                if copy.state in ("moving", "moved") and not copy.followed:
                    displaced[copy.key].add(copy.target)
        return displaced

    def _match_renumbered(self, folder: str, copies: list[Copy], cursor: Cursor) -> list[Copy]:
        """Give the copies of a renumbered folder the rows that they had, so that they are not fetched."""
        state = self._session.state
        before: dict[tuple[str, int], list[Copy]] = defaultdict(list)
        for copy in reversed(state.in_folder(folder)):
            # One that had left and is here again has been brought back, which makes it new.
            has_left = copy.state == "moved" or (copy.followed and copy.state != "moving")
            if copy.validity == cursor.validity and not has_left:
                before[copy.key, copy.size].append(copy)
        known: Collection[str] = {key for key, _ in state.sides([copy.key for copy in copies])}

        def matched(copy: Copy) -> Copy:
            if alike := before.get((copy.key, copy.size)):
                return alike.pop()._replace(validity=copy.validity, uid=copy.uid)
            too_old_to_remember = copy.key not in known and copy.arrived < cursor.time - _CLOCK_SLACK
            return after(copy, "means_nothing") if too_old_to_remember and copy.state == FIRST_STATE else copy

        return list(map(matched, copies))


def trim(session: Session) -> None:
    """Forget folders that have gone, and the oldest copies of the others."""
    for folder, cursor in session.state.cursors().items():
        if session.folders.is_watched(folder):
            session.state.trim(folder, cursor.validity, _limit(session, folder), UNFINISHED)
        else:
            session.state.drop_folder(folder)


def _limit(session: Session, folder: str) -> int:
    return MAX_REMEMBERED if folder in (INBOX, session.folders.junk) else MAX_REMEMBERED_ELSEWHERE
