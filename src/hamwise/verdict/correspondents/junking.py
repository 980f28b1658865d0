"""Take the exemption away from a correspondent whose mail the user has marked as spam."""

from collections.abc import Iterable, Iterator

from hamwise.scope import Scope
from hamwise.store.ledger import correspondents
from hamwise.values import Label, Reading
from hamwise.verdict.case import Cases
from hamwise.verdict.correspondents.record import (
    look_up,
    quoted,
    same_mailbox,
    sender_of,
    why_not_genuine,
)

_MARKED_AT_ONCE = 500  # spam lessons that are looked up in one query


def noting_spam(scope: Scope, lessons: Iterable[tuple[Reading, Label]]) -> Iterator[tuple[Reading, Label]]:
    """Pass lessons on, and mark the entries of the record by which their spam could have been spared.

    A mark names its lesson, and counts only while that is spam in the ledger, so an undo lifts it.
    """
    spam: list[Reading] = []
    for reading, label in lessons:
        if label == "spam" and (reading.references or reading.authentication):
            spam.append(reading._replace(groups=(), unseen=()))
        if len(spam) == _MARKED_AT_ONCE:
            _mark(scope, spam)
            spam = []
        yield reading, label
    _mark(scope, spam)


def _mark(scope: Scope, spam: list[Reading]) -> None:
    """Mark the ids that spam quotes, and its sender if that is genuine. A forged From harms nobody."""
    if not spam:
        return
    with scope.store.reading() as sql:
        record = look_up(Cases(scope, sql, spam))
    marks = []
    for reading in spam:
        sender = sender_of(reading)
        entries = record.letters.keys() & reading.references
        entries |= {one for _, one in quoted(reading, record) if same_mailbox(sender, one)}
        if sender in record.addresses and not why_not_genuine(scope, reading):
            entries.add(sender)
        marks += [(entry, reading.id) for entry in sorted(entries)]
    if marks:
        with scope.store.writing(scope.user) as sql:
            correspondents.mark_junked(sql, scope.user, marks)
