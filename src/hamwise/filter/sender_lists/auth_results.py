"""Whether our own server vouches for a message's From address, by its Authentication-Results (RFC 8601).

This is slow to import, so it is imported only when an allow entry matches.
"""

import re
from email import errors
from email.headerregistry import AddressHeader
from functools import cache
from typing import Any

import authres

from hamwise.limits import MAX_FIELD_BYTES
from hamwise.mail.addresses import address_of, domain_of
from hamwise.settings.lists import Lists
from hamwise.values import Reading

_MAX_FROM_BYTES = 998  # a line of mail; the strict parser is slow on more
_HARMLESS = (
    errors.ObsoleteHeaderDefect,
    errors.NonASCIILocalPartDefect,
    errors.UndecodableBytesDefect,
    errors.CharsetError,
)
_UNNAMED = re.compile(r"\s*[a-z-]+\s*=", re.I)  # Microsoft 365 starts with the first result
# The properties that say which domain a method checked. The first that is there counts.
_CHECKED = {"dmarc": ("header.from",), "dkim": ("header.d", "header.i"), "spf": ("smtp.mailfrom",)}


def sole_sender(reading: Reading) -> str:
    """The address, if there is one From field and it holds exactly one, beyond doubt; else ""."""
    if len(reading.from_fields) != 1 or len(reading.from_fields[0]) > _MAX_FROM_BYTES:
        return ""
    try:
        parsed = AddressHeader.value_parser(reading.from_fields[0].decode(errors="replace").replace("\n", ""))
        [mailbox] = parsed.all_mailboxes
        clean = all(isinstance(defect, _HARMLESS) for defect in parsed.all_defects)
        return address_of(mailbox.addr_spec) if clean else ""
    except Exception:  # the parser fails in many ways on malformed fields
        return ""


def doubt(reading: Reading, domain: str, settings: Lists) -> str:
    """Why the server does not vouch that the message is from this domain; "" if it does."""
    if not settings.has_server:
        return "no server is set to vouch for senders (`lists.authserv_id`)"
    server = " or ".join(settings.server_names) or "the server"
    headers = _trusted(reading.authentication, settings)
    if not headers:
        return f"the message has no Authentication-Results from {server}"
    if None in headers:
        return f"the Authentication-Results from {server} cannot be read"
    results = [result for header in headers for result in header.results]
    if any((result.method, result.result) == ("dmarc", "fail") for result in results):
        return f"{server} says that it failed DMARC"
    for result in results:
        checked = _checked_domain(result) if result.result == "pass" else ""
        if checked == domain or (checked and result.method != "dmarc" and _aligned(checked, domain)):
            return ""
    return f"{server} found no DMARC, DKIM or SPF pass for {domain}"


def registrable(domain: str) -> str | None:
    """`mail.example.co.uk` is `example.co.uk`. None for a public suffix, under which anyone may register."""
    found: str | None = _public_suffixes().privatesuffix(domain)
    return found


@cache
def _public_suffixes() -> Any:
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList()


def _aligned(checked: str, domain: str) -> bool:
    return registrable(domain) is not None and registrable(checked) == registrable(domain)


def _trusted(fields: tuple[bytes, ...], settings: Lists) -> list[Any]:
    """Our server's headers, with None for one that cannot be read: a forgery may lie below it."""
    found = []
    for at, field in enumerate(fields):
        text = re.sub(rb"[\x80-\xff]", b"?", field).decode()  # authres takes only ASCII, even in a comment
        whole = len(field) < MAX_FIELD_BYTES  # cut short, example.org.evil.test could read as example.org
        if at == 0 and settings.trust_unnamed_header and _UNNAMED.match(text):
            return [_parsed(f"unnamed; {text}") if whole else None]
        if any(name.lower().lstrip("*") in text.lower() for name in settings.server_names):
            header = _parsed(text) if whole else None
            if header is None or settings.is_our_server(header.authserv_id):
                found.append(header)
                if not settings.trust_every_header:
                    break
    return found


def _parsed(text: str) -> Any:
    try:
        return authres.AuthenticationResultsHeader.parse_value(" ".join(text.split()).rstrip("; "))
    except (authres.AuthResError, RecursionError):
        return None


def _checked_domain(result: Any) -> str:
    properties = {f"{found.type}.{found.name}": found.value or "" for found in result.properties}
    named = (properties[name] for name in _CHECKED.get(result.method, ()) if name in properties)
    return domain_of(next(named, ""))
