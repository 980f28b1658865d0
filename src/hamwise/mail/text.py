"""Undo the encodings that mail puts on text: transfer encodings, and encoded words in header fields."""

import binascii
import re
from collections.abc import Callable

from hamwise.limits import MAX_FIELD_BYTES, MAX_PART_BYTES
from hamwise.mail.charsets import decode, detected_charset, is_known, keeps_ascii

_UUENCODE = ("x-uuencode", "x-uue", "uuencode", "uue")
TRANSFER_ENCODINGS = ("base64", "quoted-printable", *_UUENCODE)  # those that change the bytes

_BASE64 = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
_NOT_BASE64 = bytes(byte for byte in range(256) if byte not in _BASE64 + b"=")
# `binascii` leaves a soft line break in place if blanks follow its `=`, which RFC 2045 allows. After `=` and
# a lone CR it drops the rest of the line.
_ODD_SOFT_BREAK = re.compile(rb"=(?:[ \t]++\r?\n|\r(?!\n))")
# Twenty characters of ASCII or UTF-8. Random bytes have such a run about once in 50 MB.
_RUN_OF_TEXT = rb"(?:[\t\n\r -~]|[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}){20}"
_MAX_PADDINGS = 50_000  # enough for each line of the longest text that is read
# The white space between two encoded words is not part of the text (RFC 2047, section 6.2).
_ENCODED_WORD = re.compile(rb"=\?([^?\s*]*)[^?\s]{0,20}\?([bBqQ])\?([^?]*)\?=(?:\s+(?==\?))?")


def undo_transfer_encoding(data: bytes, encoding: str) -> bytes:
    """Decode a body by its Content-Transfer-Encoding, as leniently as mail programs do."""
    if encoding == "base64":
        decoded = _undo_base64(data)
        # Mail programs skip bytes that are not base64, so a sender can put any number of them first.
        is_plain = _is_mostly_8bit(data[:1000]) and not re.search(_RUN_OF_TEXT, decoded[:MAX_PART_BYTES])
        return data if is_plain else decoded
    if encoding == "quoted-printable":
        return binascii.a2b_qp(_ODD_SOFT_BREAK.sub(b"=\n", data))
    if encoding in _UUENCODE:
        from hamwise.mail.uudecode import undo_uuencode

        return undo_uuencode(data)
    return data


def _is_mostly_8bit(data: bytes) -> bool:
    """Whether this is hardly base64. Gateways and archives decode a body and leave its header as it was."""
    letters = b"".join(data.split())
    return 2 * len(letters.decode("ascii", "ignore")) < len(letters)


def _undo_base64(data: bytes) -> bytes:
    """Decode base64, even if it is cut short, lacks its padding, or has padding on each line."""
    *runs, rest = data.translate(None, _NOT_BASE64).split(b"=", _MAX_PADDINGS)
    runs = list(filter(None, [*runs, rest.replace(b"=", b"")]))
    return b"".join(binascii.a2b_base64((run[:-1] if len(run) % 4 == 1 else run) + b"==") for run in runs)


def _decode_run(data: bytes, label: str) -> str:
    """Decode a piece of a field. A message has too many to detect the charset of each."""
    return decode(data, label if is_known(label) else "utf-8")


def field_text(value: bytes, charset: str = "", decoder: Callable[[bytes, str], str] = _decode_run) -> str:
    """Return a header field as it is shown, on one line. `charset` is for bytes outside encoded words."""
    if value.isascii() and b"=?" not in value:
        return " ".join(value.decode().split())
    runs: list[tuple[str, bytes]] = []
    pieces = _ENCODED_WORD.split(value)
    for at in range(0, len(pieces), 4):
        if pieces[at]:
            runs.append(("" if pieces[at].isascii() else charset, pieces[at]))
        if at + 1 < len(pieces):
            label, kind, coded = pieces[at + 1 : at + 4]
            name = label.decode("latin-1").lower()
            data = _undo_base64(coded) if kind in b"bB" else binascii.a2b_qp(coded, header=True)
            # Senders split a character between two words.
            runs.append((name, runs.pop()[1] + data if runs and runs[-1][0] == name else data))
    return " ".join("".join(decoder(data, name) for name, data in runs).split())


def charset_of_fields(fields: bytes, body_charset: str) -> str:
    """Return the charset of the bytes that header fields have outside encoded words.

    That is UTF-8 by RFC 6532. Older programs wrote them in the charset of the body.
    """
    if fields.isascii() or "\ufffd" not in fields.decode(errors="replace"):
        return "utf-8"
    is_named = (
        is_known(body_charset) and keeps_ascii(body_charset) and body_charset not in ("us-ascii", "utf-8")
    )
    return body_charset if is_named else detected_charset(fields[:MAX_FIELD_BYTES])
