"""Weigh the words of a page that its reader may not see, so that they can neither hide spam nor pad it.

They never count for ham. For spam they count in two ways, and the stronger is taken:

- all of them together, as if they were shown;
- the spam words alone, but only up to even odds. Good words among them then cannot make spam pass as ham,
  and a long honest text, which always has some spam words, cannot be junked for them.
"""

import math

from hamwise.engines.arow import BODY, PADDING, SHARES
from hamwise.values import TokenGroups

UNSEEN = "words that may be hidden"  # the name of an adjustment


def unseen_margin(means: list[float], groups: TokenGroups, margin: float) -> float:
    """Return what unseen words with these weights add to a message's `margin`. It is never negative."""

    def as_body_words(weights: list[float]) -> float:
        return math.fsum(weights) * math.sqrt(SHARES[BODY] / (len(groups[BODY]) + len(weights) + PADDING))

    together = as_body_words([mean for mean in means if mean])
    spam_words = as_body_words([mean for mean in means if mean > 0])
    return max(0.0, together, min(spam_words, -margin))
