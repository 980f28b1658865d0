"""Watch one account over one connection: run the steps in order, and wait until there is more to do.

Providers throttle a client that asks too often. So only the inbox is watched closely, and the other folders
are looked at when it changes, and otherwise seldom.
"""

import time
from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

from hamwise.imap.connection.client import FolderStatus
from hamwise.imap.connection.failures import Refused, is_closed_folder
from hamwise.imap.session import Session
from hamwise.imap.steps.arrivals import judge_again
from hamwise.imap.steps.assumed_lessons import learn_assumed
from hamwise.imap.steps.corrections import take_requests
from hamwise.imap.steps.deletions import learn_from_deletions
from hamwise.imap.steps.digest import append_digest
from hamwise.imap.steps.first_run import first_run
from hamwise.imap.steps.moves import make_moves
from hamwise.imap.steps.new_copies import end_waiting, handle_some
from hamwise.imap.steps.retries import folder_task
from hamwise.imap.steps.sent_mail import read_sent_mail
from hamwise.imap.steps.sweep import sweep, undo_sweep
from hamwise.imap.tracking.folder_scan import Scan, trim
from hamwise.imap.tracking.folders import INBOX, create_missing, find_folders
from hamwise.values import Label

Result = TypeVar("Result")

# These keep an idle account of 20 folders under 5,000 commands a day, even without IDLE and LIST-STATUS.
_CHECK_POLLS, _CHECK_SECONDS = 6, 180.0  # between looks at Junk: so many polls, but at most so many seconds
_SURVEY_CHECKS = 10  # checks between looks at every folder, where that costs a command for each
_TIDY_SECONDS = 3600.0  # between assumed lessons, and between trims of the state

_JOBS = {"sweep": sweep, "undo_sweep": undo_sweep}


class Watcher:
    def __init__(self, session: Session) -> None:
        self.session = session
        self._account = session.account
        poll = session.account.poll_seconds
        self._check_seconds = min(_CHECK_POLLS * poll, max(poll, _CHECK_SECONDS))
        self._pause = self._check_seconds
        self._seen: dict[str, FolderStatus | None] = {}  # of the main folders, when the last round began
        self._survey_at = self._tidy_at = 0.0
        self._closed: set[str] = set()  # folders that the server says cannot be read
        self._requests_left: list[tuple[str, Label]] = []

    def catch_up(self) -> None:
        """Run one round: deal with all that has happened since the last."""
        opening, retrying = not self._seen, self.session.retries.begin_round()
        earlier, is_cheap = self._seen, self.session.server.lists_statuses
        if opening or retrying or is_cheap or time.monotonic() >= self._survey_at or self._has_changed():
            self._survey(refresh=not opening)
        # A change shows that the user may be at work, so the next checks come sooner.
        soon = self._account.poll_seconds / 3
        self._pause = min(soon if earlier and earlier != self._seen else 2 * self._pause, self._check_seconds)

        session = self.session
        read_sent_mail(session)
        if (opening or retrying) and not session.state.progress().ready:
            first_run(session)
        if opening or (retrying and not session.dry_run):
            judge_again(session)
        self._work()
        if session.options.job:
            _JOBS[session.options.job](session)
            self._work()
        if retrying or time.monotonic() >= self._tidy_at:
            learn_assumed(session)
            learn_from_deletions(session)
            trim(session)
            self._tidy_at = time.monotonic() + _TIDY_SECONDS
        append_digest(session)
        session.retries.end_round()

    def wait(self) -> None:
        """Return when the inbox has changed, the review page wants a move, or it is time for a check."""
        session, server = self.session, self.session.server
        deadline = min(time.monotonic() + self._pause, session.retries.next_due)

        def is_needed() -> bool:
            return not session.dry_run and session.state.requests() != self._requests_left

        # IDLE tells only of what happens from now on, and only in the open folder.
        while server.open_unless_just_opened(INBOX) == self._seen[INBOX]:
            left = deadline - time.monotonic()
            if server.has("IDLE"):
                server.idle(left, is_needed)
                return
            server.sleep(min(left, self._account.poll_seconds), is_needed)
            if time.monotonic() >= deadline or is_needed():
                return

    def _work(self) -> None:
        """Deal with new copies and make moves, until there is nothing left that can be done now."""
        session = self.session
        end_waiting(session)
        while True:
            worked = handle_some(session)
            if not session.dry_run:
                if not worked:
                    self._requests_left = take_requests(session)
                worked = make_moves(session) or worked
            if not worked:
                return
            self._scan(self._main_folders(), {})

    def _has_changed(self) -> bool:
        """Return whether mail has come to a main folder or left it. Any move that can teach does that."""
        try:
            return any(
                self.session.server.status(name) != self._seen.get(name) for name in self._main_folders()
            )
        except Refused:  # it may have been renamed, which the survey finds out
            return True

    def _survey(self, *, refresh: bool) -> None:
        """List the folders anew, create those that are missing, and scan them all."""
        session, server = self.session, self.session.server
        folders = find_folders(server, self._account) if refresh else session.folders
        if folders.missing and server.can_move and not session.dry_run:
            create_missing(server, folders)
            session.tell("note", f"Created the folder {' and '.join(folders.missing)}.")
            folders = find_folders(server, self._account)
        session = self.session = session._replace(folders=folders)
        if not refresh and not session.state.progress().ready:
            session.tell("note", f'First run: reading the folders. Spam will go to "{folders.junk}".')
        main = self._main_folders()
        statuses = self._scan(
            [*(name for name in folders.watched if name not in main), *main], folders.statuses
        )
        self._seen = {name: statuses[name] for name in main}
        self._survey_at = time.monotonic() + _SURVEY_CHECKS * self._check_seconds

    def _scan(self, names: Iterable[str], known: Mapping[str, FolderStatus]) -> dict[str, FolderStatus]:
        """Record what is new in these folders, and return the statuses that they had."""
        server, statuses = self.session.server, {}
        for name in names:
            if status := known.get(name) or self._try_folder(name, server.status):
                statuses[name] = status
        scan = Scan(self.session, statuses, time.time())
        if scan.has_lost_folders:
            self._tidy_at = 0.0
        for name in statuses:
            self._try_folder(name, scan.read)
        return statuses

    def _try_folder(self, folder: str, action: Callable[[str], Result]) -> Result | None:
        """Do something with a folder. If the server refuses, say so, and go on unless it is a main folder."""
        session, is_main = self.session, folder in self._main_folders()
        if not is_main and session.retries.is_waiting(folder_task(folder)):
            return None
        try:
            return action(folder)
        except Refused as error:
            if is_main:
                raise Refused(f'The folder "{folder}" cannot be read. {error}') from None
            if is_closed_folder(error):
                if folder not in self._closed:
                    session.tell("note", f'The folder "{folder}" is passed over. {error}')
                self._closed.add(folder)
            else:
                advice = "If it never can be, name it in `ignore_folders`."
                session.put_off(
                    [folder_task(folder)], f'The folder "{folder}" cannot be read. {error} {advice}'
                )
            return None

    def _main_folders(self) -> list[str]:
        """Return Junk, the unsure folder and the inbox, which are watched closely.

        The inbox comes last, so that it is open for IDLE, and no second copy of its mail is seen first.
        """
        folders = self.session.folders
        return [name for name in (folders.junk, folders.unsure, INBOX) if name in folders.roles]
