"""How the tuned engine learns: AROW (Crammer, Kulesza and Dredze, 2009), with views and rehearsal.

Each token has a mean, which is its weight, and a variance, which says how far the next mistake may move
it. A message's margin is the sum of input * mean over its tokens, and is positive for spam. A lesson
*holds* when its margin has reached the goal for its class.

Unless a comment says otherwise, the constants were chosen by replaying the corpora of docs/benchmarks.md.
"""

import hashlib
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, islice, zip_longest
from operator import itemgetter
from typing import Any, NamedTuple

from hamwise.values import TokenGroups

HEADER, BODY, BUILD = 0, 1, 3  # places among a message's groups of tokens; only HTML has the last
# Each group is normalised by its length, and then has this much of the squared input.
SHARES = (0.38, 0.48, 0.14, 0.3)
PADDING = 2  # tokens added to each group's length, so that two words do not weigh as much as a page
STIFFNESS = 0.15  # AROW's r: the larger, the less one lesson moves the weights
SLACK = 0.1  # a margin this near to its goal is left alone, which halves the work and loses nothing
# Spam must be further from zero than ham. Mail that resembles no lesson scores near zero, so this puts a
# stranger's good mail nearer to the ham than to the spam.
SPAM_GOAL, HAM_GOAL = 1.2, 0.8

# A lesson must also hold when only a part of it, a view, is seen. That spreads the weight over many tokens.
# The views' goals are shares of the class's goal.
SOLO_GOALS = (0.5, 0.5, 0.2)  # for the header, the body and the route, each alone
SOLO_TOKENS = 20  # a shorter group is not asked to decide alone
HALVES, HALF_GOAL = 3, 0.45  # for so many pseudo-random halves of the tokens

REHEARSALS = 40  # the most earlier lessons that are gone over after one that moved the weights
CALM_LOSS, CALM_RUN = 0.3, 6  # rehearsal stops when this many in a row are this near to their goal
REPEATS = 3  # the most times that the new lesson is gone over after the rehearsal

# The next copy of a spam comes from another sender, so a lesson that was further than HEADLESS_FROM_LOSS from
# its goal must also hold without its header. That includes a spam just under the highest usual cut-off, a
# margin of 1. A header of fewer than LEAST_HEADER_TOKENS is only a subject, which a copy keeps.
HEADLESS_FROM_LOSS, HEADLESS_GOAL, LEAST_HEADER_TOKENS = 0.2, 0.9, 16

_ODD = bytes(byte & 1 for byte in range(256))

Keys = Sequence[Sequence[Any]]  # a message's groups, as tokens or as their numbers


class Weights(NamedTuple):
    """Two tables that answer for every key in use. A new token has mean 0 and variance 1."""

    mean: Any
    variance: Any


class Example(NamedTuple):
    """A lesson in the form that the learner needs."""

    id: str
    sign: float  # +1 for spam, -1 for ham
    groups: Keys
    inputs: Sequence[float]  # one for each group
    borrowed: bool = False  # it is the site's lesson, which a user's weights need only not contradict


def inputs(groups: TokenGroups) -> list[float]:
    """Return the input of each group's tokens."""
    return [math.sqrt(share / (len(group) + PADDING)) for share, group in zip(SHARES, groups, strict=False)]


def example(id: str, is_spam: bool, groups: TokenGroups) -> Example:
    return Example(id, 1.0 if is_spam else -1.0, groups, inputs(groups))


def in_turns(*sources: Iterable[Example]) -> Iterator[Example]:
    """Take one example from each source in turn, for as long as any lasts."""
    return (example for turn in zip_longest(*sources) for example in turn if example)


def is_misjudged(lesson: Example, *means: dict[str, float]) -> bool:
    """Say whether the margins that these tables give add up to the wrong sign."""
    return lesson.sign * sum(_dot(lesson.inputs, gather(mean, lesson.groups)) for mean in means) < 0


def learn(weights: Weights, lesson: Example, earlier: Iterable[Example]) -> list[Example]:
    """Teach one lesson, rehearse earlier ones, and return the examples whose weights moved.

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
    if first_loss > HEADLESS_FROM_LOSS and len(lesson.groups[HEADER]) >= LEAST_HEADER_TOKENS:
        _teach_headless(weights, lesson)
    return moved


def teach(weights: Weights, lesson: Example, seed: str | None) -> tuple[float, bool]:
    """Update the weights for each view of a lesson that does not hold.

    `seed` picks the random halves, and None leaves them out. Returns how far the lesson was from its goal,
    and whether any weight moved.
    """
    _, sign, groups, ks, borrowed = lesson
    goal = 0.0 if borrowed else SPAM_GOAL if sign > 0 else HAM_GOAL
    means = gather(weights.mean, groups)
    first_loss, changed = goal - sign * _dot(ks, means), False
    if not borrowed:
        for at, share in enumerate(SOLO_GOALS):
            if (
                len(groups[at]) >= SOLO_TOKENS
                and (loss := share * goal - sign * ks[at] * sum(means[at])) > SLACK
            ):
                update(weights, [groups[at]], [ks[at]], sign * loss)
                [means[at]], changed = gather(weights.mean, [groups[at]]), True
    if not borrowed and seed is not None:
        longest = max(map(len, groups))
        coins = hashlib.shake_128(f"{lesson.id}{seed}".encode()).digest(HALVES * longest).translate(_ODD)
        for half in range(HALVES):
            mask = coins[half * longest : (half + 1) * longest]
            if (
                loss := HALF_GOAL * goal - sign * _dot(ks, [compress(group, mask) for group in means])
            ) > SLACK:
                update(weights, [tuple(compress(group, mask)) for group in groups], ks, sign * loss)
                means, changed = gather(weights.mean, groups), True
    if (loss := goal - sign * _dot(ks, means) if changed else first_loss) > SLACK:
        update(weights, groups, ks, sign * loss)
        changed = True
    return first_loss, changed


def update(weights: Weights, groups: Keys, ks: Sequence[float], error: float) -> None:
    """Apply AROW's update for an error in the margin, with a diagonal covariance.

    Uncertain tokens take most of the correction, and all become more certain.
    """
    mean, variance = weights
    variances = gather(variance, groups)
    margin_variance = _dot([k * k for k in ks], variances)
    for k, group, before in zip(ks, groups, variances, strict=True):
        pull, certainty = error / (margin_variance + STIFFNESS) * k, k * k / STIFFNESS
        for token, old in zip(group, before, strict=True):
            mean[token] += pull * old
            variance[token] = old / (1.0 + certainty * old)


def gather(table: Any, groups: Keys) -> list[Sequence[float]]:
    """Look up every key, group by group."""
    return [itemgetter(*keys)(table) if len(keys) > 1 else [table[key] for key in keys] for keys in groups]


def _teach_headless(weights: Weights, lesson: Example) -> None:
    groups, ks = lesson.groups[BODY:], lesson.inputs[BODY:]
    goal = HEADLESS_GOAL * (SPAM_GOAL if lesson.sign > 0 else HAM_GOAL)
    for _ in range(REPEATS):
        if (loss := goal - lesson.sign * _dot(ks, gather(weights.mean, groups))) > SLACK:
            update(weights, groups, ks, lesson.sign * loss)


def _dot(ks: Sequence[float], groups: Sequence[Iterable[float]]) -> float:
    total = 0.0
    for k, group in zip(ks, groups, strict=True):
        total += k * sum(group)
    return total
