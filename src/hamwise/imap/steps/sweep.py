"""Clean the inbox that is already there, and take that back."""

from collections import Counter

from hamwise.filter import deliver, read
from hamwise.imap.connection.client import DELETED, VALUED
from hamwise.imap.connection.fetching import fetch_bodies
from hamwise.imap.session import Session
from hamwise.imap.tracking.fingerprints import identified
from hamwise.imap.tracking.folders import INBOX
from hamwise.imap.tracking.states import after
from hamwise.review import suspects
from hamwise.store.watcher.state import Copy
from hamwise.values import Reading
from hamwise.wording import counted

# Copies in the other states are being dealt with, or are in the inbox by the user's own act.
_SWEPT_STATES = ("old", "done", "candidate", "assumed", "unsure")


def sweep(session: Session) -> None:
    """Judge the mail that lies in the inbox, and ask for its spam to be moved to Junk."""
    spam_filter, junk = session.spam_filter, session.folders.junk
    copies = [copy for copy in session.state.in_folder(INBOX) if copy.state in _SWEPT_STATES]
    set_aside = {one.id for one in suspects.listed(spam_filter) if one.label == "ham" and not one.counts}
    misfiled: dict[Copy, Reading] = {}
    judged = caught = spared = 0
    for copy, raw, flags in fetch_bodies(session, copies):
        if DELETED in flags:
            continue
        judged += 1
        reading = read(raw)._replace(flagged=bool(flags & VALUED or copy.by_hand))
        verdict = spam_filter.classify(reading)
        if verdict.label != "spam":
            spared += verdict.reason in ("flagged", "marked-ham") and verdict.log_odds >= verdict.cutoff
            continue
        caught += 1
        session.tell_verdict(reading, verdict, junk if session.dry_run else "")
        if session.dry_run:
            continue
        if reading.id in set_aside:
            misfiled[identified(copy, raw)] = reading
        else:
            _ask_for_move(session, identified(copy, raw), reading)
    _sweep_suspects(session, misfiled)
    line = f"The sweep judged {counted(judged, 'message')} in the inbox, and found {caught:,} spam to move."
    if spam_filter.status().missing:
        line += " hamwise has too few lessons to judge by: see `hamwise status`."
    if spared:
        line += f" It leaves {spared:,} more that you have answered, flagged or called ham."
    if refused := sum(map(session.retries.is_waiting, copies)):
        line += f" It could not fetch {counted(refused, 'message')}: sweep again later."
    session.tell("note", line)


def _sweep_suspects(session: Session, misfiled: dict[Copy, Reading]) -> None:
    """Sweep spam that was learned as ham only because it lay in the inbox, and forget those lessons.

    They have no part in the weights, but the review page would take each for a rescue from Junk.
    """
    if not misfiled:
        return
    note = f"watch {session.name}: suspects swept to Junk"
    # Forgetting also erases a message from the history, so it comes first.
    change = session.spam_filter.forget_ids({r.id for r in misfiled.values()}, note=note, origin="watcher")
    for copy, reading in misfiled.items():
        _ask_for_move(session, copy, reading)
    forgotten = counted(change.forgotten, "suspect")
    session.tell("note", f"Forgot the ham label of {forgotten} that the sweep moves (batch {change.batch}).")


def _ask_for_move(session: Session, copy: Copy, reading: Reading) -> None:
    deliver(session.spam_filter, reading, source=session.source)  # so that the review page can correct it
    session.state.save_swept([after(copy, "move_wanted")._replace(target=session.folders.junk)])


def undo_sweep(session: Session) -> None:
    """Ask for all swept mail that is still in Junk to be moved back. That is no lesson."""
    state, swept = session.state, Counter(session.state.swept())
    known = {message: state.with_key(*message) for message in swept}
    in_junk = session.server.present(
        copy
        for copies in known.values()
        for copy in copies
        if session.folders.side(copy.folder) == "junk" and copy.state != "moving"
    )
    returning: list[Copy] = []
    for message, copies in known.items():
        returning += [copy for copy in copies if copy in in_junk][: swept[message]]
    if session.dry_run:
        session.tell("note", f"Would move {counted(len(returning), 'message')} back to the inbox.")
    else:
        # Swept mail that has not reached Junk yet stays in the inbox. Mail in mid-move stays on the list.
        unmoved = [c for copies in known.values() for c in copies if (c.folder, c.state) == (INBOX, "due")]
        unseen = {copy.key for copy in (*state.in_state("new"), *state.in_state("moving"))}
        state.save_unswept(
            [
                *(after(copy, "left_in_place") for copy in unmoved),
                *(after(copy, "move_wanted")._replace(target=INBOX) for copy in returning),
            ],
            [id for key, id in swept if key not in unseen],
        )
        line = f"Of {counted(swept.total(), 'message')} swept, {len(returning):,} can go back to the inbox."
        session.tell("note", line if swept else "No sweep has moved any mail.")
