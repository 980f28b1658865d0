"""Learn from the verdicts that the user has let stand, so that the model keeps up without corrections."""

import time
from collections.abc import Iterator

from hamwise.filter import read
from hamwise.imap.connection.client import DELETED, SEEN
from hamwise.imap.connection.fetching import fetch_bodies
from hamwise.imap.session import Session
from hamwise.imap.tracking.match_copies import unfetched
from hamwise.imap.tracking.states import after
from hamwise.limits import DAY
from hamwise.store.watcher.state import Copy, Side
from hamwise.values import Label, Reading

# These four are judgements.
KEEP_DAYS = 3  # how long a message must stay put: a weekend, in which to put a wrong verdict right
GIVE_UP_DAYS = 30  # after which a message that is still unread is no longer a candidate
MAX_A_DAY = 20  # lessons of each label, so that they do not outnumber those that the user has stated
_MAX_LOOKED_FOR = 1_000  # candidates that are looked for on the server at a time, the newest first

_LESSONS: dict[Side, tuple[Label, str]] = {
    "kept": ("ham", "read and kept, as ham"),
    "junk": ("spam", "put in Junk by the provider and left there, as spam"),
}


def learn_assumed(session: Session) -> None:
    """Teach the candidates that have stayed on their side for long enough, up to the daily limit."""
    now, state = time.time(), session.state
    state.save([after(copy, "expired") for copy in state.in_state("candidate") if _days(copy) > GIVE_UP_DAYS])
    ready = sorted((copy for copy in state.in_state("candidate") if _days(copy) >= KEEP_DAYS), key=_days)
    taken = state.in_state("assumed")
    state.save([after(copy, "expired") for copy in taken if _days(copy) >= 1])
    for side, (label, what) in _LESSONS.items():
        room = MAX_A_DAY - sum(copy.side == side and _days(copy) < 1 for copy in taken)
        candidates = [copy for copy in ready if copy.side == side][:_MAX_LOOKED_FOR] if room > 0 else []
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


def _days(copy: Copy) -> float:
    return (time.time() - copy.time) / DAY


def _still_standing(session: Session, candidates: list[Copy]) -> Iterator[tuple[Copy, Reading]]:
    """Yield the candidates that are in some folder on the same side and, unless in Junk, have been read."""
    places = {
        other: copy
        for copy in candidates
        for other in (*session.state.with_key(copy.key, copy.id), *unfetched(session, copy))
        if session.folders.side(other.folder) == copy.side
    }
    standing = {
        places[other]: other
        for other, flags in session.server.flags(places).items()
        if DELETED not in flags and (SEEN in flags or other.side == "junk")
    }
    for other, raw, _ in fetch_bodies(session, standing.values()):
        if (reading := read(raw)).id == places[other].id:
            yield places[other], reading


def _is_worth_learning(session: Session, reading: Reading, label: Label) -> bool:
    """Leave out what is in the ledger, and mail in Junk unless the model is unsure of it.

    If the model calls it spam, it may be there by our own verdict. If ham, the provider may be wrong.
    """
    if session.spam_filter.labels([reading.id]):
        return False
    return label == "ham" or session.spam_filter.classify(reading).label == "unsure"
