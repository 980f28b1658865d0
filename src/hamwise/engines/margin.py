"""From a message's weights to its margin, with the guards that every `tuned` score goes through.

Verdicts and the held-out scores that calibrate them both use these, so that they are on one scale.
"""

from collections.abc import Sequence
from typing import NamedTuple

from hamwise.engines.arow import BODY, HAM_GOAL, HEADER, SOLO_TOKENS, SPAM_GOAL

# No one token adds more than this for spam, so none junks a message alone. In a note with no text, the
# token that says so otherwise does. Any limit from 0.1 to 0.3 did as well on real mail; this is the mildest.
STRONGEST_CLUE = 0.3
# Good words that are pasted in may make a message unsure, but cannot take it further than this below what
# the rest of it says. Chosen on padded spam. The limit never lifts a margin above its `ceiling`.
GOOD_WORDS_ALLOWANCE = 0.3
# While a user's own margin grows from the first of these shares of its goal to the second, the site's fades
# out where the two disagree. A lesson reaches 0.87 of its goal, so it holds whatever the site learns later.
USER_SPEAKS, USER_DECIDES = 0.5, 0.85
# A user who reports only spam teaches much that the site knows too, and adding both margins would count it
# twice: up to 7% of good mail was junked. So such a user's margin for spam counts only from the first of
# these values, and in full from the second, which a lesson reaches. Chosen on three corpora.
DISCOUNT_ALL_UP_TO, DISCOUNT_NONE_FROM = 0.5, 1.05


class Margin(NamedTuple):
    """A margin in the parts that an explanation shows."""

    tokens: float
    clue_limit: float  # never positive
    good_words_limit: float  # never negative


def margin_of(means: Sequence[Sequence[float]], inputs: Sequence[float], ceiling: float = 0.0) -> Margin:
    """Weigh one message with one model. `means` has the weights of its tokens, group by group.

    `ceiling` is the most that the limit on good words may lift the margin to.
    """
    margins, excesses = [], []
    for group, k in zip(means, inputs, strict=True):
        margins.append(k * sum(group))
        is_over = group and k * max(group) > STRONGEST_CLUE
        excesses.append(sum([max(0.0, k * mean - STRONGEST_CLUE) for mean in group]) if is_over else 0.0)
    limited, lift = sum(margins) - sum(excesses), 0.0
    if len(means[HEADER]) >= SOLO_TOKENS:
        floor = min(ceiling, limited - margins[BODY] + excesses[BODY] - GOOD_WORDS_ALLOWANCE)
        lift = max(0.0, floor - limited)
    return Margin(sum(margins), -sum(excesses), lift)


def discount(own: float, own_ham_share: float) -> float:
    """Return what is added to a user's weak margin for spam. It fades as the user teaches more of the ham."""
    if not 0 < own < DISCOUNT_NONE_FROM:
        return 0.0
    kept = max(0.0, own - DISCOUNT_ALL_UP_TO) * DISCOUNT_NONE_FROM / (DISCOUNT_NONE_FROM - DISCOUNT_ALL_UP_TO)
    return (kept - own) * (1 - own_ham_share)


def overruling(site: float, own: float) -> float:
    """Return what is added to the two margins so that a user's lessons overrule the site's."""
    if own * site >= 0:
        return 0.0
    strength = own / SPAM_GOAL if own > 0 else -own / HAM_GOAL
    return -site * min(1.0, max(0.0, (strength - USER_SPEAKS) / (USER_DECIDES - USER_SPEAKS)))
