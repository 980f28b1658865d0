"""Tell the filter whom the user writes to, from the headers of the mail in the Sent folder."""

from hamwise.imap.connection.client import GROUP_UIDS
from hamwise.imap.connection.failures import Refused
from hamwise.imap.connection.fetching import fetch_headers
from hamwise.imap.session import Session
from hamwise.imap.steps.retries import GIVE_UP, sent_task
from hamwise.imap.tracking.fingerprints import address_hash
from hamwise.mail.outgoing import read_letter
from hamwise.slices import in_slices
from hamwise.store.watcher.state import Cursor
from hamwise.verdict.correspondents.recording import record_sent
from hamwise.wording import counted

MAX_SENT = 5_000  # a folder's newest messages that are read; the record of correspondents holds no more


def read_sent_mail(session: Session) -> None:
    """Record the sent mail that the last scan has found. It comes before judging, to spare a quick answer."""
    if not session.spam_filter.settings.correspondents.enabled:
        return
    cursors = session.state.cursors()
    for folder in session.folders.named("sent"):
        cursor, task = cursors.get(folder), sent_task(folder)
        if (
            cursor
            and cursor.messages
            and cursor.sent_uid < cursor.next_uid
            and not session.retries.is_waiting(task)
        ):
            try:
                _read_folder(session, folder, cursor)
            except Refused as error:
                session.put_off([task], f'Sent mail in "{folder}" could not be fetched. {error}')


def _read_folder(session: Session, folder: str, cursor: Cursor) -> None:
    server = session.server
    if server.open(folder).validity != cursor.validity:
        return  # the next scan starts the folder afresh
    uids = server.new_uids(max(cursor.sent_uid, 1), MAX_SENT)
    known_lists = session.state.list_addresses()
    for group in in_slices(uids, GROUP_UIDS):
        headers, refused = fetch_headers(server, group)
        recipients = {to for letter in map(read_letter, headers) if letter for to in letter.recipients}
        lists = {to for to in recipients if address_hash(to) in known_lists}
        record_sent(session.spam_filter, headers, lists=lists)
        if refused and session.retries.times(sent_task(folder)) < GIVE_UP:
            raise Refused(refused[0])
        if refused:
            session.tell(
                "note", f'Passing over {counted(len(refused), "message")} in "{folder}". {refused[0]}'
            )
        session.state.advance(folder, cursor._replace(sent_uid=group[-1] + 1), [])
    session.state.advance(
        folder, cursor._replace(sent_uid=max([cursor.next_uid, *(uid + 1 for uid in uids)])), []
    )
