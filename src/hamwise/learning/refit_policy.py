"""The one policy for when and where a refit runs.

The store records that a model's weights are out of date, so a refit that is cut short stays due. Every
change to a ledger ends with `Refits.after_change`, and a service also looks for due refits by itself.

A refit runs in the caller's own thread if it is quick, or if the caller has nowhere else to run it.
Otherwise a service leaves it to a thread, and a command that a mail program waits for to another process.
"""

import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from hamwise.engines.calibration import OUTDATED
from hamwise.errors import StoreError
from hamwise.learning.outdated_layers import require_refits
from hamwise.settings import Settings
from hamwise.store import Database, Model
from hamwise.store.ledger.refit_claim import RefitClaim
from hamwise.values import SITE, Change

if TYPE_CHECKING:  # every filter has a policy, but one that only judges is spared these imports
    from hamwise.learning.teaching import Teaching
    from hamwise.learning.upkeep import Upkeep

_QUICK_LESSONS = 200  # a model of this size is refitted in about the time that a few calls take
_UPGRADED_AT_ONCE = 10_000  # lessons, which take about ten seconds
_POLL_SECONDS = 0.05  # between looks at a refit that another caller is running
_LOCK_SECONDS = 0.5  # enough for another caller to announce its refit; a verdict waits for no other writer
_QUICK_FOR_EACH_TAUGHT = 25  # whoever has just taught a 25th of the model can wait for all of it


class Refits:
    """Shared by a filter and the views that `for_user` makes of it.

    Give `home` only if another process would find the same store and settings there.
    """

    def __init__(self, store: Database, settings: Settings, home: str | None = None) -> None:
        self._home = home
        self._store = store
        self._settings = settings
        self._run_elsewhere: Callable[[str], None] | None = None
        self._upkeep: Upkeep | None = None

    def use_thread(self) -> None:
        """Start a thread for slow refits. It begins with any that an earlier run left unfinished."""
        from hamwise.learning.upkeep import Upkeep

        if not self._upkeep:
            upkeep = self._upkeep = Upkeep(self._store, self._settings)
            self._run_elsewhere = lambda name: upkeep.wake()

    def use_process(self, home: str) -> None:
        """Leave each slow refit to a process of its own, which may outlive this one."""
        self._run_elsewhere = lambda name: self._start_process(home, name)

    def close(self) -> None:
        if self._upkeep:
            self._upkeep.stop()
            self._upkeep = self._run_elsewhere = None

    def finish(self, name: str, tick: Callable[[], object]) -> None:
        """Stop the thread, and run the model's refit here if one is still due."""
        self.close()
        self.after_change(name, Change(), tick)

    def finish_upgrade(self, name: str) -> None:
        """Refit the site, and then this model, if an earlier release fitted them. Nobody need train again.

        A slow refit runs elsewhere if it can, and until it is done, verdicts are `unsure`.
        Verdicts that come together wait for one refit, as each would take as long again with its own.
        """
        from hamwise.learning.refitting import refit

        elsewhere = self._run_elsewhere or (partial(self._start_process, self._home) if self._home else None)
        deadline = time.monotonic() + _LOCK_SECONDS
        for each in dict.fromkeys((SITE, name)):
            with suppress(StoreError):
                while True:
                    with self._store.reading() as transaction:
                        model = Model(transaction, each)
                        if model.calibration != OUTDATED:
                            break
                        is_busy, is_locked = (
                            RefitClaim(each).is_busy(transaction),
                            transaction.is_locked(each),
                        )
                    if elsewhere and model.size > _UPGRADED_AT_ONCE:
                        if not (is_busy or is_locked):
                            elsewhere(each)
                        return
                    if is_locked and not is_busy and time.monotonic() > deadline:
                        return
                    if not (is_busy or is_locked) and self._announce(each):
                        refit(self._store, each, self._settings, lambda: None)
                        break
                    time.sleep(_POLL_SECONDS)

    def after_teaching(self, name: str, teaching: "Teaching", tick: Callable[[], object]) -> None:
        """Like `after_change`, but a lesson that is in force already does not depend on the refit.

        So a failure is not that lesson's, and a refit that is under way will take it in.
        """
        from hamwise.learning.refitting import refit

        if not teaching.is_in_force:
            if teaching.loaded:
                refit(self._store, name, self._settings, tick, teaching.loaded)
            self.after_change(name, teaching.change, tick)
            return
        with suppress(StoreError):
            self.after_change(name, teaching.change, tick, unless_under_way=True)

    def after_change(
        self,
        name: str,
        change: Change,
        tick: Callable[[], object],
        *,
        unless_under_way: bool = False,
    ) -> None:
        """Erase what has expired, and see to the refits of this model and of any outdated layers."""
        from hamwise.learning.refitting import refit
        from hamwise.learning.undoing import erase_expired

        erase_expired(self._store, self._settings.undo_days)
        self._refit_if_due(name, change, tick, unless_under_way)
        layers = require_refits(self._store)
        if layers and self._run_elsewhere:
            self._run_elsewhere(SITE)  # which goes on to the layers
        else:
            for layer in layers:
                refit(self._store, layer, self._settings, tick)

    def _refit_if_due(
        self,
        name: str,
        change: Change,
        tick: Callable[[], object],
        unless_under_way: bool,
    ) -> None:
        from hamwise.learning.refitting import refit

        with self._store.reading() as transaction:
            model = Model(transaction, name)
            if not model.needs_refit or (unless_under_way and RefitClaim(name).is_busy(transaction)):
                return
        quick = max(_QUICK_LESSONS, _QUICK_FOR_EACH_TAUGHT * (change.learned + change.relabelled))
        if self._run_elsewhere and model.size > quick:
            self._run_elsewhere(name)
        else:
            refit(self._store, name, self._settings, tick)

    def _announce(self, name: str) -> bool:
        """Announce a refit, or return False if one is under way. It fails at once in a read-only store."""
        claim = RefitClaim(name)
        with self._store.writing(name) as transaction:
            if claim.is_busy(transaction):
                return False
            claim.announce(transaction)
        return True

    def _start_process(self, home: str, name: str) -> None:
        import subprocess

        if not self._announce(name):
            return  # that refit looks for more to do when it ends
        # It holds none of the caller's pipes, which the caller may read until they close.
        subprocess.Popen(
            [sys.executable, "-P", "-m", "hamwise.learning.refit_process", home, name],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
