"""Estimate, from a calibration, how much new spam and ham will reach a cut-off."""

import math
from bisect import bisect_left
from typing import NamedTuple

from hamwise.engines.calibration import MIN_LESSONS, SLOPE, TAIL_SHARE, Calibration

STANDARD_ERRORS = 1.959963984540054  # for a range that holds in 95 of 100 cases
# New mail differs from the old, so the ranges are wider than chance alone would make them. Both allowances
# were set by comparing forecasts with outcomes in benchmarks/first_weeks.py.
_HAM_DRIFT = 2.0  # a factor, either way, on the ham lost
_SPAM_DRIFTS = (0.05, 0.4, -0.2)  # by how much new spam scores lower than old: usually, at worst and at best


class Share(NamedTuple):
    """An estimate of a share, from 0 to 1, and the range in which it probably lies."""

    likely: float
    low: float
    high: float


def spam_above(found: Calibration, log_odds: float) -> Share:
    """Estimate the share of new spam that reaches these log-odds, by counting the held-out spam."""
    scores, score = found.spam_scores, log_odds / SLOPE
    likely, low, high = (1 - bisect_left(scores, score + drift) / len(scores) for drift in _SPAM_DRIFTS)
    return Share(likely, wilson_interval(low, found.spam)[0], wilson_interval(high, found.spam)[1])


def ham_above(found: Calibration, log_odds: float) -> Share:
    """Estimate the share of new ham that reaches these log-odds, from the tail of the held-out ham."""
    spreads = (log_odds / SLOPE - found.tail_start) / found.tail_spread
    error = STANDARD_ERRORS / math.sqrt(found.ham // TAIL_SHARE + MIN_LESSONS)
    likely, *ends = (
        min(1.0, math.exp(min(9.0, -spreads * math.exp(e))) / TAIL_SHARE) for e in (0, error, -error)
    )
    return Share(likely, min(ends) / _HAM_DRIFT, min(1.0, max(ends) * _HAM_DRIFT))


def wilson_interval(share: float, trials: int) -> tuple[float, float]:
    """Return Wilson's score interval for a share of so many trials."""
    pull = STANDARD_ERRORS**2 / trials
    centre = (share + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * (share * (1 - share) + pull / 4)) / (1 + pull)
    return centre - reach if share else 0.0, centre + reach if share < 1 else 1.0
