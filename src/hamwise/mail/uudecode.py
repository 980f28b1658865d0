"""Undo uuencode, the transfer encoding. `containers/uuencode.py` finds uuencoded files in plain text."""

import binascii
import re

_LINE = re.compile(rb"^(?:([!-M][ -`]{4,62}+)|begin [0-7]{3,4} .*|`|end)\r?(?:\n|\Z)", re.M)
_MIN_LINE_BYTES = 30  # on average; real lines have 61 but for the last, and a flood of short ones is slow
_LINE_SLACK = 4  # characters by which a line may differ from its stated length, as blanks get lost


def undo_uuencode(data: bytes) -> bytes:
    """Decode the uuencoded lines, and leave any others as they are."""
    return _LINE.sub(_decoded_line, data, 100 + len(data) // _MIN_LINE_BYTES)


def _decoded_line(found: re.Match[bytes]) -> bytes:
    if not (line := found[1]):
        return b""
    # The first character gives the length. Programs pad a line, add a checksum, or drop its last spaces.
    length = (4 * (line[0] - 32) + 5) // 3
    return binascii.a2b_uu(line[:length]) if abs(len(line) - length) <= _LINE_SLACK else found[0]
