"""Read the addresses in a header field, and spell them in the one form that tokens and sender lists compare.

A field is split into addresses first, and the names are decoded afterwards. In the other order, a name
could smuggle in an address, or a bracket that hides the real one.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from hamwise.limits import MAX_FIELD_BYTES
from hamwise.mail.domains import MAX_HOST_CHARS, ascii_host, domain_of, unicode_host
from hamwise.mail.field_syntax import COMMENT, QUOTED, without_comments
from hamwise.mail.text import field_text

_MAX_LOCAL_CHARS = 128  # twice the standard's 64, which bounce addresses exceed
_MAX_NAME_CHARS = 1000  # a whole line of mail
_LOCAL_PART = rf'[^\s"(),:;<>@\[\\\]]{{1,{_MAX_LOCAL_CHARS}}}'
_QUOTED_LOCAL_PART = rb'"(?>[^"\\]|\\.){1,%d}+"@' % _MAX_LOCAL_CHARS  # it may hold a bracket
# The pieces of a field: a quoted string, a comment, an address in <brackets>, a separator, or a word.
# An encoded word is one word whatever it holds. A quote or bracket that is never closed is part of a word.
_PIECE = re.compile(
    rb"(%s)(?!@)|(%s)|(<(?:%s)?[^<>]*+>?)|([,;])" % (QUOTED, COMMENT, _QUOTED_LOCAL_PART)
    + rb'|(=\?[^?\s]*+\?[bBqQ]\?[^?\s<>]*+\?=(?!@)|(?:%s|\\?\S)(?>[^\s"(<,;\\]++|\\.)*+)' % QUOTED,
    re.S,
)
_MAX_PIECES = 2000  # of a field, half from each end
_LAST_SEPARATOR = (b"", b"", b"", b",", b"")


class Address(NamedTuple):
    name: str  # decoded
    address: str  # in lower case, with the domain in ASCII. It need not be valid

    @property
    def domain(self) -> str:
        return self.address.rpartition("@")[2] if "@" in self.address else ""


def addresses(value: bytes, charset: str = "") -> tuple[Address, ...]:
    """Return everyone that a field names. A malformed field gives each address that a reader might be shown.

    `charset` is for bytes outside encoded words.
    """
    return (_cached_addresses if len(value) <= MAX_FIELD_BYTES else _addresses)(value, charset)


def sole_address(value: bytes) -> str:
    """Return the address if the field holds exactly one and no program could read another, or else ""."""
    name = [
        quoted[:1] + bracketed + separator + word
        for quoted, comment, bracketed, separator, word in _PIECE.findall(value)
        if not comment
    ]
    written = name.pop() if name else b""
    if written.startswith(b"<") and written.endswith(b">"):
        written = written[1:-1]
    elif name:
        return ""
    if b"=?" in written or any(word != b'"' and re.search(rb'[]["()<>@,:;\\]', word) for word in name):
        return ""
    return address_of(written.strip().decode(errors="replace"))


def folded(text: str) -> str:
    """Put text in lower case, with an accent written the same way whichever keyboard typed it."""
    if text.isascii():
        return text.lower()
    from unicodedata import normalize

    return normalize("NFC", text.lower())


def address_of(text: str) -> str:
    """Return an address in lower case, with its domain in ASCII. It is "" if the address is not valid."""
    local, domain = folded(text.rpartition("@")[0]), domain_of(text)
    return f"{local}@{domain}" if domain and local.isprintable() and re.fullmatch(_LOCAL_PART, local) else ""


def shown(entry: str) -> str:
    """Spell an address or a domain for people to read, with an international domain in its own letters."""
    local, at, domain = entry.rpartition("@")
    return local + at + unicode_host(domain)


def covering(sender: str) -> list[str]:
    """Return the list entries that would match a sender: its address, its domain, and each parent domain."""
    labels = domain_of(sender).split(".") if "@" in sender else []
    domains = (".".join(labels[at:]) for at in range(len(labels) - 1))
    return list(filter(None, [address_of(sender), *domains]))


def _addresses(value: bytes, charset: str) -> tuple[Address, ...]:
    found = _split(value, charset)
    if len(found) == 1 and not found[0].address and "@" in found[0].name:
        # The sender encoded the whole field, address and all.
        return _split(found[0].name.encode(errors="replace"), "utf-8")
    return found


_cached_addresses = lru_cache(maxsize=512)(_addresses)


def _split(value: bytes, charset: str) -> tuple[Address, ...]:
    """Split a field at its commas. Words without an address, as in `Lee, Kim <k@x>`, join the next name."""
    found: list[Address] = []
    name: list[bytes] = []
    in_brackets: list[bytes] = []
    bare: list[bytes] = []
    previous = b""
    pieces = _PIECE.findall(value)
    del pieces[_MAX_PIECES // 2 : -_MAX_PIECES // 2]
    for quoted, comment, bracketed, separator, word in (*pieces, _LAST_SEPARATOR):
        if inside := bracketed.strip(b"<> \t\n"):
            in_brackets.append(inside)
        elif word:
            # In the obsolete syntax, white space and comments may stand around the @ and the domain's dots.
            if bare and (bare[-1].endswith((b"@", b".")) or word.startswith(b".")):
                bare[-1] += word[:MAX_HOST_CHARS]
            elif b"@" in word and not word.endswith(b"?="):
                bare.append(previous + word if word.startswith(b"@") else word)
            name.append(previous := word)
        elif not separator:
            name.append((quoted or comment)[1:-1])
        elif in_brackets or bare:
            # Of several in brackets, the last is the address by the standard.
            first, *others = in_brackets[::-1] or bare
            found.append(Address(_name(name, first, charset), _spelt(first)))
            found += [Address("", _spelt(other)) for other in others if b"@" in other]
            name, in_brackets, bare, previous = [], [], [], b""
    return (*found, Address(_name(name, b"", charset), "")) if name else tuple(found)


def _name(words: list[bytes], address: bytes, charset: str) -> str:
    name = b" ".join([word for word in words if word != address])
    return field_text(name, charset)[:_MAX_NAME_CHARS] if name else ""


def _spelt(written: bytes) -> str:
    """Spell an address without its comments, quotes, route or group name, and cut it short."""
    written = without_comments(written)
    written = b" ".join(written.split()).replace(b" .", b".").replace(b". ", b".")
    if written.startswith(b"'") and written.endswith(b"'"):
        written = written[1:-1]
    local, at, domain = written.decode(errors="replace").rpartition("@")
    if not at:
        return domain[:_MAX_LOCAL_CHARS].lower()
    # Each half keeps one character more than is valid, so that a long address never turns into another.
    local = folded(local.strip()[: _MAX_LOCAL_CHARS + 1])
    if (":" in local or '"' in local) and (plain := re.fullmatch(r'(?:[^"]*:)?"?([\w.+-]+)"?', local)):
        local = plain[1]
    return f"{local}@{ascii_host(domain.replace(' ', ''))[-MAX_HOST_CHARS - 1 :]}"
