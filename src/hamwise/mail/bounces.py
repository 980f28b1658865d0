"""Read which message a bounce returns, and to whom that was written.

Mail servers write bounces in many forms, but nearly all copy the returned message's header, as an attachment
or in the text. Anyone can write such a message, so this says only what it claims.
"""

import re

from hamwise.limits import KIB
from hamwise.mail.addresses import address_of, addresses
from hamwise.mail.header import Header
from hamwise.mail.message_ids import hashed_ids
from hamwise.mail.mime import Message

_SEARCHED_BYTES = 256 * KIB  # Microsoft puts the returned header after about 100 KB of explanation
_MAX_HEADERS = 10  # that are tried; a bounce has one or two
_MAX_RECIPIENTS = 100


def returned_message(raw: bytes, message: Message) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the hash of the returned message's id, and its To and Cc. For other mail both are empty."""
    if not _is_bounce(message.header):
        return (), ()
    # The parts' texts have a header that was encoded, and the raw body has that of an attached message.
    decoded = "\n".join(part.text for part in message.parts if part.type != "text/html")[:_SEARCHED_BYTES]
    body = raw[message.body_start : message.body_start + _SEARCHED_BYTES]
    for text in (body, decoded.encode(errors="replace")):
        headers = [block for block in re.split(rb"\n\r?\n", text) if b"message-id:" in block.lower()]
        for block in headers[:_MAX_HEADERS]:
            # Microsoft first shows the header in HTML, where the id's brackets are escaped.
            ids = hashed_ids(b" ".join(id for id in _fields(block, b"message-id") if b"&lt;" not in id))
            named = [found.address for field in _fields(block, b"to|cc")[:2] for found in addresses(field)]
            if ids and (recipients := tuple(filter(None, map(address_of, named[:_MAX_RECIPIENTS])))):
                return ids[:1], recipients
    return (), ()


def _is_bounce(header: Header) -> bool:
    return bool(
        header.raw(b"return-path") == b"<>"
        or re.search(rb"(?i)\b(?:mailer-daemon|postmaster)\b", header.raw(b"from"))
        or b"delivery-status" in header.raw(b"content-type").lower()
    )


def _fields(block: bytes, names: bytes) -> list[bytes]:
    return re.findall(rb"(?im)^(?:%s):(.*+(?>\n[ \t].*+)*+)" % names, block)
