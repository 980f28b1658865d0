"""The one formula: P(spam) = 1 / (1 + r0 * r1 * ... * rn), each ratio being P(. | ham) / P(. | spam)."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from hamwise.errors import InputError

ABSENT = "tokens that are absent"  # the names of two adjustments
WITHHELD = "the site's rarer clues"


class Chain(NamedTuple):
    """An engine's answer for one message: the logarithms of all the ratios but the prior's."""

    tokens: Sequence[str]
    log_ratios: Sequence[float]  # one for each of `tokens`
    adjustments: Mapping[str, float]  # links that belong to no one token, by what they stand for

    def log_odds(self, prior: float) -> float:
        """Return the log-odds of spam, given its prior probability."""
        return 0.0 - math.fsum((log_r0(prior), *self.log_ratios, *self.adjustments.values()))


def log_r0(prior: float) -> float:
    """Return log(P(ham) / P(spam)), given P(spam)."""
    return math.log1p(-prior) - math.log(prior)


def probability(log_odds: float) -> float:
    """Turn log-odds into a probability. The `exp` is taken on the side that cannot overflow."""
    small = math.exp(-abs(log_odds))
    return (1 if log_odds >= 0 else small) / (1 + small)


def posterior(prior: float, ratios: Iterable[float]) -> float:
    """Return the probability of spam by Bayes' rule.

    Args:
        prior: The probability of spam before any clue.
        ratios: Each clue's P(clue | ham) / P(clue | spam). A ratio of 0 makes spam certain and an infinite
            one rules it out. Both together raise `InputError`.

    Example:
        >>> import hamwise
        >>> hamwise.posterior(prior=1 / 33, ratios=[0.5] * 5)
        0.5
    """
    if not 0 <= prior <= 1:
        raise InputError(f"The prior is a probability from 0 to 1, not {prior!r}.")
    # To base 2, so that a coin's halves cancel exactly.
    logs = [math.inf if prior == 0 else -math.inf if prior == 1 else math.log2((1 - prior) / prior)]
    for ratio in ratios:
        if not ratio >= 0:
            raise InputError(f"A ratio is a number from 0 to infinity, not {ratio!r}.")
        logs.append(math.log2(ratio) if ratio else -math.inf)
    if math.inf in logs and -math.inf in logs:
        raise InputError("The clues contradict each other: one makes spam certain and another rules it out.")
    return probability(-math.fsum(logs) * math.log(2))
