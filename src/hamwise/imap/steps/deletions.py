"""Learn from the unsure mail that the user deletes, as most people delete spam and do not report it.

People also delete mail that they want, so the evidence is weak. Mail counts only if it was deleted unread
or from the unsure folder, and never against a sender whose mail the user has kept.
"""

import time
from collections.abc import Collection, Iterator

from hamwise.filter import read
from hamwise.imap.connection.client import DELETED, SEEN, VALUED
from hamwise.imap.connection.fetching import fetch_bodies
from hamwise.imap.session import Session
from hamwise.imap.steps.assumed_lessons import GIVE_UP_DAYS, KEEP_DAYS, MAX_A_DAY, days_old, ripe
from hamwise.imap.tracking.folders import INBOX
from hamwise.imap.tracking.states import after
from hamwise.review import messages
from hamwise.store import Model
from hamwise.store.watcher.state import Copy
from hamwise.tokens import sender_domain_token, sender_token
from hamwise.values import Reading
from hamwise.verdict.rules import may_be_assumed
from hamwise.world.domains import is_free_mail

_RECENT = 100  # messages of the inbox that show whether its owner keeps mail on the server


def learn_from_deletions(session: Session) -> None:
    """Teach the unsure mail that has been deleted as assumed spam, up to the daily limit."""
    taught = _withdraw_lessons_on_kept_senders(session)
    room = MAX_A_DAY - sum(days_old(copy) < 1 for copy in taught)
    deleted = _deleted(session, ripe(session, "unsure")) if room > 0 else {}
    kept = _kept_senders(session, deleted, least_days=0)
    lessons: dict[Copy, Reading] = {}
    useless = []
    for copy, reading in _readings(session, {c: at for c, at in deleted.items() if c.sender not in kept}):
        if not reading or not _is_worth_learning(session, reading):
            useless.append(after(copy, "means_nothing"))
        elif len(lessons) < room:
            lessons[copy] = reading
    if lessons:
        what = "that hamwise was unsure of and you deleted, as spam"
        session.teach(((reading, "spam") for reading in lessons.values()), "assumed", what)
    learned = [after(copy, "learned")._replace(id=one.id, time=time.time()) for copy, one in lessons.items()]
    session.state.save([*useless, *learned])


def _deleted(session: Session, candidates: list[Copy]) -> dict[Copy, Copy | None]:
    """Return the candidates whose deletion counts, each with its copy in Trash if it has one."""
    known = session.state.with_keys([copy.key for copy in candidates])
    flags = session.server.flags(place for places in known.values() for place in places)
    deleted: dict[Copy, Copy | None] = {}
    changed, vanished = [], []
    for copy in candidates:
        places = [place for place in known.get(copy.key, []) if place in flags]
        seen = {flag for place in places for flag in flags[place]}
        is_read = copy.was_read or SEEN in seen
        if not copy.key or seen & VALUED or (is_read and copy.side != "unsure"):
            changed.append(after(copy, "means_nothing"))
        elif any(DELETED not in flags[place] and place.side != "trash" for place in places):
            continue
        elif places or copy.side != "kept":
            deleted[copy] = next(iter(places), None)
        else:
            vanished.append(copy)
    session.state.save(changed)
    if vanished and _keeps_mail_in_sight(session, max(copy.time for copy in vanished)):
        deleted |= dict.fromkeys(vanished)
    return deleted


def _keeps_mail_in_sight(session: Session, until: float) -> bool:
    """Return whether mail that has left the inbox without a trace can be taken for deleted.

    It cannot if most of the mail that came `until` then has left like that, as when it is fetched by POP3
    or filed on the user's computer.
    """
    if session.account.ignore_folders:
        return False
    rows = [copy for copy in session.state.in_folder(INBOX) if copy.state != "moved" and copy.time <= until]
    keys = {copy.key for copy in rows[-_RECENT:]}
    places = [place for alike in session.state.with_keys([*keys]).values() for place in alike]
    return 2 * len({place.key for place in session.server.present(places)}) >= len(keys)


def _kept_senders(session: Session, copies: Collection[Copy], least_days: float) -> set[str]:
    """Return those of these copies' senders who have mail in an ordinary folder, since so many days."""
    theirs = session.state.from_senders([copy.sender for copy in copies])
    kept = (copy for copy in theirs if session.folders.side(copy.folder) == "kept")
    return {copy.sender for copy in session.server.present(c for c in kept if days_old(c) >= least_days)}


def _readings(session: Session, deleted: dict[Copy, Copy | None]) -> Iterator[tuple[Copy, Reading | None]]:
    """Read each message from the history, or else from Trash. One that the server refuses is left out."""
    entries = messages.by_id(session.spam_filter, [copy.id for copy in deleted if copy.id])
    for copy, place in deleted.items():
        if entry := entries.get(copy.id):
            with messages.recent(session.spam_filter) as history:
                reading = history.reading(entry)
            yield copy, reading
        elif place:
            for _, raw, _ in fetch_bodies(session, [place]):
                reading = read(raw)
                yield copy, reading if copy.id in ("", reading.id) else None
        else:
            yield copy, None


def _is_worth_learning(session: Session, reading: Reading) -> bool:
    """Leave out what is in the ledger, what does not lean towards spam, and mail from a good sender."""
    spam_filter = session.spam_filter
    verdict = spam_filter.classify(reading)
    # Nearly all deleted good mail that is unsure lies below the top third of the band. Learning from the top
    # half tripled the good mail that was junked for someone who empties Unsure unread, for little more spam.
    leans_to_spam = verdict.log_odds >= (2 * verdict.cutoff + verdict.ham_cutoff) / 3
    if not leans_to_spam or not may_be_assumed(verdict.reason) or spam_filter.labels([reading.id]):
        return False
    address, site = sender_token(reading.groups) or "", sender_domain_token(reading.groups) or ""
    with spam_filter.store.reading() as transaction:
        counts = Model(transaction, spam_filter.model).tokens
        counts.load([address, site])
    # A shop writes from many addresses, so its whole domain is spared while only good mail has come from it.
    is_good_site = counts.ham[site] and not counts.spam[site] and not is_free_mail(site.rpartition(":")[2])
    return not (counts.ham[address] or is_good_site)


def _withdraw_lessons_on_kept_senders(session: Session) -> list[Copy]:
    """Forget the recent lessons whose senders' mail the user has since kept, and return the others."""
    state, spam_filter = session.state, session.spam_filter
    taught = state.in_state("discarded")
    kept = _kept_senders(session, taught, KEEP_DAYS)
    ids = [copy.id for copy in taught if copy.sender in kept]
    if assumed := spam_filter.labels(ids).keys() - spam_filter.labels(ids, rank="filed").keys():
        what = "deleted mail of senders whose mail you have since kept"
        change = spam_filter.forget_ids(assumed, note=f"watch {session.name}: {what}", origin="watcher")
        session.tell("note", f"Forgot the lessons from {what} (batch {change.batch}).")
    over = [copy for copy in taught if copy.sender in kept or days_old(copy) > GIVE_UP_DAYS]
    state.save([after(copy, "expired") for copy in over])
    return [copy for copy in taught if copy not in over]
