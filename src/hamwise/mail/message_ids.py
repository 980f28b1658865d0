"""Read a message's own id, the ids of the messages that it answers, and the list that it came through.

Ids are handed out as hashes. Whoever knows the id of a user's message can pose as its answer, so no store
or export holds one.
"""

import hashlib
import re
from functools import lru_cache

from hamwise.mail.addresses import address_of
from hamwise.mail.header import Header

_ID = re.compile(rb"<([^<>]{1,998}+)>")
_MAX_REFERENCES = 10  # the user's own message is nearly always the last or the one before


def own_id(header: Header) -> str:
    """Return the hash of the Message-ID, or "" if there is none."""
    return next(iter(hashed_ids(header.raw(b"message-id"))), "")


def referenced_ids(header: Header) -> tuple[str, ...]:
    """Return the hashes of the ids in In-Reply-To and References: the thread's first, and its latest."""
    ids = _ids(header.raw(b"references")) + _ids(header.raw(b"in-reply-to"))
    del ids[1 : 1 - _MAX_REFERENCES]
    return _hashes(ids)


def hashed_ids(value: bytes) -> tuple[str, ...]:
    """Return the hashes of the ids in a field."""
    return _hashes(_ids(value))


def list_address(header: Header) -> str:
    """Return the address for posts to the list that a message came through, or "" if there is none."""
    return _posting_address(header.raw(b"list-post"))


@lru_cache(maxsize=256)
def _posting_address(value: bytes) -> str:
    found = re.search(rb"(?i)<mailto:([^?>]++)", value)
    return address_of(found[1].decode(errors="replace")) if found else ""


def _ids(value: bytes) -> list[bytes]:
    """Return the ids in a field. Some programs leave out the brackets, and some fold an id in the middle."""
    return [b"".join(id.split()) for id in _ID.findall(value)] or value.split()


def _hashes(ids: list[bytes]) -> tuple[str, ...]:
    return tuple({hashlib.blake2b(id.lower(), digest_size=16).hexdigest(): None for id in ids if id})
