"""Host names in one spelling, and the registrable domain of each. Tokens and sender lists both use these."""

import os
import re
from functools import cache, lru_cache
from importlib.machinery import PathFinder

# Find host names and IPv4 addresses in lower-case text.
HOST = re.compile(r"(?<![a-z0-9.-])((?:[a-z0-9-]{1,63}+\.){1,12}(?:xn--[a-z0-9-]{1,59}+|[a-z]{2,24}+))")
IPV4 = re.compile(r"([0-9](?<![\w.].)[0-9]{0,2}(?:\.[0-9]{1,3}){3})(?![\w.])")

MAX_HOST_CHARS = 253  # the longest name that DNS allows

_LABEL = r"[a-z0-9_](?:[a-z0-9_-]{0,61}[a-z0-9_])?"
_DOMAIN = rf"(?:{_LABEL}\.)*(?![0-9]+$){_LABEL}"  # an IP address is no domain
_MAX_SUFFIX_LABELS = 8  # more than the longest rule of the public suffix list has


def ascii_host(host: str) -> str:
    """Spell a host name as a browser looks it up: `Bücher.example.` is `xn--bcher-kva.example`.

    The name need not be valid. One that cannot be spelt in ASCII is only put in lower case.
    """
    if host.isascii():
        return host.lower().removesuffix(".")
    # Python's `idna` codec spells faß.de as fass.de, which someone else may own, and the library's `encode`
    # refuses names that browsers open, such as those with emoji. So only the library's mapping is used.
    from idna import IDNAError, uts46_remap

    try:
        labels = uts46_remap(host[-MAX_HOST_CHARS:], std3_rules=False).removesuffix(".").split(".")
    except IDNAError:
        return host.lower().removesuffix(".")
    return ".".join(each if each.isascii() else "xn--" + each.encode("punycode").decode() for each in labels)


def unicode_host(host: str) -> str:
    """Spell an ASCII host name for people to read: `xn--bcher-kva.example` is `bücher.example`."""
    shown = ".".join(map(_unicode_label, host.split(".")))
    return shown if shown.isprintable() and ascii_host(shown) == host else host


def domain_of(text: str) -> str:
    """Return the domain of an address, or a bare domain, in ASCII. It is "" if the domain is not valid."""
    written = text.rpartition("@")[2]
    domain = ascii_host(written)
    return (
        domain if max(len(written), len(domain)) <= MAX_HOST_CHARS and re.fullmatch(_DOMAIN, domain) else ""
    )


@lru_cache(maxsize=8192)
def site_of(host: str) -> str:
    """Return the registrable domain of an ASCII host name, or the host itself if it has none."""
    labels = host[-MAX_HOST_CHARS:].strip(".").split(".")
    return ".".join(labels if len(labels) < 3 else labels[-1 - _suffix_length(labels) :])


def is_public_suffix(domain: str) -> bool:
    """Whether anyone may register a name directly under this domain, as under `co.uk` or `pages.dev`."""
    labels = domain.split(".")
    return _suffix_length(labels) >= len(labels)


def hosts_in(text: str) -> list[str]:
    """Find the host names in lower-case text, international ones too, and spell them in ASCII."""
    if text.isascii():
        return HOST.findall(text)
    # Chinese and Japanese put a name straight after a word, so theirs cannot be told from the text.
    names = re.findall(r"[a-z0-9.\u00c0-\u052f-]++", text)
    return [host for name in names if "." in name for host in HOST.findall(ascii_host(name))]


def _unicode_label(label: str) -> str:
    try:
        return label[4:].encode().decode("punycode") if label.startswith("xn--") else label
    except UnicodeError:
        return label


def _suffix_length(labels: list[str]) -> int:
    """Count the labels at the end of a name that are its public suffix (publicsuffix.org/list)."""
    rules, length, parent = _suffix_rules(), 1, b""
    for count, label in enumerate(labels[: -_MAX_SUFFIX_LABELS - 1 : -1], 1):
        name = (_unicode_label(label) if "--" in label else label).encode(errors="replace") + parent
        if b"!" + name in rules:
            return count - 1
        if name in rules or b"*" + parent in rules or b"*." + name in rules:
            length = count
        parent = b"." + name
    return length


@cache
def _suffix_rules() -> frozenset[bytes]:
    """Load the lines of the public suffix list. Its comments stay in the set, where they match no name.

    This takes 2 ms. The library that ships the list takes 100 ms to parse it, which is more than a whole
    delivery may take.
    """
    package = PathFinder.find_spec("publicsuffixlist")  # finds its folder without importing it
    if not package or not package.origin:
        raise ModuleNotFoundError("No module named 'publicsuffixlist'")
    with open(os.path.join(os.path.dirname(package.origin), "public_suffix_list.dat"), "rb") as file:
        return frozenset(file.read().splitlines())
