"""How the tuned engine learns: AROW (Crammer, Kulesza and Dredze, 2009), with views and rehearsal.

Each token has a mean, its weight, and a variance, which says how far the next mistake may move it.
A message's margin is the sum of input * mean over its tokens: positive for spam.
"""

import hashlib
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, islice, zip_longest
from operator import itemgetter
from typing import Any, NamedTuple

from hamwise.values import Lesson, TokenGroups

HEADER, BODY = 0, 1
SHARES = (0.38, 0.48, 0.14)  # of the squared input, for the header, body and route: length drowns nothing
PADDING = 6  # tokens added to each group's length, so that three words do not weigh as much as a page
STIFFNESS = 0.1  # AROW's r
SLACK = 0.1  # a margin this near to its goal is left alone: it halves the work and loses nothing

# A lesson must also hold when only part of it is seen, which spreads the weight over many tokens.
SOLO_GOALS = (0.5, 0.5, 0.2)  # for each group alone
SOLO_TOKENS = 20  # a shorter group is not asked to decide alone
HALVES = 3  # pseudo-random halves of its tokens
HALF_GOAL = 0.45

REHEARSALS = 40  # earlier lessons replayed after one that moved the weights, at the most
CALM_LOSS, CALM_RUN = 0.3, 6  # rehearsal stops after this many in a row that still hold
REPEATS = 3  # times that the new lesson is gone over after rehearsal, until it holds

# The next copy of a spam comes from another sender, so a lesson that was not yet judged with confidence
# must hold without its header. A header under the least length is only a subject, which the copy keeps.
DOUBTFUL_LOSS, HEADLESS_GOAL, LEAST_HEADER_TOKENS = 0.34, 0.9, 16

_ODD = bytes(byte & 1 for byte in range(256))

Keys = Sequence[Sequence[Any]]  # a message's groups, as tokens or as their numbers


class Weights(NamedTuple):
    """Two tables that answer for every key in use: a new token has mean 0 and variance 1."""

    mean: Any
    variance: Any


class Example(NamedTuple):
    id: str
    sign: float  # +1 for spam
    groups: Keys
    inputs: Sequence[float]  # one for each group
    borrowed: bool = False  # the site's lesson, which a user's weights need only not contradict


def inputs(groups: TokenGroups) -> list[float]:
    return [math.sqrt(share / (len(group) + PADDING)) for share, group in zip(SHARES, groups, strict=True)]


def example(lesson: Lesson) -> Example:
    return Example(lesson.id, 1.0 if lesson.label == "spam" else -1.0, lesson.groups, inputs(lesson.groups))


def in_turns(*sources: Iterable[Example]) -> Iterator[Example]:
    """One from each source in turn, for as long as any lasts."""
    return (example for turn in zip_longest(*sources) for example in turn if example)


def is_misjudged(lesson: Example, *means: dict[str, float]) -> bool:
    """By the sum of the margins that these tables give."""
    return lesson.sign * sum(_dot(lesson.inputs, _gather(mean, lesson.groups)) for mean in means) < 0


def learn(weights: Weights, lesson: Example, earlier: Iterable[Example]) -> list[Example]:
    """Teach one lesson, and return the examples whose weights moved.

    `earlier` should alternate between the classes; only as much of it is taken as is needed. Without
    rehearsal, a run of one class drags the shared tokens along and junks the other.
    """
    first_loss, changed = teach(weights, lesson, "")
    if not changed:
        return []
    moved, calm = [lesson], 0
    for other in islice(earlier, REHEARSALS):
        loss, changed = teach(weights, other, lesson.id)
        if changed:
            moved.append(other)
        calm = calm + 1 if loss < CALM_LOSS and not other.borrowed else 0
        if calm == CALM_RUN:
            break
    for turn in range(REPEATS):
        if teach(weights, lesson, str(turn))[0] < CALM_LOSS:
            break
    if first_loss > DOUBTFUL_LOSS and len(lesson.groups[HEADER]) >= LEAST_HEADER_TOKENS:
        _teach_headless(weights, lesson)
    return moved


def _teach_headless(weights: Weights, lesson: Example) -> None:
    groups, ks = lesson.groups[BODY:], lesson.inputs[BODY:]
    for _ in range(REPEATS):
        if (loss := HEADLESS_GOAL - lesson.sign * _dot(ks, _gather(weights.mean, groups))) > SLACK:
            _step(weights, groups, ks, lesson.sign * loss)


def teach(weights: Weights, lesson: Example, turn: str) -> tuple[float, bool]:
    """Step through the views of a lesson. Returns its loss before, and whether any weight moved."""
    _, sign, groups, ks, borrowed = lesson
    goal = 0.0 if borrowed else 1.0
    means = _gather(weights.mean, groups)
    first_loss, changed = goal - sign * _dot(ks, means), False
    if not borrowed:
        for at, group in enumerate(groups):
            if (
                len(group) >= SOLO_TOKENS
                and (loss := SOLO_GOALS[at] - sign * ks[at] * sum(means[at])) > SLACK
            ):
                _step(weights, [group], [ks[at]], sign * loss)
                means, changed = _gather(weights.mean, groups), True
        longest = max(map(len, groups))
        coins = hashlib.shake_128(f"{lesson.id}{turn}".encode()).digest(HALVES * longest).translate(_ODD)
        for half in range(HALVES):
            mask = coins[half * longest : (half + 1) * longest]
            if (loss := HALF_GOAL - sign * _dot(ks, [compress(group, mask) for group in means])) > SLACK:
                _step(weights, [tuple(compress(group, mask)) for group in groups], ks, sign * loss)
                means, changed = _gather(weights.mean, groups), True
    if (loss := goal - sign * _dot(ks, means) if changed else first_loss) > SLACK:
        _step(weights, groups, ks, sign * loss)
        changed = True
    return first_loss, changed


def _step(weights: Weights, groups: Keys, ks: Sequence[float], error: float) -> None:
    """AROW's update: uncertain tokens take most of the correction, and all become more certain."""
    mean, variance = weights
    variances = _gather(variance, groups)
    doubt = _dot([k * k for k in ks], variances)
    for k, group, before in zip(ks, groups, variances, strict=True):
        pull, certainty = error / (doubt + STIFFNESS) * k, k * k / STIFFNESS
        for token, old in zip(group, before, strict=True):
            mean[token] += pull * old
            variance[token] = old / (1.0 + certainty * old)


def _gather(table: Any, groups: Keys) -> list[Sequence[float]]:
    return [itemgetter(*keys)(table) if len(keys) > 1 else [table[key] for key in keys] for keys in groups]


def _dot(ks: Sequence[float], groups: Sequence[Iterable[float]]) -> float:
    total = 0.0
    for k, group in zip(ks, groups, strict=True):
        total += k * sum(group)
    return total
