"""The sender lists, as rows. A user's entry is on one list at most."""

from hamwise.store.databases.interface import Transaction
from hamwise.values import SITE, Listed

_COLUMNS = ", ".join(Listed._fields).replace("user", "owner")  # `user` is a reserved word


def matching(sql: Transaction, user: str, entries: list[str]) -> list[Listed]:
    """Return those of these entries that the user or the site has, in one query."""
    return _select(sql, "owner IN (?, ?) AND entry IN carray(?)", user, SITE, entries) if entries else []


def owned(sql: Transaction, user: str) -> list[Listed]:
    return _select(sql, "owner = ? ORDER BY entry", user)


def sizes(sql: Transaction) -> dict[str, int]:
    """Count the entries of each user, and of the site."""
    return dict(sql.rows("SELECT owner, count(*) FROM senders GROUP BY owner"))


def size(sql: Transaction, user: str) -> int:
    return int(sql.rows("SELECT count(*) FROM senders WHERE owner = ?", user)[0][0])


def needing_server(sql: Transaction) -> int:
    """Count the allow entries that apply only if a server vouches for the sender."""
    return int(sql.rows("SELECT count(*) FROM senders WHERE kind = 'allow' AND unverified = 0")[0][0])


def put(sql: Transaction, entries: list[Listed]) -> None:
    sql.many(
        f"INSERT INTO senders ({_COLUMNS}) VALUES (?, ?, ?, ?, ?) ON CONFLICT (owner, entry)"
        " DO UPDATE SET kind = excluded.kind, unverified = excluded.unverified, time = excluded.time",
        ((*listed[:3], int(listed.unverified), listed.time) for listed in entries),
    )


def delete(sql: Transaction, entries: list[Listed]) -> None:
    sql.many("DELETE FROM senders WHERE owner = ? AND entry = ?", (listed[:2] for listed in entries))


def _select(sql: Transaction, where: str, *parameters: object) -> list[Listed]:
    rows = sql.rows(f"SELECT {_COLUMNS} FROM senders WHERE {where}", *parameters)
    return [Listed(user, entry, kind, bool(unverified), time) for user, entry, kind, unverified, time in rows]
