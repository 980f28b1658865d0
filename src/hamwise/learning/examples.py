"""Turn lessons into the learner's examples, and choose the others that a new lesson is rehearsed with.

The choice depends only on the ledger. A refit can therefore teach a single lesson again, and get the very
same weights as when it was first taught.
"""

import heapq
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from hamwise.engines import arow
from hamwise.engines.arow import Example
from hamwise.engines.calibration import MIN_LESSONS, SIGN, Calibration, combined, from_text
from hamwise.settings import Settings
from hamwise.store import Model
from hamwise.store.ledger.lessons import Lessons
from hamwise.tokens import sender_token
from hamwise.values import KINDS, SITE, Kind, Label, Lesson, TokenGroups, Traits, every_token, opposite
from hamwise.world.starter import starter_ham
from hamwise.world.traits import signs_that_count, traits_of

RIVALS = 4  # from the lesson's own sender, and as many of the starter ham; more changed nothing
_PAGE = 5  # lessons that are fetched at a time; most rehearsals end after about ten
_OWN_HAM_FOR_EACH = 5  # a message of the starter ham gives way to so many of the user's own of its kind


class Taught(NamedTuple):
    """What a model has been taught, as far as borrowing examples for it has to know."""

    has_token: Callable[[str], object]
    has_sender: Callable[[str, Label], object]  # by the token for the address
    among: Callable[[list[Lesson]], Mapping[str, object]]  # by id, those of these lessons that it has too


def example_of(lesson: Lesson, traits: Traits | None) -> Example:
    """Make an example. Good mail has to hold against its signs too, which is how lessons outweigh them."""
    example = arow.example(lesson.id, lesson.label == "spam", lesson.groups)
    if traits and traits.signs and lesson.label == "ham":
        return example._replace(goal=example.goal + SIGN * len(signs_that_count(traits, is_ham_recent=False)))
    return example


def traits_to_learn(groups: TokenGroups, settings: Settings) -> Traits | None:
    """Return a lesson's traits. Kinds are counted in any case, so that the setting can be turned on again."""
    traits = traits_of(groups)
    return traits._replace(signs=()) if traits and not settings.world_knowledge else traits


def starter(own: Calibration, site: Calibration | None, kinds: Iterable[Kind] = KINDS) -> list[Example]:
    """Return the starter ham that has not given way. `site` is given for a user's layer.

    Where the site has ham, it has learned these already, and a layer need only not contradict them.
    """
    both = combined(site, own) if site else own
    if max(both.fitted_spam, both.fitted_ham) < MIN_LESSONS:  # it would swamp the first few lessons
        return []
    goal = 0.0 if site and site.ham >= MIN_LESSONS else arow.HAM_GOAL
    return [
        Example(id, -1.0, groups, arow.inputs(groups), goal, borrowed=True)
        for kind in kinds
        for id, groups in starter_ham()[kind][both.ham_of(kind, is_recent=True) // _OWN_HAM_FOR_EACH :]
    ]


def most_alike(examples: list[Example], groups: Iterable[Iterable[str]]) -> list[Example]:
    """Return the examples that have the largest share of their tokens in common with these."""
    tokens = set(every_token(groups))

    def likeness(example: Example) -> float:
        own = every_token(example.groups)
        return len(tokens.intersection(own)) / (len(tokens) + len(own))

    return heapq.nlargest(RIVALS, examples, key=likeness)


def cut_to(example: Example, taught: Taught) -> Example:
    """Keep only the model's own tokens, so that it stores nothing of the mail that it borrows."""
    return example._replace(groups=[list(filter(taught.has_token, group)) for group in example.groups])


def borrowed(
    site: Lessons, taught: Taught, after: str, label: Label, page_size: int = _PAGE
) -> Iterator[Example]:
    """Yield the site's lessons for a user's rehearsal, so that reporting only spam does not junk all mail.

    Where the user has taught the same message, or given its sender the other label, it is left out.
    """
    for page in site.following(after, label, page_size):
        known = taught.among(page)
        for lesson in page:
            if lesson.id not in known and not taught.has_sender(
                sender_token(lesson.groups) or "", opposite(label)
            ):
                yield cut_to(example_of(lesson, None)._replace(goal=0.0, borrowed=True), taught)


class Rehearsal:
    """Fetches from the store the examples that go with one new lesson, and loads their tokens on the way."""

    def __init__(self, model: Model, lesson: Lesson, settings: Settings) -> None:
        self._model, self._lesson, self._settings = model, lesson, settings
        self._site = Model(model.sql, SITE) if model.name != SITE else None
        counts = {"spam": model.tokens.spam, "ham": model.tokens.ham}
        self._taught = Taught(
            lambda token: counts["spam"].get(token) or counts["ham"].get(token),
            lambda sender, label: counts[label].get(sender),
            lambda page: model.lessons.labels([lesson.id for lesson in self._loaded(page)]),
        )

    def earlier(self) -> Iterator[Example]:
        """Yield earlier lessons by turns of class, the other class first."""
        id, labels = self._lesson.id, (opposite(self._lesson.label), self._lesson.label)
        sources = [self._examples(self._model.lessons.following(id, label, _PAGE)) for label in labels]
        if self._site:
            sources += [borrowed(self._site.lessons, self._taught, id, label) for label in labels]
        return arow.in_turns(*sources)

    def rivals(self, traits: Traits | None) -> Iterator[Example]:
        """Yield the sender's lessons of the other class and, for spam, the most alike of the starter ham."""
        lesson, model = self._lesson, self._model
        sender, other = sender_token(lesson.groups), opposite(lesson.label)
        self._loaded([lesson])
        if sender and self._taught.has_sender(sender, other):
            pages = model.lessons.following(lesson.id, other, _PAGE, lesson.sender)
            own = ([it for it in page if sender_token(it.groups) == sender] for page in pages)
            yield from islice(self._examples(own), RIVALS)
        if traits and lesson.label == "spam" and self._settings.world_knowledge:
            site = from_text(self._site.calibration) if self._site else None
            alike = most_alike(starter(from_text(model.calibration), site, [traits.kind]), lesson.groups)
            model.tokens.load([token for example in alike for token in every_token(example.groups)])
            yield from (cut_to(example, self._taught) for example in alike)

    def _examples(self, pages: Iterable[list[Lesson]]) -> Iterator[Example]:
        for page in pages:
            for lesson in self._loaded(page):
                traits = traits_to_learn(lesson.groups, self._settings) if lesson.label == "ham" else None
                yield example_of(lesson, traits)

    def _loaded(self, page: list[Lesson]) -> list[Lesson]:
        self._model.tokens.load([token for lesson in page for token in every_token(lesson.groups)])
        return page
