"""What a margin means for this ledger: its probability, and the cut-offs.

A refit scores every lesson as if it came from a stranger (`held_out.py`). A `Calibration` sums up those
scores, and is stored with the weights. A *score* is a margin plus the `lean` for the numbers of lessons, so
that it stays comparable while single lessons are added. Without a calibration, cautious defaults stand in.

The constants were chosen together, by a search over new users' first weeks on four corpora, for the most
spam junked within the bounds on lost ham that docs/benchmarks.md gives.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple, Protocol

from hamwise.engines.chain import probability
from hamwise.values import Level

SLOPE = 7.0  # log-odds for each unit of margin; it gave the least log-loss, and 6 to 8 do nearly as well
MIN_LESSONS = 10  # of each class, before any verdict but `unsure`, and before any calibration

_LEAN = 2.5  # with few lessons of a class its new mail looks like the other class, and this leans back
TAIL_SHARE = 10  # an exponential tail is fitted to the top tenth of the ham's scores
_USUAL_SPREAD, USUAL_SPREAD_WEIGHT = 0.15, 10  # the tail's spread is drawn to this, as if by ten lessons
_USUAL_EVEN_WEIGHT = 15  # the score of even odds is drawn to its default, as if by so many lessons
_OWN_WEIGHT_HALF = 60  # a user's calibration counts as much as the site's from this many lessons; a judgement
_MAX_KEPT_SCORES = 100  # quantiles of the spam's scores

# The balanced cut-off is these shares of the tail's start and spread, plus a constant, plus room for the
# kinds of good mail that a small or lopsided ledger has not seen.
_START_SHARE, _SPREADS, _CONSTANT = 0.6, 2.5, 0.055
_FOR_FEW_HAM = 2.3  # divided by the root of the ham lessons
_FOR_LOPSIDED = 0.22  # times the logarithm of spam lessons over ham lessons
# Whatever that gives, the balanced cut-off is never below any of these three.
_LOWEST_CUTOFF = 0.27  # good mail from strangers scores near zero, however low the user's own ham does
_LEAST_SPREADS = 3.3  # above the tail's start, where the tail leaves 1 held-out ham in 270
_LEAST_ABOVE_EVEN = 0.35  # which makes 92% likely to be spam
# A ledger with more than _AMPLE lessons of each class catches most spam anyway, so it spends some of its gain
# on safety: this much times the logarithm of the excess, and at most this much.
_AMPLE, _FOR_AMPLE = 150, 0.12
_LEVEL_SHIFTS: dict[Level, float] = {"cautious": 0.33, "balanced": 0.0, "bold": -0.15}
_HAM_CUTOFF_SHARE = 0.45  # the ham cut-off lies this far on from the ham's 95th percentile to even odds


class Calibration(NamedTuple):
    """What the last refit found. The defaults are those of a model that has too few lessons to tell."""

    fitted_spam: int = 0  # the lessons that were fitted together; later ones were taught one by one
    fitted_ham: int = 0
    weighs_build: bool = False  # enough lessons have the tokens for a message's build to learn them fairly
    spam: int = 0  # the held-out scores behind the figures below
    ham: int = 0
    tail_start: float = 0.0  # the ham's 90th percentile
    tail_spread: float = 0.2  # the mean by which the ham's scores above that exceed it
    ham_95: float = -0.4  # the ham's 95th percentile
    even: float = 0.1  # the score at which spam and ham are equally likely
    safety: float = 0.0  # added to the spam cut-off
    spam_scores: tuple[float, ...] = ()  # in order

    def to_text(self) -> str:
        return " ".join(map(repr, map(float, (*self[:-1], *self.spam_scores))))


@lru_cache(maxsize=256)
def from_text(text: str) -> Calibration:
    if not text:
        return Calibration()
    numbers, kinds = text.split(), list(map(type, Calibration()[:-1]))
    figures = [kind(float(number)) for kind, number in zip(kinds, numbers, strict=False)]
    return Calibration._make([*figures, tuple(map(float, numbers[len(kinds) :]))])


def lean(spam: float, ham: float) -> float:
    """Return what turns the margin of a model with so many lessons into a score."""
    return _LEAN * (1 / math.sqrt(max(spam, MIN_LESSONS) + 1) - 1 / math.sqrt(max(ham, MIN_LESSONS) + 1))


def own_ham_share(site_ham: int, own_ham: int) -> float:
    """Return how far a user's layer stands on its own: its share of the ham lessons."""
    return own_ham / (site_ham + own_ham) if site_ham else 1.0


def layer_lean(site: tuple[int, int], own: tuple[int, int]) -> float:
    """Return the `lean` for a user, from the spam and ham lessons of the site and of the layer.

    A few spam reports hardly move the margin of other mail (see `margin.discount`), so they hardly count
    here. They count as they grow many, or as the layer comes to stand on its own.
    """
    weight = max(own_ham_share(site[1], own[1]), own[0] / (own[0] + _OWN_WEIGHT_HALF))
    return lean(site[0] + own[0] * weight, site[1] + own[1])


def calibrated(spam: Sequence[float], ham: Sequence[float], safety: float) -> Calibration:
    """Sum up held-out scores. There must be at least `MIN_LESSONS` of ham; a user may have taught no spam."""
    spam, ham = sorted(spam), sorted(ham)
    in_tail = len(ham) // TAIL_SHARE
    start = ham[-in_tail - 1]
    excess = sum(ham[-in_tail:]) - in_tail * start
    step = max(1.0, len(spam) / _MAX_KEPT_SCORES)
    return Calibration(
        spam=len(spam),
        ham=len(ham),
        tail_start=start,
        tail_spread=(excess + _USUAL_SPREAD * USUAL_SPREAD_WEIGHT) / (in_tail + USUAL_SPREAD_WEIGHT),
        ham_95=quantile(ham, 0.95),
        even=_even_odds(spam, ham) if spam else Calibration().even,
        safety=safety,
        spam_scores=tuple(spam[int((at + 0.5) * step)] for at in range(min(len(spam), _MAX_KEPT_SCORES))),
    )


def quantile(ordered: Sequence[float], share: float) -> float:
    at, rest = divmod(share * (len(ordered) - 1), 1)
    return ordered[int(at)] * (1 - rest) + ordered[min(int(at) + 1, len(ordered) - 1)] * rest


class Scale(NamedTuple):
    """A calibration together with today's numbers of lessons."""

    calibration: Calibration
    spam: int
    ham: int
    lean: float

    @property
    def offset(self) -> float:
        """What is added to a margin so that zero stands for even odds."""
        return self.lean - self.calibration.even

    def spam_cutoff(self, level: Level) -> float:
        """Return the log-odds from which a message is spam."""
        return SLOPE * (self._spam_score(level) - self.calibration.even)

    def ham_cutoff(self) -> float:
        """Return the log-odds up to which a message is ham. They are never above even."""
        return min(0.0, SLOPE * (1 - _HAM_CUTOFF_SHARE) * (self.calibration.ham_95 - self.calibration.even))

    def _spam_score(self, level: Level) -> float:
        found, ham = self.calibration, max(self.ham, MIN_LESSONS)
        score = _START_SHARE * found.tail_start + _SPREADS * found.tail_spread + _CONSTANT + found.safety
        score += _FOR_FEW_HAM / math.sqrt(ham) + _FOR_LOPSIDED * math.log(max(self.spam, ham) / ham)
        shift = _LEVEL_SHIFTS[level]
        if found.ham:
            if level != "cautious":  # which has more than this in hand already
                score += _FOR_AMPLE * min(1.0, math.log(max(min(self.spam, ham), _AMPLE) / _AMPLE))
            score = max(score, found.tail_start + _LEAST_SPREADS * found.tail_spread)
        return max(score, _LOWEST_CUTOFF, found.even + _LEAST_ABOVE_EVEN) + shift


class Calibrated(Protocol):
    @property
    def spam_lessons(self) -> int: ...

    @property
    def ham_lessons(self) -> int: ...

    @property
    def calibration(self) -> str: ...

    @property
    def is_ahead_of_calibration(self) -> bool: ...


def weighed_lessons(model: Calibrated) -> tuple[int, int]:
    """Return the spam and ham lessons that a model's weights stand for.

    While a refit is due, as during `train` or after it was killed, the ledger can have far more ham or far
    less spam than the weights have seen. Leaning and cutting off by those numbers would junk good mail.
    """
    spam, ham = model.spam_lessons, model.ham_lessons
    if not model.is_ahead_of_calibration:
        return spam, ham
    found = from_text(model.calibration)
    is_far_ahead = ham >= max(2 * found.fitted_ham, MIN_LESSONS)  # less may have been taught singly
    return max(spam, found.fitted_spam), found.fitted_ham if is_far_ahead else ham


def scale_of(site: Calibrated, personal: Calibrated | None) -> Scale:
    """Return the scale of the site's verdicts, or of a user's, whose own calibration counts as it grows."""
    shared = from_text(site.calibration)
    of_site = weighed_lessons(site)
    if not personal:
        return Scale(shared, *of_site, lean(*of_site))
    of_user = weighed_lessons(personal)
    scale = Scale(shared, of_site[0] + of_user[0], of_site[1] + of_user[1], layer_lean(of_site, of_user))
    own = from_text(personal.calibration)
    if not own.ham:
        return scale

    def mixed(name: str, own_lessons: int, site_lessons: int) -> float:
        weight = own_lessons / max(1, own_lessons + min(site_lessons, _OWN_WEIGHT_HALF))
        return float(weight * getattr(own, name) + (1 - weight) * getattr(shared, name))

    spam_source = own if own.spam >= MIN_LESSONS else shared
    both = own._replace(
        tail_start=mixed("tail_start", own.ham, shared.ham),
        tail_spread=mixed("tail_spread", own.ham, shared.ham),
        ham_95=mixed("ham_95", own.ham, shared.ham),
        safety=mixed("safety", own.ham, shared.ham),
        even=mixed("even", own.spam, shared.spam),
        spam=spam_source.spam,
        spam_scores=spam_source.spam_scores,
    )
    return scale._replace(calibration=both)


def _even_odds(spam: Sequence[float], ham: Sequence[float]) -> float:
    """Fit the intercept of a logistic curve in which both classes weigh the same, by bisection."""
    low, high = min(spam[0], ham[0]), max(spam[-1], ham[-1])
    some_spam, some_ham = (scores[:: len(scores) // 1000 + 1] for scores in (spam, ham))
    for _ in range(16):
        middle = (low + high) / 2
        ham_error = sum([probability(SLOPE * (score - middle)) for score in some_ham]) / len(some_ham)
        spam_error = sum([probability(SLOPE * (middle - score)) for score in some_spam]) / len(some_spam)
        low, high = (middle, high) if ham_error > spam_error else (low, middle)
    scarcer = min(len(spam), len(ham))
    return (scarcer * low + _USUAL_EVEN_WEIGHT * Calibration().even) / (scarcer + _USUAL_EVEN_WEIGHT)
