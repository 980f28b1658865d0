"""Read the compressed RTF in which Outlook stores a body, or the HTML inside it ([MS-OXRTFEX])."""

import re
import struct

from compressed_rtf import decompress
from compressed_rtf.crc32 import crc32
from striprtf.striprtf import rtf_to_text

from hamwise.limits import KIB

# For one message, whose first TNEF part may use half. Each keeps the worst case to about 0.1 s.
_MAX_COMPRESSED_BYTES = 64 * KIB
_MAX_BYTES = 256 * KIB
_MAX_FONTS = 200

# Python has no codecs for the Macintosh charsets, which have two digits.
_FONT = re.compile(r"\\f(\d{1,6})[^;{}]{0,60}?\\fcharset(1\d\d|2\d\d)")
_ONLY_FOR_RTF = re.compile(r"(?s)\\htmlrtf1?(?!\d).*?(?:\\htmlrtf0 ?|\Z)")
_GROUP_OR_FONT = re.compile(r"\\[\\{}]|([{}]|\\f\d{1,6})")


def rtf_body(compressed: bytes, effort: float) -> tuple[str, str]:
    """Return the start of a body and its type, which is HTML or plain text. A broken body gives no text."""
    # The library checks the size and checksum, so the piece that is read gets a header of its own.
    kind, piece = compressed[8:12], compressed[16 : 16 + int(effort * _MAX_COMPRESSED_BYTES)]
    header = struct.pack("<II4sI", len(piece) + 12, len(piece), kind, crc32(piece) if kind == b"LZFu" else 0)
    try:
        rtf = decompress(header + piece)[: int(effort * _MAX_BYTES)].decode("latin-1")
        if "\\fromhtml1" in rtf[:100]:
            rtf = _ONLY_FOR_RTF.sub(_groups_and_fonts, rtf)
            return _text(re.sub(r"\\\*\\htmltag\d*+ ?", "", rtf)), "text/html"
        links = re.findall(r'(?:HYPERLINK |href=)"([^"\s]{1,2000})"', rtf)
        return "\n".join([_text(rtf), *links]), "text/plain"
    except Exception:  # both libraries raise plain exceptions of many kinds
        return "", "text/plain"


def _groups_and_fonts(stretch: re.Match[str]) -> str:
    """Keep of RTF that is no part of the HTML only what the text after it depends on."""
    kept = filter(None, _GROUP_OR_FONT.findall(stretch[0]))
    return "".join(each if len(each) == 1 else each + " " for each in kept)


def _text(rtf: str) -> str:
    # The library's own search for links and fonts takes cubic time. So it is given no links to find, and a
    # short table of the fonts' charsets.
    fonts = "".join(rf"\f{font}\fcharset{charset} x;" for font, charset in _FONT.findall(rtf)[:_MAX_FONTS])
    rtf = re.sub(r"(?i)\\(?:fldinst|fonttbl)", r"\\comment", rtf)
    rtf = rtf.replace("{", "{{\\fonttbl" + fonts + "}", 1)
    text: str = rtf_to_text(rtf, errors="replace")  # type: ignore[no-untyped-call]
    return text
