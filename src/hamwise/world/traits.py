"""Work out what can be said of a message without any lesson: its kind and its signs."""

from hamwise.values import TokenGroups, Traits
from hamwise.world.kinds import kind_of
from hamwise.world.signs import THROWAWAY, signs_of

_ADDRESS, _SITE = "from:address:", "from:domain:"  # how the first two tokens of a mail begin


def traits_of(groups: TokenGroups) -> Traits | None:
    """Return a message's traits, or None for plain text and for mail that has no sender."""
    header = groups[0]
    if len(header) < 2 or not header[0].startswith(_ADDRESS):
        return None
    body, fields = set(groups[1]).union(*groups[3:]), "\n".join(groups[2])
    site, kind = header[1].removeprefix(_SITE), kind_of(set(header), body, fields)
    signs = signs_of(header[0].removeprefix(_ADDRESS), site, kind, header, body, fields)
    claims = "\n".join(header)
    return Traits(kind, "\nauth:" in claims or "\ndkim:by-" in claims, site, signs)


def signs_that_count(traits: Traits, *, is_ham_recent: bool) -> tuple[str, ...]:
    """Leave out the throwaway sender for old mail in a ledger of old mail, whose domains no table has."""
    if traits.is_recent or is_ham_recent:
        return traits.signs
    return tuple([sign for sign in traits.signs if sign != THROWAWAY])
