"""What users have reported, and how much of it the site has learned. Only the site's lock guards these rows.

`reports` has a row for each lesson of a user's layer, without its tokens. `reporters` says for each user
how far those rows are up to date.
"""

from collections.abc import Iterable
from typing import Literal, NamedTuple, get_args

from hamwise.store.databases.interface import Transaction
from hamwise.values import Label, Rank

# What the site made of the report when it first saw it. `learning/sharing/rules.py` gives the meanings.
Doubt = Literal["unchecked", "none", "early", "newsletter", "disputed"]
# A `private` report counts only as a veto. A `held` one is on offer, but something speaks against it.
State = Literal["private", "held", "shared"]
DOUBTS: tuple[Doubt, ...] = get_args(Doubt)
STATES: tuple[State, ...] = get_args(State)


class Report(NamedTuple):
    user: str
    id: str
    label: Label
    rank: Rank
    time: float
    sender: str  # the token that stands for its sender
    doubt: Doubt = "unchecked"
    state: State = "private"


class Reporter(NamedTuple):
    user: str
    seq: int = -1  # the last change of the user's layer that the reports follow
    sharing: int = 0  # the `sharing.reconcile.Mode` in which they were brought up to date
    barred: bool = False  # by the administrator


_COLUMNS = ", ".join(Report._fields).replace("user", "owner")
_SAME = "l.id = r.id AND l.label = r.label AND l.rank = r.rank"


def reporter(sql: Transaction, user: str) -> Reporter | None:
    rows = sql.rows("SELECT seq, sharing, barred FROM reporters WHERE owner = ?", user)
    return next((Reporter(user, seq, sharing, bool(barred)) for seq, sharing, barred in rows), None)


def any_reporter(sql: Transaction) -> bool:
    return bool(sql.rows("SELECT 1 FROM reporters LIMIT 1"))


def barred(sql: Transaction) -> list[str]:
    return [user for (user,) in sql.rows("SELECT owner FROM reporters WHERE barred = 1 ORDER BY owner")]


def put_reporter(sql: Transaction, row: Reporter) -> None:
    sql.rows(
        "INSERT INTO reporters (owner, seq, sharing, barred) VALUES (?, ?, ?, ?) ON CONFLICT (owner)"
        " DO UPDATE SET seq = excluded.seq, sharing = excluded.sharing, barred = excluded.barred",
        *(*row[:3], int(row.barred)),
    )


def delete_reporter(sql: Transaction, user: str) -> None:
    sql.rows("DELETE FROM reporters WHERE owner = ?", user)


def behind(sql: Transaction, sharing: int) -> list[str]:
    """Name the users whose reports are out of date. While `sharing` is 0, only those who have any."""
    changed = (
        "SELECT owner FROM reporters r LEFT JOIN models m ON m.name = r.owner"
        " WHERE r.sharing <> ? OR r.seq <> m.seq OR m.id IS NULL"
    )
    new = "SELECT name FROM models WHERE ? <> 0 AND name <> '' AND name NOT IN (SELECT owner FROM reporters)"
    return sorted(user for (user,) in sql.rows(f"{changed} UNION {new}", sharing, sharing))


def owned(sql: Transaction, user: str) -> list[Report]:
    """Return a user's reports, the oldest first."""
    return _select(sql, "owner = ? ORDER BY time, id", user)


def outdated(sql: Transaction, user: str, model: int, limit: int) -> list[Report]:
    """Return reports whose lesson the user's layer no longer has, with that label and rank."""
    gone = f"NOT EXISTS (SELECT 1 FROM lessons l WHERE l.model = ? AND {_SAME})"
    return _select(sql, f"owner = ? AND {gone} LIMIT ?", user, model, limit)


def unreported(sql: Transaction, user: str, model: int, limit: int) -> list[str]:
    """Return the ids of lessons in the user's layer that have no report."""
    missing = "NOT EXISTS (SELECT 1 FROM reports r WHERE r.owner = ? AND r.id = l.id)"
    rows = sql.rows(f"SELECT id FROM lessons l WHERE model = ? AND {missing} LIMIT ?", model, user, limit)
    return [id for (id,) in rows]


def on_offer(sql: Transaction, senders: list[str]) -> list[Report]:
    """Return everyone's reports on these senders, except the private ones."""
    return _select(sql, "sender IN carray(?) AND state <> 'private'", senders) if senders else []


def senders_of_offered_spam(sql: Transaction) -> list[str]:
    rows = sql.rows("SELECT DISTINCT sender FROM reports WHERE label = 'spam' AND state <> 'private'")
    return [sender for (sender,) in rows]


def with_ham(sql: Transaction, senders: list[str]) -> set[str]:
    """Return those of these senders from whom any user has learned ham."""
    statement = "SELECT DISTINCT sender FROM reports WHERE sender IN carray(?) AND label = 'ham'"
    return {sender for (sender,) in sql.rows(statement, senders)} if senders else set()


def put(sql: Transaction, rows: Iterable[Report]) -> None:
    sql.many(
        f"INSERT INTO reports ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (owner, id)"
        " DO UPDATE SET doubt = excluded.doubt, state = excluded.state",
        rows,
    )


def restore(sql: Transaction, rows: Iterable[Report]) -> None:
    """Add the reports of an export. One that the store has stays as it is."""
    sql.many(f"INSERT INTO reports ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING", rows)


def delete(sql: Transaction, rows: Iterable[Report]) -> None:
    sql.many("DELETE FROM reports WHERE owner = ? AND id = ?", (row[:2] for row in rows))


def unbacked(sql: Transaction, site: int) -> list[str]:
    """Return the ids of the site's shared lessons behind which no report stands any more."""
    backed = "SELECT 1 FROM reports r WHERE r.state = 'shared' AND r.id = l.id"
    statement = f"SELECT id FROM lessons l WHERE model = ? AND rank = 'shared' AND NOT EXISTS ({backed})"
    return [id for (id,) in sql.rows(statement, site)]


def oldest_shared(sql: Transaction, site: int, beyond: int, limit: int) -> list[str]:
    """Return up to `limit` of the site's oldest shared lessons, leaving at least `beyond` of them."""
    shared = "FROM lessons WHERE model = ? AND rank = 'shared'"
    [(count,)] = sql.rows(f"SELECT count(*) {shared}", site)
    rows = sql.rows(f"SELECT id {shared} ORDER BY time, id LIMIT ?", site, max(0, min(limit, count - beyond)))
    return [id for (id,) in rows]


def tallies(sql: Transaction) -> list[tuple[str, Label, Rank, State, int]]:
    """Count the reports by user, label, rank and state."""
    return sql.rows("SELECT owner, label, rank, state, count(*) FROM reports GROUP BY 1, 2, 3, 4")


def _select(sql: Transaction, where: str, *parameters: object) -> list[Report]:
    return list(map(Report._make, sql.rows(f"SELECT {_COLUMNS} FROM reports r WHERE {where}", *parameters)))
