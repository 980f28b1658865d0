"""Take the body and attachments out of Outlook's winmail.dat (TNEF, [MS-OXTNEF]).

`tnefparse` is not used: one false count makes it loop four billion times.
Attached Outlook items, such as a forwarded message or a contact, are not opened.
"""

import struct
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from hamwise.limits import KIB
from hamwise.mail.charsets import decode_by_label
from hamwise.mail.content import Content, file_content
from hamwise.mail.spans import Span, whole

_SIGNATURE = b"\x78\x9f\x3e\x22"
# Attributes, by the low half of their id.
_BODY, _FILE_DATA, _FILE_NAME = 0x800C, 0x800F, 0x8010
_NEW_FILE, _PROPERTIES, _FILE_PROPERTIES, _CODE_PAGE = 0x9002, 0x9003, 0x9005, 0x9007
# MAPI properties.
_PLAIN, _RTF, _HTML, _LONG_NAME = 0x1000, 0x1009, 0x1013, 0x3707
_UNICODE, _MULTIPLE, _NAMED = 0x1F, 0x1000, 0x8000
_VARIABLE_TYPES = (0x0D, 0x1E, _UNICODE, 0x102)
_FIXED_BYTES = {0x05: 8, 0x06: 8, 0x07: 8, 0x14: 8, 0x40: 8, 0x48: 16}  # any other type takes 4

# For one message, whose first TNEF part may use half. Each keeps the worst case to about 0.1 s.
_MAX_ATTRIBUTES = 2_000
_MAX_PROPERTY_VALUES = 20_000


def tnef_parts(data: bytes, effort: float) -> list[Span]:
    """Return the body and then the attachments, as far as they can be read.

    `effort` is this part's share of the work that one message may take, from 0 to 1.
    """
    bodies: dict[int, tuple[bytes, str]] = {}
    files: list[dict[int, tuple[bytes, str]]] = [{}]
    charset, values_left = "", int(effort * _MAX_PROPERTY_VALUES)
    for name, value in islice(_attributes(data), int(effort * _MAX_ATTRIBUTES)):
        if name == _CODE_PAGE:
            charset = f"cp{int.from_bytes(value[:4], 'little')}"
        elif name == _BODY:
            bodies[_PLAIN] = value, charset
        elif name == _NEW_FILE:
            files.append({})
        elif name in (_FILE_DATA, _FILE_NAME):
            files[-1][name] = value, charset
        elif name in (_PROPERTIES, _FILE_PROPERTIES):
            for tag, kind, text in islice(_properties(value), values_left):
                values_left -= 1
                owner = bodies if name == _PROPERTIES else files[-1]
                owner[tag] = text, "utf-16le" if kind == _UNICODE else charset if kind == 0x1E else ""
    return _body(bodies, effort) + [_file(file) for file in files if _FILE_DATA in file]


def _body(bodies: dict[int, tuple[bytes, str]], effort: float) -> list[Span]:
    """Pick the form of the body that Outlook shows: HTML, or else RTF, or else plain text."""
    if _RTF in bodies and _HTML not in bodies:
        from hamwise.mail.containers.rtf import rtf_body

        text, kind = rtf_body(bodies[_RTF][0], effort)
        if text.strip():
            bodies[_HTML if kind == "text/html" else _PLAIN] = text.encode(errors="replace"), "utf-8"
    for tag, kind in ((_HTML, "text/html"), (_PLAIN, "text/plain")):
        data, charset = bodies.get(tag, (b"", ""))
        if data.strip(b"\0"):
            return [whole(data, Content(kind, kind, charset=charset))]
    return []


def _file(file: dict[int, tuple[bytes, str]]) -> Span:
    name, charset = file.get(_LONG_NAME) or file.get(_FILE_NAME, (b"", ""))
    return whole(file[_FILE_DATA][0], file_content(decode_by_label(name[:KIB], charset).strip("\0")))


def _attributes(data: bytes) -> Iterator[tuple[int, bytes]]:
    at = 6 if data.startswith(_SIGNATURE) else len(data)
    while at + 9 <= len(data):
        _level, name, _type, length = struct.unpack_from("<BHHI", data, at)
        yield name, data[at + 9 : at + 9 + length]
        at += 9 + length + 2  # a checksum follows


def _properties(data: bytes) -> Iterator[tuple[int, int, bytes]]:
    """Yield the id, type and value of each MAPI property. Only strings and binary data have a value here."""
    at = 4  # past the count

    def number() -> int:
        nonlocal at
        at += 4
        return int(struct.unpack_from("<I", data, at - 4)[0])

    def block(length: int) -> bytes:
        nonlocal at
        start, at = at, at + (length + 3) // 4 * 4
        return data[start : start + length]

    with suppress(struct.error):  # the data has ended
        while True:
            tag, kind = divmod(number(), 0x10000)
            if tag >= _NAMED:
                block(16)
                block(number() if number() else 4)  # a name, or a number
            single = kind & ~_MULTIPLE
            count = number() if kind & _MULTIPLE or single in _VARIABLE_TYPES else 1
            if single not in _VARIABLE_TYPES or not count:
                block(count * _FIXED_BYTES.get(single, 4))
                yield 0, kind, b""
                continue
            for _ in range(count):
                yield tag, single, block(number())
