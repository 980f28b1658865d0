"""Read Dovecot's sdbox format, and recognise its mdbox format.

A dbox file has a line about itself, and then records: a line with the size of a message, the message, and
lines of metadata. sdbox keeps one message in each file, in the directory of its folder. mdbox keeps the mail
of all folders together, deleted mail too. Only its binary indexes say where a message is now, so it is
not read.
"""

import os
import re

from hamwise.mailboxes.entries import Skipped, skipped, unreadable

MAIL_DIRECTORY = "dbox-Mails"  # within the directory of a folder
COPY_OUT = "Copy the mail out with `doveadm backup -u USER maildir:NEW-FOLDER` and use the copy."

_FILE_HEADER = re.compile(rb"2 M[0-9a-f]{1,4} C[0-9a-f]{1,16}[^\n]{0,200}\n(?=\x01\x02|\Z)")
_RECORD_HEADER = re.compile(rb"\x01\x02N[ 0-9a-f]{10}([0-9A-Fa-f]{16})\n")
_METADATA = re.compile(rb"\n\x01\x03\n((?>[^\n]++\n)*+)\n")
_MDBOX_NAME = re.compile(r"m\.\d+")


def is_dbox(head: bytes) -> bool:
    return _FILE_HEADER.match(head) is not None


def mdbox_refusal(path: str) -> Skipped | None:
    """Return why a dbox file is skipped, if its name shows that it is part of an mdbox."""
    return _mdbox(path) if _MDBOX_NAME.fullmatch(os.path.basename(path)) else None


def message_in(path: str, data: bytes) -> bytes | Skipped:
    """Return the message in a whole sdbox file. Dovecot may have compressed or encrypted it."""
    record = _RECORD_HEADER.match(data, data.index(b"\n") + 1)
    end = min(record.end() + int(record[1], 16), len(data)) if record else 0
    if not record or not (metadata := _METADATA.match(data, end)):
        return unreadable(path, ValueError("its Dovecot record is incomplete"))
    keys = {line[:1] for line in metadata[1].split(b"\n")}
    if b"B" in keys or _RECORD_HEADER.match(data, metadata.end()):  # only mdbox notes the first folder
        return _mdbox(path)
    if b"X" in keys:
        return skipped(path, "dovecot", f"has parts that Dovecot keeps in other files. {COPY_OUT}")
    return data[record.end() : end]


def _mdbox(path: str) -> Skipped:
    return skipped(path, "dovecot", f"is in Dovecot's mdbox format, which mixes all folders. {COPY_OUT}")
