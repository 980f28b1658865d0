"""Tokens for how a message travelled, for the order of its header fields, and for the words of a few."""

import re
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from hamwise.limits import MAX_FIELD_BYTES
from hamwise.mail.domains import site_of
from hamwise.mail.header import Header
from hamwise.mail.received import Origin, origin_of
from hamwise.tokens.words import shape

# Fields that are never evidence. Learning them would teach hamwise another filter's opinion, its own,
# or which folder a message was read from, and none of that is there when new mail arrives.
_VERDICTS = (
    "x-hamwise.*|x-?spam.*|.*-spam(-.*)?|.*anti-?(spam|virus).*|x-rspamd-.*|x-(claws-)?bogosity|x-dspam-.*"
    "|x-crm114-.*|x-virus.*|x-amavis.*|x-scanned-by|x-.*mailscanner.*|x-barracuda-.*|x-proofpoint-.*"
    "|x-mimecast-.*|x-ironport-.*|x-yahoofilteredbulk|x-ui-filterresults|x-gm-phishy|x-ms-exchange-.*"
    "|x-(junk|pyzor|razor|dcc|assp|quarantine|text-classification|popfile).*"
)
_MAILBOX_STATE = (
    "(x-)?status|x-keywords|x-uidl?|x-imap(base)?|content-length|lines|x-mozilla-.*|x-account-key"
    "|x-gmail-labels|x-gm-(thrid|msgid|labels)|x-evolution.*|x-kmail-.*|x-folder|x-label|x-tuid|x-offlineimap.*"
)
_ADDED_AT_DELIVERY = (
    "return-path|delivered-to|x-original-to|envelope-to|x-envelope-.*|delivery-date|x-sieve.*|resent-.*"
    "|bcc|received|x-getmail.*|x-fetchmail.*"  # Postfix drops Bcc; Received is read hop by hop
)
# Anyone can claim to answer a message. A true answer is known by the id that it names.
_THREAD = "in-reply-to|references|thread-index|thread-topic"
_NO_EVIDENCE = re.compile(f"{_VERDICTS}|{_MAILBOX_STATE}|{_ADDED_AT_DELIVERY}|{_THREAD}")
# Fields that hold a word or two. The others are read elsewhere, or hold signatures, dates and identifiers.
_WITH_WORDS = frozenset(
    b"auto-submitted content-language importance list-id list-unsubscribe-post mime-version organization "
    b"precedence x-mimeole x-msmail-priority x-priority".split()
)
# Small words only: a run of letters inside a longer run of base64 or hexadecimal is an identifier's.
_PLAIN_WORD = re.compile(rb"(?<![\w+=%])(?:[A-Za-z][a-z]{1,14}|[A-Z]{2,10}|\d(?:\.\d{1,3}){0,3})(?![\w+%])")
# These bound the tokens of one header. Each is well above what ordinary mail has.
_MAX_HOPS = 12
_MAX_FIELDS = 100
_MAX_VALUE_BYTES = 200
_MAX_VALUE_WORDS = 8


class Hop(NamedTuple):
    """One server that passed the message on."""

    sites: tuple[str, ...]
    tokens: tuple[str, ...]


def hops(header: Header) -> list[Hop]:
    """Read the `from` clause of each Received field, from the border server's downwards.

    The border server is the first to name a public address. The hops above it are local, and some are
    added after filtering. The rest of each line is left out, so that a milter, which sees the connection
    but not the line, can supply the same evidence.
    """
    found: list[Hop] = []
    for value in header.every(b"received")[: 4 * _MAX_HOPS]:
        origin, from_internet = origin_of(value)
        if found or from_internet:
            found.append(_hop(origin))
    return found[:_MAX_HOPS]


def route_tokens(header: Header, route: list[Hop]) -> list[str]:
    """Return the tokens for the hops, for the fields that hold words, and for the order of the fields."""
    tokens = [token for hop in route for token in hop.tokens]
    count, order = (_cached_order if len(header.names) <= _MAX_FIELDS else _order)(header.names)
    if count > _MAX_FIELDS:
        tokens.append("limit:header")
    if max(map(len, header.values), default=0) >= MAX_FIELD_BYTES and any(
        len(value) >= MAX_FIELD_BYTES and _evidence(name) for name, value in header.fields
    ):
        tokens.append("limit:field")
    for name in filter(_WITH_WORDS.__contains__, header.names[: 4 * _MAX_FIELDS]):
        tokens += _words(name, header.raw(name)[:_MAX_VALUE_BYTES])
    return tokens + order


def _order(fields: tuple[bytes, ...]) -> tuple[int, list[str]]:
    """Count the fields that are evidence, and return a token for each pair of neighbours among them."""
    names = list(filter(None, map(_evidence, fields)))
    return len(names), [f"order:{before}>{after}" for before, after in pairwise(names[:_MAX_FIELDS])]


_cached_order = lru_cache(maxsize=512)(_order)


# Most of what a mailbox receives comes by a few routes and from a few programs, so these are cached.
@lru_cache(maxsize=2048)
def _hop(origin: Origin) -> Hop:
    sites = tuple(map(site_of, origin.hosts))
    tokens = ["received:domain:" + site for site in sites]
    tokens += ["received:net:" + network for network in origin.networks]
    return Hop(sites, (*tokens, "received:shape:" + shape(origin.layout.encode())))


@lru_cache(maxsize=2048)
def _evidence(field: bytes) -> str:
    """Return a field's name as text, or "" if the field is never evidence."""
    name = field.decode()
    return "" if _NO_EVIDENCE.fullmatch(name) else name


@lru_cache(maxsize=512)
def _words(name: bytes, value: bytes) -> list[str]:
    return [(name + b":" + word.lower()).decode() for word in _PLAIN_WORD.findall(value)[:_MAX_VALUE_WORDS]]
