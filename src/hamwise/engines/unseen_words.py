"""Weigh what is not the message itself, which is what it hides, attaches or quotes, only towards spam.

Each of the three is weighed alone, and the strongest is taken, so that a good attachment cannot cancel a
hidden lure. Its tokens count in two ways, and again the stronger is taken:

- all of them together, as if they were the body;
- the spam words alone, but only up to even odds, so that good words among them cannot make spam pass as ham.

Honest people attach and quote spam too, when they ask about it or answer it. So an attachment or a quotation
has less say the more the message says for itself, and none if the message itself is clearly ham.
"""

import math
from itertools import pairwise

from hamwise.engines.arow import BODY, HAM_GOAL, PADDING, SHARES
from hamwise.limits import MAX_GROUP_TOKENS
from hamwise.values import UNSEEN_BREAK, Label, Reading, TokenGroups, every_token

UNSEEN = "what is hidden, attached or quoted"  # the name of an adjustment

# A lure in a file comes with a line or two of text, so an attachment has its full say beside this many words.
_FEW_WORDS = 32
# One word, such as "FYI" or one of these, is enough to pass on someone else's message. So a quotation's say
# falls with the square of the words. Without the square, a third of such forwards of spam were junked.
_FORWARD = ("fwd:", "fw:", "wg:", "tr:", "rv:")


def unseen_margin(means: list[float], reading: Reading, margin: float) -> float:
    """Return what `reading.unseen`, with these weights, adds to the `margin`. It is never negative."""
    groups = reading.groups

    def as_body(weights: list[float]) -> float:
        return math.fsum(weights) * math.sqrt(SHARES[BODY] / (len(groups[BODY]) + len(weights) + PADDING))

    doubt = min(1.0, max(0.0, 1 + margin / HAM_GOAL))
    says = [1.0]
    if doubt:
        own_words = _own_words(groups)
        remarks = own_words + reading.subject.lower().startswith(_FORWARD)
        says += [doubt * _FEW_WORDS / max(_FEW_WORDS, own_words), doubt / (1 + remarks) ** 2]
    added = 0.0
    for kind, say in zip(_kinds(reading.unseen), says, strict=False):
        weights = means[kind]
        together = as_body([mean for mean in weights if mean])
        spam_words = as_body([mean for mean in weights if mean > 0])
        added = max(added, say * together, say * min(spam_words, -margin))
    return added


def groups_to_learn(reading: Reading, label: Label) -> TokenGroups:
    """Return a lesson's tokens. A spam that says little itself is learned with what it attaches or quotes.

    Hidden text is never learned, as it is mostly good words that were put there to mislead.
    """
    groups = reading.groups
    if label == "ham" or UNSEEN_BREAK not in reading.unseen or _own_words(groups) > _FEW_WORDS:
        return groups
    elsewhere = set(every_token(groups))
    added = [token for token in attached_and_quoted(reading) if token not in elsewhere]
    return (*groups[:BODY], (*groups[BODY], *added)[:MAX_GROUP_TOKENS], *groups[BODY + 1 :])


def attached_and_quoted(reading: Reading) -> list[str]:
    """Return those of `reading.unseen` that a lesson may learn."""
    return list(dict.fromkeys(every_token(reading.unseen[kind] for kind in _kinds(reading.unseen)[1:])))


def _kinds(unseen: tuple[str, ...]) -> list[slice]:
    """Return where the hidden tokens are, and then the attached and the quoted ones if there are any."""
    breaks = [at for at, token in enumerate(unseen) if token == UNSEEN_BREAK]
    return [slice(after + 1, end) for after, end in pairwise([-1, *breaks, len(unseen)])]


def _own_words(groups: TokenGroups) -> int:
    """Count the words of the body, which also holds those of the subject."""
    subject = {token.removeprefix("subject:") for token in groups[0]}
    return sum([":" not in token and token not in subject for token in groups[BODY]])
