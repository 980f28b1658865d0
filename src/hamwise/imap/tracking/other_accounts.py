"""Look into the user's other accounts, from which mail may have been dragged to this one.

Their own watchers may be behind, or not running, so their servers are asked directly, over a connection
that lasts for one question and changes nothing.
"""

import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import closing
from functools import partial
from typing import Literal, TypeVar

from hamwise.errors import SettingsError
from hamwise.filter import Filter
from hamwise.imap.connection.client import Server
from hamwise.imap.connection.failures import Rejected, Unreachable
from hamwise.imap.connection.login import connect
from hamwise.imap.tracking.folders import find_folders
from hamwise.imap.tracking.states import UNFINISHED
from hamwise.imap.tracking.unseen_moves import numbers_each_folder
from hamwise.store.watcher.state import Copy, WatchState

Result = TypeVar("Result")

Source = Literal[
    "rescued",  # it has left the other account's Junk or unsure folder
    "moved",  # it has left an ordinary folder there
    "copied",  # the original is still there, or its server cannot be asked
]


class OtherAccounts:
    def __init__(
        self, spam_filter: Filter, name: str, state: WatchState, stopping: threading.Event, started: float
    ) -> None:
        self._home, self._state, self._stopping, self._started = spam_filter.home, state, stopping, started
        self._accounts = {other: one for other, one in spam_filter.settings.accounts.items() if other != name}

    def states(self) -> Iterator[WatchState]:
        return map(self._state.of_account, self._accounts)

    def sources(self, copies: Collection[Copy], handled: Collection[Copy]) -> dict[Copy, Source]:
        """Find those of these new copies that came from another account.

        `handled` are the ones whose flags show that they have not come straight from a delivery.
        """
        found: dict[Copy, Source] = {}
        for name in list(self._accounts):
            known = self._state.of_account(name).with_keys([copy.key for copy in copies])
            alike = {copy: rows for copy in copies if (rows := _originals(copy, known.get(copy.key, [])))}
            if not alike:
                continue
            places = [row for copy in alike for row in known[copy.key] if row.side != "trash"]
            present, since = self._ask(name, partial(Server.present, copies=places)), self._last_look()
            for copy, rows in alike.items():
                if present is not None and present.keys().isdisjoint(known[copy.key]):
                    found[copy] = "moved" if rows[0].side == "kept" else "rescued"
                # The same message may be delivered to both accounts. Then it has a date of its own in each,
                # or turns up in both at once.
                elif copy in handled or any(row.arrived == copy.arrived and row.time < since for row in rows):
                    found.setdefault(copy, "copied")
        return found

    def have_unexplained_departures(self) -> bool:
        """Return whether mail has just left another account's Junk before any watcher had seen it."""
        for name in list(self._accounts):
            state = self._state.of_account(name)
            if (
                state.progress().ready
                and numbers_each_folder(state)
                and self._ask(name, partial(self._has_gap, name))
            ):
                return True
            progress = state.progress()  # only now, as its own watcher may have found the gap meanwhile
            if progress.vanished or progress.vanished_at > self._last_look():
                return True
        return False

    def _has_gap(self, name: str, server: Server) -> bool:
        junk = find_folders(server, self._accounts[name]).junk
        cursor, status = self._state.of_account(name).cursors().get(junk), server.open(junk)
        if not cursor or cursor.validity != status.validity:
            return False
        return status.next_uid - cursor.next_uid > len(server.new_uids(cursor.next_uid, status.messages))

    def _last_look(self) -> float:
        return max(self._started, self._state.progress().checked_at)

    def _ask(self, name: str, question: Callable[[Server], Result]) -> Result | None:
        """Return None if the account cannot be reached, which its own watcher reports."""
        try:
            with closing(Server(connect(self._accounts[name], self._home), self._stopping)) as server:
                return question(server)
        except (SettingsError, Rejected):
            del self._accounts[name]  # a wrong password must not be tried again
        except Unreachable:
            pass
        return None


def _originals(copy: Copy, alike: list[Copy]) -> list[Copy]:
    """Return the rows that may be of this very delivery. Mail that is still being filed has just come."""
    if any(row.state in UNFINISHED for row in alike):
        return []
    return [
        row
        for row in alike
        if row.side != "trash"
        and row.state != "moved"
        and not row.followed
        and ((row.id, row.route) == (copy.id, copy.route) if row.id else row.size == copy.size)
        and row.envelope in ("", copy.envelope)
    ]
