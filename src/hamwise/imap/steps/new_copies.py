"""Deal with the copies that a scan has found: judge new mail, and learn from the user's drags.

Lessons are taught before the copies are saved. Teaching twice is harmless, so a kill loses nothing.
"""

from collections.abc import Mapping
from itertools import accumulate

from hamwise.filter import read
from hamwise.imap.connection.client import DELETED, OWN_KEYWORDS, UNSURE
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
from hamwise.values import Label, Rank

# After this much work the inbox is looked at again, so that a large drag does not hold up new mail.
# It takes a few seconds.
_STEP_MESSAGES, _STEP_BYTES = 500, 64 * MIB

_TRIGGERS: Mapping[Meaning, Trigger] = {
    "provider": "junked_by_provider",
    "spam": "dragged_to_junk",
    "ham": "dragged_from_junk",
    "waiting": "original_remains",
    "unseen_spam": "dragged_to_junk",
    "unidentified": "means_nothing",
    "placed": "kept_by_user",
    "unsure": "judged_unsure",
    "nothing": "means_nothing",
}
_LESSONS: Mapping[Meaning, tuple[Label, Rank, str]] = {
    "spam": ("spam", "stated", "moved to Junk, as spam"),
    "unseen_spam": ("spam", "filed", "moved to Junk before the watcher saw them, as spam"),
    "ham": ("ham", "stated", "moved to {}, as ham"),
}


def handle_some(session: Session) -> bool:
    """Deal with one step's worth of new copies, those in the inbox first. Return False if there are none."""
    for folder in (INBOX, *session.folders.named("junk"), *session.folders.watched):
        found = session.state.in_state("new", folder, _STEP_MESSAGES + len(session.retries))
        if copies := [copy for copy in found if not session.retries.is_waiting(copy)][:_STEP_MESSAGES]:
            sizes = accumulate((copy.size for copy in copies), initial=0)
            handle = _handle_trash if session.folders.side(folder) == "trash" else _handle
            handle(session, [copy for copy, size in zip(copies, sizes, strict=False) if size < _STEP_BYTES])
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


def _handle_trash(session: Session, copies: list[Copy]) -> None:
    """Note the mail that was deleted before the watcher saw it, for `deletions`. Nothing is fetched yet."""
    known = session.state.with_keys([copy.key for copy in copies])
    unseen = [copy for copy in copies if len(known.get(copy.key, [])) == 1 and not copy.was_read]
    session.state.save([after(c, "deleted_unseen" if c in unseen else "means_nothing") for c in copies])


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
    for meaning, (label, rank, what) in _LESSONS.items():
        if found := meanings[meaning]:
            lessons = ((read(bodies[copy].raw), label) for copy in found)
            session.teach(lessons, rank, what.format(copies[0].folder))
    if not session.dry_run:
        # Left on, a keyword would make a later drag look like our own move.
        rescued = meanings["ham"]
        outside = [c for c in (*rescued, *meanings["nothing"], *meanings["placed"]) if c.side == "kept"]
        for keyword in OWN_KEYWORDS:
            marked = rescued if keyword == UNSURE else outside
            session.server.try_keyword(
                [copy for copy in marked if keyword.lower() in bodies[copy].flags], keyword, on=False
            )

    settled = judge(session, [bodies[copy]._replace(copy=copy) for copy in meanings.pop("arrival", [])])
    # Such a copy keeps the side that it came from, so that a further move to the inbox is a rescue.
    meanings["unidentified"] = [copy._replace(side="junk") for copy in meanings["unidentified"]]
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
    telling = {
        key
        for state in (session.state, *session.others.states())
        for key, alike in state.with_keys([copy.key for copy in copies]).items()
        if any(other.side in ("junk", "unsure") for other in alike)
    }
    return [copy for copy in copies if copy.key in telling or not copy.key]


def _was_there_before_our_move(session: Session, copy: Copy) -> bool:
    """Return whether a server delivered the message to this folder too, before we junked the inbox's copy."""
    moved = (other for other in same_delivery(session, copy) if other.state in ("moving", "moved"))
    return copy.folder != INBOX and copy.side == "kept" and any(other.time > copy.time for other in moved)
