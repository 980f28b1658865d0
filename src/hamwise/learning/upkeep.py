"""A service's thread for work that no request should wait for: refits, and erasing expired batches."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from hamwise.errors import cause_of
from hamwise.learning.outdated_layers import require_refits
from hamwise.learning.refitting import refit
from hamwise.learning.sharing.reconcile import catch_up
from hamwise.learning.undoing import erase_expired
from hamwise.settings import Settings
from hamwise.store import Database, is_locked
from hamwise.store.ledger import model_row
from hamwise.store.ledger.refit_claim import LAPSE_SECONDS, RefitClaim
from hamwise.values import SITE

_IDLE_SECONDS = 60.0  # between looks for work that another process has left
_LONGEST_RETRY_SECONDS = 600.0  # the pause after a failure doubles up to this


class _Stopped(BaseException):
    """Ends a refit when the service stops. The store remembers that it is still due."""


class Upkeep:
    """The thread starts at once, outlives any failure, and does not hold up the exit."""

    def __init__(self, store: Database, settings: Settings) -> None:
        self._store, self._settings = store, settings
        self._woken, self._stopping = threading.Event(), False
        self._failures = 0
        self._thread = threading.Thread(target=self._work, name="upkeep", daemon=True)
        self._thread.start()

    def wake(self) -> None:
        """Have the thread look for due refits now."""
        self._woken.set()

    def stop(self) -> None:
        self._stopping = True
        self._woken.set()
        self._thread.join(0.5)  # long enough to give up a claim; a locked store must not hold up the exit

    def _work(self) -> None:
        try:
            while not self._stopping:
                self._woken.clear()
                self._woken.wait(self._round())
        except _Stopped:
            pass

    def _round(self) -> float:
        """Do all that is due, and return the seconds until the next round."""
        earlier_failures, due = self._failures, []
        with self._surviving():
            erase_expired(self._store, self._settings.undo_days)
        with self._surviving():
            if not is_locked(self._store, SITE):
                catch_up(self._store, self._settings)
        with self._surviving():
            require_refits(self._store)
        with self._surviving(), self._store.reading() as transaction:
            due = model_row.names_needing_refit(transaction)
        for name in due:
            with self._surviving():
                self._refit_unless_busy(name)
        if self._failures > earlier_failures:
            return min(LAPSE_SECONDS * 2.0 ** min(earlier_failures, 10), _LONGEST_RETRY_SECONDS)
        self._failures = 0
        return LAPSE_SECONDS / 3 if due else _IDLE_SECONDS

    def _refit_unless_busy(self, name: str) -> None:
        """Leave a model that is locked, or that another refit has, for the next round."""
        if is_locked(self._store, name):
            return
        claim = RefitClaim(name)
        with self._store.writing(name) as transaction:
            if claim.is_busy(transaction):
                return
            claim.announce(transaction)
        refit(self._store, name, self._settings, self._check_stopping)

    def _check_stopping(self) -> None:
        if self._stopping:
            raise _Stopped

    @contextmanager
    def _surviving(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._failures += 1
            logging.getLogger("hamwise").warning(
                "Work in the background failed, and will be tried again: %s", cause_of(error)
            )
