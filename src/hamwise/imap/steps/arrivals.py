"""Judge the mail that has arrived in the inbox, and decide what becomes of it."""

from collections.abc import Iterable
from functools import cache

from hamwise.filter import deliver
from hamwise.imap.connection.client import DELETED, UNSURE, VALUED
from hamwise.imap.connection.fetching import Fetched, fetch_bodies
from hamwise.imap.session import Session
from hamwise.imap.tracking.states import after
from hamwise.store.watcher.state import Copy
from hamwise.values import Verdict
from hamwise.verdict.rules import may_be_assumed

_DOUBT = (
    "New mail stays in the inbox if you may have put it there: some mail has left Junk before hamwise saw it."
)


def judge(session: Session, arrivals: Iterable[Fetched]) -> list[Copy]:
    """Give each message a verdict. Return the copies in their next states, for the caller to save."""
    judged, unsure, failed, cause, has_doubt = [], [], [], "", False
    may_come_from_another_account = cache(session.others.have_unexplained_departures)
    for copy, raw, flags in arrivals:
        is_spared = bool(flags & VALUED) or session.state.is_spared_anywhere(copy.id)
        delivery = deliver(session.spam_filter, raw, source=None)  # to see whether it would be moved
        if delivery.reading:
            if not is_spared and _target(session, delivery.verdict):
                is_spared = copy.by_hand or may_come_from_another_account()
                has_doubt = has_doubt or is_spared
            handled = delivery.reading._replace(flagged=is_spared)
            delivery = deliver(session.spam_filter, handled, source=session.source)
        if not (reading := delivery.reading):
            failed.append(after(copy, "verdict_put_off"))
            cause = delivery.cause
            continue
        verdict = delivery.verdict
        # An untrained model leaves even spared mail unsure.
        target = "" if is_spared and verdict.label == "unsure" else _target(session, verdict)
        session.tell_verdict(reading, verdict, target if session.dry_run else "")
        if verdict.label == "ham" and may_be_assumed(verdict.reason):
            judged.append(after(copy, "judged_ham"))
        elif is_spared and not target:
            judged.append(after(copy, "kept_by_user"))
        elif verdict.label == "ham":
            judged.append(after(copy, "left_in_place"))
        elif session.dry_run:
            judged.append(after(copy, "verdict_put_off"))
        elif target:
            judged.append(after(copy, "move_wanted")._replace(target=target))
        else:
            unsure.append(after(copy, "judged_unsure"))
    session.server.try_keyword(unsure, UNSURE)
    if has_doubt:
        session.tell("note", _DOUBT)
    if failed:
        session.put_off(failed, f"New mail stays where it is, to be judged later. {cause}")
    return judged + unsure + failed


def _target(session: Session, verdict: Verdict) -> str:
    return {"spam": session.folders.junk, "unsure": session.folders.unsure}.get(verdict.label, "")


def judge_again(session: Session) -> None:
    """Judge the mail that a failure or a dry run has left."""
    left = set(session.state.in_state("unjudged"))
    judged = judge(session, (one for one in fetch_bodies(session, sorted(left)) if DELETED not in one.flags))
    found = {copy.number for copy in judged}
    gone = [copy for copy in left if copy.number not in found and not session.retries.is_waiting(copy)]
    session.state.save([*judged, *(after(copy, "gone") for copy in gone)])
