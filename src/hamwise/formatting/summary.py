"""The two or three plain sentences that open an explanation.

Each sentence stands for a part of the chain: a sign, or the sum of the clues of one topic. The strongest
parts on the verdict's side are told. Adjustments are not, as they say nothing about the message.
"""

import math
import re
from typing import NamedTuple

from hamwise.formatting.token_kinds import Topic, describe
from hamwise.values import Explanation, Label
from hamwise.wording import counted

_LEAST = math.log(1.25)  # a part that moves the odds by less than a quarter is not worth a sentence
_LEAST_SHARE = 0.15  # nor is a part, or a part's example, that is this small beside the strongest
_WORDS, _SHORTEST_WORD = 3, 4  # words named as examples; shorter ones, such as "the", tell a reader nothing

_NAMES = {"spam": "spam", "ham": "good mail", "unsure": "unsure"}
_TOPICS: dict[Topic, str] = {
    "words": "Its wording looks like {}",
    "links": "Its links and pictures look like those of {}",
    "sender": "The sender's details look like those of {}",
    "route": "It was sent in a way that is typical of {}",
    "layout": "Its layout looks like that of {}",
}
# The tokens whose descriptions mean something to anyone, and so may be given as an example.
_TELLING = re.compile(
    r"link:(?!tld:|scheme:)|from:(domain:|name-has-other)|reply-to:other|attachment:|hidden:(much|alternative)"
)
_OUTCOMES = {
    "spam": "All in all, that is enough to call it spam.",
    "ham": "All in all, hamwise takes it for good mail.",
    "unsure": "All in all, that is not enough to call it either spam or good mail.",
}


class _Part(NamedTuple):
    log_ratio: float
    sentence: str


def summary(explanation: Explanation, teacher: str = "") -> list[str]:
    """Say why a message got its verdict. `teacher` names the user, if someone else is reading.

    The sentences quote the message, so escape them before you show them.
    """
    verdict = explanation.verdict
    for_spam, for_ham = (_reasons(explanation, side, teacher) for side in ("spam", "ham"))
    if verdict.reason == "untrained":
        return [
            "hamwise has too few lessons to judge this message by.",
            "It stays unsure until more spam and good mail have been taught.",
        ]
    if verdict.reason != "model":
        rule = [re.split(r"(?<=\.) (?=[A-Z])", note)[0] for note in explanation.notes[-1:]]
        return [*rule, f"That makes it {_NAMES[verdict.label]}, whatever else is in it."]
    if verdict.label == "unsure":
        told = for_spam[: 1 if for_ham else 2] + for_ham[: 1 if for_spam else 2]
        nothing = "Nothing in it points clearly to spam or to good mail."
    else:
        told = (for_spam if verdict.label == "spam" else for_ham)[:3]
        nothing = f"Nothing in it points clearly to {_NAMES[verdict.label]}."
    return [*(told or [nothing]), _OUTCOMES[verdict.label]][:3]


def _reasons(explanation: Explanation, side: Label, teacher: str) -> list[str]:
    """Return the sentences that speak for one side. Signs come first, as they say the most to a person."""
    way = -1 if side == "spam" else 1
    signs = [_Part(way * sign.log_ratio, sign.sentence) for sign in explanation.signs]
    by_topic: dict[Topic, dict[str, float]] = {}
    for token, log_ratio in explanation.log_ratios.items():
        by_topic.setdefault(describe(token).topic, {})[token] = way * log_ratio
    topics = {topic: _topic(topic, clues, side) for topic, clues in by_topic.items()}
    least = max([_LEAST, *(_LEAST_SHARE * part.log_ratio for part in (*signs, *topics.values()))])
    taught = _taught(explanation, side, teacher)
    if taught:
        topics.pop("sender", None)

    def strongest(parts: list[_Part]) -> list[str]:
        return [part.sentence for part in sorted(parts, reverse=True) if part.log_ratio >= least]

    return [*strongest(signs)[:2], *taught, *strongest([*topics.values()])]


def _topic(topic: Topic, clues: dict[str, float], side: Label) -> _Part:
    """Tell of one topic's clues, whose log-ratios are positive where they speak for `side`."""
    total, sentence = math.fsum(clues.values()), _TOPICS[topic].format(_NAMES[side])
    ranked = sorted((token for token in clues if clues[token] > 0), key=lambda token: -clues[token])
    if topic == "words":
        words = (token.removeprefix("subject:") for token in ranked)
        telling = (w for w in words if w.isalpha() and (len(w) >= _SHORTEST_WORD or not w.isascii()))
        if quoted := [f"“{word}”" for word in dict.fromkeys(telling)][:_WORDS]:
            listed = " and ".join(filter(None, [", ".join(quoted[:-1]), quoted[-1]]))
            sentence += f", with {'words such as' if quoted[1:] else 'the word'} {listed}"
    elif examples := [t for t in ranked if _TELLING.match(t) and clues[t] >= _LEAST_SHARE * total]:
        sentence += f": {describe(examples[0]).text}"
    return _Part(total, sentence + ".")


def _taught(explanation: Explanation, side: Label, teacher: str) -> list[str]:
    """Tell what the user has taught of this sender, if most of it is on this side and it has a say."""
    spam, ham = explanation.from_sender
    own, other = (spam, ham) if side == "spam" else (ham, spam)
    say = sum(ratio for token, ratio in explanation.log_ratios.items() if token.startswith("from:address:"))
    if own <= other or (say >= 0 if side == "spam" else say <= 0):
        return []
    who = f"{teacher} has" if teacher else "You have"
    besides = f", and {other:,} as {_NAMES['ham' if side == 'spam' else 'spam']}" if other else ""
    return [f"{who} taught {counted(own, 'message')} from this sender as {_NAMES[side]}{besides}."]
