"""Look in one user's history for what a message that the user sends refers to."""

from hamwise.store.databases.interface import Transaction
from hamwise.store.history.recent import Entry, Recent

_MAX_COPIES = 100  # of one Message-ID that are looked at


def with_message_id(sql: Transaction, user: str, hashed_id: str) -> list[Entry]:
    """Find the user's messages whose Message-ID has this hash, the oldest first."""
    where = "user = ? AND user <> '' AND message_id = ?"
    rows = sql.rows(
        f"SELECT seq FROM messages WHERE {where} ORDER BY seq LIMIT ?", user, hashed_id, _MAX_COPIES
    )
    return [entry for (seq,) in rows if (entry := Recent(sql, user).get(seq))]


def mailing_lists(sql: Transaction, users: list[str], addresses: list[str]) -> set[str]:
    """Return those of the addresses that these users' recent mail, spam apart, names as its list's."""
    where = "list_address <> '' AND list_address IN carray(?) AND label <> 'spam' AND +user IN carray(?)"
    rows = sql.rows(f"SELECT DISTINCT list_address FROM messages WHERE {where}", addresses, users)
    return {address for (address,) in rows}
