"""List the lessons whose labels look wrong, and let a person settle them."""

from collections.abc import Mapping
from typing import NamedTuple

from hamwise.errors import InputError
from hamwise.filter.core import Filter
from hamwise.store import Model
from hamwise.store.ledger import activity, suspects
from hamwise.tokens import sender_and_subject
from hamwise.values import Change, Label, Lesson, Rank, Reading


class Suspect(NamedTuple):
    """A lesson that the rest of the ledger contradicts."""

    id: str
    label: Label
    rank: Rank
    counts: bool  # the `tuned` engine leaves it out until it is settled, unless it was stated
    sender: str
    subject: str


def listed(spam_filter: Filter) -> list[Suspect]:
    """Return the suspects of this user's ledger: first the ham, and in each class the worst first."""
    with spam_filter.store.reading() as transaction:
        model = Model(transaction, spam_filter.model)
        rows = [(row, model.lessons.get(row.id)) for row in suspects.listed(transaction, model.id)]
    ranked = sorted(
        (lesson.label, row.score if lesson.label == "spam" else -row.score, row, lesson)
        for row, lesson in rows
        if lesson
    )
    all_count = spam_filter.settings.engine != "tuned"
    return [
        Suspect(row.id, lesson.label, lesson.rank, all_count or not row.set_aside, *described(lesson))
        for _, _, row, lesson in ranked
    ]


def described(lesson: Lesson) -> tuple[str, str]:
    """Return a lesson's sender and subject. If it has none stored, they are pieced together from tokens."""
    if lesson.sender or lesson.subject:
        return lesson.sender, lesson.subject
    return sender_and_subject(lesson.groups)


def reading_of(lesson: Lesson) -> Reading:
    """Restore enough of a lesson's message to judge it or to teach it again."""
    senders = (lesson.sender,) if lesson.sender else ()
    return Reading(
        lesson.id, lesson.groups, senders, lesson.subject, tokenizer_version=lesson.tokenizer_version
    )


def lessons_by_id(spam_filter: Filter, prefix: str) -> list[Lesson]:
    """Find lessons by the start of their id. A refit may have cleared a suspect since it was listed."""
    with spam_filter.store.reading() as transaction:
        lessons = Model(transaction, spam_filter.model).lessons
        found = activity.starting_with(transaction, spam_filter.model, prefix)
        return [lesson for _, id in found if (lesson := lessons.get(id))]


def settle(spam_filter: Filter, labels: Mapping[str, Label]) -> Change:
    """State the true labels of some lessons, by id, as one batch. They then count, and stay settled."""
    with spam_filter.store.reading() as transaction:
        lessons = Model(transaction, spam_filter.model).lessons
        found = {id: lessons.get(id) for id in labels}
    messages = []
    for id, lesson in found.items():
        if not lesson:
            raise InputError(f"No lesson has the id {id[:40]!r}. `hamwise suspects` lists the suspects.")
        messages.append((reading_of(lesson), labels[id]))
    return spam_filter.learn_all(messages, note="settled suspects", origin="suspects")
