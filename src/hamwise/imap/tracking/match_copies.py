"""Recognise a message that turns up in a folder as one that was seen elsewhere.

A move gives a message a new UID and leaves no trace of where it came from, so copies are matched by
content: by `key` at first, and then by `id`, `route` and `envelope`, which need the body.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from hamwise.imap.connection.client import FILED, OWN_KEYWORDS, SEEN, Flags
from hamwise.imap.connection.fetching import Fetched, fetch_bodies
from hamwise.imap.session import Session
from hamwise.imap.tracking.fingerprints import identified
from hamwise.mail.header import split_part
from hamwise.store.watcher.state import Copy

# Different messages share a key only if someone makes them. These bound the work for that case.
_MAX_ALIKE = 2_000  # copies with one key that are looked for on the server
_MAX_COMPARED = 3  # of them that are fetched for one new copy


class Marks(NamedTuple):
    """Signs on a new copy that it has not come straight from the delivery of mail."""

    filed: bool  # it has the keyword that a watcher sets on the mail that it moves to Junk
    handled: bool  # it has been read, been given one of our keywords, or been uploaded by mbsync


class Origin(NamedTuple):
    """The earlier copies of a new one."""

    copy: Copy  # the one that it most likely came from
    departed: list[Copy]  # those that have left their places and have not been found again
    present: dict[Copy, Flags]  # those that are still in place

    @property
    def has_left(self) -> bool:
        return bool(self.departed)


def marks_of(fetched: Fetched) -> Marks:
    header, _ = split_part(fetched.raw, 0, len(fetched.raw), 0)
    handled = fetched.flags & {SEEN, *map(str.lower, OWN_KEYWORDS)} or header.raw(b"x-tuid")
    return Marks(FILED.lower() in fetched.flags, bool(handled))


def same_delivery(session: Session, copy: Copy) -> list[Copy]:
    """Return the other copies that are known to be of this delivery of this message, the latest first."""
    return [
        other
        for other in session.state.with_key(copy.key, copy.id)
        if other.number != copy.number
        and other.route == copy.route
        and (other.envelope == copy.envelope or not (other.envelope and copy.envelope))
    ]


def unfetched(session: Session, copy: Copy) -> list[Copy]:
    """Return the latest copies that have this one's key and have never been fetched."""
    return session.state.with_key(copy.key, "")[:_MAX_COMPARED]


def find_origins(session: Session, copies: Mapping[Copy, Marks]) -> dict[Copy, Origin]:
    """Find where each new copy was seen before, if anywhere.

    A copy is put off if an earlier one had to be fetched for comparison, and the server refused.
    """
    _identify_alike(session, copies, only_new=True)
    origins = _known_origins(session, copies)
    unexplained = {
        copy: marks for copy, marks in copies.items() if not (copy in origins and origins[copy].has_left)
    }
    if _identify_alike(session, unexplained, only_new=False):
        origins |= _known_origins(session, unexplained)
    return origins


def _known_origins(session: Session, copies: Mapping[Copy, Marks]) -> dict[Copy, Origin]:
    earlier = {
        copy: [other for other in same_delivery(session, copy) if _may_precede(other, copy)]
        for copy in copies
    }
    # Where the watcher itself has moved the message here, there is no need to ask the server.
    own = {
        copy: [other for other in others if _moves_to(other, copy)][-1:] for copy, others in earlier.items()
    }
    present = session.server.present(
        {other for copy, others in earlier.items() for other in others if other not in own[copy]}
    )
    origins = {}
    for copy, others in earlier.items():
        here = {other: present[other] for other in others if other in present and other not in own[copy]}
        departed = own[copy] + [
            other for other in others if other not in own[copy] and _has_left(other, here, copies[copy])
        ]
        # A move within one side teaches nothing, so that explanation is preferred.
        likely = sorted(departed, key=lambda other: other.side != copy.side)
        likely += sorted(here, key=lambda other: other.side == copy.side)
        if likely:
            origins[copy] = Origin(likely[0], departed, here)
    return origins


def _may_precede(other: Copy, copy: Copy) -> bool:
    """Return whether `copy` can have come from `other`.

    Of two new copies, the one in Junk is taken for the first, as a mistake in that direction junks nothing.
    """
    if other.state == "new":
        return other.side == "junk" != copy.side and not other.followed
    return other.state != "waiting" and not other.followed


def _moves_to(other: Copy, copy: Copy) -> bool:
    """Return whether the watcher has moved `other` to where `copy` is."""
    return other.state in ("moving", "moved") and (other.target, other.side) == (copy.folder, copy.side)


def _has_left(other: Copy, present: Collection[Copy], marks: Marks) -> bool:
    if other.state in ("moving", "moved") and any(_moves_to(other, landed) for landed in present):
        return False  # the watcher moved it, and it is still where it was put
    # If our move was cut short, only the keyword shows that the new copy has been through Junk.
    return other not in present or (other.state == "moving" and marks.filed)


def _identify_alike(session: Session, copies: Mapping[Copy, Marks], *, only_new: bool) -> bool:
    """Identify the unfetched copies that share a key with these, and return whether there were any.

    Those that are still there are fetched. One that has gone is taken to be the same message as the new
    copy, unless that looks like a delivery of its own.
    """
    by_key: dict[str, list[Copy]] = defaultdict(list)
    for copy in copies:
        by_key[copy.key].append(copy)
    alike = {
        key: [
            old
            for old in session.state.with_key(key, "")
            if _may_precede(old, new[0]) and (old.state == "new") == only_new
        ][:_MAX_ALIKE]
        for key, new in by_key.items()
    }
    present = session.server.present(old for olds in alike.values() for old in olds)
    found: list[Copy] = []
    compared: dict[Copy, list[Copy]] = {}
    for key, new in by_key.items():
        here, gone = [old for old in alike[key] if old in present], set(alike[key]).difference(present)
        for copy in new:
            fitting = [old for old in gone if copies[copy].handled or _is_unchanged(old, copy)]
            if fitting:
                gone.remove(old := _nearest(fitting, copy)[0])
                found.append(old._replace(id=copy.id, route=copy.route, envelope=copy.envelope))
            else:
                compared[copy] = _nearest(here, copy)
    wanted = {old for olds in compared.values() for old in olds}
    found += [identified(old, raw) for old, raw, _ in fetch_bodies(session, wanted)]
    session.state.save(found)
    if stuck := [copy for copy, olds in compared.items() if any(map(session.retries.is_waiting, olds))]:
        session.retries.put_off(stuck, session.retries.problem)
    return bool(found)


def _is_unchanged(old: Copy, copy: Copy) -> bool:
    """Return whether the copy has the date and size that a move by the server would have kept."""
    return (old.arrived, old.size) == (copy.arrived, copy.size)


def _nearest(olds: Iterable[Copy], copy: Copy) -> list[Copy]:
    return sorted(olds, key=lambda old: (abs(old.size - copy.size), -old.turn))[:_MAX_COMPARED]
