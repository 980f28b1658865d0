"""An explanation as the steps from prior to verdict, and its numbers as people write them."""

import math
from typing import NamedTuple

from hamwise.engines.chain import ABSENT, probability
from hamwise.engines.steps import MEANINGS
from hamwise.formatting.token_kinds import Topic, describe
from hamwise.values import Clue, Explanation
from hamwise.verdict.rules import RULES
from hamwise.wording import counted

EVERY_CLUE = 10**6  # a `top` for `Filter.explain` that no message reaches

# The reasons of a verdict that its clues did not decide.
DECIDED_BY = {rule.name: rule.summary for rule in RULES if rule.result}

AGAINST_SHARES = (
    "Clues are weighed together, so one can count against its own shares: "
    "the clues that usually come with it already say more than enough."
)

_EXAMPLES = 3  # of the weaker words, to name beside their sum
_TOPICS: dict[Topic, str] = {
    "words": "in the words",
    "links": "in the links",
    "sender": "about the sender",
    "route": "about its route",
    "layout": "in the layout",
}


class Step(NamedTuple):
    """One line of an explanation: a clue, a sum of weaker clues, the prior or an adjustment."""

    name: str  # in plain words
    log_ratio: float
    clue: Clue | None = None
    examples: tuple[str, ...] = ()  # for a sum: the tokens that do most to push it its way
    meaning: str = ""  # for a sign or an adjustment: a sentence that explains it
    log_odds: float = 0.0  # for spam, once this step is taken


def steps(explanation: Explanation, top: int) -> list[Step]:
    """List the prior, the signs, the `top` strongest clues, the others summed by topic, and the adjustments.

    The explanation must have been made with `top=EVERY_CLUE`.
    """
    strongest, weaker = explanation.clues[:top], explanation.clues[top:]
    adjustments = dict(explanation.adjustments)
    if absent := [clue.log_ratio for clue in weaker if not clue.present]:
        adjustments[ABSENT] += math.fsum(absent)
    found = [
        Step("the prior: the odds before any clue", explanation.log_r0),
        *(
            Step(sign.name, adjustments.pop(sign.name, 0.0), meaning=sign.sentence)
            for sign in explanation.signs
        ),
        *(Step(_name(clue), clue.log_ratio, clue) for clue in strongest),
        *_sums([clue for clue in weaker if clue.present]),
        *(Step(name, log_ratio, meaning=MEANINGS.get(name, "")) for name, log_ratio in adjustments.items()),
    ]
    taken, log_odds = [], 0.0
    for step in found:
        log_odds -= step.log_ratio
        taken.append(step._replace(log_odds=log_odds))
    return taken


def ratio_note(engine: str) -> str:
    """Say how to read a ratio. Only the counting engines work it out from the counts beside it."""
    made = "is learned from the lessons" if engine == "tuned" else "is P(clue | ham) / P(clue | spam)"
    return f"A ratio {made}. Below 1 it speaks for spam, and above 1 for ham."


def shares(clue: Clue, lessons: tuple[int, int]) -> tuple[str, str]:
    """Write the shares of the spam and of the ham lessons that have a clue. Bare counts would mislead."""

    def share(count: int, total: int) -> str:
        return "<1%" if 0 < count < total / 100 else f"{count / max(total, 1):.0%}"

    return share(clue.spam, lessons[0]), share(clue.ham, lessons[1])


def is_against_shares(clue: Clue, lessons: tuple[int, int]) -> bool:
    """Say whether a clue speaks for the class in which it is rarer. `AGAINST_SHARES` says how that can be."""
    lead = clue.ham / max(lessons[1], 1) - clue.spam / max(lessons[0], 1)
    return any(lessons) and clue.present and lead * clue.log_ratio < 0


def _name(clue: Clue) -> str:
    return ("" if clue.present else "missing: ") + describe(clue.token).text


def _sums(clues: list[Clue]) -> list[Step]:
    by_topic: dict[Topic, list[Clue]] = {}
    for clue in clues:
        by_topic.setdefault(describe(clue.token).topic, []).append(clue)
    sums = []
    for topic, found in by_topic.items():
        total = math.fsum(clue.log_ratio for clue in found)
        examples = [clue.token for clue in found if clue.log_ratio * total > 0 and ":" not in clue.token]
        name = f"{counted(len(found), 'weaker clue')} {_TOPICS[topic]}"
        sums.append(Step(name, total, examples=tuple(examples[:_EXAMPLES])))
    return sorted(sums, key=lambda step: -abs(step.log_ratio))


def ratio(log_ratio: float) -> str:
    """Write a ratio with three significant digits. It may be too large for `exp`."""
    exponent, rest = divmod(log_ratio / math.log(10), 1)
    if not -3 <= exponent < 6:
        return f"{min(10**rest, 9.9):.1f}e{exponent:.0f}"
    value = math.exp(log_ratio)
    return f"{value:,.0f}" if value >= 99.95 else f"{value:.3g}"


def odds(log_odds: float) -> str:
    """Write the odds of spam to ham, as in `12 : 1`."""
    return f"{ratio(log_odds)} : 1" if log_odds >= 0 else f"1 : {ratio(-log_odds)}"


def percent(log_odds: float) -> str:
    """Write the probability of spam, never rounded to certainty."""
    share = probability(log_odds)
    return "over 99.99%" if share > 0.9999 else "under 0.01%" if share < 0.0001 else f"{share:.2%}"


def score(reason: str, log_odds: float) -> str:
    """Say in a word or two what stands behind a verdict, for a list of messages."""
    if reason != "model":
        return DECIDED_BY.get(reason, reason)
    share = probability(log_odds)
    return (">99.9%" if share > 0.999 else "<0.1%" if share < 0.001 else f"{share:.1%}") + " spam"
