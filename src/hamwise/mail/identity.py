"""Compute a message's id, which all its copies share whatever servers and mail programs did to them."""

import hashlib

from hamwise.limits import KIB
from hamwise.mail.charsets import decode_by_label
from hamwise.mail.header import Header, split_message, without_tags
from hamwise.mail.text import field_text

DIGEST_VERSION = 1  # of the way ids are computed; each lesson records it

# Written by the sender and left alone in transit. Recipients are missing because servers rewrite them.
_FIELDS = (b"from", b"date", b"message-id")
# Folding, line ends and mbox's `>From` quoting all change between delivery and training.
_IGNORED = b" \t\r\n\f\v>"
_FIELD_BYTES = 4 * KIB  # of each field. Stores hold these hashes, so this is fixed
_CHUNK = 64 * KIB  # stays in the processor's cache


def identity(raw: bytes, split: tuple[Header, int] | None = None) -> str:
    """Return 32 hexadecimal digits: a BLAKE2b hash of sender, date, id, untagged subject and raw body.

    `split` is the message's header and the start of its body, if they have been found already.
    """
    header, body = split or split_message(raw, 0, len(raw))
    hashed = hashlib.blake2b(digest_size=16)
    subject = without_tags(field_text(header.raw(b"subject")[:_FIELD_BYTES], "latin1", decode_by_label))
    for value in (*(header.raw(name)[:_FIELD_BYTES] for name in _FIELDS), subject.encode()):
        hashed.update(value.translate(None, _IGNORED) + b"\n")
    for start in range(body, len(raw), _CHUNK):
        hashed.update(raw[start : start + _CHUNK].translate(None, _IGNORED))
    return hashed.hexdigest()
