"""Keep each account watched: one thread and one lock each, and patience with the network."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress

from filelock import FileLock, Timeout

from hamwise.errors import HamwiseError, SettingsError, StoreError
from hamwise.filter import Filter, cause_of
from hamwise.imap.folders import find_folders
from hamwise.imap.login import connect
from hamwise.imap.server import Server, Stopped, digest
from hamwise.imap.visit import Event, Visit
from hamwise.imap.watcher import Watcher
from hamwise.settings.accounts import Account
from hamwise.store.watch import Place

FIRST_PAUSE, LONGEST_PAUSE = 1.0, 300.0  # seconds before connecting again; it doubles with each failure
_NOTE_SECONDS = 60  # how often the time of the last check is written down for `doctor`
_EXIT_SECONDS = 3.0  # for a command that is under way; cutting it short does no harm


def watch(
    spam_filter: Filter,
    accounts: Mapping[str, Account],
    listener: Callable[[Event], None],
    stopping: threading.Event,
    *,
    once: bool = False,
    dry_run: bool = False,
) -> bool:
    """Until `stopping` is set or every account has ended. True unless one ended in failure."""
    runs = [
        _Run(spam_filter, name, account, listener, stopping, once=once, dry_run=dry_run)
        for name, account in accounts.items()
    ]
    threads = [threading.Thread(target=run.run, daemon=True) for run in runs]
    for thread in threads:
        thread.start()
    for thread in threads:
        while thread.is_alive() and not stopping.is_set():
            thread.join(0.2)
    deadline = time.monotonic() + _EXIT_SECONDS
    for thread in threads:
        thread.join(max(deadline - time.monotonic(), 0))
    return not any(run.failed for run in runs)


class _Run:
    def __init__(
        self,
        spam_filter: Filter,
        name: str,
        account: Account,
        listener: Callable[[Event], None],
        stopping: threading.Event,
        *,
        once: bool,
        dry_run: bool,
    ) -> None:
        self.failed = False
        # A copy of its own, as a first run waits for its refit while other accounts' refits go on behind.
        self._filter = spam_filter.for_user(spam_filter.user or None)
        self._filter.settings = spam_filter.settings.for_account(name)
        self._name, self._account = name, account
        self._listener, self._stopping = listener, stopping
        self._once, self._dry_run = once, dry_run
        self._place = Place(spam_filter.home, name)
        self._pause = FIRST_PAUSE
        self._problem = ""
        self._has_caught_up = False

    def run(self) -> None:
        login = f"{self._account.username}\n{self._account.host.lower()}"
        try:
            with closing(self._place):
                self._place.progress()  # makes the home folder, if it is new
                with _locked(self._filter.home, f"{login}\n{self._account.port}"):
                    self._place.begin(login)
                    self._persist()
        except Exception as error:
            self.failed = True
            self._tell(Event(self._name, "problem", cause_of(error)))

    def _persist(self) -> None:
        while True:
            try:
                self._visit()
                return
            except Stopped:
                return
            except Exception as error:
                with suppress(HamwiseError):
                    self._place.note_check(cause_of(error))
                if self._once or isinstance(error, SettingsError):
                    raise
                self._tell(
                    Event(self._name, "problem", f"{cause_of(error)} Trying again in {self._pause:g} s.")
                )
            if self._stopping.wait(self._pause):
                return
            self._pause = min(2 * self._pause, LONGEST_PAUSE)

    def _visit(self) -> None:
        with closing(Server(connect(self._account, self._filter.home), self._stopping)) as server:
            folders = find_folders(server, self._account)
            visit = Visit(self._name, self._filter, self._place, server, folders, self._dry_run, self._tell)
            watcher = Watcher(visit, self._account)
            self._catch_up(watcher)
            if self._once:
                self.failed = watcher.is_held_up
                return
            if not self._has_caught_up:
                self._has_caught_up = True
                self._filter.refit_in_background()
                self._filter.learn_all([])  # takes up a refit that a kill cut short
            visit.tell("note", f"Watching {self._account.username} at {self._account.host}.")
            while True:
                watcher.wait()
                self._catch_up(watcher)
                self._pause = FIRST_PAUSE  # only now, or a server that drops every IDLE would be hammered

    def _catch_up(self, watcher: Watcher) -> None:
        watcher.catch_up()
        problem, noted = self._problem if watcher.is_held_up else "", self._place.progress()
        if self._once or problem != noted.problem or abs(time.time() - noted.checked_at) > _NOTE_SECONDS:
            self._place.note_check(problem)

    def _tell(self, event: Event) -> None:
        if event.kind == "problem":
            self._problem = event.line
        self._listener(event)


@contextmanager
def _locked(home: str, login: str) -> Iterator[None]:
    """By login, not by name: two sections may describe one mailbox. The lock ends with the process."""
    path = os.path.join(home, f"watch-{digest(login.encode())}.lock")
    lock = FileLock(path, mode=0o600)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise StoreError("Another `hamwise watch` is looking after this account. Stop it first.") from None
    except OSError as error:
        raise StoreError(f"Cannot create {path}: {error.strerror}. Make its folder writable.") from error
    try:
        yield
    finally:
        lock.release()
