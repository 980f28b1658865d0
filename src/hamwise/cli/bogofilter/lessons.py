"""Learn and forget while a mail program waits.

The ledger changes at once. A refit that would take far longer than the call itself is left to another
process. The store remembers that it is due, so one that is cut short is taken up after the next lesson.
"""

import sys
from collections.abc import Iterable

from hamwise.filter import Filter, read
from hamwise.filter.training import teaching
from hamwise.filter.training.refitting import refit
from hamwise.store import Model, changing
from hamwise.values import Label, Rank, Reading

_QUICK_REFIT = 200  # lessons, which take about as long as a few calls
_LESSONS_PER_MESSAGE = 25  # a batch that is this near the model's size is in the weights only after a refit


def learn(spam_filter: Filter, readings: Iterable[Reading], label: Label, rank: Rank, note: str) -> int:
    """Returns the number of messages."""
    lessons = (teaching.lesson_of(reading, label, rank) for reading in readings)
    batch = teaching.Teaching(spam_filter.settings, note)
    change = teaching.learn_all(spam_filter.store, spam_filter.model, batch, lessons)
    _settle(spam_filter, change.learned + change.relabelled)
    return change.learned + change.relabelled + change.known


def forget(spam_filter: Filter, messages: Iterable[bytes], label: Label, note: str) -> int:
    """Only those that are in the ledger under this label. Returns how many they were."""
    batch, forgotten = teaching.Teaching(spam_filter.settings, note), 0
    try:
        for raw in messages:
            id = read(raw).id
            with changing(spam_filter.store, spam_filter.model) as model:
                if model.lessons.labels([id]).get(id) == label:
                    batch.forget(model, id)
                    forgotten += 1
    finally:
        if forgotten:
            _settle(spam_filter, 0)
    return forgotten


def stale_lessons(spam_filter: Filter) -> int | None:
    """How many lessons a refit would go over. None if none is due."""
    with spam_filter.store.reading() as transaction:
        model = Model(transaction, spam_filter.model)
        return model.size if model.needs_refit else None


def _settle(spam_filter: Filter, taught: int) -> None:
    if (size := stale_lessons(spam_filter)) is None:
        return
    if size <= max(_QUICK_REFIT, _LESSONS_PER_MESSAGE * taught):
        refit(spam_filter.store, spam_filter.model, spam_filter.on_refit)
        return
    import subprocess

    # It holds none of the caller's pipes, which the caller may read until they close.
    subprocess.Popen(
        [sys.executable, "-P", "-m", "hamwise.cli.bogofilter.catch_up", spam_filter.home],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
