"""The hashes by which the watcher recognises a message without keeping any of its text."""

import hashlib

from hamwise.mail.header import split_message
from hamwise.mail.identity import identity
from hamwise.mail.message_ids import list_address
from hamwise.mail.mime import unwrap
from hamwise.store.watcher.state import Copy

KEY_FIELDS = (b"from", b"date", b"message-id", b"subject")
LISTED_FIELDS = (*KEY_FIELDS, b"list-post")  # what is fetched of every message
# One message that is sent to two addresses of a mailbox arrives twice, and differs in one of these.
_ENVELOPE_FIELDS = (
    *(b"received", b"to", b"delivered-to", b"x-delivered-to", b"x-original-to"),
    *(b"envelope-to", b"x-envelope-to", b"original-recipient", b"x-apparently-to"),
)


def short_hash(*values: bytes) -> str:
    """Return a short hash that ignores white space, and so the folding of header fields."""
    return hashlib.blake2b(b"\n".join(b"".join(value.split()) for value in values), digest_size=8).hexdigest()


def key_of(raw: bytes) -> str:
    """Return a copy's `key`, from the whole message or from its `KEY_FIELDS` alone."""
    header, _ = split_message(raw, 0, len(raw))
    return short_hash(*map(header.raw, KEY_FIELDS))


def address_hash(address: str) -> str:
    return short_hash(address.encode(errors="replace")) if address else ""


def sender_and_list(raw: bytes) -> tuple[str, str]:
    """Return a copy's `sender` and `list_address`, from its `LISTED_FIELDS`."""
    header, _ = split_message(raw, 0, len(raw))
    sender = next((found.address for found in header.addresses(b"from")), "")
    return address_hash(sender), address_hash(list_address(header))


def identified(copy: Copy, raw: bytes) -> Copy:
    """Return the copy with the hashes that need its body."""
    header, _ = split_message(raw, 0, len(raw))
    return copy._replace(
        key=copy.key or key_of(raw),
        id=identity(unwrap(raw)),
        route=short_hash(*header.every(b"received")[:1]),
        envelope=short_hash(*(value for name in _ENVELOPE_FIELDS for value in header.every(name))),
    )
