"""Fetch messages and their header fields, so that one which the server refuses holds up no others."""

import time
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from hamwise.imap.connection.client import GROUP_UIDS, Flags, Items, Server, content_of, flags_of
from hamwise.imap.connection.failures import Busy, Refused
from hamwise.imap.session import Session
from hamwise.imap.tracking.fingerprints import LISTED_FIELDS, key_of, sender_and_list
from hamwise.limits import MIB
from hamwise.slices import in_slices
from hamwise.store.watcher.state import Copy
from hamwise.wording import counted

MAX_FETCH_BYTES = 64 * MIB  # of one message, which is judged on that much; Gmail accepts 50 MB
_GROUP_BYTES = 8 * MIB  # of the bodies asked for at once; it bounds the memory in use
# After this many refusals in a row the fault is taken to be the server's, not the messages'.
_MAX_REFUSALS = 10
_FACTS = ("RFC822.SIZE", "INTERNALDATE")
_KEY_ITEM = f"BODY.PEEK[HEADER.FIELDS ({b' '.join(LISTED_FIELDS).decode()})]"
_NOTHING_SENT = "The server sent no content."


class Listed(NamedTuple):
    """What is known of a message before its body is fetched."""

    uid: int
    key: str
    size: int
    arrived: float
    flags: Flags
    sender: str
    list_address: str


class Fetched(NamedTuple):
    copy: Copy
    raw: bytes
    flags: Flags


def fetch_listing(server: Server, first_uid: int, limit: int) -> list[Listed]:
    """List the open folder from this UID on. A message whose header is refused gets an empty key."""
    uids, listed = server.new_uids(first_uid, limit), []
    for group in in_slices(uids, GROUP_UIDS):
        found, refused = _fetch_each(server, group, (*_FACTS, _KEY_ITEM), ())
        found |= server.fetch([*refused], *_FACTS)
        missing = set(group).difference(found)
        if missing and missing.intersection(server.new_uids(min(missing), limit)):  # and not just deleted
            raise Refused(_NOTHING_SENT)
        for uid, items in sorted(found.items()):
            fields, arrived = content_of(items), items.get(b"INTERNALDATE")
            listed.append(
                Listed(
                    *(uid, key_of(fields) if fields else "", items.get(b"RFC822.SIZE", 0)),
                    *(arrived.timestamp() if arrived else time.time(), flags_of(items)),
                    *sender_and_list(fields),
                )
            )
    return listed


def fetch_headers(server: Server, uids: list[int]) -> tuple[list[bytes], list[str]]:
    """Return the whole headers of these messages of the open folder, and the reason for each refusal."""
    try:
        found, refused = _fetch_each(server, uids, ["BODY.PEEK[HEADER]"], ())
    except _TooManyRefusals as error:  # the caller can go on without these
        raise Refused(str(error)) from None
    return [header for items in found.values() if (header := content_of(items))], [*refused.values()]


def fetch_bodies(session: Session, copies: Iterable[Copy]) -> Iterator[Fetched]:
    """Yield these messages. The caller may turn to another folder between any two.

    One that is left out has either gone or been refused. If it was refused, that has been reported,
    and `session.retries.is_waiting(copy)` is true.
    """
    wanted = [copy for copy in copies if not session.retries.is_waiting(copy)]
    for here in session.server.in_each_folder(wanted):
        for group in _by_size(here.values()):
            for still_here in session.server.in_each_folder(group):
                yield from _fetch_group(session, still_here)


def _fetch_group(session: Session, group: dict[int, Copy]) -> list[Fetched]:
    """Fetch copies of the open folder, and put off those that are there but do not come."""
    server, is_huge = session.server, any(copy.size > MAX_FETCH_BYTES for copy in group.values())
    item = f"BODY.PEEK[]<0.{MAX_FETCH_BYTES}>" if is_huge else "BODY.PEEK[]"
    known_bad = [uid for uid, copy in group.items() if session.retries.times(copy)]
    try:
        found, refused = _fetch_each(server, [*group], [item], known_bad)
    except _TooManyRefusals as error:
        session.retries.put_off([group[uid] for uid in error.uids], str(error))
        raise
    bodies = {uid: raw for uid, items in found.items() if (raw := content_of(items))}
    if missing := [
        copy for uid, copy in group.items() if uid not in bodies and (copy.size or uid in refused)
    ]:
        server.open(missing[0].folder)  # to hear of messages that were deleted meanwhile
        if stuck := list(server.present(missing)):
            what = f'{counted(len(stuck), "message")} in "{stuck[0].folder}" could not be fetched'
            session.put_off(stuck, f"{what}. {refused.get(stuck[0].uid, _NOTHING_SENT)}")
    return [Fetched(group[uid], raw, flags_of(found[uid])) for uid, raw in bodies.items()]


class _TooManyRefusals(Busy):
    def __init__(self, cause: str, uids: list[int]) -> None:
        super().__init__(f"Mail cannot be fetched just now. {cause}")
        self.uids = uids


def _fetch_each(
    server: Server, uids: list[int], items: Sequence[str], known_bad: Sequence[int]
) -> tuple[dict[int, Items], dict[int, str]]:
    """Fetch in one command or, if that is refused, one by one. Return the answers and the refusals."""
    try:
        return server.fetch(uids, *items), {}
    except Refused as error:
        if len(uids) == 1:
            return {}, {uids[0]: str(error)}
    found: dict[int, Items] = {}
    refused: dict[int, str] = {}
    in_a_row = 0
    for uid in uids:
        try:
            found |= server.fetch([uid], *items)
            in_a_row = 0
        except Refused as error:
            refused[uid] = str(error)
            in_a_row += uid not in known_bad
            if in_a_row == _MAX_REFUSALS:
                raise _TooManyRefusals(str(error), [*refused]) from None
    return found, refused


def _by_size(copies: Iterable[Copy]) -> Iterator[list[Copy]]:
    group: list[Copy] = []
    size = 0
    for copy in copies:
        if group and (size + copy.size > _GROUP_BYTES or len(group) == GROUP_UIDS):
            yield group
            group, size = [], 0
        group.append(copy)
        size += copy.size
    if group:
        yield group
