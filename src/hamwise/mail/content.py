"""Read what a part's Content- fields say about it: its type, encoding, charset, boundary and file name."""

import binascii
import re
from functools import lru_cache
from typing import NamedTuple

from hamwise.limits import MAX_FIELD_BYTES
from hamwise.mail.field_syntax import without_comments
from hamwise.mail.header import Header
from hamwise.mail.text import field_text

_PARAMETER = re.compile(rb'(?<![\w-])([\w-]{1,40}+)(?:\*(\d{1,3}))?(\*)?\s*+=\s*+(?:"([^"]*+)"?|([^;\s]*+))')
_MAIN_VALUE = re.compile(rb'[\s"]*+([\w.+-]{0,80}+)(?:\s*+(/)\s*+([\w.+/-]{0,80}))?')
_FIELDS = (b"content-type", b"content-transfer-encoding", b"content-disposition")
_MAX_LABEL_CHARS = 40  # of a charset; the longest that is known has 25
_MAX_NAME_BYTES = 1000  # at the end of a file name, where its extension is

# A mail program opens an attachment by its extension, whatever type the sender gave it.
_BY_EXTENSION = {
    **dict.fromkeys(("html", "htm", "shtml", "xhtml", "xht", "hta"), "text/html"),
    **dict.fromkeys(("ics", "vcs", "ical"), "text/calendar"),
    "svg": "image/svg+xml",
    "txt": "text/plain",
    "p7m": "application/pkcs7-mime",
}
_SYNONYMS = {
    "application/ics": "text/calendar",
    "text/x-vcalendar": "text/calendar",
    "application/xhtml+xml": "text/html",
    "message/global": "message/rfc822",
    "application/x-pkcs7-mime": "application/pkcs7-mime",
    "application/vnd.ms-tnef": "application/ms-tnef",
}


class Content(NamedTuple):
    type: str  # as the sender gave it
    opens_as: str  # the type that a mail program takes it for
    encoding: str = ""  # the transfer encoding
    charset: str = ""
    filename: str = ""
    boundary: bytes = b""
    joins_lines: bool = False  # flowed text whose lines were broken inside words (RFC 3676, DelSp=yes)


def contents_of(header: Header, default_type: str = "text/plain") -> tuple[Content, ...]:
    """Describe a part. There are two descriptions if it gives a field or parameter twice, and they differ.

    Some mail programs then go by the first and others by the last.
    """
    values = header.first_and_last(_FIELDS)
    short = sum(map(len, filter(None, values))) <= MAX_FIELD_BYTES
    return (_cached_contents if short else _contents)(values, default_type)


def file_content(filename: str) -> Content:
    """Describe a file that came with nothing but a name."""
    kind = "application/octet-stream"
    return Content(kind, _opens_as(kind, filename), filename=filename[-_MAX_NAME_BYTES:])


def _contents(values: tuple[bytes | None, ...], default_type: str) -> tuple[Content, ...]:
    fields = tuple([value or b"" for value in values])
    first, last = fields[: len(_FIELDS)], fields[len(_FIELDS) :]
    parameters = _parameters(first[0])
    content = _content(first, dict(reversed(parameters)), default_type)
    if first == last and len(dict(parameters)) == len(parameters):
        return (content,)
    other = _content(last, dict(_parameters(last[0])), default_type)
    return (content,) if other == content else (content, other)


_cached_contents = lru_cache(maxsize=256)(_contents)


def _content(fields: tuple[bytes, ...], parameters: dict[bytes, bytes], default_type: str) -> Content:
    content_type, encoding, disposition = fields
    kind = named if "/" in (named := _main_value(content_type)) else default_type
    name = dict(reversed(_parameters(disposition))).get(b"filename") or parameters.get(b"name", b"")
    filename = field_text(name[-_MAX_NAME_BYTES:]) if name else ""
    return Content(
        kind,
        _opens_as(kind, filename),
        _main_value(encoding),
        parameters.get(b"charset", b"").strip(b"' ")[:_MAX_LABEL_CHARS].decode("latin-1").lower(),
        filename,
        parameters.get(b"boundary", b""),
        (parameters.get(b"format", b"") + parameters.get(b"delsp", b"")).lower() == b"flowedyes",
    )


def _opens_as(kind: str, filename: str) -> str:
    kind = _SYNONYMS.get(kind, kind)
    if not filename or kind.startswith(("text/", "multipart/", "message/")):
        return kind
    if filename.lower() == "winmail.dat":
        return "application/ms-tnef"
    _, dot, extension = filename.lower().rstrip(". ").rpartition(".")
    return _BY_EXTENSION.get(extension, kind) if dot else kind


def _main_value(value: bytes) -> str:
    """Return `text/html` for `Text/HTML; charset=utf-8`."""
    found = _MAIN_VALUE.match(without_comments(value))
    return b"".join(found.groups(b"")).decode().lower() if found else ""


def _parameters(value: bytes) -> list[tuple[bytes, bytes]]:
    """Return a field's parameters in order. Those in sections (RFC 2231) are joined, and come last."""
    found: list[tuple[bytes, bytes]] = []
    sections: dict[bytes, dict[int, bytes]] = {}
    for name, section, extended, quoted, bare in _PARAMETER.findall(value):
        text = quoted or bare
        if extended:
            text = binascii.a2b_qp(text.rpartition(b"'")[2].replace(b"=", b"%3D").replace(b"%", b"="))
        if section:
            sections.setdefault(name.lower(), {})[int(section)] = text
        else:
            found.append((name.lower(), text))
    return found + [
        (name, b"".join(map(texts.__getitem__, sorted(texts)))) for name, texts in sections.items()
    ]
