"""Error rates and the area above the ROC curve, as shares from 0 to 1, with 95% intervals."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from hamwise.engines.chain import log_r0, probability
from hamwise.engines.forecast import STANDARD_ERRORS, wilson_interval


class Estimate(NamedTuple):
    """A share, and the ends of its 95% confidence interval."""

    share: float
    low: float
    high: float


class Rate(NamedTuple):
    """A number of messages out of a total."""

    number: int
    total: int

    @property
    def estimate(self) -> Estimate:
        return _wilson(self.number / self.total, self.total)


def one_minus_roca(spam: Sequence[float], ham: Sequence[float]) -> float:
    """Return the share of (spam, ham) pairs whose scores are the wrong way round. A tie counts half.

    Args:
        spam: The scores of the spam. A higher score means more like spam.
        ham: The scores of the ham.
    """
    return fmean(_shares_below(ham, spam))


def one_minus_roca_estimate(spam: Sequence[float], ham: Sequence[float]) -> Estimate:
    """Return 1-ROCA with its confidence interval, from DeLong's variance.

    The interval is computed on the logit scale, so that it stays above zero when the share is small.
    """
    by_ham, by_spam = _shares_below(ham, spam), _shares_below(spam, ham)
    share = fmean(by_ham)
    variance = _variance_of_mean(by_ham) + _variance_of_mean(by_spam)
    if not variance:
        # With no errors the variance is zero, which would claim certainty. Count the independent pairs.
        return _wilson(share, min(len(spam), len(ham)))
    centre, reach = -log_r0(share), STANDARD_ERRORS * math.sqrt(variance) / (share * (1 - share))
    return Estimate(share, probability(centre - reach), probability(centre + reach))


def _shares_below(scores: Sequence[float], others: Sequence[float]) -> list[float]:
    """Return, for each score, the share of `others` that lie below it. A tie counts half."""
    ranked = sorted(others)
    return [(bisect_left(ranked, at) + bisect_right(ranked, at)) / (2 * len(ranked)) for at in scores]


def _variance_of_mean(values: list[float]) -> float:
    if min(values) == max(values):
        return 0.0
    mean = fmean(values)
    return math.fsum((value - mean) ** 2 for value in values) / (len(values) - 1) / len(values)


def _wilson(share: float, trials: int) -> Estimate:
    """Return a share with Wilson's score interval."""
    return Estimate(share, *wilson_interval(share, trials))
