"""Tokens for how a message with HTML is built, and for how well its sender fits it.

Today's spam is written to read like good mail, so its words say little. What it seldom copies is the build
of a real firm's mail: a heavy template, many long tracked links, and a domain that bears the name in the
text. These few tokens are a group of their own, because among a body's hundreds they would hardly count.
None is good or bad in itself: like any token, each means what the user's lessons make of it.

Tried and left out: the same for plain mail, and moving the `html:` and `link:` tokens here.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from hamwise.mail.domains import site_of
from hamwise.tokens.links import as_sent
from hamwise.tokens.words import power_of_two_below
from hamwise.world.signs import OLD_ENDINGS

if TYPE_CHECKING:
    from hamwise.mail.html.page import Page

_NAME_RELATIONS = ("from:name-in-domain", "from:name-in-user", "from:name-unrelated")
_OPENING_CHARS, _CLOSING_CHARS = 3000, 2000  # where a firm names itself: the heading and the small print


def build_tokens(pages: "list[Page]") -> list[str]:
    """Return tokens for the sizes of a message's pages. What is hidden or quoted has no part in them."""
    links = [link[0] for page in pages for link in page.links]
    lengths = [len(link) for link in map(as_sent, links) if link]
    elements = sum([page.elements for page in pages])
    letters = sum([len("".join(page.text.split())) for page in pages])
    return [
        *_ranges("links", len(set(links))),
        *(_ranges("link-length", sum(lengths) // max(1, len(lengths))) if lengths or not links else ()),
        *_ranges("images", sum([len(page.images) for page in pages])),
        *_ranges("elements", elements),
        *_ranges("letters-per-element", letters // (elements + 1)),
    ]


def sender_fit_tokens(address: str, text: str, other_tokens: Sequence[str]) -> list[str]:
    """Return tokens for the form of the sender's address, and for whether the text and links bear it out."""
    user, _, host = address.rpartition("@")
    site = site_of(host)
    name, ending = site.partition(".")[0].replace("-", ""), site.rpartition(".")[2]
    ends = "".join((text[:_OPENING_CHARS] + text[-_CLOSING_CHARS:]).lower().split()).replace("-", "")
    named = "named" if name in ends else "unnamed"
    to_sender, to_other = "link:to-sender" in other_tokens, "link:to-other" in other_tokens
    links = ("mixed" if to_other else "own") if to_sender else "other" if to_other else "none"
    relation = next((token[5:] for token in _NAME_RELATIONS if token in other_tokens), "no-name")
    found = [
        f"domain-{named}",
        relation,
        f"domain-{named}:{relation}",
        f"links-{links}",
        f"domain-{named}:links-{links}",
        "ending-" + ("old" if ending in OLD_ENDINGS else "country" if len(ending) == 2 else "new"),
        "bare-domain" if host == site else "subdomain",
        f"domain-length:{min(len(name) // 4 * 4, 20)}+",
        f"user-length:{min(len(user) // 5 * 5, 25)}+",
        "user-has-digits" if any(map(str.isdigit, user)) else "user-has-no-digits",
    ]
    return ["build:sender:" + token for token in found]


def _ranges(what: str, count: int) -> list[str]:
    """Name two overlapping ranges that hold `count`, so that counts which are close share a token."""
    if not count:
        return [f"build:{what}:0"]
    low = power_of_two_below(count)
    return [f"build:{what}:{start}-{end - 1}" for start, end in ((low // 2, 2 * low), (low, 4 * low))]
