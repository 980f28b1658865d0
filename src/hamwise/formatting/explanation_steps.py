"""An explanation as the steps from prior to verdict, and its numbers as people write them."""

import math
from typing import NamedTuple

from hamwise.engines.chain import probability
from hamwise.values import Clue, Explanation


class Step(NamedTuple):
    name: str
    log_ratio: float
    log_odds: float  # for spam, once this step is taken
    clue: Clue | None


def steps(explanation: Explanation) -> list[Step]:
    links: list[tuple[str, float, Clue | None]] = [("the prior", explanation.log_r0, None)]
    links += [(c.token if c.present else f"{c.token} (absent)", c.log_ratio, c) for c in explanation.clues]
    if explanation.rest:
        weaker = explanation.log_rest - math.fsum(explanation.adjustments.values())
        links.append((f"{explanation.rest:,} weaker clue{'s' * (explanation.rest != 1)}", weaker, None))
    links += [(what, log_ratio, None) for what, log_ratio in explanation.adjustments.items()]
    taken, log_odds = [], 0.0
    for name, log_ratio, clue in links:
        log_odds -= log_ratio
        taken.append(Step(name, log_ratio, log_odds, clue))
    return taken


def ratio(log_ratio: float) -> str:
    """Three figures, at any size: `exp` alone would overflow."""
    exponent, rest = divmod(log_ratio / math.log(10), 1)
    if not -3 <= exponent < 6:
        return f"{min(10**rest, 9.9):.1f}e{exponent:.0f}"
    value = math.exp(log_ratio)
    return f"{value:,.0f}" if value >= 99.95 else f"{value:.3g}"


def odds(log_odds: float) -> str:
    """Spam to ham."""
    return f"{ratio(log_odds)} : 1" if log_odds >= 0 else f"1 : {ratio(-log_odds)}"


def percent(log_odds: float) -> str:
    share = probability(log_odds)
    return "over 99.99%" if share > 0.9999 else "under 0.01%" if share < 0.0001 else f"{share:.2%}"
