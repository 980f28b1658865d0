"""The two or three plain sentences that open an explanation.

Each sentence stands for a part of the chain: a sign, or the sum of the clues of one topic. The strongest
parts on the verdict's side are told. Adjustments are not, as they say nothing about the message.
"""

import math
import re
from typing import NamedTuple

from hamwise.formatting.token_kinds import Topic, describe
from hamwise.values import Explanation, Label
from hamwise.verdict.rules import NEARLY
from hamwise.wording import counted

_LEAST = math.log(1.25)  # a part that moves the odds by less than a quarter is not worth a sentence
_LEAST_SHARE = 0.15  # nor is one that is this small beside the strongest
_LEAST_EXAMPLE = 0.05  # the share of its topic that a clue needs to be given as an example
_WORDS, _SHORTEST_WORD = 3, 5  # words named as examples; shorter ones, such as "your", tell a reader nothing

_NAMES = {"spam": "spam", "ham": "good mail", "unsure": "unsure"}
_TOPICS: dict[Topic, str] = {
    "words": "its wording",
    "links": "its use of links",
    "sender": "its sender",
    "route": "the way it was sent",
    "layout": "its layout",
}
# The clues whose descriptions anyone can understand as a reason for that side. Only these are examples.
_TELLING = {
    "spam": re.compile(
        r"link:(?!scheme:|to-sender)|from:(domain:|tld:(?!com$)|name-has-other|name-unrelated)|reply-to:other"
        r"|build:sender:(ending-new|name-unrelated|links-other|domain-unnamed$)|auth:\w+=fail|attachment:"
        r"|hidden:(much|alternative)|from:disguised"
    ),
    "ham": re.compile(
        r"link:(to-sender|[^:]*\.)|from:(domain:|name-in-domain)|build:sender:(name-in-domain|links-own)"
        r"|received:(domain:|from-sender)"
    ),
}
_NOTHING = "Nothing in it points clearly to spam or to good mail."
_OUTCOMES = {
    "spam": "All in all, that is enough to call it spam.",
    "ham": "All in all, hamwise takes it for good mail.",
    "unsure": "All in all, that is not enough to call it either spam or good mail.",
}


class _Part(NamedTuple):
    log_ratio: float
    text: str  # a sign's sentence, or a topic's name
    example: str = ""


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
        return [*rule, f"So it counts as {_NAMES[verdict.label]}, and its clues did not decide."]
    if verdict.label == "unsure":
        told = for_spam[: 1 if for_ham else 2] + for_ham[: 1 if for_spam else 2]
    else:
        own, other = (for_spam, for_ham) if verdict.label == "spam" else (for_ham, for_spam)
        told = own[:3] or other[:1]
    # The model's own notes say why it spared a message. The others are of rules that nearly decided.
    if spared := [note for note in explanation.notes if NEARLY not in note]:
        return [*(for_spam[:2] or [_NOTHING]), spared[0]]
    return [*(told or [_NOTHING]), _OUTCOMES[verdict.label]][:3]


def _reasons(explanation: Explanation, side: Label, teacher: str) -> list[str]:
    """Return the sentences that speak for one side. Signs come first, as they say the most to a person."""
    way = -1 if side == "spam" else 1
    signs = [_Part(way * sign.log_ratio, sign.sentence) for sign in explanation.signs]
    by_topic: dict[Topic, dict[str, float]] = {}
    for token, log_ratio in explanation.log_ratios.items():
        by_topic.setdefault(describe(token).topic, {})[token] = way * log_ratio
    if taught := _taught(explanation, side, teacher):
        del by_topic["sender"]
    topics = [_Part(math.fsum(c.values()), _TOPICS[t], _example(t, c, side)) for t, c in by_topic.items()]
    least = max([_LEAST, *(_LEAST_SHARE * part.log_ratio for part in (*signs, *topics))])
    signs = [sign for sign in signs if sign.log_ratio >= least]
    topics = sorted((topic for topic in topics if topic.log_ratio >= least), reverse=True)
    # The topics that have no example to show share one sentence, in the place of the strongest of them.
    bare = _listed([part.text for part in topics if not part.example])
    told = (
        f"{part.text} is typical of {_NAMES[side]}{part.example}."
        if part.example
        else f"{bare} {'are' if ' and ' in bare else 'is'} typical of {_NAMES[side]}."
        for part in topics
    )
    return [*(sign.text for sign in signs[:2]), *taught, *(s[0].upper() + s[1:] for s in dict.fromkeys(told))]


def _example(topic: Topic, clues: dict[str, float], side: Label) -> str:
    """End a sentence with a topic's best examples, if it has any. The `clues` are above 0 if for `side`."""
    ranked = sorted((token for token in clues if clues[token] > 0), key=lambda token: -clues[token])
    if topic == "words":
        # A token such as `subject:mark:!` is no word of the message: its description does not quote it.
        pairs = ((token, token.removeprefix("subject:")) for token in ranked)
        words = (word for token, word in pairs if f"“{word}”" in describe(token).text)
        telling = (w for w in words if w.isalpha() and (len(w) >= _SHORTEST_WORD or not w.isascii()))
        quoted = [f"“{word}”" for word in dict.fromkeys(telling)][:_WORDS]
        return f", with {'words such as' if quoted[1:] else 'the word'} {_listed(quoted)}" if quoted else ""
    least = _LEAST_EXAMPLE * math.fsum(clues.values())
    found = (token for token in ranked if clues[token] >= least and _TELLING[side].match(token))
    return next((f": for one thing, {describe(token).text}" for token in found), "")


def _listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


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
