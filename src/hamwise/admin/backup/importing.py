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
from hamwise.filter.training.teaching import Teaching
from hamwise.store import access_keys, owners, senders
from hamwise.values import SITE, Listed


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
    tokens: list[access_keys.AccessKey] = []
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
    store, settings = spam_filter.store, spam_filter.settings
    batches = {user: Teaching(store, user, settings, "import", f"import {name}") for user in users}
    for user, run in groupby((r for r in records() if isinstance(r, Taught)), user_of):
        batches[user].merge_all(record.lesson for record in run)
    for user in entries:
        counts[user]["entries"] = _add_entries(spam_filter, user, entries[user])
    for token in access_keys.restore(spam_filter.store, tokens):
        counts[token.owner]["access_tokens"] += 1
    for user in sorted(taught):
        spam_filter.refits.after_change(user, batches[user].change, tick)
    return [Imported(user, *batches[user].change[:5], **counts[user]) for user in users]


def _check_room(spam_filter: Filter, taught: set[str], entries: dict[str, dict[str, Listed]]) -> None:
    with spam_filter.store.reading() as transaction:
        present = set(owners.model_names(transaction)) - {SITE}
        for user in entries:
            lists.check_size(len({*entries[user], *(e.entry for e in senders.owned(transaction, user))}))
    layers, most = (present | taught) - {SITE}, spam_filter.settings.users.max_layers
    if layers != present and len(layers) > most:
        raise InputError(f"That would make {len(layers):,} layers; `users.max_layers` is {most:,}. Raise it.")


def _add_entries(spam_filter: Filter, user: str, entries: dict[str, Listed]) -> int:
    """An entry that the store has stays as it is, on whichever list."""
    with spam_filter.store.writing(user) as transaction:
        present = {listed.entry for listed in senders.owned(transaction, user)}
        new = [listed for listed in entries.values() if listed.entry not in present]
        senders.put(transaction, new)
    return len(new)
