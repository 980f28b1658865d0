"""Pick the lessons whose held-out scores are unusual for their own class, and usual for the other.

The constants were chosen on four corpora, with and without spam mixed into the ham.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from hamwise.engines.calibration import MIN_LESSONS

USUAL_SHARE = 0.01  # of truly good mail looks like spam to the other lessons
REGULAR_SENDER = 3  # an address with so many lessons under one label is not filed there by accident
MOST = 0.1  # of a class can be suspects. A suspect ham also scores above this share of the spam,
_HAM_SPREADS = 2.0  # and this many standard deviations above the usual ham


class Scored(NamedTuple):
    id: str
    is_spam: bool
    address: str
    is_settled: bool
    score: float


def among(lessons: Sequence[Scored]) -> dict[str, float]:
    """Return the scores of the suspects, by id."""
    spam, ham = (sorted(it.score for it in lessons if it.is_spam == is_spam) for is_spam in (True, False))
    if min(len(spam), len(ham)) < MIN_LESSONS or _quantile(spam, 0.5) <= _quantile(ham, 0.8):
        return {}  # the other lessons cannot tell the classes apart
    usual_ham = _quantile(ham, 0.5)
    deviation = (_quantile(ham, 0.8) - _quantile(ham, 0.2)) / 1.68  # as for a normal distribution
    highest_ham = max(usual_ham + _HAM_SPREADS * deviation, _quantile(spam, MOST), _quantile(ham, 1 - MOST))
    lowest_spam = min(usual_ham, _quantile(spam, MOST))
    sent = Counter((it.address, it.is_spam) for it in lessons if it.address)
    return {
        it.id: it.score
        for it in lessons
        if (it.score < lowest_spam if it.is_spam else it.score > highest_ham)
        and not it.is_settled
        and sent[it.address, it.is_spam] < REGULAR_SENDER
    }


def _quantile(ordered: Sequence[float], share: float) -> float:
    at, rest = divmod(share * (len(ordered) - 1), 1)
    return ordered[int(at)] * (1 - rest) + ordered[min(int(at) + 1, len(ordered) - 1)] * rest
