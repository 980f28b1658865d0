"""Stop watching an account, and leave its mailbox as if hamwise had only ever moved spam to Junk.

The settings and the password go last, so a removal that is cut short can simply be run again.
"""

import threading
from collections.abc import Callable
from contextlib import closing

from hamwise.imap.accounts.passwords import remove_secret, stored_secret
from hamwise.imap.accounts.settings_file import remove_section
from hamwise.imap.connection.client import GROUP_UIDS, OWN_KEYWORDS, Server, flags_of
from hamwise.imap.connection.failures import Refused, is_closed_folder
from hamwise.imap.connection.login import connect
from hamwise.imap.runner import locked
from hamwise.imap.tracking.folders import INBOX, find_folders
from hamwise.settings.accounts import Account
from hamwise.slices import in_slices
from hamwise.store.watcher.state import WatchState
from hamwise.wording import counted


def remove_account(
    home: str, name: str, account: Account, tell: Callable[[str], object], *, dry_run: bool
) -> None:
    """Report each step as an order, such as "move 3 messages", once it is done or would have been."""
    with locked(home, account), closing(Server(connect(account, home), threading.Event())) as server:
        folders, marked = find_folders(server, account), 0
        if folders.unsure in folders.roles:
            moved = _empty_into_inbox(server, folders.unsure, dry_run=dry_run)
            tell(f'move {counted(moved, "message")} from "{folders.unsure}" to the inbox')
        for folder in (folder for folder, role in folders.roles.items() if role != "view"):
            try:
                marked += _take_off_keywords(server, folder, dry_run=dry_run)
            except Refused as error:
                if not is_closed_folder(error):
                    raise Refused(f'The keywords in "{folder}" cannot be taken off. {error}') from None
        tell(f"take hamwise's keywords off {counted(marked, 'message')}")
        if not dry_run:
            remove_section(home, name)
            with closing(WatchState(home, name)) as state:
                state.erase()
        tell(f"remove [accounts.{name}] from the settings")
        if place := stored_secret(account, home, name):
            if not dry_run:
                remove_secret(account, home, name)
            tell(f"remove the password from {place}")


def _empty_into_inbox(server: Server, folder: str, *, dry_run: bool) -> int:
    server.open(folder, write=not dry_run)
    uids = server.call("search", ["UNDELETED"])
    if uids and not server.can_move:
        raise Refused(f'This server cannot move mail safely. Empty "{folder}" yourself, and try again.')
    for group in in_slices([] if dry_run else uids, GROUP_UIDS):
        server.transfer("move" if server.has("MOVE") else "copy", group, INBOX)
        if not server.has("MOVE"):
            server.remove_originals(group)
    return len(uids)


def _take_off_keywords(server: Server, folder: str, *, dry_run: bool) -> int:
    """Return how many messages had any. All flags are fetched, as some servers cannot search by keyword."""
    own = {keyword.lower() for keyword in OWN_KEYWORDS}
    status = server.open(folder, write=not dry_run)
    flags = server.fetch(server.new_uids(1, status.messages))
    uids = [uid for uid, items in flags.items() if flags_of(items) & own]
    for group in in_slices([] if dry_run else uids, GROUP_UIDS):
        server.call("remove_flags", group, OWN_KEYWORDS, True)
    return len(uids)
