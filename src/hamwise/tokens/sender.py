"""Tokens for who a message says it is from, what it says it is about, and whether its fields agree."""

import re
from functools import lru_cache

from hamwise.mail.addresses import Address, addresses
from hamwise.mail.auth_results import parse_auth_results
from hamwise.mail.content import contents_of
from hamwise.mail.domains import hosts_in, site_of
from hamwise.mail.header import Header
from hamwise.mail.text import field_text
from hamwise.tokens.look_alikes import has_look_alikes
from hamwise.tokens.words import power_of_two_below, shape, words

FROM_ADDRESS = "from:address:"

_LETTERS = re.compile(r"[a-z]{2,24}")
_VERSIONED = re.compile(r"[a-z]{2,24}|\d{1,4}(?:\.\d{1,5}){1,3}")
_ZONE = re.compile(rb"[+-]\d{4}\b|\b[A-Z]{3}\b")
_UNQUOTED = re.compile(rb'[^"<>()]+')
_AUTH_METHODS = ("dkim", "spf", "dmarc", "arc")
_MARK = re.compile(r"[!-/:-@\[-`{-~]")
_ID_HOST = re.compile(rb"@([\w.-]{1,255})")
_SIGNER = re.compile(rb";\s*+d=([\w.-]{1,100})")
# These, and the slices below, bound the tokens of one field. Honest mail stays well below them.
_MAX_SIGNATURES = 8
_MAX_ADDRESSES = 3


def sender_tokens(header: Header, sender: Address | None, relays: set[str]) -> list[str]:
    """Return the tokens for the sender, the recipients and the sending program. The address comes first.

    `relays` are the sites that passed the message on.
    """
    form = _form(header.raw(b"from"))
    tokens = [*_author(sender, form), *_agreement(header, sender, relays)] if sender else []
    for field in (b"to", b"cc"):
        if field in header:
            tokens += _recipients(field.decode(), header.raw(field))
    # The marks of the program that wrote the message.
    tokens += ["date:zone:" + zone.decode() for zone in _ZONE.findall(header.raw(b"date"))[:2]]
    if b"message-id" in header:
        tokens.append("message-id:shape:" + shape(header.raw(b"message-id").partition(b"@")[0]))
    if b"boundary" in header.raw(b"content-type").lower() and (boundary := contents_of(header)[0].boundary):
        tokens.append("boundary:shape:" + shape(boundary))
    if mailer := header.raw(b"x-mailer") or header.raw(b"user-agent"):
        tokens += _mailer(mailer)
    for value in header.every(b"authentication-results")[:_MAX_SIGNATURES]:
        results = parse_auth_results(value).results
        tokens += [f"auth:{method}={result[:12]}" for method, result, _ in results if method in _AUTH_METHODS]
    return tokens


def subject_tokens(subject: str, its_words: list[str]) -> list[str]:
    """Return the tokens for the words, punctuation and capitals of a subject."""
    tokens = ["subject:" + word for word in its_words if word != "disguised"]  # that one is the token below
    tokens += ["subject:mark:" + mark for mark in _MARK.findall(subject, 0, 200)]
    if has_look_alikes(subject):
        tokens.append("subject:letters:disguised")
    if subject.isupper() or subject.istitle():
        tokens.append("subject:case:" + ("upper" if subject.isupper() else "title"))
    return tokens


@lru_cache(maxsize=1024)
def _author(sender: Address, form: str) -> list[str]:
    """Return the tokens for the From address and name, and for whether the two fit together."""
    host, name = sender.domain, sender.name.lower()
    home = site_of(host)
    tokens = [
        FROM_ADDRESS + sender.address,
        "from:domain:" + home,
        "from:tld:" + host.rpartition(".")[2],
        "from:form:" + form,
        *(["from:name:" + word for word in words(sender.name)[:12]] or ["from:name:"]),
        *["from:user:" + word for word in _LETTERS.findall(sender.address.partition("@")[0])[:6]],
    ]
    if has_look_alikes(sender.name):
        tokens.append("from:disguised")
    if "." in name and any(site_of(named) != home for named in hosts_in(name)):
        tokens.append("from:name-has-other-domain")
    if parts := [word for word in _LETTERS.findall(name) if len(word) > 2]:
        if any(map(host.__contains__, parts)):
            tokens.append("from:name-in-domain")
        else:
            tokens.append(
                "from:name-" + ("in-user" if any(map(sender.address.__contains__, parts)) else "unrelated")
            )
    return tokens


def _agreement(header: Header, sender: Address, relays: set[str]) -> list[str]:
    """Return tokens that say whether the route, the other addresses and the signatures share From's site."""
    home = site_of(sender.domain)
    tokens = ["received:from-sender" if home in relays else "received:from-other"]
    for field in ("reply-to", "sender", "to"):
        for other in header.addresses(field.encode())[:1]:
            site = site_of(other.domain)
            relation = (
                "same"
                if other.address == sender.address
                else "same-domain"
                if site == home
                else "other-domain"
            )
            tokens += (
                [f"{field}:{relation}"]
                if field == "to"
                else [f"{field}:{relation}", f"{field}:domain:{site}"]
            )
    if b"message-id" in header:
        host = _ID_HOST.search(header.raw(b"message-id"))
        site = site_of(host[1].decode().lower()) if host else ""
        tokens += (
            "message-id:same-domain" if site == home else "message-id:other-domain",
            "message-id:domain:" + site,
        )
    if b"dkim-signature" in header:
        signatures = b";".join(header.every(b"dkim-signature")[:_MAX_SIGNATURES]).lower()
        if signers := [site_of(signer.decode()) for signer in _SIGNER.findall(b";" + signatures)]:
            tokens += ["dkim:domain:" + signer for signer in signers]
            tokens.append("dkim:by-sender" if home in signers else "dkim:by-other")
    return tokens


@lru_cache(maxsize=512)
def _recipients(field: str, raw: bytes) -> list[str]:
    """Return tokens for the number and form of the recipients.

    The addresses themselves are left out. They give the label away when ham and spam were collected at
    different addresses.
    """
    found = addresses(raw)
    users = [recipient.address.partition("@")[0] for recipient in found[:_MAX_ADDRESSES]]
    tokens = [f"{field}:count:{power_of_two_below(len(found))}+", f"{field}:form:{_form(raw)}"]
    return tokens + [f"{field}:shape:{shape(user.encode())}" for user in users]


@lru_cache(maxsize=512)
def _mailer(raw: bytes) -> list[str]:
    mailer = field_text(raw).lower()
    return ["mailer:is:" + mailer[:60], *["mailer:" + word for word in _VERSIONED.findall(mailer)[:8]]]


def _form(value: bytes) -> str:
    """Reduce a field to its quotes and brackets: `"Ann" <ann@example.org>` is `"x"x<x>`."""
    return _UNQUOTED.sub(b"x", value[:200])[:8].decode()
