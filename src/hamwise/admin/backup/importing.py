"""Merge an export into a store. Doing it again changes nothing, or finishes what was cut short."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import groupby
from typing import IO, NamedTuple

from hamwise.admin.backup import lines
from hamwise.admin.backup.records import Barred, ChosenLevel, Record, Revoked, Taught, user_of
from hamwise.admin.contributions import bring_up_to_date
from hamwise.errors import InputError, LostStoreError
from hamwise.filter.core import Filter
from hamwise.learning.teaching import Teaching, create_model
from hamwise.store import changing, open_store
from hamwise.store.ledger import access_keys, correspondents, owners, reports, senders
from hamwise.store.ledger.access_keys import AccessKey
from hamwise.store.ledger.correspondents import Correspondent
from hamwise.values import SITE, Listed
from hamwise.verdict.sender_lists import lists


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
    correspondents: int = 0  # addresses, and ids of sent mail
    levels: int = 0  # 1 if the export's level was set


class _Contents:
    """All that an export holds but its lessons, which are too many to keep in memory."""

    def __init__(self, records: Iterable[Record]) -> None:
        self.users: set[str] = set()
        self.taught: set[str] = set()
        self.revoked: list[str] = []
        self.barred: set[str] = set()
        self.levels: dict[str, str] = {}
        self.entries: dict[str, dict[str, Listed]] = defaultdict(dict)
        self.correspondents: dict[str, list[Correspondent]] = defaultdict(list)
        self.keys: list[AccessKey] = []
        for record in records:
            self.users.add(user_of(record))
            match record:
                case Taught():
                    self.taught.add(record.user)
                case Revoked():
                    self.revoked.append(record.digest)
                case Barred():
                    self.barred.add(record.user)
                case ChosenLevel():
                    self.levels[record.user] = record.level
                case Listed():
                    self.entries[record.user].setdefault(record.entry, record)
                case Correspondent():
                    self.correspondents[record.user].append(record)
                case AccessKey():
                    self.keys.append(record)


def import_(
    spam_filter: Filter, file: IO[bytes], name: str, tick: Callable[[], object] = lambda: None
) -> list[Imported]:
    """Merge an export, and say what that did for each user. `tick` is called as the work goes on.

    The whole file is checked first, so that a bad one changes nothing.
    """

    def records() -> Iterator[Record]:
        for record in lines.read(file, name):
            tick()
            if spam_filter.user in (SITE, user_of(record)):
                yield record

    contents = _Contents(records())
    users = sorted(contents.users)
    if spam_filter.user and not users:
        raise InputError(f"{name} holds nothing of {spam_filter.user}. Leave out --user to import all of it.")
    _replace_lost_store(spam_filter)
    _check_room(spam_filter, contents.taught | contents.levels.keys(), contents.entries)

    counts: dict[str, Counter[str]] = {user: Counter() for user in users}
    store, settings = spam_filter.store, spam_filter.settings
    for user in contents.barred:  # first, so that none of their lessons is ever shared
        with store.writing(SITE) as transaction:
            reports.set_barred(transaction, user, barred=True)
    batches = {user: Teaching(store, user, settings, "import", f"import {name}") for user in users}
    for user, run in groupby((r for r in records() if isinstance(r, Taught)), user_of):
        batches[user].merge_all(record.lesson for record in run)
    for user, level in contents.levels.items():
        counts[user]["levels"] = _add_level(spam_filter, user, level)
    for user, entries in contents.entries.items():
        counts[user]["entries"] = _add_entries(spam_filter, user, entries)
    for user, written in contents.correspondents.items():
        counts[user]["correspondents"] = _add_correspondents(spam_filter, user, written)
    for key in access_keys.restore(store, contents.keys, contents.revoked):
        counts[key.owner]["access_tokens"] += 1
    for user in sorted(contents.taught):
        spam_filter.refits.after_change(user, batches[user].change, tick)
    bring_up_to_date(spam_filter)
    return [Imported(user, *batches[user].change[:5], **counts[user]) for user in users]


def _replace_lost_store(spam_filter: Filter) -> None:
    """Make an empty store in the place of one that was lost. Nothing but an import may do that."""
    try:
        spam_filter.status()
    except LostStoreError:
        with (
            closing(open_store(spam_filter.home, spam_filter.settings.store, restoring=True)) as store,
            store.reading(),
        ):
            pass


def _check_room(spam_filter: Filter, taught: set[str], entries: dict[str, dict[str, Listed]]) -> None:
    """Raise `InputError` if the import would pass the limit on layers, or on a user's sender lists."""
    with spam_filter.store.reading() as transaction:
        present = set(owners.model_names(transaction)) - {SITE}
        for user in entries:
            lists.check_size(len({*entries[user], *(e.entry for e in senders.owned(transaction, user))}))
    layers, most = (present | taught) - {SITE}, spam_filter.settings.users.max_layers
    if layers != present and len(layers) > most:
        raise InputError(f"That would make {len(layers):,} layers; `users.max_layers` is {most:,}. Raise it.")


def _add_entries(spam_filter: Filter, user: str, entries: dict[str, Listed]) -> int:
    """Add entries to a user's sender lists, and count them. One that is on either list stays as it is."""
    with spam_filter.store.writing(user) as transaction:
        present = {listed.entry for listed in senders.owned(transaction, user)}
        new = [listed for listed in entries.values() if listed.entry not in present]
        senders.put(transaction, new)
    return len(new)


def _add_level(spam_filter: Filter, user: str, level: str) -> int:
    """Set a user's level unless the store has one, and return 1 if it was set."""
    with changing(spam_filter.store, user) as model:
        if not model.id:
            create_model(model, spam_filter.settings)
        if model.row.level:
            return 0
        model.set_level(level)
        return 1


def _add_correspondents(spam_filter: Filter, user: str, entries: list[Correspondent]) -> int:
    """Add to a user's record, and return how many entries it gained."""
    with spam_filter.store.writing(user) as transaction:
        before = len(correspondents.owned(transaction, user))
        correspondents.put(transaction, user, entries, spam_filter.settings.correspondents.max_entries)
        return max(0, len(correspondents.owned(transaction, user)) - before)
