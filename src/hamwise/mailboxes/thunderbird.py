"""Read Thunderbird's index of an IMAP or Exchange folder, which says what the folder still holds.

When mail leaves such a folder, Thunderbird leaves its copy in the mbox file, unmarked, until the folder is
compacted. Only the index (`NAME.msf`) shows that it has gone.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from hamwise import limits
from hamwise.mailboxes import marks, mork

MAX_FOLDER_INDEX_BYTES = 512 * limits.MIB  # an index takes under 1 KB for each message

_MESSAGES = b"ns:msg:db:row:scope:msgs:all", 1
_FOLDER = b"ns:msg:db:row:scope:dbfolderinfo:all", 1
_COLUMNS = set(b"message-id flags storeToken msgOffset X-GM-LABELS numMsgs onlineName ewsId".split())
_DOWNLOADED = 0x80  # the flag of a message whose body is in the mbox file
_OWN_MAIL_LABEL = re.compile(rb"\\(Sent|Draft)")


class FolderIndex(NamedTuple):
    """The messages that a folder holds. Each maps to "Sent" or "Draft" if Gmail labels it so, else to ""."""

    is_on_server: bool  # the folder has a name or an id there
    by_offset: dict[int, str]  # by the position of its `From ` line in the mbox file
    by_message_id: dict[bytes, str]

    def find(self, offset: int, raw: bytes) -> str | None:
        """Return the entry for the message at `offset` in the mbox, or None if the folder has lost it."""
        if offset in self.by_offset:
            return self.by_offset[offset]
        return self.by_message_id.get(marks.message_id(raw))  # the file may have changed since it was indexed


def read_index(read: Callable[[int], bytes]) -> FolderIndex | None:
    """Parse an `.msf` file. Return None if it is damaged or too large, or has no list of messages."""
    chunks, size = [], 0
    while chunk := read(limits.MIB):
        if (size := size + len(chunk)) > MAX_FOLDER_INDEX_BYTES:
            return None
        chunks.append(chunk)
    try:
        return _index(mork.tables(b"".join(chunks), _COLUMNS))
    except ValueError:
        return None


def _index(tables: dict[mork.Key, list[mork.Cells]]) -> FolderIndex | None:
    folder = next(iter(tables.get(_FOLDER, ())), {})
    if _MESSAGES not in tables and folder.get(b"numMsgs") != b"0":
        return None
    index = FolderIndex(bool(folder.get(b"onlineName") or folder.get(b"ewsId")), {}, {})
    for row in tables.get(_MESSAGES, ()):
        flags = int(row.get(b"flags") or b"0", 16)
        if flags & (marks.MOZILLA_EXPUNGED | marks.MOZILLA_IMAP_DELETED):
            continue
        label = _OWN_MAIL_LABEL.search(row.get(b"X-GM-LABELS", b""))
        entry = label[1].decode() if label else ""
        if message_id := row.get(b"message-id"):
            index.by_message_id[message_id] = entry
        if row.get(b"storeToken", b"").isdigit():
            index.by_offset[int(row[b"storeToken"])] = entry
        elif flags & _DOWNLOADED and row.get(b"msgOffset"):  # older versions write only this
            index.by_offset[int(row[b"msgOffset"], 16)] = entry
    return index
