"""Addresses and domains in the one spelling by which the sender lists compare them."""

import re

_LABEL = r"[a-z0-9_](?:[a-z0-9_-]{0,61}[a-z0-9_])?"
_DOMAIN = rf"(?:{_LABEL}\.)*(?![0-9]+$){_LABEL}"  # an IP address is no domain
_MAX_DOMAIN_CHARS = 253  # the longest that DNS allows
_LOCAL_PART = r'[^\s"(),:;<>@\[\\\]]{1,128}'  # twice the standard's 64, which bounce addresses exceed


def folded(text: str) -> str:
    """In lower case, and with an accent written the same way whichever keyboard typed it."""
    if text.isascii():
        return text.lower()
    from unicodedata import normalize

    return normalize("NFC", text.lower())


def domain_of(text: str) -> str:
    """The domain of an address, or a bare domain, in lower case and A-labels; "" if it is not valid."""
    domain = folded(text.rpartition("@")[2]).removesuffix(".")
    if len(domain) <= _MAX_DOMAIN_CHARS and domain.isprintable() and not domain.isascii():
        # Not the `idna` codec: it spells faß.de as fass.de, which someone else may own.
        domain = ".".join(
            label if label.isascii() else "xn--" + label.encode("punycode").decode()
            for label in domain.split(".")
        )
    return domain if len(domain) <= _MAX_DOMAIN_CHARS and re.fullmatch(_DOMAIN, domain) else ""


def address_of(text: str) -> str:
    """The address in lower case; "" if it is not valid."""
    local, domain = folded(text.rpartition("@")[0]), domain_of(text)
    return f"{local}@{domain}" if domain and local.isprintable() and re.fullmatch(_LOCAL_PART, local) else ""


def covering(sender: str) -> list[str]:
    """The entries that would match a sender, the most specific first."""
    labels = domain_of(sender).split(".") if "@" in sender else []
    domains = (".".join(labels[at:]) for at in range(len(labels) - 1))
    return list(filter(None, [address_of(sender), *domains]))
