"""How the tuned engine learns: AROW (Crammer, Kulesza and Dredze, 2009), with views and rehearsal.

Each token has a mean, which is its weight, and a variance, which says how far the next mistake may move
it. A message's margin is the sum of input * mean over its tokens, and is positive for spam. A lesson
*holds* when its margin has reached its goal.

Unless a comment says otherwise, the constants were chosen by replaying the corpora of docs/benchmarks.md.
"""

import hashlib
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, islice, zip_longest
from operator import itemgetter
from typing import Any, NamedTuple

from hamwise.values import TokenGroups

HEADER, BODY = 0, 1  # places among a message's groups of tokens; the route and, for HTML, the build follow
# Each group is normalised by its length, and then has this much of the squared input.
SHARES = (0.38, 0.48, 0.14, 0.3)
PADDING = 2  # tokens added to each group's length, so that two words do not weigh as much as a page
STIFFNESS = 0.15  # AROW's r: the larger, the less one lesson moves the weights
SLACK = 0.1  # a margin this near to its goal is left alone, which halves the work and loses nothing
# Spam must be further from zero than ham. Mail that resembles no lesson scores near zero, so this puts a
# stranger's good mail nearer to the ham than to the spam.
SPAM_GOAL, HAM_GOAL = 1.2, 0.8

# A lesson must also hold when only its header, its body or its route is seen, by these shares of its goal.
# That spreads the weight over many tokens.
SOLO_GOALS = (0.5, 0.5, 0.2)
SOLO_TOKENS = 20  # a shorter group is not asked to decide alone
# A single lesson moves the weights with few others to balance it, so random halves of it must hold too.
HALVES, HALF_GOAL = 2, 0.55

REHEARSALS = 40  # the most earlier lessons that are gone over after one that moved the weights
CALM_LOSS, CALM_RUN = 0.3, 6  # rehearsal stops when this many in a row are this near to their goal
REPEATS = 3  # the most times that the new lesson is gone over after the rehearsal

# The next copy of a spam comes from another sender, so a lesson that did not hold must also reach this share
# of its goal without its header.
HEADLESS_GOAL = 0.9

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
    goal: float  # for sign * margin. At 0 the weights need only not contradict it
    borrowed: bool = False  # it is starter ham, or the site's lesson, and not the model's own


def inputs(groups: TokenGroups) -> list[float]:
    """Return the input of each group's tokens."""
    return [math.sqrt(share / (len(group) + PADDING)) for share, group in zip(SHARES, groups, strict=False)]


def example(id: str, is_spam: bool, groups: TokenGroups) -> Example:
    return Example(id, 1.0 if is_spam else -1.0, groups, inputs(groups), SPAM_GOAL if is_spam else HAM_GOAL)


def in_turns(*sources: Iterable[Example]) -> Iterator[Example]:
    """Take one example from each source in turn, for as long as any lasts."""
    return (example for turn in zip_longest(*sources) for example in turn if example)


def is_misjudged(lesson: Example, *means: dict[str, float]) -> bool:
    """Say whether the margins that these tables give add up to the wrong sign."""
    return lesson.sign * sum(_dot(lesson.inputs, gather(mean, lesson.groups)) for mean in means) < 0


def learn(
    weights: Weights, lesson: Example, earlier: Iterable[Example], rivals: Iterable[Example]
) -> list[Example]:
    """Teach one lesson, rehearse earlier ones, and return the examples whose weights moved.

    `earlier` should alternate between the classes; only as much of it is taken as is needed. Without
    rehearsal, a run of one class drags the shared tokens along and junks the other. `rivals` are the
    examples of the other class that are most like the lesson. They take turns with it, so that the weight
    goes to what tells them apart, and not to the template or the signature that they share.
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
    rivals = list(rivals)
    for turn in range(REPEATS):
        if first_loss > 2 * SLACK and len(lesson.groups[HEADER]) >= SOLO_TOKENS:
            _teach_view(weights, lesson, lesson.groups[BODY:], lesson.inputs[BODY:], HEADLESS_GOAL)
        moved += [rival for rival in rivals if teach(weights, rival)[1]]
        teach(weights, lesson, str(turn))
    return moved


def teach(weights: Weights, lesson: Example, seed: str | None = None) -> tuple[float, bool]:
    """Update the weights for each view of a lesson that does not hold.

    `seed` picks the random halves, and None leaves them out.
    Returns how far the lesson was from its goal, and whether any weight moved.
    """
    _, sign, groups, ks, goal, _ = lesson
    says = [sign * k * sum(means) for k, means in zip(ks, gather(weights.mean, groups), strict=True)]
    first_loss, changed = goal - sum(says), False
    for at, share in enumerate(SOLO_GOALS if goal else ()):
        if (loss := share * goal - says[at]) > SLACK and len(groups[at]) >= SOLO_TOKENS:
            says[at] += loss * update(weights, [groups[at]], [ks[at]], sign * loss)
            changed = True
    if goal and seed is not None and _teach_halves(weights, lesson, seed):
        says, changed = [sign * _dot(ks, gather(weights.mean, groups))], True
    if (loss := goal - sum(says)) > SLACK:
        update(weights, groups, ks, sign * loss)
        changed = True
    return first_loss, changed


def update(weights: Weights, groups: Keys, ks: Sequence[float], error: float) -> float:
    """Apply AROW's update for an error in the margin, and return the share of it that has been corrected.

    The covariance is diagonal. Uncertain tokens take most of the correction, and all become more certain.
    """
    mean, variance = weights
    variances = gather(variance, groups)
    margin_variance = _dot([k * k for k in ks], variances)
    for k, group, before in zip(ks, groups, variances, strict=True):
        pull, certainty = error / (margin_variance + STIFFNESS) * k, k * k / STIFFNESS
        for token, old in zip(group, before, strict=True):
            mean[token] += pull * old
            variance[token] = old / (1.0 + certainty * old)
    return margin_variance / (margin_variance + STIFFNESS)


def gather(table: Any, groups: Keys) -> list[Sequence[float]]:
    """Look up every key, group by group."""
    return [itemgetter(*keys)(table) if len(keys) > 1 else [table[key] for key in keys] for keys in groups]


def _teach_halves(weights: Weights, lesson: Example, seed: str) -> bool:
    longest = max(map(len, lesson.groups))
    coins = hashlib.shake_128(f"{lesson.id}{seed}".encode()).digest(HALVES * longest).translate(_ODD)
    changed = False
    for half in range(HALVES):
        mask = coins[half * longest : (half + 1) * longest]
        groups = [tuple(compress(group, mask)) for group in lesson.groups]
        changed |= _teach_view(weights, lesson, groups, lesson.inputs, HALF_GOAL)
    return changed


def _teach_view(weights: Weights, lesson: Example, groups: Keys, ks: Sequence[float], share: float) -> bool:
    """Make these of a lesson's tokens reach a share of its goal, and say whether any weight moved."""
    if (loss := share * lesson.goal - lesson.sign * _dot(ks, gather(weights.mean, groups))) > SLACK:
        update(weights, groups, ks, lesson.sign * loss)
    return loss > SLACK


def _dot(ks: Sequence[float], groups: Sequence[Iterable[float]]) -> float:
    total = 0.0
    for k, group in zip(ks, groups, strict=True):
        total += k * sum(group)
    return total
