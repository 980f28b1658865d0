"""Move messages on the server, so that a cut line or a kill at any step loses and doubles nothing.

A move is written down before it is made. If it was cut short, the folders show how far it got.
"""

import time
from collections import defaultdict
from collections.abc import Collection

from hamwise.errors import InputError
from hamwise.imap.connection.client import FILED, JUNK, RETURNED, UNSURE, VALUED, by_folder
from hamwise.imap.connection.failures import Refused
from hamwise.imap.session import Session
from hamwise.imap.steps.retries import move_task
from hamwise.imap.tracking.folders import INBOX
from hamwise.imap.tracking.match_copies import same_delivery
from hamwise.imap.tracking.states import after
from hamwise.store.ledger import own_moves
from hamwise.store.watcher.state import Copy
from hamwise.values import Label
from hamwise.wording import counted

# A server's rule may teach hamwise whatever enters or leaves Junk, so our own moves are marked in the store.
_GROUP = 50  # messages in one command, as such a rule may take a second over each
_MARK_SECONDS = 900  # how long the mark lasts during a move, which is longer than any move
_ECHO_SECONDS = 60  # how long it lasts afterwards, for a rule that teaches in the background


def make_moves(session: Session) -> bool:
    """Make the moves that are due, and finish those that were cut short.

    Return False if there was nothing to do. After True, scan the folders before calling again.
    """
    begun = session.state.in_state("moving")
    # Copies of one message go one at a time, or after a cut we could not tell which had arrived.
    due = {copy.id: copy for copy in session.state.in_state("due")}
    for copy in begun:
        due.pop(copy.id, None)
    # How far a move got is known only once every new copy that may be its result has been looked at.
    unseen = {copy.key for copy in session.state.in_state("new")} if begun else set()
    jobs = [(_resume, copy) for copy in begun if not unseen & {copy.key, ""}]
    groups = defaultdict(list)
    for job, copy in [*jobs, *((_move, copy) for copy in due.values())]:
        groups[job, copy.target].append(copy)

    worked = False
    for (job, target), copies in groups.items():
        if session.retries.is_waiting(move_task(target)):
            continue
        worked = True
        try:
            for group in by_folder(copies, _GROUP):
                job(session, group, target)
        except Refused as error:
            session.put_off([move_task(target)], f'Mail for "{target}" stays where it is for now. {error}')
    return worked


def _move(session: Session, due: list[Copy], target: str) -> None:
    """Move copies of one folder, except those that have gone, or that the user has since shown to want."""
    server, side = session.server, session.folders.side(target)
    if target not in session.folders.roles:  # the settings have changed since
        session.state.save(
            [after(copy, "target_withdrawn" if copy.folder == INBOX else "left_in_place") for copy in due]
        )
        return
    stated = {} if side == "kept" else session.spam_filter.labels([copy.id for copy in due], rank="stated")
    present = server.present(copy for copy in due if stated.get(copy.id) != "ham")
    copies = [c for c, flags in present.items() if side == "kept" or c.id in stated or not flags & VALUED]
    session.state.save([after(copy, "left_in_place") for copy in due if copy not in copies])
    if not copies:
        return
    if side != "unsure":
        ids, label = [copy.id for copy in copies], _echo_label(session, target)
        own_moves.mark(session.spam_filter.store, ids, label, _MARK_SECONDS, _owners(session))
    if server.can_move:
        turn, now = session.state.next_turn(), time.time()
        copies = [
            after(copy, "move_begun")._replace(side=side, turn=turn, time=now, followed=False)
            for copy in copies
        ]
        session.state.save(copies)
        _transfer(session, copies, target)
    else:
        _only_mark(session, copies, target)
    if side != "unsure":
        _end_marks(session, copies, _ECHO_SECONDS)


def _transfer(session: Session, copies: list[Copy], target: str) -> None:
    server = session.server
    if keyword := _keyword(session, copies[0]):
        server.try_keyword(copies, keyword)
    if not (uids := server.writable(copies)):
        return  # the next scan finds their new UIDs
    try:
        server.transfer("move" if server.has("MOVE") else "copy", uids, target)
    except Refused:
        # A refused MOVE may have moved some, so they stay `moving` until `_resume` has looked.
        _withdraw_marks(session, server.present(copies))
        raise
    if not server.has("MOVE"):
        server.remove_originals(uids)
    _confirm(session, copies, target)


def _keyword(session: Session, moving: Copy) -> str:
    """Return the keyword by which a server's rule, or another watcher, can tell that this move is ours."""
    if moving.side == "kept":
        return RETURNED if session.folders.side(moving.folder) == "junk" else ""
    return FILED if moving.side == "junk" else UNSURE


def _only_mark(session: Session, copies: list[Copy], target: str) -> None:
    """Set a keyword in place of a move, on a server that cannot move mail safely."""
    if keyword := {"junk": JUNK, "unsure": UNSURE}.get(session.folders.side(target)):
        session.server.set_keyword(copies, keyword)
        line = (
            f"Marked {counted(len(copies), 'message')} with {keyword}: this server cannot move mail safely."
        )
        session.tell("marked", line, keyword=keyword, ids=[copy.id for copy in copies])
    session.state.save([after(copy, "left_in_place") for copy in copies])


def _resume(session: Session, begun: list[Copy], target: str) -> None:
    """Finish moves that were cut short: remove an original that was copied, and retry one that was not."""

    def results(copy: Copy) -> list[Copy]:
        later = [other for other in same_delivery(session, copy) if other.turn > copy.turn]
        return [other for other in later if other.folder == target or other.state == "rescued"]

    left_behind = list(session.server.flags(begun))
    doubled = [copy for copy in left_behind if session.server.present(results(copy))]
    if doubled and (uids := session.server.writable(doubled)):
        session.server.remove_originals(uids)
    unmoved = [copy for copy in left_behind if copy not in doubled]
    _withdraw_marks(session, [after(copy, "move_failed") for copy in unmoved])
    if moved := [copy for copy in begun if copy not in unmoved]:
        _end_marks(session, moved, _ECHO_SECONDS)
        _confirm(session, moved, target)


def _withdraw_marks(session: Session, copies: Collection[Copy]) -> None:
    """Save copies whose move was not made, and unmark them, so that a drag of one counts as the user's."""
    if copies:
        for keyword in (FILED, RETURNED):
            marked = [copy for copy in copies if _keyword(session, copy) == keyword]
            session.server.try_keyword(marked, keyword, on=False)
        _end_marks(session, copies, 0)
        session.state.save([copy._replace(side=session.folders.side(copy.folder)) for copy in copies])


def _confirm(session: Session, copies: list[Copy], target: str) -> None:
    session.state.save([after(copy, "move_confirmed") for copy in copies])
    line = f"Moved {counted(len(copies), 'message')} to {target}."
    session.tell("moved", line, folder=target, ids=[copy.id for copy in copies])


def _end_marks(session: Session, copies: Collection[Copy], seconds: float) -> None:
    for target in {copy.target for copy in copies}:
        ids, label = [copy.id for copy in copies if copy.target == target], _echo_label(session, target)
        own_moves.shorten(session.spam_filter.store, ids, label, seconds, _owners(session))


def _echo_label(session: Session, target: str) -> Label:
    """Return what a server's rule would teach for a move to this folder."""
    return "spam" if session.folders.side(target) == "junk" else "ham"


def _owners(session: Session) -> list[str]:
    """Return the models that a server's rule could teach for this mailbox: ours, and that of its login."""
    try:
        return [session.spam_filter.model, session.spam_filter.for_user(session.account.username).model]
    except InputError:  # the login is no name that a user could have
        return [session.spam_filter.model]
