"""Seeded, made-up mail whose classes overlap, for tests that need many lessons and doubtful verdicts."""

import random
from functools import cache

from support.mail import message

from hamwise.filter import read

_WORDS = [a + b + c + "o" for a in "bdfgklmn" for b in "aeiu" for c in "prstvwxz"]


@cache
def made_up(label, number, strength=0.3):
    """A message from a sender of its own. About `strength` of its words are typical of its class."""
    chance = random.Random(f"{label}{number}")
    typical = _WORDS[:40] if label == "spam" else _WORDS[-40:]
    words = [chance.choice(typical if chance.random() < strength else _WORDS) for _ in range(40)]
    name = "".join(chance.choices("abcdefgh", k=8))
    return read(message(" ".join(words[3:]), " ".join(words[:3]), f"ann@{name}.example", name))


def lessons(label, count, start=0, taught_as=None):
    return [(made_up(label, number), taught_as or label) for number in range(start, start + count)]


def unseen(label, count=100):
    return [made_up(label, number) for number in range(10_000, 10_000 + count)]


def share(spam_filter, messages, label):
    return [verdict.label for verdict in spam_filter.classify_all(messages)].count(label) / len(messages)
