"""Suggest `authserv_id` from the Authentication-Results of recent mail, for `hamwise doctor`."""

import os
from collections import defaultdict
from contextlib import closing, suppress

from hamwise.errors import StoreError
from hamwise.settings import Settings
from hamwise.store.databases.sqlite import SQLite
from hamwise.store.history import writing as history
from hamwise.store.history.recent import Recent, Selection
from hamwise.values import SITE
from hamwise.verdict.sender_lists.auth_results import usual_server

_RECENT_MESSAGES = 200  # enough to include each account's mail


def suggestions(history_path: str, settings: Settings) -> list[str]:
    """Return advice for the site and for each IMAP account whose mail bears a name that is not yet set."""
    advice = []
    for account, messages in sorted(_recent_fields(history_path, settings).items()):
        name, lists = usual_server(messages), settings.for_account(account).lists
        if (
            name
            and not lists.is_our_server(name)
            and not any(each.endswith(name) for each in lists.server_names)
        ):
            section = f"accounts.{account}" if account else "lists"
            advice.append(
                f"Recent mail has Authentication-Results from {name}. "
                f'If that is the server that receives it, set authserv_id = "{name}" under [{section}].'
            )
    return advice


def _recent_fields(path: str, settings: Settings) -> dict[str, list[tuple[bytes, ...]]]:
    """Return the Authentication-Results of recent messages, by IMAP account. Other mail is under ""."""
    found = defaultdict(list)
    if os.path.exists(path):
        # Another check reports a history that cannot be read.
        with (
            suppress(StoreError),
            closing(SQLite(path, history.SCHEMA, read_only=True)) as database,
            database.reading() as transaction,
        ):
            recent = Recent(transaction, SITE)
            for entry in recent.page(Selection(order="time"), None, _RECENT_MESSAGES):
                account = entry.source.partition("watch:")[2]
                found[account if account in settings.accounts else ""].append(
                    recent.reading(entry).authentication
                )
    return found
