"""Look over recent mail, and correct it, as one user or as the site."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple

from hamwise.filter.core import Filter
from hamwise.store.recent import Entry, Recent
from hamwise.store.watch import Place
from hamwise.values import Batch, Change, Label, Reading, Verdict

_NOTE = "review page"  # never the subject: the ledger outlasts the history
_WATCHED = "watch:"


class Reviewed(NamedTuple):
    """A message of the history, with what the reviewer has made of it."""

    entry: Entry
    learned: Label | None  # in the reviewer's ledger, by whatever means
    batch: int | None  # that undoes the reviewer's last mark
    now: Verdict | None  # for one that was learned

    @property
    def is_watched(self) -> bool:
        return self.entry.source.startswith(_WATCHED)


@contextmanager
def recent(spam_filter: Filter, *, write: bool = False) -> Iterator[Recent]:
    """Not for a history that is turned off, which this would create."""
    spam_filter.history.expire()
    with spam_filter.history.using(write=write) as transaction:
        yield Recent(transaction, spam_filter.user)


def judge_of(spam_filter: Filter, entry: Entry) -> Filter:
    """An administrator sees a message as its recipient's model does. A user stays that user."""
    return spam_filter if spam_filter.user else spam_filter.for_user(entry.user)


def reviewed(spam_filter: Filter, history: Recent, entries: list[Entry]) -> list[Reviewed]:
    labels = _labels(spam_filter, entries)

    def now(entry: Entry) -> Verdict:
        return judge_of(spam_filter, entry).classify(history.reading(entry))

    return [
        Reviewed(entry, labels[entry.id], history.last_mark(entry), now(entry))
        if entry.id in labels
        else Reviewed(entry, None, None, None)
        for entry in entries
    ]


def mark(spam_filter: Filter, entry: Entry, reading: Reading, label: Label) -> Change:
    """Teach the reviewer's own model: an administrator teaches the site, whoever the mail was for."""
    recalled = reading._replace(tokenizer_version=entry.tokenizer_version, delivered_as=entry.label)
    change = spam_filter.learn(recalled, label, note=_NOTE, origin="review")
    with recent(spam_filter, write=True) as history:
        history.mark(entry, change.batch)
    _move(spam_filter, entry, label)
    return change


def marked(spam_filter: Filter, batches: list[Batch]) -> dict[int, Entry]:
    """By batch, the message that it marked, for as long as the history has it."""
    if not spam_filter.history.days:
        return {}
    with recent(spam_filter) as history:
        return {batch.number: entry for batch in batches if (entry := history.marked_in(batch.number))}


def undo(spam_filter: Filter, batch: int) -> Change:
    """Any batch. If it was a mark, the message is doubtful again, and goes back to where it was filed."""
    change = spam_filter.undo(batch)
    if not spam_filter.history.days:
        return change
    with recent(spam_filter, write=True) as history:
        if not (entry := history.marked_in(batch)):
            return change
        history.unmark(entry, batch)
    if change.forgotten or change.relabelled:
        delivered: Label = "spam" if entry.label == "spam" else "ham"
        _move(spam_filter, entry, _labels(spam_filter, [entry]).get(entry.id, delivered))
    return change


def request_move(spam_filter: Filter, account: str, message_id: str, label: Label) -> None:
    """Have the watcher move a message into or out of Junk. The move is no second lesson."""
    with closing(Place(spam_filter.home, account)) as place:
        place.request(message_id, label)


def _move(spam_filter: Filter, entry: Entry, label: Label) -> None:
    if entry.source.startswith(_WATCHED):
        request_move(spam_filter, entry.source.removeprefix(_WATCHED), entry.id, label)


def _labels(spam_filter: Filter, entries: list[Entry]) -> dict[str, Label]:
    return spam_filter.labels(entry.id for entry in entries)
