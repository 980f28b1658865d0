"""Bring the history up to date with the ledger, before it is read.

The history sorts and counts messages by whether they have been learned, so it keeps a copy of each one's
label. Lessons come from many programs, and on PostgreSQL from other hosts, so the copy is not written by
whoever teaches. Each reader asks the ledger what has changed since the last reader looked.
"""

from collections import defaultdict
from collections.abc import Iterator

from hamwise.filter import Filter
from hamwise.slices import in_slices
from hamwise.store import Model, Transaction
from hamwise.store.history import upkeep
from hamwise.store.history.upkeep import Copy, Progress
from hamwise.store.history.writing import GROUP
from hamwise.store.ledger import activity
from hamwise.values import SITE, Label

_LOOKED_UP = 2000  # ids in one query


def catch_up(spam_filter: Filter) -> None:
    """Erase expired messages, and copy the ledger's labels to the messages whose lessons have changed."""
    history = spam_filter.history
    history.expire()
    with history.using() as past, spam_filter.store.reading() as ledger:
        before = upkeep.progress(past)
        copies, last = upkeep.delivered_after(past, before.seq)
        reached = Progress(activity.change_numbers(ledger), last)
        if reached == before:
            return
        for name in {name for name, _ in reached.changes.items() ^ before.changes.items()}:
            copies += _touched(past, Model(ledger, name), before.changes.get(name, 0))
        changed = list(_relabelled(ledger, set(copies), spam_filter.settings.users.layers))
    for group in in_slices(changed, GROUP):
        with history.using(write=True) as past:
            upkeep.set_learned(past, group)
    # If a quicker reader has seen a later ledger, this sets its progress back, and the next reader repairs.
    with history.using(write=True) as past:
        upkeep.set_progress(past, reached)


def _touched(past: Transaction, model: Model, change: int) -> list[Copy]:
    """List the messages whose lesson in this model may be different since change number `change`."""
    written = activity.written_after(model.sql, model.id, change if change <= model.row.seq else 0)
    copies = [copy for ids in in_slices(written, _LOOKED_UP) for copy in upkeep.with_ids(past, ids)]
    # Each change has a number. If fewer lessons bear one than were used, some lesson may have gone.
    if len(written) != model.row.seq - change:
        copies += upkeep.learned(past, model.name)
    return copies


def _relabelled(ledger: Transaction, copies: set[Copy], layers: bool) -> Iterator[Copy]:
    """Yield those whose label is out of date, with the right one: the user's own, or else the site's."""
    by_model: dict[str, list[Copy]] = defaultdict(list)
    for copy in copies:
        by_model[copy.user if layers else SITE].append(copy)
    of_site = _labels(Model(ledger, SITE), list(copies))
    for name, theirs in by_model.items():
        own = {} if name == SITE else _labels(Model(ledger, name), theirs)
        for copy in theirs:
            label: str = own.get(copy.id) or of_site.get(copy.id) or ""
            if label != copy.learned:
                yield copy._replace(learned=label)


def _labels(model: Model, copies: list[Copy]) -> dict[str, Label]:
    labels: dict[str, Label] = {}
    for group in in_slices(copies if model.size else [], _LOOKED_UP):
        labels |= model.lessons.labels([copy.id for copy in group])
    return labels
