"""The record of whom each user has written to, and of the ids of what they sent."""

from collections.abc import Iterable
from typing import NamedTuple

from hamwise.store.databases.interface import Transaction
from hamwise.values import SITE


class Correspondent(NamedTuple):
    """One entry of the record."""

    user: str
    entry: str  # an address, or the hash of a sent message's id, which has no @
    sent_as: str  # another name by which the user's mail is judged, or ""; for the site, whose mail it was
    time: float  # of the latest message
    recipients: str = ""  # of a sent message, with spaces between them; "" if it was recorded without them
    junked: str = ""  # the ids of the latest lessons in which mail that relied on the entry was called spam


_COLUMNS = "owner, entry, sent_as, time, recipients, junked"
_KEY = "entry = ? AND owner = ? AND sent_as = ?"
_USERS = "(owner = ? OR (sent_as = ? AND sent_as <> ''))"  # takes the user's name twice
_MAX_JUNKED_CHARS = 20 * 33  # twenty ids


def known(sql: Transaction, user: str, entries: list[str]) -> list[Correspondent]:
    """Return those of these entries that count for a user, which are only the user's own.

    Everyone's count for the site, because it judges mail whose recipient is not known.
    """
    where = f"entry IN carray(?) AND (? = '' OR {_USERS})"
    return _select(sql, where, entries, user, user, user) if entries else []


def recipients(sql: Transaction, letters: list[Correspondent]) -> dict[str, set[str]]:
    """Return the recipients of sent messages, by id.

    Where they were not recorded, they are among the addresses that were last written to then or later.
    """
    found: dict[str, set[str]] = {letter.entry: set() for letter in letters}
    for letter in letters:
        found[letter.entry].update(letter.recipients.split())
    if bare := [letter for letter in letters if not found[letter.entry]]:
        owners, since = list({letter.user for letter in bare}), min(letter.time for letter in bare)
        later = _select(sql, "owner IN carray(?) AND time >= ?", owners, since)
        for letter in bare:
            since_then = (row.entry for row in later if row.user == letter.user and row.time >= letter.time)
            found[letter.entry].update(entry for entry in since_then if "@" in entry)
    return found


def owned(sql: Transaction, user: str) -> list[Correspondent]:
    """Return the entries that were recorded under a user's name, the newest first."""
    return _select(sql, "owner = ? ORDER BY time DESC, entry, sent_as", user)


def of_user(sql: Transaction, user: str) -> list[Correspondent]:
    """Return those, and the entries for mail that was sent as the user, the newest first."""
    return _select(sql, f"{_USERS} ORDER BY time DESC, entry, sent_as", user, user)


def sizes(sql: Transaction) -> dict[str, int]:
    """Count the entries of each user, and of the site."""
    return dict(sql.rows("SELECT owner, count(*) FROM correspondents GROUP BY owner"))


def is_user(sql: Transaction, name: str) -> bool:
    """Say whether someone of this name has sent mail or taught a lesson."""
    sent, taught = "SELECT 1 FROM correspondents WHERE owner = ?", "SELECT 1 FROM models WHERE name = ?"
    return bool(sql.rows(f"{sent} UNION ALL {taught} LIMIT 1", name, name))


def put(sql: Transaction, user: str, entries: Iterable[Correspondent], most: int) -> None:
    """Add entries of one user, and drop the oldest beyond `most`. The caller holds the user's lock.

    A later message to an address takes away its `junked`.
    """
    sql.many(
        f"INSERT INTO correspondents AS c ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?)"
        " ON CONFLICT (entry, owner, sent_as) DO UPDATE SET time = excluded.time,"
        " recipients = excluded.recipients,"
        " junked = CASE WHEN excluded.recipients = '' THEN excluded.junked ELSE c.junked END"
        " WHERE c.time < excluded.time OR (c.recipients = '' AND excluded.recipients <> '')",
        entries,
    )
    sql.rows(
        "DELETE FROM correspondents WHERE (entry, owner, sent_as) IN (SELECT entry, owner, sent_as"
        " FROM correspondents WHERE owner = ? ORDER BY time DESC LIMIT ? OFFSET ?)",
        *(user, 2**31 - 1, most),
    )


def mark_junked(sql: Transaction, user: str, marks: list[tuple[str, str]]) -> None:
    """Note on the entries that count for a user, given with a lesson's id, that the lesson is spam."""
    sql.many(
        f"UPDATE correspondents SET junked = substr(? || replace(junked, ?, ''), 1, {_MAX_JUNKED_CHARS})"
        f" WHERE entry = ? AND (? = '' OR {_USERS})",
        ((f"{id} ", f"{id} ", entry, user, user, user) for entry, id in marks),
    )


def delete(sql: Transaction, user: str, entries: list[str]) -> set[str]:
    """Take entries out of a user's record, also as recipients, and return those that were in it."""
    rows = of_user(sql, user)
    gone = {row.entry for row in rows}.intersection(entries)
    for row in rows:
        named, key = row.recipients.split(), (row.entry, row.user, row.sent_as)
        left = [address for address in named if address not in gone]
        if row.entry in gone or (named and not left):
            sql.rows(f"DELETE FROM correspondents WHERE {_KEY}", *key)
        elif left != named:
            sql.rows(f"UPDATE correspondents SET recipients = ? WHERE {_KEY}", " ".join(left), *key)
    return gone


def has_sent(sql: Transaction, user: str) -> bool:
    """Say whether `erase` would find anything."""
    return bool(_select(sql, *_erasable(user)))


def erase(sql: Transaction, user: str) -> None:
    where, *parameters = _erasable(user)
    sql.rows(f"DELETE FROM correspondents WHERE {where}", *parameters)


def _erasable(user: str) -> tuple[str, ...]:
    """Select a user's record. For the login `ann`, that includes the site's of mail from ann@ any domain."""
    where = f"{_USERS} OR (owner = ? AND substr(sent_as, 1, {len(user) + 1}) = ?)"
    return where, user, user, SITE, f"{user}@"


def _select(sql: Transaction, where: str, *parameters: object) -> list[Correspondent]:
    rows = sql.rows(f"SELECT {_COLUMNS} FROM correspondents WHERE {where}", *parameters)
    return list(map(Correspondent._make, rows))
