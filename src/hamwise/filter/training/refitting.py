"""Make a model's weights anew from its ledger, while verdicts and lessons go on."""

import os
import time
from collections.abc import Callable, Iterator
from itertools import islice

from hamwise.engines import arow
from hamwise.engines.fit import Fit
from hamwise.filter.training.rehearsal import borrowed
from hamwise.store import Database, Model, changing
from hamwise.values import LABELS, SITE

_GROUP_TOKENS = 50_000  # written under one hold of the lock
_GROUP_LESSONS = 100  # caught up with under one hold
_CLAIM_SECONDS = 3.0  # a refit that has been silent for this long is taken for dead; if not, it starts over
_GAP_SECONDS = 0.01  # lets waiting writers in
_BORROWED_LEAST, _BORROWED_MOST = 100, 2000  # of the site's lessons of each class, for a user's layer


class HeadStart:
    """The site's first lessons, taken as they are written, so that their refit need not read them back."""

    def __init__(self) -> None:
        self._fit: Fit | None = None
        self._version = (0, 0)  # the id and change number of the model whose whole ledger it holds

    def add(self, model: Model, lesson: arow.Example) -> None:
        """`lesson` is new to the model, and its latest change."""
        if model.seq == 1 and model.name == SITE:
            self._fit = Fit(())
        elif self._version != (model.id, model.seq - 1):
            self._fit = None
        if self._fit:
            self._fit.add(lesson)
            self._version = model.id, model.seq

    def take(self, model: Model) -> Fit | None:
        """None if anything else has changed the model."""
        fit, self._fit = self._fit, None
        return fit if self._version == (model.id, model.seq) else None


def refit(store: Database, name: str, tick: Callable[[], object], ahead: HeadStart | None = None) -> None:
    """Does nothing unless the weights are out of date. `tick` is called for each lesson gone over."""
    with store.reading() as transaction:
        snapshot = Model(transaction, name)
        if not snapshot.needs_refit:
            return
        fit = (ahead and ahead.take(snapshot)) or Fit(_examples(snapshot))
    fit.settle(tick)

    claim, seen = os.urandom(8).hex(), snapshot.seq
    unwritten: list[str] = []
    while True:
        with changing(store, name) as model:
            if model.id != snapshot.id or model.fitted >= snapshot.stale:
                return  # the user was removed, or another refit did the job
            if model.claim != claim and abs(time.time() - model.claimed_at) > _CLAIM_SECONDS:
                model.claim, unwritten = claim, sorted(fit.numbers, reverse=True)
            if model.claim == claim:
                late = model.lessons.since(seen, _GROUP_LESSONS)
                moved: set[str] = set()
                for _, lesson in late:
                    moved |= fit.catch_up(arow.example(lesson))
                seen = late[-1][0] if late else seen
                model.write_spare_weights(fit.weights([*moved, *reversed(unwritten[-_GROUP_TOKENS:])]))
                del unwritten[-_GROUP_TOKENS:]
                model.claimed_at = time.time()
                if not unwritten and len(late) < _GROUP_LESSONS:
                    model.slot, model.fitted = 1 - model.slot, snapshot.seq
                    model.claim, model.claimed_at = "", 0.0
                    return
        time.sleep(_GAP_SECONDS if model.claim == claim else 10 * _GAP_SECONDS)


def _examples(model: Model) -> Iterator[arow.Example]:
    yield from map(arow.example, model.lessons)
    if model.name != SITE and model.size:
        wanted = min(max(_BORROWED_LEAST, 2 * model.size), _BORROWED_MOST)
        for label in LABELS:
            yield from islice(borrowed(model, "", label, _BORROWED_LEAST), wanted)
