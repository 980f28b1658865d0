"""Fit a model's weights anew from its ledger, while verdicts and lessons go on.

The fit (`ledger_fit.py`) is computed from a snapshot, with no lock held. Its weights are then written to the
spare slot in short transactions, which also take in the lessons that have come since. The last one swaps
the slots. `refit_policy.py` decides when and where this runs.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from hamwise.errors import StoreError
from hamwise.learning.ledger_fit import LedgerFit
from hamwise.settings import Settings
from hamwise.store import Database, Model, changing
from hamwise.store.ledger import suspects
from hamwise.store.ledger.lessons import Lessons
from hamwise.store.ledger.model_row import ModelRow
from hamwise.store.ledger.refit_claim import LAPSE_SECONDS, RefitClaim
from hamwise.values import SITE

GAP_SECONDS = 0.01  # a pause between the transactions of a long job, which lets waiting writers in
_GROUP_TOKENS = 50_000  # weights that are written in one transaction, which takes well under a second
_GROUP_LESSONS = 100  # late lessons that are taken in within one transaction


class Loaded(NamedTuple):
    """A fit that has been given every lesson of a model, which spares reading them from the store."""

    fit: LedgerFit
    row: ModelRow  # the model as it was then


def refit(
    store: Database, name: str, settings: Settings, tick: Callable[[], object], loaded: Loaded | None = None
) -> bool:
    """Bring a model's weights up to date, and say if they needed it. `tick` is called for each lesson."""
    claim, announced = RefitClaim(name), time.monotonic()

    def keep_alive() -> None:
        nonlocal announced
        if time.monotonic() - announced > LAPSE_SECONDS / 3:
            with store.writing(name) as transaction:
                claim.announce(transaction)
            announced = time.monotonic()

    def step() -> None:
        keep_alive()
        tick()

    try:
        while True:
            with store.reading() as transaction:
                snapshot = site = Model(transaction, name)
            if not snapshot.needs_refit:
                return False
            if loaded and loaded.row == snapshot.row:
                fit = loaded.fit
            else:
                fit = _load(store, snapshot, settings, keep_alive)
            loaded = None
            if name == SITE:
                fit.compute(None, step)
            else:
                with store.reading() as transaction:  # no writing meanwhile: an old SQLite would deadlock
                    site = Model(transaction, SITE)
                    fit.compute(site, tick)
            if _write(store, snapshot, site, fit, claim):
                return True
    except BaseException as error:
        if not isinstance(error, StoreError):  # the claim would lapse, but the next refit need not wait
            with suppress(StoreError), store.writing(name) as transaction:
                claim.release(transaction)
        raise


def _write(store: Database, snapshot: Model, site: Model, fit: LedgerFit, claim: RefitClaim) -> bool:
    """Write the weights to the spare slot, catch up with the ledger, and swap the slots.

    Returns False if a large batch has come meanwhile. Fitting anew is far quicker than taking that in a
    lesson at a time, and the batch needs a new fit anyway.
    """
    seen = snapshot.row.seq
    unwritten: list[str] = []
    while True:
        with changing(store, snapshot.name) as model:
            if model.id != snapshot.id or model.row.fitted >= snapshot.row.stale:
                claim.release(model.sql)
                return True  # the user was removed, or another refit did the job
            was_held = claim.is_held(model.sql)
            if is_held := claim.take(model.sql):
                if not was_held:  # the spare slot may hold another refit's weights
                    stale = fit.weights.numbers.keys() & model.tokens.with_spare_weights()
                    unwritten = sorted(fit.weights.moved() | stale, reverse=True)
                late = model.lessons.since(seen, _GROUP_LESSONS)
                if len(late) == _GROUP_LESSONS and model.row.stale > snapshot.row.seq:
                    claim.release(model.sql)
                    return False
                moved = fit.catch_up(model.sql, [lesson for _, lesson in late])
                seen = late[-1][0] if late else seen
                model.tokens.write_spare_weights(
                    fit.weights.of([*moved, *reversed(unwritten[-_GROUP_TOKENS:])])
                )
                del unwritten[-_GROUP_TOKENS:]
                if not unwritten and len(late) < _GROUP_LESSONS:
                    calibration, scores, set_aside = fit.findings
                    model.swap_weights(snapshot.row.seq, calibration.to_text(), site.row)
                    suspects.replace_all(model.sql, model.id, scores, set_aside)
                    claim.release(model.sql)
                    return True
                claim.take(model.sql)  # again, as the writing took a while
        time.sleep(GAP_SECONDS if is_held else 10 * GAP_SECONDS)


def _load(store: Database, snapshot: Model, settings: Settings, keep_alive: Callable[[], None]) -> LedgerFit:
    """Read the lessons that the model had in `snapshot`, a page in each transaction."""
    fit, after = LedgerFit(snapshot.name, settings), ""
    while True:
        with store.reading() as transaction:
            page = Lessons(transaction, snapshot.id).page(after, snapshot.row.seq)
        if not page:
            return fit
        for lesson in page:
            fit.add(lesson)
        after = page[-1].id
        keep_alive()
