"""Put a list of the mail that was junked in the inbox each morning, as few people look in Junk."""

import time
from datetime import datetime, timedelta

from hamwise.formatting.digest import digest
from hamwise.imap.connection.failures import Refused
from hamwise.imap.session import Session
from hamwise.imap.tracking.folders import INBOX
from hamwise.mail.addresses import address_of
from hamwise.review import messages

MORNING_HOUR = 6  # of the local time: before most people first read their mail
_TASK = "append the digest"


def append_digest(session: Session) -> None:
    """In the first round of each morning, list what was junked in this account since the last digest."""
    if not (session.account.digest and session.spam_filter.history.days) or session.dry_run:
        return
    now, since = time.time(), session.state.progress().digest_at
    if since >= _last_morning(now) or session.retries.is_waiting(_TASK):
        return
    selection = messages.Selection(kind="spam", since=since)
    junked = messages.every(session.spam_filter, selection)
    if entries := [entry for entry in junked if session.name in entry.accounts.splitlines()]:
        raw = digest(session.spam_filter, entries, selection, address_of(session.account.username) or None)
        try:
            session.server.call("append", INBOX, raw)
        except Refused as error:
            session.put_off([_TASK], f"The digest could not be put in the inbox. {error}")
            return
        session.tell("note", "Put the digest of junked mail in the inbox.")
    session.state.note(digest_at=now)


def _last_morning(now: float) -> float:
    day = datetime.fromtimestamp(now) - timedelta(hours=MORNING_HOUR)
    return day.replace(hour=MORNING_HOUR, minute=0, second=0, microsecond=0).timestamp()
