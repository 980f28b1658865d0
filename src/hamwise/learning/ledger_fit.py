"""Compute a model's weights, calibration and suspects from its ledger alone.

Lessons that came in a large batch are fitted together. A lesson that came singly was taught on top of the
weights of its day, which gives other weights than fitting it with the rest. So the ledger records each
single lesson's turn, and a refit teaches those lessons again, one by one, in that order. An undo, or an
export and import, then leaves all other verdicts as they were.

From time to time the single lessons so far join those that are fitted together, and the model is
calibrated anew. `is_outgrown` decides when, from the numbers of lessons alone, so a refit finds the same
points again.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from hamwise.engines import arow, held_out
from hamwise.engines.arow import Example
from hamwise.engines.calibration import MIN_LESSONS, from_text
from hamwise.engines.fit import Fit
from hamwise.engines.held_out import Case, Findings
from hamwise.engines.margin import margin_of
from hamwise.learning.examples import Layer, borrowed, example_of
from hamwise.store import Model, Transaction
from hamwise.store.ledger.lessons import Lessons
from hamwise.tokens import BUILD_SINCE_VERSION, sender_domain_token, sender_token
from hamwise.values import LABELS, SITE, Label, Lesson, every_token, opposite

# A model is outgrown when a class that had fewer than _SCARCE lessons has doubled, or the whole has grown
# _GROWTH times. Judgements: the scarcer class decides the calibration, and the whole decides the cost.
_SCARCE, _GROWTH = 250, 8
_BORROWED_LEAST, _BORROWED_MOST = 100, 2000  # of the site's lessons of each class, for a user's layer


def is_outgrown(name: str, fitted: tuple[int, int], now: tuple[int, int]) -> bool:
    """Say whether a model whose spam and ham lessons have grown from `fitted` to `now` needs a refit."""
    if name == SITE and sum(now) <= 2 * MIN_LESSONS:
        return True  # this takes no longer than a lesson
    pairs = zip(fitted, now, strict=True)
    has_doubled = any(before < _SCARCE and after >= max(2 * before, MIN_LESSONS) for before, after in pairs)
    return has_doubled or sum(now) >= _GROWTH * max(sum(fitted), 2 * MIN_LESSONS)


class _Step(NamedTuple):
    """The teaching of one lesson under one label. A lesson that was relabelled singly has two."""

    turn: int
    case: Case
    has_build: bool  # it was read by a tokenizer that has the tokens for a message's build
    is_replaced: bool  # it is the first of two


class LedgerFit:
    """Give it every lesson with `add`, call `compute`, and then `catch_up` with any that came meanwhile."""

    def __init__(self, name: str) -> None:
        self.weights = Fit()
        self.findings = Findings(from_text(""), {}, set())
        self._name = name
        self._steps: list[_Step] = []
        # For a user's layer: the lessons that have been taught so far, and their tokens' counts.
        self._taught: dict[str, Example] = {}
        self._counts: dict[float, Counter[str]] = {1.0: Counter(), -1.0: Counter()}
        self._layer = Layer(self._counts[1.0], self._counts[-1.0], lambda page: self._taught)

    def add(self, lesson: Lesson) -> None:
        case = Case(
            self.weights.numbered(example_of(lesson)),
            domain=sender_domain_token(lesson.groups) or lesson.id,
            address=sender_token(lesson.groups) or "",
            is_stated=lesson.rank == "stated",
            is_confirmed=lesson.confirmed,
        )
        has_build = lesson.tokenizer_version >= BUILD_SINCE_VERSION
        self._steps.append(_Step(lesson.turn, case, has_build, False))
        if lesson.earlier_turn is not None:
            earlier = case._replace(example=case.example._replace(sign=-case.example.sign), is_stated=True)
            self._steps.append(_Step(lesson.earlier_turn, earlier, has_build, True))

    def compute(self, site: Model | None, tick: Callable[[], object]) -> None:
        """Fit the weights. A user's layer depends on the `site`; for the site itself it is None."""
        together, singles = self._parted()
        # Were the build's tokens mostly in one class's lessons, they would all count for that class.
        with_build = (
            bool(together)
            and all(
                2 * sum(kind) >= len(kind)
                for kind in (
                    [step.has_build for step in together if step.case.example.sign == s] for s in (1, -1)
                )
            )
            and not (site and site.size and not from_text(site.calibration).weighs_build)
        )
        cases = [step.case._replace(example=_cut(step.case.example, with_build)) for step in together]
        lent: list[Example] = []
        if site:
            for step in together:
                self._note_taught(step.case.example)
            wanted = min(max(_BORROWED_LEAST, 2 * len(cases)), _BORROWED_MOST) * bool(cases)
            for label in LABELS:
                lent += islice(self._borrowed(site.lessons, "", label, with_build, _BORROWED_LEAST), wanted)
            cases = list(self._with_site_margins(cases, site))
        site_lessons = (site.spam_lessons, site.ham_lessons) if site else (0, 0)
        findings = held_out.examine(cases, lent, len(self.weights.numbers), site_lessons, tick)
        spam = sum(case.example.sign > 0 for case in cases)
        calibration = findings.calibration._replace(
            fitted_spam=spam, fitted_ham=len(cases) - spam, weighs_build=with_build
        )
        relabelled = {step.case.example.id for step in singles}
        suspects = {id: score for id, score in findings.suspects.items() if id not in relabelled}
        self.findings = Findings(calibration, suspects, findings.set_aside)
        self.weights.fit_together(
            [*(c.example for c in cases if c.example.id not in findings.set_aside), *lent], tick
        )
        for step in singles:
            self._learn(site.lessons if site else None, step.case.example)
            tick()
        self._steps = []

    def catch_up(self, sql: Transaction, lessons: Iterable[Lesson]) -> set[str]:
        """Teach lessons that came after the snapshot. Returns the tokens whose weights must be written."""
        site = Model(sql, SITE).lessons if self._name != SITE else None
        moved: list[Example] = []
        for lesson in lessons:
            example = self.weights.numbered(example_of(lesson))
            moved += [example, *self._learn(site, example)]
            self.findings.suspects.pop(lesson.id, None)
        return self.weights.tokens_of(moved)

    def _parted(self) -> tuple[list[_Step], list[_Step]]:
        """Return the steps that are fitted together, in order of id, and those taught singly, in turn."""
        steps = sorted(self._steps, key=lambda step: (step.turn, step.case.example.id, not step.is_replaced))
        signs: dict[str, float] = {}
        counts: Counter[float] = Counter()
        fitted, end = (0, 0), 0
        for at, step in enumerate(steps, 1):
            id, sign = step.case.example[:2]
            counts[signs.get(id, 0.0)] -= 1
            counts[sign] += 1
            signs[id] = sign
            now = counts[1.0], counts[-1.0]
            if not step.turn or is_outgrown(self._name, fitted, now):
                fitted, end = now, at
        latest = {step.case.example.id: step for step in steps[:end]}
        return [latest[id] for id in sorted(latest)], steps[end:]

    def _learn(self, site: Lessons | None, example: Example) -> list[Example]:
        with_build = self.findings.calibration.weighs_build
        lent = []
        if site:
            self._note_taught(example)
            label: Label = "spam" if example.sign > 0 else "ham"
            lent = [self._borrowed(site, example.id, kind, with_build) for kind in (opposite(label), label)]
        return self.weights.learn(_cut(example, with_build), lent)

    def _borrowed(
        self, site: Lessons, after: str, label: Label, with_build: bool, page_size: int = 5
    ) -> Iterator[Example]:
        found = borrowed(site, self._layer, after, label, with_build=with_build, page_size=page_size)
        return map(self.weights.numbered, found)

    def _note_taught(self, example: Example) -> None:
        if earlier := self._taught.get(example.id):
            self._counts[earlier.sign].subtract(self.weights.tokens_of([earlier]))
        self._taught[example.id] = example
        self._counts[example.sign].update(self.weights.tokens_of([example]))

    def _with_site_margins(self, cases: list[Case], site: Model) -> Iterator[Case]:
        """Add what the site makes of each of a user's lessons, unless it has learned that very message."""
        shared = site.lessons.labels([case.example.id for case in cases], "shared")
        for case in cases:
            groups = self.weights.spelt(case.example)
            site.tokens.load_means(every_token(groups))
            margin = margin_of(arow.gather(site.tokens.mean, groups), case.example.inputs)
            yield case._replace(site_margin=None if case.example.id in shared else sum(margin))


def _cut(example: Example, with_build: bool) -> Example:
    if with_build:
        return example
    return example._replace(groups=example.groups[: arow.BUILD], inputs=example.inputs[: arow.BUILD])
