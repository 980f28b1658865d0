"""Judge the mail that has arrived in the inbox, and decide what becomes of it."""

from collections.abc import Iterable

from hamwise.filter import deliver
from hamwise.imap.connection.client import DELETED, UNSURE
from hamwise.imap.connection.fetching import fetch_bodies
from hamwise.imap.session import Session
from hamwise.imap.tracking.states import after
from hamwise.store.watcher.state import Copy


def judge(session: Session, arrivals: Iterable[tuple[Copy, bytes]]) -> list[Copy]:
    """Give each message a verdict. Return the copies in their next states, for the caller to save."""
    judged, unsure, failed, cause = [], [], [], ""
    for copy, raw in arrivals:
        delivery = deliver(session.spam_filter, raw, source=session.source)
        if not delivery.reading:
            failed.append(after(copy, "verdict_put_off"))
            cause = delivery.cause
            continue
        label = delivery.verdict.label
        if label != "ham" and session.spam_filter.labels([copy.id]).get(copy.id) == "ham":
            judged.append(after(copy, "left_in_place"))  # the user's word outweighs the model's
            continue
        target = {"spam": session.folders.junk, "unsure": session.folders.unsure}.get(label, "")
        session.tell_verdict(delivery.reading, delivery.verdict, target if session.dry_run else "")
        if label == "ham":
            judged.append(after(copy, "judged_ham"))
        elif session.dry_run:
            judged.append(after(copy, "verdict_put_off"))
        elif target:
            judged.append(after(copy, "move_wanted")._replace(target=target))
        else:
            unsure.append(after(copy, "left_in_place"))
    session.server.try_keyword(unsure, UNSURE)
    if failed:
        session.put_off(failed, f"New mail stays where it is, to be judged later. {cause}")
    return judged + unsure + failed


def judge_again(session: Session) -> None:
    """Judge the mail that a failure or a dry run has left."""
    left = set(session.state.in_state("unjudged"))
    for copy, raw, flags in fetch_bodies(session, sorted(left)):
        if DELETED not in flags:
            left.remove(copy)
            session.state.save(judge(session, [(copy, raw)]))
    session.state.save([after(copy, "gone") for copy in left if not session.retries.is_waiting(copy)])
