"""Read what mail programs note on a stored message, such as that it is deleted, or its Gmail labels.

A sender can write any of these fields too, so each counts only where the mailbox's own program puts it.
"""

import re
from hashlib import blake2b

from hamwise import limits
from hamwise.mail.text import field_text
from hamwise.mailboxes.file_types import header_of

_HEADER_SPAN = 64 * limits.KIB  # the marks stand at the top, or at the end of a header of ordinary size
_MAX_LABEL_BYTES = 4 * limits.KIB  # room for a hundred labels

MOZILLA_EXPUNGED = 0x0008  # deleted or moved, and still in the file until the folder is compacted
MOZILLA_IMAP_DELETED = 0x00200000
_APPLE_DELETED = 0x2

# Thunderbird and Takeout put their fields above all that came with the message.
_TOP_FIELDS = re.compile(
    rb"(?i)(?>\n(?:X-Mozilla-[\w-]++|X-Account-Key|X-UIDL|X-GM-\w++|X-Gmail-Labels):.*+(?>\n[ \t].*+)*+)*+"
)
# They also write their own separator. A server that delivers into an mbox writes the sender's address.
_OWN_SEPARATOR = re.compile(rb"From (?:-|\d+@xxx)?(?:\s|\Z)")
_MOZILLA_STATUS = re.compile(rb"\nX-Mozilla-Status: *([0-9a-fA-F]{4})\b")
_MOZILLA_STATUS2 = re.compile(rb"\nX-Mozilla-Status2: *([0-9a-fA-F]{8})\b")
_X_STATUS = re.compile(rb"\nX-Status: *([A-Z]*)")
_MAILBOX_STATE = re.compile(rb"\n(?:Status|X-UID|X-IMAP(?:base)?):")
_MAILDIR_TRASHED = re.compile(r"[:;!]2,[A-Z]*T[A-Za-z]*$")
_APPLE_FLAGS = re.compile(rb"<key>flags</key>\s*<integer>(\d{1,20})</integer>")
_GMAIL_LABELS = re.compile(rb"\nX-Gmail-Labels:(.*(?:\n[ \t].*)*)", re.IGNORECASE)
_MESSAGE_ID = re.compile(rb"\nMessage-ID:\s*+<?([^>\r\n]*)", re.IGNORECASE)
_NAMING_FIELDS = re.compile(rb"\n(?:Message-ID|From|Date|Subject):([^\r\n]*)", re.IGNORECASE)
_LABEL = re.compile(r'\s*"((?:[^"]|"")*)"|([^,]+)')


def _header(raw: bytes) -> bytes:
    return b"\n" + header_of(raw[:_HEADER_SPAN])


def message_id(raw: bytes) -> bytes:
    """Return the Message-ID without its angle brackets, or nothing."""
    match = _MESSAGE_ID.search(_header(raw))
    return match[1].strip() if match else b""


def fingerprint(raw: bytes) -> bytes:
    """Return a hash that is the same for the copies of a message in several folders. It needs no body."""
    return blake2b(b"\n".join(_NAMING_FIELDS.findall(_header(raw))), digest_size=16).digest()


def top_fields(raw: bytes) -> bytes:
    """Return the fields that stand where Thunderbird and Takeout write theirs."""
    top = _TOP_FIELDS.match(b"\n" + raw[: 2 * _MAX_LABEL_BYTES])
    return top[0] if top else b""


def is_own_separator(from_line: bytes) -> bool:
    """Return whether Thunderbird or Takeout wrote this separator of an mbox."""
    return _OWN_SEPARATOR.match(from_line) is not None


def deleted_by_thunderbird(raw: bytes) -> bool:
    top = top_fields(raw)
    fields = (_MOZILLA_STATUS, MOZILLA_EXPUNGED), (_MOZILLA_STATUS2, MOZILLA_IMAP_DELETED)
    return any((match := field.search(top)) and int(match[1], 16) & bit for field, bit in fields)


def has_mailbox_state(raw: bytes) -> bool:
    """Return whether the message has the fields with which mutt or an IMAP server keeps an mbox."""
    return _MAILBOX_STATE.search(_header(raw)) is not None


def deleted_by_status(raw: bytes) -> bool:
    """Return whether such a program's `X-Status`, which is the last of that name, says "deleted"."""
    found = _X_STATUS.findall(_header(raw))
    return bool(found) and b"D" in found[-1] and has_mailbox_state(raw)


def deleted_in_maildir(path: str) -> bool:
    """Return whether the flags in a Maildir file's name mark it as deleted."""
    return _MAILDIR_TRASHED.search(path) is not None


def deleted_in_emlx(plist: bytes) -> bool:
    """Return whether Apple Mail's property list marks the message as deleted."""
    match = _APPLE_FLAGS.search(plist)
    return match is not None and bool(int(match[1]) & _APPLE_DELETED)


def is_folder_data(raw: bytes) -> bool:
    """Return whether this is the dummy message in which IMAP servers keep the state of an mbox."""
    return b"FOLDER INTERNAL DATA" in raw[: limits.KIB] and b"\nX-IMAP" in _header(raw)


def gmail_labels(raw: bytes) -> tuple[str, ...]:
    """Return the labels that Google Takeout wrote in the message's header."""
    match = _GMAIL_LABELS.search(top_fields(raw))
    if match is None:
        return ()
    text = field_text(match[1][:_MAX_LABEL_BYTES])
    labels = (quoted.replace('""', '"') or plain.strip() for quoted, plain in _LABEL.findall(text))
    return tuple(label for label in labels if label)
