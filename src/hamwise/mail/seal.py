"""Read the seal by which hamwise knows its own digest. `verdict/own_digest.py` makes and checks it."""

import hashlib

from hamwise.mail.mime import Message

SEAL_FIELD = "X-Hamwise-Seal"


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
