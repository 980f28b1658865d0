"""Sort mail into a few broad kinds, by its tokens, so that stored lessons can be sorted too.

A model takes whatever its ham lacks for a sign of spam. So it matters whether the ledger has good mail of
the kind that is being judged: `engines/cutoffs.py` asks for more evidence where it has little.
"""

from hamwise.values import Kind

PLURALS: dict[Kind, str] = {
    "letter": "personal letters",
    "newsletter": "newsletters and receipts",
    "invitation": "calendar invitations",
    "bounce": "bounces",
    "relayed": "mail through an alias or a relay",
}

_BOUNCE = frozenset(("part:multipart/report", "part:message/delivery-status"))
_BOUNCE_SENDERS = frozenset(("from:user:daemon", "from:user:postmaster"))
# An alias service or a list puts its own address in From, and names the author with "at" or "via".
_RELAYED = frozenset(("from:user:at", "from:name:via"))
_RELAYED_BY_NAME = frozenset(("from:name:at", "from:name-has-other-domain"))


def kind_of(header: set[str], body: set[str], fields: str) -> Kind:
    """Return a message's kind. `fields` is the tokens of its route, which name its fields, as one text."""
    if not _RELAYED.isdisjoint(header) or header >= _RELAYED_BY_NAME:
        return "relayed"
    if "part:text/calendar" in body:
        return "invitation"
    if not (_BOUNCE.isdisjoint(body) and _BOUNCE_SENDERS.isdisjoint(header)):
        return "bounce"
    is_bulk = (">list-unsubscribe" in fields or ">list-id" in fields) and not is_discussion(fields)
    is_template = "html:table" in body and any(token.startswith("image:") and "." in token for token in body)
    return "newsletter" if is_bulk or is_template else "letter"


def is_discussion(fields: str) -> bool:
    """Whether the message came through a list that its readers can write to."""
    return ">list-post" in fields
