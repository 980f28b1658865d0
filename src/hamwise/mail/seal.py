"""Read the seals by which hamwise knows its own digest, and the mail that the site's users send.

`verdict/own_digest.py` and `verdict/colleagues.py` make and check them.
"""

import hashlib
import re

from hamwise.mail.header import Header, split_message
from hamwise.mail.identity import identity
from hamwise.mail.mime import Message
from hamwise.mail.stamp import SENT_SEAL, STAMP

SEAL_FIELD = "X-Hamwise-Seal"

# Fields that the message's id covers once or not at all, and that change what a reader sees or answers.
_SEALED_FIELDS = (b"from", b"reply-to", b"content-type")


def seal_of(message: Message) -> tuple[bytes, bytes] | None:
    """Return a fingerprint of what a sealed message says, and the signature that it claims for it."""
    claimed = message.header.raw(SEAL_FIELD.lower().encode())
    if not claimed or message.flaws or [part.type for part in message.parts] != ["text/plain"]:
        return None  # a digest is one plain text, read to its end
    return fingerprint(message), claimed


def fingerprint(message: Message) -> bytes:
    """Hash the subject and the decoded text. Servers may rewrite addresses, encodings and white space."""
    subjects = str(len(message.header.every(b"subject")))  # a mail program might show a second one
    said = (subjects, message.header.subject(message.charset), *(part.text for part in message.parts))
    return hashlib.blake2b(
        "\n".join("".join(text.split()) for text in said).encode(errors="replace")
    ).digest()


def sent_seal_of(raw: bytes, header: Header) -> tuple[bytes, bytes] | None:
    """Return the fingerprint of a message that claims to be a user's own, and the seal that it shows.

    A stamp voids the seal, because the mail server stamps exactly the mail that comes from outside.
    """
    if not (claimed := header.raw(SENT_SEAL.lower().encode())) or header.cut:
        return None
    # The bytes are searched, since `header` leaves out a stamp that stands first.
    if re.search(rb"(?im)^%s[ \t]*:" % STAMP.encode(), raw[: split_message(raw, 0, len(raw))[1]]):
        return None
    return sent_fingerprint(raw), claimed


def sent_fingerprint(raw: bytes) -> bytes:
    """Hash the whole body, and the fields that a mail program shows and that servers leave alone."""
    header, body = split_message(raw, 0, len(raw))
    fields = [[b"".join(value.split()) for value in header.every(name)] for name in _SEALED_FIELDS]
    said = (identity(raw, (header, body)), len(header.every(b"subject")), fields)
    return hashlib.blake2b(repr(said).encode()).digest()
