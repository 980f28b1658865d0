"""List recent mail and mark it, as one user or as the site."""

import copy
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from hamwise.filter import Filter
from hamwise.review.catch_up import catch_up
from hamwise.store import Model
from hamwise.store.history.recent import KINDS, Entry, Recent, Selection
from hamwise.store.ledger import activity, owners
from hamwise.store.watcher.state import WatchState
from hamwise.values import Change, Label, Reading

__all__ = ["KINDS", "Entry", "Reviewed", "Selection"]

_NOTE = "review page"  # never the subject, which must be erased when the message is forgotten
_STREAMED = 500  # messages read in one query by `every`


class Reviewed(NamedTuple):
    """A message of the history, with what the ledger now says of it."""

    entry: Entry
    marked: Label | None  # its label in the reviewer's own ledger, however it was taught
    batch: int | None  # the batch that taught it there, if that taught nothing else


@contextmanager
def recent(spam_filter: Filter) -> Iterator[Recent]:
    """Open the history, up to date. Check `history.days` first: this would create one that is turned off."""
    catch_up(spam_filter)
    with spam_filter.history.using() as transaction:
        yield Recent(transaction, spam_filter.user)


def span_of(day: date) -> tuple[float, float]:
    """Return the times at which a day starts and ends, in the time zone of this process."""
    start = datetime.combine(day, time.min)
    return start.timestamp(), (start + timedelta(1)).timestamp()


def page(
    spam_filter: Filter, selection: Selection, after: tuple[float, int] | None, limit: int
) -> list[Reviewed]:
    """List one page of messages. `Recent.page` describes the arguments."""
    if not spam_filter.history.days:
        return []
    with recent(spam_filter) as history:
        return _reviewed(spam_filter, history.page(selection, after, limit))


def every(spam_filter: Filter, selection: Selection) -> Iterator[Entry]:
    """Yield all the selected messages. No transaction stays open while the caller waits, as on a pager."""
    catch_up(spam_filter)
    after = None
    while True:
        with spam_filter.history.using() as transaction:
            entries = Recent(transaction, spam_filter.user).page(selection, after, _STREAMED)
        yield from entries
        if len(entries) < _STREAMED:
            return
        after = getattr(entries[-1], selection.order), entries[-1].seq


def one(spam_filter: Filter, seq: int) -> tuple[Reviewed, Reading] | None:
    """Find a message by its number. Another user's is not found."""
    if spam_filter.history.days:
        with recent(spam_filter) as history:
            if entry := history.get(seq):
                return _reviewed(spam_filter, [entry])[0], history.reading(entry)
    return None


def by_id(spam_filter: Filter, ids: list[str]) -> dict[str, Entry]:
    """Find those of these messages that the history has."""
    if not spam_filter.history.days:
        return {}
    with recent(spam_filter) as history:
        return {entry.id: entry for entry in history.with_ids(ids)}


def users(spam_filter: Filter, limit: int) -> list[str]:
    """Name the users who have lessons or recent mail, for an administrator to choose from."""
    with spam_filter.store.reading() as transaction:
        names = set(filter(None, activity.change_numbers(transaction)))
    if spam_filter.history.days:
        with spam_filter.history.using() as transaction:
            names.update(Recent(transaction, spam_filter.user).users(limit))
    return sorted(names)[:limit]


def is_user(spam_filter: Filter, name: str) -> bool:
    """Say whether anyone of this name has mail, lessons, lists or an access key."""
    if spam_filter.history.days and spam_filter.history.has_user(name):
        return True
    with spam_filter.store.reading() as transaction:
        return any(owner.user == name for owner in owners.listed(transaction))


def judge_of(spam_filter: Filter, entry: Entry) -> Filter:
    """Return the filter that judges a message: an administrator sees it as its recipient's model does."""
    theirs = copy.copy(spam_filter) if spam_filter.user else spam_filter.for_user(entry.user)
    for account in entry.accounts.splitlines()[:1]:  # which may trust a mail server of its own
        theirs.settings = theirs.settings.for_account(account)
    return theirs


def mark(spam_filter: Filter, entry: Entry, reading: Reading, label: Label) -> Change:
    """Teach a message to the reviewer's own model, whoever the mail was for."""
    change = spam_filter.learn(reading, label, note=_NOTE, origin="review")
    file_as(spam_filter, entry, label)
    return change


def file_as(spam_filter: Filter, entry: Entry, label: Label) -> None:
    """Have a message filed under this label in each watched account that has it."""
    for account in entry.accounts.splitlines():
        request_move(spam_filter, account, entry.id, label)


def request_move(spam_filter: Filter, account: str, message_id: str, label: Label) -> None:
    """Ask the watcher to move a message into or out of Junk. The move is not a second lesson."""
    with closing(WatchState(spam_filter.home, account)) as state:
        state.request(message_id, label)


def _reviewed(spam_filter: Filter, entries: list[Entry]) -> list[Reviewed]:
    ids = [entry.id for entry in entries]
    with spam_filter.store.reading() as transaction:
        model = Model(transaction, spam_filter.model)
        labels = model.lessons.labels(ids)
        batches = activity.single_batches(transaction, model.id, list(labels))
    return [Reviewed(entry, labels.get(entry.id), batches.get(entry.id)) for entry in entries]
