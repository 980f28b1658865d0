"""Decode uuencode, as a transfer encoding and as files in the middle of a plain text."""

import binascii
import re
from itertools import islice

from hamwise.mail.content import file_content
from hamwise.mail.spans import Span

_LINE = re.compile(rb"^[!-M][ -`]{1,62}+(?=\r?$)", re.M)
_FILE = re.compile(
    rb"^begin [0-7]{3,4} (\S.{0,255})\n((?:[ -M`][ -`]{0,62}+\r?\n|\r?\n)++)(?:end\r?$|\Z)", re.M
)
_MIN_LINE_BYTES = 30  # on average; real lines have 61 but for the last, and a flood of short ones is slow
_MAX_FILES = 20  # in one text; a judgement


def undo_uuencode(data: bytes) -> bytes:
    """Decode the uuencoded lines. Data that has none is returned as it is."""
    lines = islice(_LINE.finditer(data), 100 + len(data) // _MIN_LINE_BYTES)
    # Some programs add bytes after those that the line's first character announces.
    return b"".join(binascii.a2b_uu(line[0][: (4 * (line[0][0] - 32) + 5) // 3]) for line in lines) or data


def text_and_files(span: Span, searched: int, room: int) -> list[Span]:
    """Split a plain text into the files uuencoded in its first `searched` bytes, and the text around them."""
    pieces: list[Span] = []
    at = span.start
    found = _FILE.finditer(span.raw, span.start, span.start + searched)
    for file in islice(found, min(room, _MAX_FILES)):
        content = file_content(file[1].decode(errors="replace").strip())._replace(encoding="x-uuencode")
        pieces += span._replace(start=at, end=file.start()), Span(span.raw, *file.span(2), (content,))
        at = file.end()
    return [*pieces, span._replace(start=at)]
