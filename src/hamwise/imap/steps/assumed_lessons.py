"""Learn from the verdicts that the user has let stand, so that the model keeps up without corrections."""

import time
from collections.abc import Iterator

from hamwise.filter import read
from hamwise.imap.connection.client import DELETED, SEEN, VALUED
from hamwise.imap.connection.fetching import fetch_bodies
from hamwise.imap.session import Session
from hamwise.imap.tracking.gmail_labels import keys_labelled_away
from hamwise.imap.tracking.match_copies import unfetched
from hamwise.imap.tracking.states import State, after
from hamwise.limits import DAY
from hamwise.store.watcher.state import Copy, Side
from hamwise.values import Label, Reading
from hamwise.verdict.rules import may_be_assumed

KEEP_DAYS = 3  # how long a message must stay put: a weekend, in which to put a wrong verdict right
GIVE_UP_DAYS = 30  # after which a message that is still unread is no longer a candidate
MAX_A_DAY = 20  # lessons of each kind, so that they do not outnumber those that the user has stated
_MAX_LOOKED_FOR = 1_000  # candidates that are looked for on the server at a time, the newest first

_LESSONS: dict[Side, tuple[Label, str]] = {
    "kept": ("ham", "read and kept, as ham"),
    "junk": ("spam", "put in Junk by the provider and left there, as spam"),
}


def learn_assumed(session: Session) -> None:
    """Teach the candidates that have stayed on their side for long enough, up to the daily limit."""
    now, state = time.time(), session.state
    ready = ripe(session, "candidate")
    taken = state.in_state("assumed")
    state.save([after(copy, "expired") for copy in taken if days_old(copy) >= 1])
    for side, (label, what) in _LESSONS.items():
        room = MAX_A_DAY - sum(copy.side == side and days_old(copy) < 1 for copy in taken)
        candidates = [copy for copy in ready if copy.side == side] if room > 0 else []
        lessons: dict[Copy, Reading] = {}
        useless = []
        for copy, reading in _still_standing(session, candidates):
            if _is_worth_learning(session, reading, label):
                lessons[copy] = reading
            else:
                useless.append(after(copy, "means_nothing"))
            if len(lessons) == room:
                break
        if lessons:
            session.teach(((reading, label) for reading in lessons.values()), "assumed", what)
        state.save([*useless, *(after(copy, "learned")._replace(time=now) for copy in lessons)])


def ripe(session: Session, state: State) -> list[Copy]:
    """Return the copies that have been in this state long enough to teach, and expire the too old."""
    copies = session.state.in_state(state)
    session.state.save([after(copy, "expired") for copy in copies if days_old(copy) > GIVE_UP_DAYS])
    ready = (copy for copy in copies if KEEP_DAYS <= days_old(copy) <= GIVE_UP_DAYS)
    return sorted(ready, key=days_old)[:_MAX_LOOKED_FOR]


def days_old(copy: Copy) -> float:
    return (time.time() - copy.time) / DAY


def _still_standing(session: Session, candidates: list[Copy]) -> Iterator[tuple[Copy, Reading]]:
    """Yield the candidates that are still in Junk, or have been read and lie in a folder for good mail."""
    folders = session.folders
    places = {
        other: copy
        for copy in candidates
        for other in (*session.state.with_key(copy.key, copy.id), *unfetched(session, copy))
        if folders.side(other.folder) == copy.side and folders.roles.get(other.folder) != "unnamed"
    }
    standing = {
        places[other]: other
        for other, flags in session.server.flags(places).items()
        if DELETED not in flags and (not flags & VALUED if other.side == "junk" else SEEN in flags)
    }
    in_all_mail = {other for other in standing.values() if folders.roles.get(other.folder) == "all"}
    away = keys_labelled_away(session) if in_all_mail else set()
    wanted = [other for other in standing.values() if not (other in in_all_mail and other.key in away)]
    for other, raw, _ in fetch_bodies(session, wanted):
        if (reading := read(raw)).id == places[other].id:
            yield places[other], reading


def _is_worth_learning(session: Session, reading: Reading, label: Label) -> bool:
    """Leave out what is in the ledger, what a rule decides, and mail in Junk that is not unsure.

    If the model calls that spam, it may be there by our own verdict. If ham, the provider may be wrong.
    """
    verdict = session.spam_filter.classify(reading)
    if session.spam_filter.labels([reading.id]) or not may_be_assumed(verdict.reason):
        return False
    return verdict.label != "spam" if label == "ham" else verdict.label == "unsure"
