"""Check each IMAP account for `hamwise doctor`."""

import os
import threading
from contextlib import closing

from hamwise.errors import HamwiseError
from hamwise.filter import Filter
from hamwise.settings.accounts import Account
from hamwise.store.watcher.state import Progress, WatchState
from hamwise.wording import local_time


def account_health(spam_filter: Filter) -> list[tuple[str, bool, str]]:
    """Log in to each account, and return its name, whether it is well, and a line about it."""
    found = []
    for name, account in spam_filter.settings.accounts.items():
        try:
            reached, progress = _reach(account, spam_filter.home), _progress(name, spam_filter.home)
        except HamwiseError as error:
            found.append((name, False, str(error)))
        else:
            found.append((name, not progress.problem, f"{reached} {_last_check(progress)}"))
    return found


def _reach(account: Account, home: str) -> str:
    """Log in, and say where spam goes."""
    # Imported here, so that `doctor` works without the extra.
    from hamwise.imap.connection.client import JUNK, Server
    from hamwise.imap.connection.login import connect
    from hamwise.imap.tracking.folders import find_folders

    with closing(Server(connect(account, home), threading.Event())) as server:
        junk = find_folders(server, account).junk
        fate = (
            f'goes to "{junk}"'
            if server.can_move
            else f"gets the keyword {JUNK}, as the server cannot move it"
        )
    return f"Logged in to {account.host} as {account.username}. Spam {fate}."


def _progress(name: str, home: str) -> Progress:
    with closing(WatchState(home, name)) as state:
        return state.progress() if os.path.exists(state.file.name) else Progress()


def _last_check(progress: Progress) -> str:
    if not progress.checked_at:
        return "Not watched yet: run `hamwise watch`."
    when = local_time(progress.checked_at)
    if not progress.problem:
        return f"Last watched {when}."
    return f"The watcher failed at {when}{'' if progress.ready else ', in its first run'}: {progress.problem}"
