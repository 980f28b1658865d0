"""The record of whom each user has written to, and of the ids of what they sent."""

from collections.abc import Iterable
from typing import NamedTuple

from hamwise.store.databases.interface import Transaction
from hamwise.values import SITE


class Correspondent(NamedTuple):
    """One entry of the record."""

    user: str
    entry: str  # an address, or the digest of a sent message's id, which has no @
    sent_as: str  # another name by which the user's mail is judged, or ""
    time: float  # of the latest message


_COLUMNS = "owner, entry, sent_as, time"


def known(sql: Transaction, user: str, entries: list[str]) -> set[str]:
    """Return those of these entries that count for a user: the user's own, and the site's.

    Everyone's count for the site, because it judges mail whose recipient is not known.
    """
    select = "SELECT DISTINCT entry FROM correspondents WHERE entry IN carray(?)"
    if user == SITE:
        return {entry for (entry,) in sql.rows(select, entries)}
    rows = sql.rows(f"{select} AND (owner IN (?, ?) OR sent_as = ?)", entries, user, SITE, user)
    return {entry for (entry,) in rows}


def owned(sql: Transaction, user: str) -> list[Correspondent]:
    """Return a user's entries, the newest first."""
    statement = f"SELECT {_COLUMNS} FROM correspondents WHERE owner = ? ORDER BY time DESC, entry, sent_as"
    return list(map(Correspondent._make, sql.rows(statement, user)))


def sizes(sql: Transaction) -> dict[str, int]:
    """Count the entries of each user, and of the site."""
    return dict(sql.rows("SELECT owner, count(*) FROM correspondents GROUP BY owner"))


def is_user(sql: Transaction, name: str) -> bool:
    """Say whether someone of this name has sent mail or taught a lesson."""
    sent, taught = "SELECT 1 FROM correspondents WHERE owner = ?", "SELECT 1 FROM models WHERE name = ?"
    return bool(sql.rows(f"{sent} UNION ALL {taught} LIMIT 1", name, name))


def put(sql: Transaction, user: str, entries: Iterable[Correspondent], most: int) -> None:
    """Add entries of one user, and drop the oldest beyond `most`. The caller holds the user's lock."""
    sql.many(
        f"INSERT INTO correspondents ({_COLUMNS}) VALUES (?, ?, ?, ?) ON CONFLICT (entry, owner, sent_as)"
        " DO UPDATE SET time = excluded.time WHERE correspondents.time < excluded.time",
        entries,
    )
    sql.rows(
        "DELETE FROM correspondents WHERE (entry, owner, sent_as) IN (SELECT entry, owner, sent_as"
        " FROM correspondents WHERE owner = ? ORDER BY time DESC LIMIT ? OFFSET ?)",
        *(user, 2**31 - 1, most),
    )


def delete(sql: Transaction, user: str, entries: list[str]) -> set[str]:
    """Take entries out of a user's record, and return those that were in it."""
    statement = "DELETE FROM correspondents WHERE owner = ? AND entry IN carray(?) RETURNING entry"
    return {entry for (entry,) in sql.rows(statement, user, entries)} if entries else set()


def erase(sql: Transaction, user: str) -> None:
    """Erase a user's record. If the name is one that somebody sent mail as, those entries go too."""
    sql.rows("DELETE FROM correspondents WHERE owner = ? OR (sent_as = ? AND sent_as <> '')", user, user)
