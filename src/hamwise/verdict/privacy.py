"""Keep other people's mail out of a user's explanation: the site's ham may be theirs.

A user still sees the score of any message that they make up, and so can tell whether a word moves it.
"""

import math

from hamwise.engines.chain import WITHHELD
from hamwise.store import Model
from hamwise.values import Explanation

_PRIVATE_BELOW = 3  # a token that so many of the site's ham have no longer points to one letter
_NAMES_SENDER = ("from:address:", "from:name:", "from:user:", "from:domain:")


def is_private(token: str, site: Model) -> bool:
    """Say whether to keep from a user that the site's ham has this token, which must be loaded."""
    ham = site.tokens.ham[token]
    return ham > 0 and (ham < _PRIVATE_BELOW or token.startswith(_NAMES_SENDER))


def for_user(found: Explanation, site: Model, personal: Model) -> Explanation:
    """Sum up the private tokens as one adjustment. `found` may be of a past verdict, and names no clue."""
    for model in (site, personal):
        model.tokens.load(found.log_ratios)

    def is_withheld(token: str) -> bool:
        if personal.tokens.spam[token] or personal.tokens.ham[token]:
            return False
        # A weight towards ham that no lesson accounts for came from mail that has been erased since.
        is_erased = found.log_ratios[token] > 0 and not (site.tokens.spam[token] or site.tokens.ham[token])
        return is_private(token, site) or (is_erased and found.verdict.engine == "tuned")

    if not (withheld := list(filter(is_withheld, found.log_ratios))):
        return found
    ratios = dict(found.log_ratios)
    adjustments = {**found.adjustments, WITHHELD: math.fsum(map(ratios.pop, withheld))}
    return found._replace(log_ratios=ratios, rest=len(ratios), adjustments=adjustments)
