"""Read what a part's Content- fields say about it: its type, encoding, charset, boundary and file name."""

import binascii
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from hamwise.limits import KIB, MAX_FIELD_BYTES
from hamwise.mail.charsets import charset_name
from hamwise.mail.field_syntax import COMMENT, without_comments
from hamwise.mail.header import Header
from hamwise.mail.text import field_text

_NAME = rb"([\w-]{1,40}+)(?:\*(\d{1,3}))?(\*)?"  # of a parameter, with its section and its mark of encoding
_PARAMETER = re.compile(rb'(?<![\w-])%s\s*+=\s*+(?:"([^"]*+)"?|([^;\s]*+))' % _NAME)
# A field whose parameters every program reads alike: no comments, escapes, sections or odd names.
_PLAIN_FIELD = re.compile(rb'[\w/.+-]*+(?>;\s*+[\w-]++=(?:"(?! )[^"\\\n]*+"|[^\s"(;]*+))*+;?')
# The pieces of any other field: the inside of a quoted string, a comment, a semicolon, or other text.
_PIECE = rb'(?s)"((?>[^"\\]++|\\.)*+)"?|%s|(;)|(\\.|[^";(\\]++|.)' % COMMENT
_MAIN_VALUE = re.compile(rb'[\s"]*+([\w.+-]{0,80}+)(?:\s*+(/)\s*+([\w.+/-]{0,80}))?')
_FIELDS = (b"content-type", b"content-transfer-encoding", b"content-disposition")
_MAX_LABEL_CHARS = 40  # of a charset; the longest that is known has 25
_MAX_STANDARD_BYTES = 32 * KIB  # of a field, read by the standard; the worst then takes about 0.05 s
_MAX_NAME_BYTES = 1000  # at the end of a file name, where its extension is

# A mail program opens an attachment by its extension, whatever type the sender gave it.
_BY_EXTENSION = {
    **dict.fromkeys(("html", "htm", "shtml", "xhtml", "xht", "hta"), "text/html"),
    **dict.fromkeys(("ics", "vcs", "ical"), "text/calendar"),
    **dict.fromkeys(("eml", "mht", "mhtml"), "message/rfc822"),
    "svg": "image/svg+xml",
    "pdf": "application/pdf",
    "txt": "text/plain",
    "p7m": "application/pkcs7-mime",
}
_SYNONYMS = {
    "application/x-pdf": "application/pdf",
    "application/ics": "text/calendar",
    "text/x-vcalendar": "text/calendar",
    "application/xhtml+xml": "text/html",
    "message/global": "message/rfc822",
    "message/partial": "message/rfc822",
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
    attached: bool = False  # marked as an attachment, which need not have a name
    names_root: bool = False  # a multipart/related that says which part to show, in place of its first


def contents_of(header: Header, default_type: str = "text/plain") -> tuple[Content, ...]:
    """Describe a part, once for each way in which mail programs read its fields.

    Of a field or parameter that is given twice, some go by the first and others by the last. Some take
    comments and escapes as the standard says, and others only search for the parameter's name.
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
    found = [_content(first, dict(reversed(parameters)), _filename(first[2]), default_type)]
    if first != last or len(dict(parameters)) < len(parameters):
        found.append(_content(last, dict(_parameters(last[0])), _filename(last[2]), default_type))
    for each in dict.fromkeys((first, last)):
        if not (_PLAIN_FIELD.fullmatch(each[0]) and _PLAIN_FIELD.fullmatch(each[2])):
            filename = _standard_parameters(each[2]).get(b"filename", b"")
            standard = _content(each, _standard_parameters(each[0]), filename, default_type)
            if not any(_read_alike(standard, other) for other in found):
                found.append(standard)
    return tuple(dict.fromkeys(found))


_cached_contents = lru_cache(maxsize=256)(_contents)


def _read_alike(one: Content, other: Content) -> bool:
    """Whether two descriptions of a part lead to the same text."""
    if one.opens_as.startswith("multipart/"):
        return one.opens_as == other.opens_as and one.boundary.rstrip() == other.boundary.rstrip()
    rest = one._replace(charset=other.charset, filename=other.filename, boundary=other.boundary)
    return rest == other and charset_name(one.charset) == charset_name(other.charset)


def _filename(disposition: bytes) -> bytes:
    return dict(reversed(_parameters(disposition))).get(b"filename", b"")


def _content(
    fields: tuple[bytes, ...], parameters: dict[bytes, bytes], name: bytes, default_type: str
) -> Content:
    content_type, encoding, disposition = fields
    kind = named if "/" in (named := _main_value(content_type))[:-1] else default_type
    name = name or parameters.get(b"name", b"")
    filename = field_text(name[-_MAX_NAME_BYTES:]) if name else ""
    return Content(
        kind,
        _opens_as(kind, filename),
        _main_value(encoding),
        parameters.get(b"charset", b"").strip(b"' ")[:_MAX_LABEL_CHARS].decode("latin-1").lower(),
        filename,
        parameters.get(b"boundary", b""),
        (parameters.get(b"format", b"") + parameters.get(b"delsp", b"")).lower() == b"flowedyes",
        bool(disposition) and _main_value(disposition[:MAX_FIELD_BYTES]) == "attachment",
        b"start" in parameters,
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
    """Return whatever looks like a parameter, in order."""
    return _joined(
        (name, section, extended, quoted.lstrip() or bare)
        for name, section, extended, quoted, bare in _PARAMETER.findall(value)
    )


def _standard_parameters(value: bytes) -> dict[bytes, bytes]:
    """Return a field's parameters as RFC 2045 reads them. Of two with one name, the last counts."""
    written: list[list[bytes]] = [[]]
    for quoted, separator, text in re.findall(_PIECE, value[:_MAX_STANDARD_BYTES].replace(b"\n", b"")):
        if separator:
            written.append([])
        elif quoted:
            written[-1].append(re.sub(rb"\\(.)", rb"\1", quoted))
        else:
            written[-1].append(b"=".join(map(bytes.strip, text.split(b"=", 1))))
    found = (re.fullmatch(_NAME + rb"=(.*)", b"".join(pieces)) for pieces in written)
    return dict(_joined(each.groups(b"") for each in found if each))


def _joined(parameters: Iterable[tuple[bytes, ...]]) -> list[tuple[bytes, bytes]]:
    """Decode parameters by RFC 2231. Those in sections are joined, and come last."""
    found: list[tuple[bytes, bytes]] = []
    sections: dict[bytes, dict[int, bytes]] = {}
    for name, section, extended, text in parameters:
        if extended:
            text = binascii.a2b_qp(text.rpartition(b"'")[2].replace(b"=", b"%3D").replace(b"%", b"="))
        if section:
            sections.setdefault(name.lower(), {})[int(section)] = text
        else:
            found.append((name.lower(), text))
    return found + [
        (name, b"".join(map(texts.__getitem__, sorted(texts)))) for name, texts in sections.items()
    ]
