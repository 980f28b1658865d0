"""Merge an export into a store. Doing it again changes nothing, or finishes what was cut short."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import IO, NamedTuple

from hamwise.admin.backup import lines
from hamwise.admin.backup.records import Record, Taught, user_of
from hamwise.errors import InputError
from hamwise.filter.core import Filter
from hamwise.filter.sender_lists import lists
from hamwise.filter.training.refitting import refit
from hamwise.filter.training.teaching import Teaching, groups
from hamwise.store import Model, access, changing, owners, senders
from hamwise.values import SITE, Lesson, Listed, every_token


class Imported(NamedTuple):
    """What an import did for one user, or for the site."""

    user: str
    batch: int | None = None  # to hand to `undo`; None if no lesson changed
    learned: int = 0
    relabelled: int = 0
    known: int = 0
    forgotten: int = 0  # to stay within `max_lessons`
    entries: int = 0  # added to the sender lists
    access_tokens: int = 0


def import_(
    spam_filter: Filter, file: IO[bytes], name: str, tick: Callable[[], object] = lambda: None
) -> list[Imported]:
    """The file is read twice: first to check all of it, so that a bad one changes nothing."""

    def records() -> Iterator[Record]:
        for record in lines.read(file, name):
            tick()
            if spam_filter.user in (SITE, user_of(record)):
                yield record

    taught: set[str] = set()
    entries: dict[str, dict[str, Listed]] = defaultdict(dict)
    tokens: list[access.Access] = []
    for record in records():
        if isinstance(record, Taught):
            taught.add(record.user)
        elif isinstance(record, Listed):
            entries[record.user].setdefault(record.entry, record)
        else:
            tokens.append(record)
    users = sorted({*taught, *entries, *map(user_of, tokens)})
    if spam_filter.user and not users:
        raise InputError(f"{name} holds nothing of {spam_filter.user}. Leave out --user to import all of it.")
    _check_room(spam_filter, taught, entries)

    counts: dict[str, Counter[str]] = {user: Counter() for user in users}
    batches = {user: Teaching(spam_filter.settings, f"import {name}") for user in users}
    for user, run in groupby((r for r in records() if isinstance(r, Taught)), user_of):
        for group in groups(record.lesson for record in run):
            with changing(spam_filter.store, user) as model:
                counts[user].update(_merge(model, batches[user], group))
    for user in entries:
        counts[user]["entries"] = _add_entries(spam_filter, user, entries[user])
    for token in access.restore(spam_filter.store, tokens):
        counts[token.owner]["access_tokens"] += 1
    for user in sorted(taught):
        refit(spam_filter.store, user, tick)
    return [Imported(user, batches[user].batch, **counts[user]) for user in users]


def _check_room(spam_filter: Filter, taught: set[str], entries: dict[str, dict[str, Listed]]) -> None:
    with spam_filter.store.reading() as transaction:
        present = set(owners.model_names(transaction)) - {SITE}
        for user in entries:
            lists.check_size(len({*entries[user], *(e.entry for e in senders.owned(transaction, user))}))
    layers, most = (present | taught) - {SITE}, spam_filter.settings.users.max_layers
    if layers != present and len(layers) > most:
        raise InputError(f"That would make {len(layers):,} layers; `users.max_layers` is {most:,}. Raise it.")


def _merge(model: Model, teaching: Teaching, group: list[Lesson]) -> Counter[str]:
    counts: Counter[str] = Counter()
    size, labels = model.size, model.lessons.labels([lesson.id for lesson in group])
    model.load(token for new in group if new.id not in labels for token in every_token(new.groups))
    for lesson in group:
        old = model.lessons.get(lesson.id) if labels.get(lesson.id, lesson.label) != lesson.label else None
        # Within a rank the later word stands, so an old backup does not take back a correction.
        outdated = old and old.rank == lesson.rank and old.time >= lesson.time
        counts["known" if outdated else teaching.learn(model, lesson, defer=True)] += 1
    counts["forgotten"] = size + counts["learned"] - model.size
    return counts


def _add_entries(spam_filter: Filter, user: str, entries: dict[str, Listed]) -> int:
    """An entry that the store has stays as it is, on whichever list."""
    with spam_filter.store.writing(user) as transaction:
        present = {listed.entry for listed in senders.owned(transaction, user)}
        new = [listed for listed in entries.values() if listed.entry not in present]
        senders.put(transaction, new)
    return len(new)
