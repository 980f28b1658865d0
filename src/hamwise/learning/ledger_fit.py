"""Compute a model's weights, calibration and suspects from its ledger alone.

Lessons that came in a large batch are fitted together. A lesson that came singly was taught on top of the
weights of its day, which gives other weights than fitting it with the rest. So the ledger records each
single lesson's turn, and a refit teaches those lessons again, one by one, in that order. An undo, or an
export and import, then leaves all other verdicts as they were.

From time to time the single lessons so far join those that are fitted together, and the model is
calibrated anew. `is_outgrown` decides when, from the numbers of lessons alone, so a refit finds the same
points again.
"""

from bisect import bisect
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple
from zlib import crc32

from hamwise.engines import arow, held_out
from hamwise.engines.arow import Example
from hamwise.engines.calibration import MIN_LESSONS, Calibration, combined, from_text
from hamwise.engines.fit import Fit
from hamwise.engines.held_out import Case, Findings
from hamwise.engines.margin import margin_of
from hamwise.engines.suspects import REGULAR_SENDER
from hamwise.learning import examples
from hamwise.learning.examples import RIVALS, Taught
from hamwise.settings import Settings
from hamwise.store import Model, Transaction
from hamwise.tokens import sender_domain_token, sender_token
from hamwise.values import LABELS, SITE, Label, Lesson, TokenGroups, every_token, opposite
from hamwise.world.traits import signs_that_count

# A model is outgrown when a class has grown by half. All its refits together then cost about three times
# as much as the last.
_GROWTH = 1.5
_BORROWED_LEAST, _BORROWED_MOST = 100, 2000  # of the site's lessons of each class, for a user's layer
# Near copies are found by MinHash: a key is the lowest hashes of a message's words in one quarter of their
# range. Messages with nine words in ten in common share a key nine times in ten, and others almost never.
_KEY_STARTS, _KEY_HASHES = range(0, 2**32, 2**30), 8


def is_outgrown(name: str, fitted: tuple[int, int], now: tuple[int, int]) -> bool:
    """Say whether a model whose spam and ham lessons have grown from `fitted` to `now` needs a refit."""
    if name == SITE and sum(now) <= 2 * MIN_LESSONS:
        return True  # this takes no longer than a lesson
    return any(
        after >= (_GROWTH * before if before >= MIN_LESSONS else MIN_LESSONS)
        for before, after in zip(fitted, now, strict=True)
    )


class _Step(NamedTuple):
    """The teaching of one lesson under one label. A lesson that was relabelled singly has two."""

    turn: int
    case: Case
    is_replaced: bool  # it is the first of two


class LedgerFit:
    """Give it every lesson with `add`, call `compute`, and then `catch_up` with any that came meanwhile."""

    def __init__(self, name: str, settings: Settings) -> None:
        self.weights = Fit()
        self.findings = Findings(Calibration(), {}, set())
        self._name, self._settings = name, settings
        self._steps: list[_Step] = []
        # The lessons that have been taught so far, and how many of each class each sender has.
        self._cases: dict[str, Case] = {}
        self._senders: Counter[tuple[str, Label]] = Counter()
        self._taught = Taught(self.weights.has_met, lambda *key: self._senders[key], lambda _: self._cases)

    def add(self, lesson: Lesson) -> None:
        self._steps.append(_Step(lesson.turn, self._case_of(lesson), False))
        if lesson.earlier_turn is not None:
            earlier = self._case_of(lesson._replace(label=opposite(lesson.label), rank="stated"))
            self._steps.append(_Step(lesson.earlier_turn, earlier, True))

    def compute(self, site: Model | None, tick: Callable[[], object]) -> None:
        """Fit the weights. A user's layer depends on the `site`; for the site itself it is None."""
        together, singles = self._parted()
        cases = held_out.distinct([step.case for step in together])
        for case in cases:
            self._note_taught(case)
        counts, of_site = held_out.counted(cases), from_text(site.calibration) if site else None
        lent: list[Example] = []
        if self._settings.world_knowledge and 2 * sum(bool(case.traits) for case in cases) > len(cases):
            lent += self._cut(examples.starter(counts, of_site))
        if site:
            wanted = min(max(_BORROWED_LEAST, 2 * len(cases)), _BORROWED_MOST) * bool(cases)
            for label in LABELS:
                lent += islice(self._borrowed(site, "", label, _BORROWED_LEAST), wanted)
            cases = list(self._with_site_margins(cases, site))
        if not (combined(of_site, counts) if of_site else counts).is_ham_recent:
            cases = list(map(_as_old_mail, cases))
        findings = held_out.examine(cases, lent, len(self.weights.numbers), of_site, tick)
        relabelled = {step.case.example.id for step in singles}
        suspects = {id: score for id, score in findings.suspects.items() if id not in relabelled}
        self.findings = findings._replace(suspects=suspects)
        self.weights.fit_together(
            [*(c.example for c in cases if c.example.id not in findings.set_aside), *lent], tick
        )
        for step in singles:
            self._learn(site, step.case)
            tick()
        self._steps = []

    def catch_up(self, sql: Transaction, lessons: Iterable[Lesson]) -> set[str]:
        """Teach lessons that came after the snapshot. Returns the tokens whose weights must be written."""
        site = Model(sql, SITE) if self._name != SITE else None
        moved: list[Example] = []
        for lesson in lessons:
            case = self._case_of(lesson)
            moved += [case.example, *self._learn(site, case)]
            self.findings.suspects.pop(lesson.id, None)
        return self.weights.tokens_of(moved)

    def _case_of(self, lesson: Lesson) -> Case:
        traits = examples.traits_to_learn(lesson.groups, self._settings)
        return Case(
            self.weights.numbered(examples.example_of(lesson, traits)),
            domain=sender_domain_token(lesson.groups) or lesson.id,
            address=sender_token(lesson.groups) or "",
            is_stated=lesson.rank == "stated",
            is_settled=lesson.confirmed or lesson.rank == "shared",
            traits=traits,
            copy_keys=_copy_keys(lesson.groups),
        )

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

    def _learn(self, site: Model | None, case: Case) -> list[Example]:
        """Teach one lesson with the examples that `examples.Rehearsal` would fetch from the store."""
        self._note_taught(case)
        example, label = case.example, _label(case)
        lent = [self._borrowed(site, example.id, it) for it in (opposite(label), label)] if site else []

        def rivals() -> Iterator[Example]:
            if case.address and self._senders[case.address, opposite(label)]:
                others = self.weights.following(example.id, -example.sign)
                yield from islice((it for it in others if self._cases[it.id].address == case.address), RIVALS)
            if case.traits and label == "spam" and self._settings.world_knowledge:
                of_site = from_text(site.calibration) if site else None
                of_kind = examples.starter(self.findings.calibration, of_site, [case.traits.kind])
                yield from self._cut(examples.most_alike(of_kind, self.weights.spelt(example)))

        moved = self.weights.learn(example, lent, rivals())
        if case.traits and label == "ham" and self._senders[case.address, label] <= REGULAR_SENDER:
            self.findings = self.findings._replace(
                calibration=self.findings.calibration.with_ham(case.traits)
            )
        return moved

    def _cut(self, lent: list[Example]) -> Iterator[Example]:
        return (self.weights.numbered(examples.cut_to(example, self._taught)) for example in lent)

    def _borrowed(self, site: Model, after: str, label: Label, *page_size: int) -> Iterator[Example]:
        found = examples.borrowed(site.lessons, self._taught, after, label, *page_size)
        return map(self.weights.numbered, found)

    def _note_taught(self, case: Case) -> None:
        if earlier := self._cases.get(case.example.id):
            self._senders[earlier.address, _label(earlier)] -= bool(earlier.address)
        self._cases[case.example.id] = case
        self._senders[case.address, _label(case)] += bool(case.address)
        self.weights.meet(case.example)

    def _with_site_margins(self, cases: list[Case], site: Model) -> Iterator[Case]:
        """Add what the site makes of each of a user's lessons. One that it has learned is not scored."""
        shared = site.lessons.labels([case.example.id for case in cases], "shared")
        for case in cases:
            groups = self.weights.spelt(case.example)
            site.tokens.load_means(every_token(groups))
            margin = sum(margin_of(arow.gather(site.tokens.mean, groups), case.example.inputs))
            yield case._replace(site_margin=margin, counts=case.counts and case.example.id not in shared)


def _label(case: Case) -> Label:
    return "spam" if case.example.sign > 0 else "ham"


def _as_old_mail(case: Case) -> Case:
    if not (case.traits and case.traits.signs):
        return case
    return case._replace(
        traits=case.traits._replace(signs=signs_that_count(case.traits, is_ham_recent=False))
    )


def _copy_keys(groups: TokenGroups) -> list[Hashable]:
    hashes = sorted(map(crc32, " ".join([word for word in groups[1] if ":" not in word]).encode().split()))
    starts = {bisect(hashes, start) for start in _KEY_STARTS}
    return [
        hash(tuple(hashes[at : at + _KEY_HASHES])) for at in sorted(starts) if at + _KEY_HASHES <= len(hashes)
    ]
