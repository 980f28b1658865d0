"""Turn lessons into the learner's examples, and choose the earlier ones that a new lesson rehearses.

The choice depends only on the ledger. A refit can therefore teach a single lesson again, and get the very
same weights as when it was first taught.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from hamwise.engines import arow
from hamwise.engines.arow import Example
from hamwise.store import Model
from hamwise.store.ledger.lessons import Lessons
from hamwise.tokens import sender_token
from hamwise.values import SITE, Label, Lesson, every_token, opposite

_PAGE = 5  # lessons that are fetched at a time; most rehearsals end after about ten


class Layer(NamedTuple):
    """What a user has taught, as far as borrowing from the site has to know."""

    spam: Mapping[str, int]  # the lessons that have each token
    ham: Mapping[str, int]
    known: Callable[[list[Lesson]], Mapping[str, object]]  # by id, those of these that the user has taught


def example_of(lesson: Lesson, *, with_build: bool = True) -> Example:
    groups = lesson.groups if with_build else lesson.groups[: arow.BUILD]
    return arow.example(lesson.id, lesson.label == "spam", groups)


def to_rehearse(model: Model, lesson: Lesson, *, with_build: bool) -> Iterator[Example]:
    """Yield earlier lessons by turns of class, the other class first, and load their tokens on the way."""

    def load(page: list[Lesson]) -> list[Lesson]:
        model.tokens.load([token for lesson in page for token in every_token(lesson.groups)])
        return page

    def own(label: Label) -> Iterator[Example]:
        for page in model.lessons.following(lesson.id, label, _PAGE):
            yield from (example_of(earlier, with_build=with_build) for earlier in load(page))

    labels = (opposite(lesson.label), lesson.label)
    sources = list(map(own, labels))
    if model.name != SITE:
        layer = Layer(
            model.tokens.spam,
            model.tokens.ham,
            lambda page: model.lessons.labels([it.id for it in load(page)]),
        )
        site = Model(model.sql, SITE).lessons
        sources += [borrowed(site, layer, lesson.id, label, with_build=with_build) for label in labels]
    return arow.in_turns(*sources)


def borrowed(
    site: Lessons, layer: Layer, after: str, label: Label, *, with_build: bool, page_size: int = _PAGE
) -> Iterator[Example]:
    """Yield the site's lessons for a user's rehearsal, so that reporting only spam does not junk all mail.

    They are cut down to the user's own tokens, so a layer holds nothing of other people's mail. Where the
    user has taught the same message, or given its sender the other label, the site's lesson is left out.
    """
    against = layer.ham if label == "spam" else layer.spam
    for page in site.following(after, label, page_size):
        known = layer.known(page)
        for lesson in page:
            if lesson.id not in known and not against.get(sender_token(lesson.groups) or ""):
                example = example_of(lesson, with_build=with_build)
                groups = [
                    [token for token in group if layer.spam.get(token) or layer.ham.get(token)]
                    for group in example.groups
                ]
                yield example._replace(groups=groups, borrowed=True)
