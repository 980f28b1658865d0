"""Decode uuencode, as a transfer encoding and as files in the middle of a plain text."""

import binascii
import re
from itertools import islice

from hamwise.mail.content import file_content
from hamwise.mail.spans import Span

_LINE = re.compile(rb"^(?:([!-M][ -`]{4,62}+)|begin [0-7]{3,4} .*|`|end)\r?(?:\n|\Z)", re.M)
_FILE = re.compile(
    rb"^begin [0-7]{3,4} (\S.{0,255})\n((?:[ -M`][ -`]{0,62}+\r?\n|\r?\n)++)(?:end\r?$|\Z)", re.M
)
_MIN_LINE_BYTES = 30  # on average; real lines have 61 but for the last, and a flood of short ones is slow
_LINE_SLACK = 4  # characters by which a line may differ from its stated length; a judgement
_MAX_FILES = 20  # in one text; a judgement


def undo_uuencode(data: bytes) -> bytes:
    """Decode the uuencoded lines, and leave any others as they are."""
    return _LINE.sub(_decoded_line, data, 100 + len(data) // _MIN_LINE_BYTES)


def files_in(span: Span, searched: int, room: int) -> list[Span]:
    """Find up to `room` uuencoded files in the first `searched` bytes of a plain text."""
    files = []
    for file in islice(_FILE.finditer(span.raw, span.start, span.start + searched), min(room, _MAX_FILES)):
        content = file_content(file[1].decode(errors="replace").strip())._replace(encoding="x-uuencode")
        files.append(Span(span.raw, *file.span(2), (content,)))
    return files


def _decoded_line(found: re.Match[bytes]) -> bytes:
    if not (line := found[1]):
        return b""
    # The first character gives the length. Programs pad a line, add a checksum, or drop its last spaces.
    length = (4 * (line[0] - 32) + 5) // 3
    return binascii.a2b_uu(line[:length]) if abs(len(line) - length) <= _LINE_SLACK else found[0]
