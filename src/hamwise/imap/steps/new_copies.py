"""Deal with the copies that a scan has found: judge new mail, and learn from the user's drags.

Lessons are taught before the copies are saved. Teaching twice is harmless, so a kill loses nothing.
"""

from collections.abc import Mapping
from itertools import accumulate

from hamwise.filter import read
from hamwise.imap.connection.client import DELETED, FILED, UNSURE
from hamwise.imap.connection.fetching import Fetched, fetch_bodies
from hamwise.imap.session import Session
from hamwise.imap.steps.arrivals import judge
from hamwise.imap.tracking.drags import Meaning, find_meanings, has_waited_enough
from hamwise.imap.tracking.fingerprints import identified
from hamwise.imap.tracking.folders import INBOX
from hamwise.imap.tracking.match_copies import find_origins, marks_of, same_delivery
from hamwise.imap.tracking.states import Trigger, after
from hamwise.limits import MIB
from hamwise.store.watcher.state import Copy

# After this much work the inbox is looked at again, so that a large drag does not hold up new mail.
# It is a judgement of a few seconds' work.
_STEP_MESSAGES, _STEP_BYTES = 500, 64 * MIB

_TRIGGERS: Mapping[Meaning, Trigger] = {
    "provider": "junked_by_provider",
    "spam": "dragged_to_junk",
    "ham": "dragged_from_junk",
    "waiting": "original_remains",
    "trashed": "means_nothing",
    "nothing": "means_nothing",
}


def handle_some(session: Session) -> bool:
    """Deal with one step's worth of new copies, those in the inbox first. Return False if there are none."""
    for folder in (INBOX, *session.folders.named("junk"), *session.folders.watched):
        found = session.state.in_state("new", folder, _STEP_MESSAGES + len(session.retries))
        if copies := [copy for copy in found if not session.retries.is_waiting(copy)][:_STEP_MESSAGES]:
            sizes = accumulate((copy.size for copy in copies), initial=0)
            _handle(session, [copy for copy, size in zip(copies, sizes, strict=False) if size < _STEP_BYTES])
            return True
    return False


def end_waiting(session: Session) -> None:
    """Have a waiting copy looked at again once an original has gone, or its time is up."""
    originals = {
        copy: [other for other in same_delivery(session, copy) if _is_on_other_side(session, other, copy)]
        for copy in session.state.in_state("waiting")
    }
    present = session.server.present({other for others in originals.values() for other in others})
    session.state.save(
        [
            after(copy, "wait_ended")
            for copy, others in originals.items()
            if has_waited_enough(copy) or not others or not all(other in present for other in others)
        ]
    )


def _is_on_other_side(session: Session, other: Copy, copy: Copy) -> bool:
    return not other.followed and session.folders.side(other.folder) != copy.side


def _handle(session: Session, copies: list[Copy]) -> None:
    """Deal with new copies that are all in one folder. Those that the server refuses stay new."""
    bodies: dict[Copy, Fetched] = {}
    for fetched in fetch_bodies(session, _worth_fetching(session, copies)):
        copy = identified(fetched.copy, fetched.raw)
        if DELETED not in fetched.flags and not _was_there_before_our_move(session, copy):
            bodies[copy] = fetched

    marks = {copy: marks_of(fetched) for copy, fetched in bodies.items()}
    origins = find_origins(session, marks)
    marks = {copy: found for copy, found in marks.items() if not session.retries.is_waiting(copy)}
    meanings = find_meanings(session, marks, origins)
    if dragged := meanings["spam"]:
        lessons = (read(bodies[copy].raw) for copy in dragged)
        session.teach(((reading, "spam") for reading in lessons), "stated", "moved to Junk, as spam")
    if rescued := meanings["ham"]:
        lessons = (read(bodies[copy].raw) for copy in rescued)
        what = f"moved to {copies[0].folder}, as ham"
        session.teach(((reading, "ham") for reading in lessons), "stated", what)
    if not session.dry_run:
        # Left on, the keyword would make a later drag to Junk look like our own move.
        outside = [
            copy for copy in (*rescued, *meanings["nothing"]) if copy.side != "junk" and copy in origins
        ]
        session.server.try_keyword((copy for copy in outside if marks[copy].filed), FILED, on=False)
        unsure = [copy for copy in rescued if UNSURE.lower() in bodies[copy].flags]
        session.server.try_keyword(unsure, UNSURE, on=False)

    settled = judge(session, [(copy, bodies[copy].raw) for copy in meanings.pop("arrival", [])])
    meanings["trashed"] = [copy._replace(side="junk") for copy in meanings["trashed"]]
    for meaning, found in meanings.items():
        settled += [after(copy, _TRIGGERS[meaning]) for copy in found]
    turn = session.state.next_turn()
    rows = {
        copy.number: after(copy, "means_nothing") for copy in copies if not session.retries.is_waiting(copy)
    }
    rows |= {copy.number: copy._replace(turn=turn) for copy in settled}
    for copy in marks.keys() & origins.keys():
        rows |= {other.number: other._replace(followed=True) for other in origins[copy].departed}
    session.state.save([*rows.values()])


def _worth_fetching(session: Session, copies: list[Copy]) -> list[Copy]:
    """Leave out mail that has only ever been in ordinary folders, as it can teach nothing."""
    if copies[0].folder == INBOX or copies[0].side != "kept":
        return copies
    telling = {key for key, side in session.state.sides([copy.key for copy in copies]) if side != "kept"}
    return [copy for copy in copies if copy.key in telling or not copy.key]


def _was_there_before_our_move(session: Session, copy: Copy) -> bool:
    """Return whether a server delivered the message to this folder too, before we junked the inbox's copy."""
    moved = (other for other in same_delivery(session, copy) if other.state in ("moving", "moved"))
    return copy.folder != INBOX and copy.side == "kept" and any(other.time > copy.time for other in moved)
