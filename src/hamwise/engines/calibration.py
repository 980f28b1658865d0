"""What a refit finds out about a ledger besides its weights, and what a margin therefore means.

A refit scores every lesson as if it came from a stranger (`held_out.py`). A `Calibration` sums up those
scores, and is stored with the weights. A *score* is a margin plus the `lean` and the signs; 0 is even odds.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from operator import add
from typing import NamedTuple

from hamwise.values import KINDS, Kind, Traits

SLOPE = 7.0  # log-odds for each unit of score; it gave the least log-loss, and 6 to 8 do nearly as well
SIGN = math.log(20) / SLOPE  # what one sign adds to a score: see `world/signs.py`
MIN_LESSONS = 10  # of a class or a kind, below which a model knows too little of it
OUTDATED = "outdated"  # an upgrade stores this in place of the calibration of an earlier release

# With few lessons of a class, its new mail looks like the other class, and the lean makes up for that. With
# as much of each, the odds are even at a margin a little above 0, because spam is taught to a further goal.
_LEAN, _EVEN = 3.0, 0.1
TAIL_SHARE = 10  # an exponential tail is fitted to the top tenth of the ham's scores
_USUAL_SPREAD = (
    0.15  # the tail's spread on most corpora. It counts as much as MIN_LESSONS scores of one's own
)
_ENOUGH_OWN_HAM = 60  # with so much, a user's own tail is steady enough to be used in place of the site's
_MAX_KEPT_SCORES = 100  # quantiles of the spam's scores


class Calibration(NamedTuple):
    """What the last refit found. The defaults are those of a model that has not been fitted."""

    fitted_spam: int = 0  # the lessons that were fitted together; later ones were taught one by one
    fitted_ham: int = 0
    spam: int = 0  # those of them that count as evidence, which leaves out near copies
    ham: int = 0
    recent_spam: int = 0  # of that spam
    starter: int = 0  # the messages of the starter ham that were fitted with them
    tail_start: float = 0.0  # the ham's 90th percentile
    tail_spread: float = _USUAL_SPREAD  # the mean by which the ham's scores above that exceed it
    spam_by_kind: tuple[int, ...] = (0,) * len(KINDS)
    ham_by_kind: tuple[int, ...] = (0,) * len(KINDS)
    recent_ham_by_kind: tuple[int, ...] = (0,) * len(KINDS)
    spam_scores: tuple[float, ...] = ()  # in order, each less what its kind and signs add to the cut-off

    def to_text(self) -> str:
        return ";".join(" ".join(map(repr, numbers)) for numbers in (self[:6], self[6:8], *self[8:]))

    def ham_of(self, kind: Kind, *, is_recent: bool) -> int:
        """Count the ham of a kind. Old mail has none of today's headers, so it is no guide to recent mail."""
        return (self.recent_ham_by_kind if is_recent else self.ham_by_kind)[KINDS.index(kind)]

    def with_ham(self, traits: Traits) -> "Calibration":
        """Count one more ham of a kind, so that what a user is asked to teach counts at once."""
        step = [kind == traits.kind for kind in KINDS]
        return self._replace(
            ham_by_kind=tuple(map(add, self.ham_by_kind, step)),
            recent_ham_by_kind=tuple(map(add, self.recent_ham_by_kind, [traits.is_recent * n for n in step])),
        )

    @property
    def is_ham_recent(self) -> bool:
        return 2 * sum(self.recent_ham_by_kind) >= sum(self.ham_by_kind)

    @property
    def lean(self) -> float:
        return lean(self.spam, self.ham, self.starter)


@lru_cache(maxsize=256)
def from_text(text: str) -> Calibration:
    if text in ("", OUTDATED):
        return Calibration()
    counts, tail, *kinds, scores = map(str.split, text.split(";"))
    by_kind = (tuple(map(int, some)) for some in kinds)
    return Calibration._make((*map(int, counts), *map(float, tail), *by_kind, tuple(map(float, scores))))


def lean(spam: int, ham: int, starter: int) -> float:
    """Return what is added to the margins of a model with so many lessons.

    The starter ham counts half, as it is cut down to the tokens that the lessons have.
    """
    for_spam, for_ham = (1 / math.sqrt(max(lessons, MIN_LESSONS)) for lessons in (spam, ham + starter / 2))
    return _LEAN * (for_spam - for_ham) - _EVEN if spam or ham else 0.0


def with_tail(counted: Calibration, ham: Sequence[float]) -> Calibration:
    """Add the tail of the held-out scores of ham, which are in order."""
    in_tail = len(ham) // TAIL_SHARE
    start = ham[-in_tail - 1]
    excess = sum(ham[len(ham) - in_tail :]) - in_tail * start
    spread = (excess + _USUAL_SPREAD * MIN_LESSONS) / (in_tail + MIN_LESSONS)
    return counted._replace(tail_start=start, tail_spread=spread)


def with_spam_scores(counted: Calibration, spam: Sequence[float]) -> Calibration:
    """Add evenly spaced ones of the held-out scores of spam, which are in order."""
    step = max(1.0, len(spam) / _MAX_KEPT_SCORES)
    kept = (spam[int((at + 0.5) * step)] for at in range(min(len(spam), _MAX_KEPT_SCORES)))
    return counted._replace(spam_scores=tuple(kept))


def own_ham_share(site: Calibration, own: Calibration) -> float:
    """Return how far a user's layer stands on its own: its share of the ham."""
    return own.ham / (site.ham + own.ham) if site.ham else 1.0


def layer_lean(site: Calibration, own: Calibration) -> float:
    """Return the lean for a user. Spam reports alone hardly move other mail, so they do not change it."""
    share = own_ham_share(site, own)
    return lean(site.spam + round(share * own.spam), site.ham + own.ham, site.starter + own.starter)


def combined(site: Calibration, own: Calibration) -> Calibration:
    """Return the calibration for a user: the counts of both models, and the better scores of either."""
    has_own_tail = own.ham >= max(MIN_LESSONS, min(site.ham, _ENOUGH_OWN_HAM))
    tail = own if has_own_tail or not site.ham else site
    return Calibration._make(
        (
            *map(add, site[:6], own[:6]),
            *(tail.tail_start, tail.tail_spread),
            tuple(map(add, site.spam_by_kind, own.spam_by_kind)),
            tuple(map(add, site.ham_by_kind, own.ham_by_kind)),
            tuple(map(add, site.recent_ham_by_kind, own.recent_ham_by_kind)),
            tail.spam_scores or site.spam_scores,
        )
    )
