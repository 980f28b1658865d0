"""From a message's weights to its margin, with the limits that every `tuned` score goes through.

Verdicts and the held-out scores that calibrate them both use these, so that they are on one scale.
"""

from collections.abc import Sequence
from typing import NamedTuple

from hamwise.engines.arow import BODY, HAM_GOAL, HEADER, SOLO_TOKENS, SPAM_GOAL

# No one token adds more than this for spam, so none junks a message alone. In a note with no text, the
# token that says so otherwise does. Any limit from 0.1 to 0.3 did as well on real mail; this is the middle.
STRONGEST_CLUE = 0.2
# A sender can paste in any words. So, like text that is hidden or quoted, the body counts in full towards
# spam, but towards ham only this far. Chosen on padded spam.
GOOD_WORDS_ALLOWANCE = 0.3
# A user's layer is sure of a message in step with its margin, from the first of these shares of its goal to
# the second. A lesson reaches 0.87 of its goal, so it holds whatever the site learns later.
USER_SPEAKS, USER_DECIDES = 0.4, 0.85


class Margin(NamedTuple):
    """A margin in the parts that an explanation shows."""

    tokens: float
    clue_limit: float  # never positive
    good_words_limit: float  # never negative


def margin_of(means: Sequence[Sequence[float]], inputs: Sequence[float]) -> Margin:
    """Weigh one message with one model. `means` has the weights of its tokens, group by group."""
    margins, excesses = [], []
    for group, k in zip(means, inputs, strict=True):
        margins.append(k * sum(group))
        is_over = group and k * max(group) > STRONGEST_CLUE
        excesses.append(sum([max(0.0, k * mean - STRONGEST_CLUE) for mean in group]) if is_over else 0.0)
    lift = 0.0
    if len(means[HEADER]) >= SOLO_TOKENS:  # without a header, the body is all that there is to judge by
        lift = max(0.0, excesses[BODY] - margins[BODY] - GOOD_WORDS_ALLOWANCE)
    return Margin(sum(margins), -sum(excesses), lift)


def layer_correction(site: float, own: float, own_ham_share: float) -> float:
    """Return what is added to the sum of the site's score, without signs, and a user's margin.

    A layer that has little of the ham repeats what the site knows, and counting that twice junked up to 7% of
    good mail. So as it grows sure, its margin fades in and the site's score fades out. The more of the ham it
    has, the more the two simply add, but a layer that is sure still overrules a site that disagrees.
    """
    strength = own / SPAM_GOAL if own > 0 else -own / HAM_GOAL
    sureness = min(1.0, max(0.0, (strength - USER_SPEAKS) / (USER_DECIDES - USER_SPEAKS)))
    repeated = 1 - own_ham_share
    return -site * sureness * (1.0 if own * site < 0 else repeated) - own * (1 - sureness) * repeated
