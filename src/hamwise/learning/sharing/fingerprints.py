"""Recognise copies of a message by its words and the sites that it links to.

A fingerprint is the smallest hashes of those tokens (a bottom-k MinHash), from which the share of tokens
that two messages have in common can be estimated. It is made from tokens, so any stored lesson has one.
It does not recognise a copy that was reworded, or padded with a quarter as many other words.
"""

import struct
from itertools import combinations
from typing import NamedTuple
from zlib import crc32

from hamwise.tokens import sender_token
from hamwise.values import TokenGroups

# Copies have this share of their tokens in common. At 0.7, different notices of one service begin to match.
_ALIKE = 0.8
_HASHES = 128  # in a fingerprint; they estimate that share to within about 0.04
# Two honest people may well write the same short note. But much spam is a few words around a link.
_LEAST_TOKENS, _LEAST_WITH_LINK = 20, 6
# A key is three hashes out of the smallest six. Copies nearly always share one, and other mail seldom does,
# as words of under six letters, which all mail has, are left out where there are enough others.
_KEY_HASHES, _KEY_POOL, _LONG_WORD = 3, 6, 6

# Programs write bounces, receipts, automatic replies and invitations from templates, so all are alike.
_TEMPLATE_PARTS = frozenset(
    (
        *("part:message/delivery-status", "part:message/disposition-notification"),
        *("part:text/calendar", "attachment:ics"),
    )
)
_TEMPLATE_SENDERS = ("from:address:mailer-daemon", "from:address:postmaster")
_TEMPLATE_FIELD = "auto-submitted:auto"


class Fingerprint(NamedTuple):
    tokens: list[str]
    keys: list[str]  # under which it is looked up

    def hashes(self) -> bytes:
        """Return what is stored and compared. Most mail shares no key with a report, and is spared this."""
        hashes = _smallest_hashes(self.tokens, _HASHES)
        return struct.pack(f">{len(hashes)}I", *hashes)


def fingerprint(groups: TokenGroups) -> Fingerprint | None:
    """Return a message's fingerprint, or None if honest mail could pass for a copy of it."""
    if _is_from_template(groups):
        return None
    sites = [token for token in groups[1] if "." in token and token.startswith(("link:", "image:"))]
    tokens = [token for token in groups[1] if ":" not in token] + sites
    if len(tokens) < (_LEAST_WITH_LINK if sites else _LEAST_TOKENS):
        return None
    long = [token for token in tokens if len(token) >= _LONG_WORD]
    pool = _smallest_hashes(long if len(long) >= _KEY_POOL else tokens, _KEY_POOL)
    return Fingerprint(tokens, sorted({f"{sum(some):x}" for some in combinations(pool, _KEY_HASHES)}))


def are_copies(hashes: bytes, other_hashes: bytes) -> bool:
    ours, theirs = (set(struct.unpack(f">{len(some) // 4}I", some)) for some in (hashes, other_hashes))
    sample = sorted(ours | theirs)[:_HASHES]
    return len(ours.intersection(theirs, sample)) >= _ALIKE * len(sample)


def _smallest_hashes(tokens: list[str], count: int) -> list[int]:
    return sorted(map(crc32, map(str.encode, tokens)))[:count]


def _is_from_template(groups: TokenGroups) -> bool:
    sender = sender_token(groups)
    return (
        not sender  # which also leaves out plain text
        or sender.startswith(_TEMPLATE_SENDERS)
        or not _TEMPLATE_PARTS.isdisjoint(groups[1])
        or _TEMPLATE_FIELD in groups[2]
    )
