"""Record the messages that have appeared in folders. Only a few header fields are fetched, and only once."""

from collections import defaultdict
from collections.abc import Mapping

from hamwise.imap.connection.client import DELETED, NOT_JUNK, SEEN, FolderStatus
from hamwise.imap.connection.fetching import Listed, fetch_listing
from hamwise.imap.session import Session
from hamwise.imap.tracking.folders import INBOX
from hamwise.imap.tracking.states import FIRST_STATE, UNFINISHED, after
from hamwise.imap.tracking.unseen_moves import dragged_to_junk, numbers_each_folder, out_of_order
from hamwise.limits import DAY
from hamwise.store.watcher.state import Copy, Cursor

# How many of a folder's newest messages are remembered, at about 400 bytes each: for the inbox and Junk,
# and for the others. People seldom move older mail, and listing it all would make the first run slow.
MAX_REMEMBERED, MAX_REMEMBERED_ELSEWHERE = 50_000, 5_000
_OWN = ("sent", "own")  # the roles of folders whose mail the user wrote
_CLOCK_SLACK = DAY  # seconds by which the server's clock may differ from ours


class Scan:
    """One pass over some folders. All that it finds gets the same time, which shows what came together."""

    def __init__(self, session: Session, statuses: Mapping[str, FolderStatus], now: float) -> None:
        self._session, self._statuses, self._now = session, statuses, now
        self._cursors = session.state.cursors()
        self._is_first_run = not session.state.progress().ready
        self._gone_elsewhere = 0  # messages that came and went unseen, in folders other than Junk
        self._displaced: dict[str, set[str]] | None = None

    @property
    def has_lost_folders(self) -> bool:
        """Whether a folder has gone or has been renumbered, so that `trim` has rows to remove."""
        return not all(self._is_current(name, cursor.validity) for name, cursor in self._cursors.items())

    def read(self, folder: str) -> None:
        """Save the copies that are new in one of the folders."""
        session, status, cursor = self._session, self._statuses[folder], self._cursors.get(folder)
        # After mail has vanished from Junk, the inbox's status may be older than the move that brought it.
        vanished = session.state.progress().vanished if folder == INBOX else 0
        if (
            cursor
            and not vanished
            and status.validity == cursor.validity
            and 0 < status.next_uid <= cursor.next_uid
        ):
            if status.messages != cursor.messages:
                session.state.advance(folder, self._counted(cursor, status), [])
            return
        status = session.server.open_unless_just_opened(folder)
        is_continued = cursor is not None and cursor.validity == status.validity
        start = cursor.next_uid if cursor and is_continued else 1
        listing, copies = fetch_listing(session.server, start, _limit(session, folder)), []
        for found in listing:
            copy = Copy(
                *(folder, status.validity, found.uid, found.key, found.size, found.arrived),
                *(SEEN in found.flags, session.folders.side(folder), FIRST_STATE, self._now),
                sender=found.sender,
                list_address=found.list_address,
            )
            if DELETED in found.flags or (copy.side == "trash" and not is_continued):
                copy = after(copy, "means_nothing")
            elif self._is_first_run and not cursor:
                copy = after(copy, "found_by_first_run")
            copies.append(copy)
        if cursor and not is_continued:
            copies = self._match_renumbered(folder, copies, cursor)
        if not is_continued and folder != INBOX:
            copies = [self._unless_renamed(copy) for copy in copies]
        next_uid = max(start, status.next_uid, *(copy.uid + 1 for copy in copies))
        if is_continued and len(listing) < _limit(session, folder):
            copies = self._account_for_gaps(folder, copies, listing, range(start, next_uid))
        counted = self._counted(cursor or Cursor(0, 0, 0), status)
        advanced = counted._replace(validity=status.validity, next_uid=next_uid, time=self._now)
        session.state.advance(folder, advanced if is_continued else advanced._replace(sent_uid=0), copies)
        if vanished:
            session.state.note(vanished=0)

    def _account_for_gaps(
        self, folder: str, copies: list[Copy], listing: list[Listed], uids: range
    ) -> list[Copy]:
        """Note the mail that came and went unseen. Return the copies to save, marked `by_hand` where due.

        The inbox is read last, so its listing settles where that mail has gone.
        """
        state, missing = self._session.state, len(uids) - len(copies)
        if missing and not numbers_each_folder(state):
            missing = 0
        if self._session.folders.side(folder) != "junk":
            self._gone_elsewhere += missing
        elif missing:
            state.note(vanished=state.progress().vanished + missing)
        if folder != INBOX:
            return copies
        vanished = state.progress().vanished
        elsewhere = self._first_seen(copies) if missing or vanished else []
        known = state.with_keys([copy.key for copy in copies])
        by_hand = {copy for copy in copies if any(_is_restored(copy, old) for old in known.get(copy.key, []))}
        if vanished:
            marked = {copy for copy, found in zip(copies, listing, strict=True) if found.flags & NOT_JUNK}
            unknown = [
                copy
                for copy in copies
                if all(
                    self._session.folders.roles.get(old.folder) == "all" for old in known.get(copy.key, [])
                )
            ]
            rescued = (marked | out_of_order(copies)).intersection(unknown)
            trashed = sum(copy.side == "trash" and copy.time == self._now for copy in elsewhere)
            if len(rescued) + max(trashed - self._gone_elsewhere, 0) < vanished:
                rescued = set(copies)  # any of them may be the one
                state.note(vanished_at=self._now)
            by_hand |= rescued
        dragged = dragged_to_junk(copies, uids, elsewhere) if missing else []
        by_hand.update(dragged)
        return [copy._replace(by_hand=copy in by_hand) for copy in (*dragged, *copies)]

    def _first_seen(self, in_inbox: list[Copy]) -> list[Copy]:
        """Return the received mail outside the inbox that the watcher has never seen before, each once."""
        state, roles, keys = self._session.state, self._session.folders.roles, {copy.key for copy in in_inbox}
        known = state.with_keys([copy.key for copy in state.in_state("new") if copy.key not in keys])
        return [
            max(alike, key=lambda copy: copy.side == "junk")
            for alike in known.values()
            if all(c.state == "new" and c.folder != INBOX and roles.get(c.folder) not in _OWN for c in alike)
        ]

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
        known = state.with_keys([copy.key for copy in copies])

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


def _is_restored(copy: Copy, old: Copy) -> bool:
    return old.side == "trash" and (old.arrived, old.size) == (copy.arrived, copy.size)


def _limit(session: Session, folder: str) -> int:
    return MAX_REMEMBERED if folder in (INBOX, session.folders.junk) else MAX_REMEMBERED_ELSEWHERE
