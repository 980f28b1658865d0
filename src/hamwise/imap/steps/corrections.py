"""Carry out on the server the corrections that were made on the review page."""

from hamwise.imap.connection.client import JUNK, UNSURE
from hamwise.imap.connection.fetching import fetch_bodies
from hamwise.imap.session import Session
from hamwise.imap.tracking.fingerprints import identified
from hamwise.imap.tracking.folders import INBOX
from hamwise.imap.tracking.match_copies import unfetched
from hamwise.imap.tracking.states import after
from hamwise.values import Label


def take_requests(session: Session) -> list[tuple[str, Label]]:
    """Turn each correction into a move. Keep and return those that cannot be carried out yet."""
    left = []
    for id, label in session.state.requests():
        if _correct(session, id, label):
            session.state.drop_request(id, label)
        else:
            left.append((id, label))
    return left


def _correct(session: Session, id: str, label: Label) -> bool:
    known = session.state.with_id(id)
    # The user may have filed the message in another folder, where it has not been fetched.
    maybe = [other for copy in known[:1] for other in unfetched(session, copy)]
    fetched = [identified(copy, raw) for copy, raw, _ in fetch_bodies(session, maybe)]
    session.state.save(fetched)
    if any(map(session.retries.is_waiting, maybe)):
        return False
    here = list(session.server.present([*known, *(copy for copy in fetched if copy.id == id)]))
    if any(copy.state == "moving" for copy in here):
        return False
    for keyword in (UNSURE, JUNK) if label == "ham" else (UNSURE,):
        session.server.try_keyword(here, keyword, on=False)
    target, side = (INBOX, "kept") if label == "ham" else (session.folders.junk, "junk")
    session.state.save([after(copy, "corrected") for copy in here])
    if here and all(session.folders.side(copy.folder) != side for copy in here):
        session.state.save([after(here[0], "move_wanted")._replace(target=target)])
    return True
