"""From log-odds to a verdict: how much evidence it takes to junk a message.

The constants were chosen on the first weeks of four corpora, for the most spam junked within the bounds on
lost ham that docs/benchmarks.md gives.
"""

import math
from typing import NamedTuple

from hamwise.engines.calibration import MIN_LESSONS, SIGN, SLOPE, Calibration
from hamwise.engines.chain import log_r0
from hamwise.values import Level, Outcome, Traits

# The spam cut-off lies this many spreads above the start of the ham's tail. 1 ham in 300 is higher.
_SPREADS = 3.4
# It is never below this score, which is more than one sign adds. A stranger's good mail scores near 0,
# however low the user's own ham does.
_LOWEST = 0.5
_LOPSIDED = 0.18  # it rises by this much times the logarithm of spam lessons over ham lessons
_LEVEL_SHIFTS: dict[Level, float] = {"cautious": 0.33, "balanced": 0.0, "bold": -0.15}
# The lessons must add this score to a single sign, so that no sign junks a message alone at any level.
_LEAST_FROM_LESSONS = 0.02
# The ham cut-off follows the ham's 94th percentile, but stays between these scores: 30% and 67% likely spam.
_HAM_SPREADS, _HAM_LOWEST, _HAM_HIGHEST = 0.5, -0.12, 0.1

# For the engines that have no calibration.
COUNTING_SPAM, COUNTING_HAM = 0.99, 0.2


class Cutoffs(NamedTuple):
    """The log-odds up to which a message is ham, and from which it is spam."""

    ham: float
    spam: float

    def outcome(self, log_odds: float) -> Outcome:
        return "spam" if log_odds >= self.spam else "ham" if log_odds <= self.ham else "unsure"


def of_level(found: Calibration, level: Level) -> Cutoffs:
    """Return the `tuned` engine's cut-offs for a kind of mail that the ledger knows well."""
    ham = max(found.ham, MIN_LESSONS)
    above_ham = found.tail_start + _SPREADS * found.tail_spread + 1 / math.sqrt(ham)
    score = max(above_ham, _LOWEST) + _for_lopsided(found.spam, ham) + _LEVEL_SHIFTS[level]
    most_ham = found.tail_start + _HAM_SPREADS * found.tail_spread
    return Cutoffs(SLOPE * min(max(most_ham, _HAM_LOWEST), _HAM_HIGHEST), SLOPE * score)


def of_counting_engine(spam_lessons: int, ham_lessons: int) -> Cutoffs:
    spam = SLOPE * _for_lopsided(spam_lessons, max(ham_lessons, MIN_LESSONS)) - log_r0(COUNTING_SPAM)
    return Cutoffs(-log_r0(COUNTING_HAM), spam)


def trust(found: Calibration, spam_lessons: int, traits: Traits) -> float:
    """Return how far the lessons are believed against a message: in full from ten ham of its kind.

    The least is a tenth, at which no score that lessons can give is enough to junk it.
    """
    known = min(found.ham_of(traits.kind, is_recent=traits.is_recent), spam_lessons, MIN_LESSONS)
    return max(known, 1) / MIN_LESSONS


def for_message(usual: float, signs: int, trust: float) -> float:
    """Return the spam cut-off for one message. With two signs or more, it does not rest on the lessons."""
    return usual if signs > 1 else max(usual / trust, signs * SLOPE * (SIGN + _LEAST_FROM_LESSONS))


def _for_lopsided(spam: int, ham: int) -> float:
    """A ledger with more spam than ham has had more chances to mistake something ordinary for spam."""
    return _LOPSIDED * math.log(max(spam, ham) / ham)
