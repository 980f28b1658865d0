"""Which earlier lessons are gone over again. The choice depends only on the ledger."""

from collections.abc import Iterator

from hamwise.engines import arow
from hamwise.engines.arow import Example
from hamwise.store import Model
from hamwise.tokens import sender_token
from hamwise.values import SITE, Label, Lesson, every_token, opposite

_PAGE = 5  # most rehearsals end after about ten lessons


def earlier(model: Model, lesson: Lesson) -> Iterator[Example]:
    """The classes take turns, the other one first. Each example's tokens are loaded when it is reached."""
    labels = (opposite(lesson.label), lesson.label)
    sources = [_own(model, lesson.id, label) for label in labels]
    if model.name != SITE:
        sources += [borrowed(model, lesson.id, label) for label in labels]
    return arow.in_turns(*sources)


def borrowed(personal: Model, after: str, label: Label, page_size: int = _PAGE) -> Iterator[Example]:
    """The site's lessons, which keep a user who reports only spam from junking all mail.

    They are cut down to the user's own tokens, so a layer holds nothing of other people's mail. Where the
    user has given the same message or sender the other label, the site's lesson is left out.
    """
    against = personal.tokens.ham if label == "spam" else personal.tokens.spam
    for page in Model(personal.sql, SITE).lessons.following(after, label, page_size):
        _load(personal, page)
        own = personal.lessons.labels([lesson.id for lesson in page])
        for lesson in page:
            if lesson.id not in own and not against.get(sender_token(lesson.groups) or ""):
                groups = [
                    [
                        token
                        for token in group
                        if personal.tokens.spam.get(token) or personal.tokens.ham.get(token)
                    ]
                    for group in lesson.groups
                ]
                yield arow.example(lesson)._replace(groups=groups, borrowed=True)


def _own(model: Model, after: str, label: Label) -> Iterator[Example]:
    for page in model.lessons.following(after, label, _PAGE):
        _load(model, page)
        yield from map(arow.example, page)


def _load(model: Model, page: list[Lesson]) -> None:
    model.tokens.load([token for lesson in page for token in every_token(lesson.groups)])
