"""Read where each Received field says that a message came from."""

import re
from functools import lru_cache
from itertools import filterfalse
from typing import NamedTuple

from hamwise.mail.domains import HOST, IPV4

_PRIVATE = re.compile(r"(?:0|10|127|169\.254|192\.168|172\.(?:1[6-9]|2\d|3[01]))\.")
_PUBLIC_IPV6 = re.compile(r"[\[(:]([23][0-9a-f]{3}:[0-9a-f]{1,4}):[0-9a-f:]*[\])]")
_FETCHED = re.compile(rb"with ++(?:pop3|imap)")
_LOWER_ON_ONE_LINE = bytes.maketrans(b"\t\n\v\f\r", b"     ").lower()
_MAX_BYTES = 600  # of a field; room for the longest host name twice, and an address


class Origin(NamedTuple):
    """The `from` clause of a Received field."""

    networks: tuple[str, ...]  # the first parts of each public address; empty for a local hop
    hosts: tuple[str, ...]
    layout: str  # the clause with `h` for each host and `0` for each IPv4 address


def origin_of(value: bytes) -> tuple[Origin, bool]:
    """Return a field's origin, and whether the message came in from the internet at this hop.

    It did if the origin has a public address, unless a program such as fetchmail fetched it from there.
    """
    clause, _, rest = (b" " + value[:_MAX_BYTES].translate(_LOWER_ON_ONE_LINE)).partition(b" by ")
    origin = _origin(clause)
    return origin, bool(origin.networks) and not _FETCHED.search(rest)


@lru_cache(maxsize=2048)  # most of what a mailbox receives comes by a few routes
def _origin(clause: bytes) -> Origin:
    text = b" ".join([b"", *clause.split()]).decode("latin-1")
    text = text.partition(" (using ")[0].partition(" (authenticated ")[0]
    by_address = IPV4.split(text)
    by_host = HOST.split("0".join(by_address[::2]))
    networks = _PUBLIC_IPV6.findall(text)[:1] if ":" in text else []
    for address in list(filterfalse(_PRIVATE.match, by_address[1::2]))[:2]:
        first, second, third, _ = address.split(".")
        networks += (first, f"{first}.{second}", f"{first}.{second}.{third}")
    return Origin(tuple(networks), tuple(by_host[1::2]), "h".join(by_host[::2]))
