"""List what has been taught in a form that a person recognises, and undo or redo it."""

from typing import NamedTuple

from hamwise.errors import InputError
from hamwise.filter import Filter
from hamwise.review.messages import file_as, recent
from hamwise.review.suspects import described
from hamwise.store import Model
from hamwise.store.history.recent import Entry
from hamwise.store.ledger import activity
from hamwise.store.ledger.activity import Run
from hamwise.values import SITE, Change, Label

MAX_NAMED = 50  # messages that an entry of the Ledger names; the others are on pages of their own


class Message(NamedTuple):
    """A message that was taught, as a person knows it."""

    id: str
    sender: str
    subject: str
    entry: Entry | None = None  # if the history still has it


class Taught(NamedTuple):
    """One entry of the Ledger page."""

    run: Run
    messages: list[Message]  # the last taught first


class Reversal(NamedTuple):
    """What an undo or a redo did."""

    batches: int  # how many it applied to; none if all were in that state already
    change: Change
    messages: list[Message]  # as in `Taught`
    moved: bool  # the watcher was asked to move a message


def listed(spam_filter: Filter, before: tuple[float, int], limit: int) -> list[Taught]:
    """List a user's runs of batches, or for the site everyone's. `before` is a run's `time` and `last`."""
    with spam_filter.store.reading() as transaction:
        runs = activity.runs(transaction, spam_filter.model if spam_filter.user else None, before, limit)
    named = _messages(spam_filter, [(run.model, run.first, run.last) for run in runs])
    return list(map(Taught, runs, named))


def reverse(spam_filter: Filter, first: int, last: int, *, redo: bool = False) -> Reversal:
    """Undo the batches from `first` to `last` of the filter's own model, or take back their undo."""
    found = [b for b in spam_filter.log(last - first + 1, before=last + 1) if b.number >= first]
    if not found:
        raise InputError(f"There is no batch {last}, or it is too old to change. Reload the Ledger.")
    due = [batch for batch in found if batch.undone == redo]
    [messages] = _messages(spam_filter, [(spam_filter.model, first, last)])
    change = spam_filter.undo_all([batch.number for batch in due], redo=redo)
    # A mark had the watcher move the message. Mail that a person dragged stays where they put it.
    is_mark = len(due) == 1 and due[0].origin == "review" and not change.skipped
    watched = [m.entry for m in messages[:1] if is_mark and m.entry and m.entry.accounts]
    for entry in watched:
        delivered: Label = "spam" if entry.label == "spam" else "ham"
        file_as(spam_filter, entry, spam_filter.labels([entry.id]).get(entry.id, delivered))
    return Reversal(len(due), change, messages, bool(watched))


def messages_of(
    spam_filter: Filter, name: str, first: int, last: int, start: int, limit: int
) -> list[Message]:
    """Name the messages that a model's batches changed, the last first."""
    return _messages(spam_filter, [(name, first, last)], start, limit)[0]


def _messages(
    spam_filter: Filter, ranges: list[tuple[str, int, int]], start: int = 0, limit: int = MAX_NAMED
) -> list[list[Message]]:
    found: list[list[Message]] = []
    with spam_filter.store.reading() as transaction:
        for name, first, last in ranges:
            model = Model(transaction, name)
            found.append([])
            for id, sender, subject, is_learned in activity.taught_in(
                transaction, model.id, first, last, start, limit
            ):
                if is_learned and not (sender or subject) and (lesson := model.lessons.get(id)):
                    sender, subject = described(lesson)
                found[-1].append(Message(id, sender, subject))
    if spam_filter.history.days:
        with recent(spam_filter) as history:
            for (name, _, _), some in zip(ranges, found, strict=True):
                # Of a message with several recipients, prefer a copy that the watcher can move.
                copies = sorted(history.with_ids([m.id for m in some]), key=lambda e: bool(e.accounts))
                by_id = {entry.id: entry for entry in copies if name in (SITE, entry.user)}
                some[:] = [_as_delivered(by_id[m.id]) if m.id in by_id else m for m in some]
    return [list({m.id: m for m in some if m.entry or m.sender or m.subject}.values()) for some in found]


def _as_delivered(entry: Entry) -> Message:
    return Message(entry.id, entry.senders.partition("\n")[0], entry.subject, entry)
