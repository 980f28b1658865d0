"""Keep each account watched, with a thread and a lock of its own, and connect again after a failure."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress

from hamwise.errors import HamwiseError, SettingsError, StoreError, cause_of, missing_extra
from hamwise.filter import Filter
from hamwise.imap.connection.client import Server
from hamwise.imap.connection.failures import Busy, Rejected, Stopped
from hamwise.imap.connection.login import connect
from hamwise.imap.events import Event
from hamwise.imap.session import Job, Options, Session
from hamwise.imap.steps.retries import Retries
from hamwise.imap.tracking.fingerprints import short_hash
from hamwise.imap.tracking.folders import find_folders
from hamwise.imap.tracking.other_accounts import OtherAccounts
from hamwise.imap.watcher import Watcher
from hamwise.settings import make_home
from hamwise.settings.accounts import Account
from hamwise.store.watcher.state import WatchState

try:
    from filelock import FileLock, Timeout
except ImportError:
    raise missing_extra("Watching an IMAP account", "imap") from None

# The seconds before connecting again double with each failure. A network that is back is noticed within
# five minutes, and a provider that throttles for a day gets two logins an hour.
FIRST_PAUSE, LONGEST_PAUSE, LONGEST_PAUSE_IF_BUSY = 1.0, 300.0, 1800.0
# After a refusal that may be about the password, quick tries could lock the account.
FIRST_PAUSE_IF_REJECTED = 900.0
_NOTE_SECONDS = 60  # how often the time of the last check is written down for `doctor`
_EXIT_SECONDS = 3.0  # how long a command that is under way may delay the exit; cutting it short does no harm


def watch(
    spam_filter: Filter,
    accounts: Mapping[str, Account],
    listener: Callable[[Event], None],
    stopping: threading.Event,
    *,
    once: bool = False,
    dry_run: bool = False,
    job: Job | None = None,
) -> bool:
    """Watch until `stopping` is set or every account has ended. Return False if any ended in failure."""
    options = Options(once, dry_run, job)
    runs = [
        _Run(spam_filter, name, account, listener, stopping, options) for name, account in accounts.items()
    ]
    threads = [threading.Thread(target=run.run, daemon=True) for run in runs]
    for thread in threads:
        thread.start()
    for thread in threads:
        while thread.is_alive() and not stopping.is_set():
            thread.join(0.2)  # on Windows, a wait without a time limit would not notice Ctrl-C
    deadline = time.monotonic() + _EXIT_SECONDS
    for thread in threads:
        thread.join(max(deadline - time.monotonic(), 0))
    return not any(run.failed for run in runs)


class _Run:
    """The watching of one account, over as many connections as it takes."""

    def __init__(
        self,
        spam_filter: Filter,
        name: str,
        account: Account,
        listener: Callable[[Event], None],
        stopping: threading.Event,
        options: Options,
    ) -> None:
        self.failed = False
        self._filter = spam_filter.for_user(spam_filter.user or None)  # a copy, for this account's settings
        self._filter.settings = spam_filter.settings.for_account(name)
        self._name, self._account = name, account
        self._listener, self._stopping, self._options = listener, stopping, options
        self._state = WatchState(spam_filter.home, name)
        self._others = OtherAccounts(spam_filter, name, self._state, stopping, time.time())
        self._pause = FIRST_PAUSE

    def run(self) -> None:
        try:
            with closing(self._state), locked(self._filter.home, self._account):
                self._state.begin(_login(self._account))
                self._keep_connecting(Retries(self._state))
        except Exception as error:
            self.failed = True
            self._listener(Event(self._name, "problem", cause_of(error)))

    def _keep_connecting(self, retries: Retries) -> None:
        """Connect again after any failure but wrong settings or a wrong password."""
        while True:
            try:
                self._watch(retries)
                return
            except Stopped:
                return
            except Exception as error:
                with suppress(HamwiseError):
                    self._state.note_check(cause_of(error))
                if self._options.once or isinstance(error, SettingsError):
                    raise
                if isinstance(error, Rejected):
                    self._pause = max(self._pause, FIRST_PAUSE_IF_REJECTED)
                pause = min(self._pause, LONGEST_PAUSE_IF_BUSY if isinstance(error, Busy) else LONGEST_PAUSE)
                self._listener(
                    Event(self._name, "problem", f"{cause_of(error)} Trying again in {pause:g} s.")
                )
            if self._stopping.wait(pause):
                return
            self._pause = 2 * pause

    def _watch(self, retries: Retries) -> None:
        """Watch over one connection."""
        if not self._state.progress().ready:
            self._filter.status()  # makes the store first: a home that has seen mail must have one
        with closing(Server(connect(self._account, self._filter.home), self._stopping)) as server:
            session = Session(
                *(self._name, self._account, self._filter, self._state, retries),
                *(server, find_folders(server, self._account), self._options, self._listener),
                self._others,
            )
            watcher = Watcher(session)
            self._catch_up(watcher, retries)
            if self._options.once:
                self.failed = bool(retries)
                return
            self._filter.refit_in_background()
            session.tell("note", f"Watching {self._account.username} at {self._account.host}.")
            while True:
                watcher.wait()
                self._catch_up(watcher, retries)
                self._pause = FIRST_PAUSE  # only now, or a server that drops every IDLE would be hammered

    def _catch_up(self, watcher: Watcher, retries: Retries) -> None:
        """Run one round, and write down for `doctor` how it went."""
        watcher.catch_up()
        noted = self._state.progress()
        is_news = retries.problem != noted.problem or abs(time.time() - noted.checked_at) > _NOTE_SECONDS
        if self._options.once or is_news:
            self._state.note_check(retries.problem)


def _login(account: Account) -> str:
    return f"{account.username}\n{account.host.lower()}"


@contextmanager
def locked(home: str, account: Account) -> Iterator[None]:
    """Hold the lock for a mailbox, which two sections of the settings may share. It ends with the process."""
    make_home(home)
    login = f"{_login(account)}\n{account.port}"
    path = os.path.join(home, f"watch-{short_hash(login.encode())}.lock")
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
