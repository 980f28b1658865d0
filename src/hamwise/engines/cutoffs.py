"""From log-odds to a verdict. The cut-offs come from the ledger, or are fixed by the settings."""

import math
from typing import NamedTuple

from hamwise.engines.calibration import MIN_LESSONS, Scale
from hamwise.engines.chain import log_r0
from hamwise.settings import Settings
from hamwise.values import Level, Outcome

# A model that has seen little ham, or far more spam, takes unfamiliar ham for spam and is sure of it. So
# `caution` raises a fixed spam cut-off by these log-odds, which were set to clear 99% of ham on real mail.
_THIN = 4.0  # divided by the root of the ham lessons
_LOPSIDED = 2.4  # times the logarithm of spam lessons over ham lessons
_MOST_LOPSIDED = 11.0
ENOUGH_HAM = 1000  # the caution fades to nothing here


class Cutoffs(NamedTuple):
    """The log-odds up to which a message is ham, and from which it is spam."""

    ham: float
    spam: float

    def outcome(self, log_odds: float) -> Outcome:
        return "spam" if log_odds >= self.spam else "ham" if log_odds <= self.ham else "unsure"


def is_trained(spam_lessons: int, ham_lessons: int) -> bool:
    return min(spam_lessons, ham_lessons) >= MIN_LESSONS


def of_level(scale: Scale, level: Level) -> Cutoffs:
    return Cutoffs(scale.ham_cutoff(), scale.spam_cutoff(level))


def fixed(spam_lessons: int, ham_lessons: int, settings: Settings) -> Cutoffs:
    """Return the cut-offs that `ham_cutoff`, `spam_cutoff` and `caution` give."""
    raised = caution(spam_lessons, ham_lessons) if settings.caution else 0.0
    return Cutoffs(-log_r0(settings.ham_cutoff), raised - log_r0(settings.spam_cutoff))


def caution(spam_lessons: int, ham_lessons: int) -> float:
    """Return the log-odds that `caution` adds to a fixed spam cut-off."""
    if ham_lessons >= ENOUGH_HAM:
        return 0.0
    ham = max(ham_lessons, 1)
    lopsided = min(_LOPSIDED * math.log(max(spam_lessons, ham) / ham), _MOST_LOPSIDED)
    return (_THIN / math.sqrt(ham) + lopsided) * (1 - ham / ENOUGH_HAM)
