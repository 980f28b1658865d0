"""Undo and redo a batch, and erase the batches that are too old for that."""

import time
from collections import Counter
from collections.abc import Callable

from hamwise.errors import InputError
from hamwise.learning.refitting import GAP_SECONDS
from hamwise.learning.teaching import GROUP_LESSONS
from hamwise.store import Database, Model, changing, is_locked
from hamwise.store.ledger import batches
from hamwise.store.ledger.batches import Effect
from hamwise.values import Change

_EXPIRE_AT_ONCE = 100  # batches in one transaction; nearly all hold one lesson


def undo(store: Database, name: str, batch: int) -> Change:
    return _in_steps(store, name, batch, batches.undo)


def redo(store: Database, name: str, batch: int) -> Change:
    change = _in_steps(store, name, batch, batches.redo)
    return change._replace(batch=batch) if change._replace(skipped=0) != Change() else change


def reverse_all(store: Database, name: str, numbers: list[int], *, again: bool = False) -> Change:
    """Undo several batches, the newest first, or with `again` redo them, and add up what that did."""
    counts: Counter[str] = Counter()
    for batch in sorted(numbers, reverse=not again):
        change = _in_steps(store, name, batch, batches.redo if again else batches.undo)
        counts.update({effect: count for effect, count in change._asdict().items() if count})
    return Change(None, **counts)


def erase_expired(store: Database, days: int) -> None:
    """Erase every model's batches that are older than `days`, and with them the tokens of forgotten mail.

    A model that is locked is left for the next call, so that one user does not wait for another.
    """
    with store.reading() as transaction:
        names = batches.models_with_expired(transaction, days)
    for name in names:
        more = not is_locked(store, name)
        while more:
            with changing(store, name) as model:
                more = batches.expire_by_age(model, days, _EXPIRE_AT_ONCE)
            time.sleep(GAP_SECONDS * more)


def _in_steps(
    store: Database, name: str, batch: int, step: Callable[[Model, int, int], tuple[list[Effect], bool]]
) -> Change:
    counts: Counter[str] = Counter()
    more = True
    while more:
        with changing(store, name) as model:
            if not isinstance(batch, int) or not 0 < batch <= model.row.batches:
                raise InputError(f"There is no batch {batch!r}. `hamwise log` lists them.")
            if batch not in [found.number for found in batches.listed(model, 1, batch)]:
                raise InputError(f"Batch {batch} is too old to undo. Use `hamwise forget` on its messages.")
            effects, more = step(model, batch, GROUP_LESSONS)
        counts.update(effects)
        time.sleep(GAP_SECONDS * more)
    return Change(None, **counts)
