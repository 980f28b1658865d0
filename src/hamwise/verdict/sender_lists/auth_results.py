"""Decide whether our own server vouches for a message's From address, by its Authentication-Results.

A sender can write such fields too, under any name. They end up below those of our server, so only the
topmost field of ours that reports on the sender is believed.
"""

from collections import Counter
from collections.abc import Iterable

from hamwise.limits import MAX_FIELD_BYTES
from hamwise.mail.addresses import sole_address
from hamwise.mail.auth_results import AuthResults, parse_auth_results, property_of
from hamwise.mail.domains import domain_of, is_public_suffix, site_of
from hamwise.settings.lists import Lists
from hamwise.values import Reading

# The properties that say which domain a method checked. The first that is there counts.
_CHECKED = {"dmarc": ("header.from",), "dkim": ("header.d", "header.i"), "spf": ("smtp.mailfrom",)}
# iCloud and Fastmail report these methods in fields of their own, above the one that reports on the sender.
_SIDE_CHECKS = ("arc", "bimi", "x-")
_MICROSOFT = "mx.microsoft.com"  # which writes its field with this name, or with none
# Providers that write their fields under many names, all of which end in one of these.
_PROVIDER_SUFFIXES = (".icloud.com", ".messagingengine.com", ".yahoo.com", ".yandex.net")
_USUAL_SHARE = 0.8  # of mail must bear a name for it to be suggested; a few messages arrive by other ways

NO_SOLE_SENDER = "the message does not have one From field with one well-formed address"


def sole_sender(reading: Reading) -> str:
    """Return the From address if the message has exactly one, beyond doubt, and otherwise ""."""
    match reading.from_fields:
        case [field] if len(field) < MAX_FIELD_BYTES:
            return sole_address(field)
    return ""


def why_not_vouched(reading: Reading, domain: str, settings: Lists) -> str:
    """Say why our server does not vouch that the message is from this domain. Return "" if it does."""
    if not settings.has_server:
        return "no server is set to vouch for senders (`lists.authserv_id`)"
    server = " or ".join(settings.server_names) or "the server"
    fields = _our_fields(reading.authentication, settings)
    if not fields:
        return f"the message has no Authentication-Results from {server}"
    if not all(field.well_formed for field in fields):
        return f"the Authentication-Results from {server} cannot be read"
    results = [result for field in fields for result in field.results]
    if failed_dmarc(reading, settings):
        return f"{server} says that it failed DMARC"
    if any(
        result == "pass" and _covers(method, properties, domain) for method, result, properties in results
    ):
        return ""
    return f"{server} found no DMARC, DKIM or SPF pass for {domain}"


def failed_dmarc(reading: Reading, settings: Lists) -> bool:
    """Whether our server says that the message's From is forged."""
    fields = _our_fields(reading.authentication, settings)
    return any(result[:2] == ("dmarc", "fail") for field in fields for result in field.results)


def usual_server(messages: Iterable[tuple[bytes, ...]]) -> str:
    """Suggest a value for `authserv_id`, given the Authentication-Results fields of recent messages.

    It is the name on top of nearly all of them, or else the site that nearly all of those names are under.
    It is "" if there is neither: on a server that writes no such field, the topmost one is the sender's.
    """
    names = [_setting_for(parse_auth_results(fields[0]).server) if fields else "" for fields in messages]
    suffixes = ["." + site_of(name) if name.count(".") > 1 else "" for name in names]
    for candidates in (names, suffixes):
        for name, count in Counter(candidates).most_common(1):
            if count >= _USUAL_SHARE * len(names):
                return name
    return ""


def _setting_for(server: str) -> str:
    return next(filter(server.endswith, _PROVIDER_SUFFIXES), domain_of(server or _MICROSOFT))


def _our_fields(values: tuple[bytes, ...], settings: Lists) -> list[AuthResults]:
    """Pick the fields that are believed. One of ours that cannot be read is among them."""
    microsoft = settings.is_our_server(_MICROSOFT)
    found = []
    for at, value in enumerate(values):
        field = parse_auth_results(value)
        if len(value) >= MAX_FIELD_BYTES:  # it was cut, so example.org.evil.test may read as example.org
            field = field._replace(well_formed=False)
        if at == 0 and microsoft and field.server in ("", _MICROSOFT):
            return [field]
        if settings.is_our_server(field.server):
            found.append(field)
            if not (settings.trust_every_header or _has_only_side_checks(field)):
                break
    return found


def _has_only_side_checks(field: AuthResults) -> bool:
    return bool(field.results) and all(method.startswith(_SIDE_CHECKS) for method, _, _ in field.results)


def _covers(method: str, properties: str, domain: str) -> bool:
    """Whether a check was of this domain. For DKIM and SPF, another host of the same site will do."""
    values = (property_of(properties, name) for name in _CHECKED.get(method, ()))
    checked = domain_of(next((value for value in values if value is not None), ""))
    if checked == domain or not checked or method == "dmarc":
        return checked == domain
    return site_of(checked) == site_of(domain) and not is_public_suffix(domain)
