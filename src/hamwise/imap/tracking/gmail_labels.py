"""Find the mail that Gmail shows in All Mail although one of its labels says that it is not good mail."""

from hamwise.imap.connection.fetching import fetch_listing
from hamwise.imap.session import Session
from hamwise.imap.tracking.folder_scan import MAX_REMEMBERED_ELSEWHERE


def keys_labelled_away(session: Session) -> set[str]:
    """Return the keys of the mail in the folders for spam and unsure mail, and in the ignored ones."""
    folders, server = session.folders, session.server
    keys = {
        copy.key
        for folder in (*folders.named("junk"), *folders.named("unsure"))
        for copy in session.state.in_folder(folder)
    }
    for folder in folders.named("ignored"):
        server.open(folder)
        keys |= {found.key for found in fetch_listing(server, 1, MAX_REMEMBERED_ELSEWHERE)}
    return keys
