"""Short-lived marks on the messages that the watcher is moving into Junk or out of it.

A server's rule may teach whatever makes such a move, and hamwise would learn from itself. A mark holds only
for the label that the move would teach, and for the models that such a rule could teach for that mailbox,
which are called its owners.
"""

from collections.abc import Iterable

from hamwise.store.databases.interface import Database, Transaction
from hamwise.values import SITE, Label

_LOCK = "\nown moves"  # no model has this name


def mark(
    store: Database, ids: list[str], label: Label, seconds: float, owners: Iterable[str] = (SITE,)
) -> None:
    """Mark these messages for so many seconds, and clear the marks that have ended."""
    with store.writing(_LOCK) as sql:
        now = sql.now()
        sql.rows("DELETE FROM own_moves WHERE expires < ?", now)
        sql.many(
            "INSERT INTO own_moves (id, expires) VALUES (?, ?)"
            " ON CONFLICT (id) DO UPDATE SET expires = excluded.expires",
            [(key, now + seconds) for key in _keys(ids, label, owners)],
        )


def shorten(
    store: Database, ids: list[str], label: Label, seconds: float, owners: Iterable[str] = (SITE,)
) -> None:
    """Make those of the marks that are still there end in so many seconds."""
    with store.writing(_LOCK) as sql:
        statement = "UPDATE own_moves SET expires = ? WHERE id IN carray(?)"
        sql.rows(statement, sql.now() + seconds, _keys(ids, label, owners))


def take(sql: Transaction, id: str, label: Label, owner: str) -> bool:
    """Remove a message's mark, and say whether it had one. A mark serves once."""
    statement = "DELETE FROM own_moves WHERE id = ? AND expires > ? RETURNING id"
    return bool(sql.rows(statement, *_keys([id], label, [owner]), sql.now()))


def _keys(ids: list[str], label: Label, owners: Iterable[str]) -> list[str]:
    return [id + label + owner for owner in set(owners) for id in ids]  # ids are all of one length
