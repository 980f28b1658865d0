"""The spam that users have reported, as far as it counts for others. Only the site's lock guards these rows.

`reports` has a row for each such lesson, and `report_keys` the keys of its fingerprint. `reporters` says for
each user which change of the layer (`seq`) and which daily bound (`sharing`) those rows follow, and whether
the administrator has barred the user. In the site's row, `seq` is a hash of what its shared lessons follow.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from hamwise.store.databases.interface import Transaction
from hamwise.store.ledger.model import Model
from hamwise.values import SITE


class Report(NamedTuple):
    user: str
    id: str
    time: float
    sender: str  # the token for its address, or ""
    hashes: bytes  # of its fingerprint, if it has one
    is_sender_kept: bool = False  # the site or some user has a ham lesson from the sender


# The conditions on `t` are those of the index `tokens_of_kept_senders`, so that it is used.
_IS_KEPT = (
    "EXISTS (SELECT 1 FROM tokens t WHERE t.token = r.sender"
    " AND t.token > 'from:address:' AND t.token < 'from:address;' AND t.ham > 0)"
)
_SELECT = f"SELECT owner, id, time, sender, hashes, {_IS_KEPT} FROM reports r"


def marked_as_spam(sql: Transaction, model: int) -> dict[str, float]:
    """Return the ids and times of the spam that a user has stated, the latest first."""
    where = "model = ? AND label = 'spam' AND rank = 'stated'"
    return dict(sql.rows(f"SELECT id, time FROM lessons WHERE {where} ORDER BY time DESC, id", model))


def owned(sql: Transaction, user: str) -> list[Report]:
    return list(map(Report._make, sql.rows(f"{_SELECT} WHERE owner = ?", user)))


def latest(sql: Transaction, limit: int) -> list[Report]:
    rows = sql.rows(f"{_SELECT} ORDER BY time DESC, owner DESC, id DESC LIMIT ?", limit)
    return list(map(Report._make, rows))


def add(sql: Transaction, report: Report, keys: list[str]) -> None:
    sql.rows("INSERT INTO reports (owner, id, time, sender, hashes) VALUES (?, ?, ?, ?, ?)", *report[:5])
    sql.many(
        "INSERT INTO report_keys (owner, id, key) VALUES (?, ?, ?)", ((*report[:2], key) for key in keys)
    )


def delete(sql: Transaction, user: str, ids: list[str]) -> None:
    for table in ("reports", "report_keys"):
        sql.many(f"DELETE FROM {table} WHERE owner = ? AND id = ?", ((user, id) for id in ids))


def hashes_by_key(sql: Transaction, keys: list[str], besides: str) -> dict[str, list[bytes]]:
    """Find the fingerprints under these keys, but for one user's and those of senders that anyone keeps."""
    statement = (
        "SELECT DISTINCT k.key, r.hashes FROM report_keys k JOIN reports r ON r.owner = k.owner"
        f" AND r.id = k.id WHERE k.key IN carray(?) AND k.owner <> ? AND NOT {_IS_KEPT}"
    )
    found = defaultdict(list)
    for key, hashes in sql.rows(statement, keys, besides) if keys else ():
        found[key].append(hashes)
    return found


def behind(sql: Transaction, daily_bound: int) -> list[str]:
    """Name the users whose reports are out of date. With a bound of 0, only those who had any."""
    changed = (
        "SELECT owner FROM reporters r LEFT JOIN models m ON m.name = r.owner WHERE r.owner <> ''"
        " AND (r.sharing <> ? OR r.sharing <> 0 AND r.seq <> m.seq OR m.id IS NULL AND r.barred = 0)"
    )
    new = "SELECT name FROM models WHERE ? <> 0 AND name <> '' AND name NOT IN (SELECT owner FROM reporters)"
    return sorted(user for (user,) in sql.rows(f"{changed} UNION {new}", daily_bound, daily_bound))


def note_followed(sql: Transaction, user: str, seq: int, daily_bound: int) -> None:
    sql.rows(
        "INSERT INTO reporters (owner, seq, sharing, barred) VALUES (?, ?, ?, 0)"
        " ON CONFLICT (owner) DO UPDATE SET seq = excluded.seq, sharing = excluded.sharing",
        *(user, seq, daily_bound),
    )


def delete_reporter(sql: Transaction, user: str) -> None:
    """Forget a user who has no layer. A bar stays, as an import brings it before the layer."""
    sql.rows("DELETE FROM reporters WHERE owner = ? AND barred = 0", user)


def barred(sql: Transaction) -> list[str]:
    return [user for (user,) in sql.rows("SELECT owner FROM reporters WHERE barred = 1 ORDER BY owner")]


def set_barred(sql: Transaction, user: str, *, barred: bool) -> None:
    """Bar a user's reports, or lift the bar. That leaves them out of date."""
    note_followed(sql, user, -1, -1)
    sql.rows("UPDATE reporters SET barred = ? WHERE owner = ?", int(barred), user)


def taught_from(sql: Transaction) -> int | None:
    return next((seq for (seq,) in sql.rows("SELECT seq FROM reporters WHERE owner = ?", SITE)), None)


def note_taught_from(sql: Transaction, inputs: int) -> None:
    note_followed(sql, SITE, inputs, 0)


def count_users(sql: Transaction) -> int:
    return int(sql.rows("SELECT count(*) FROM reporters WHERE owner <> ?", SITE)[0][0])


def shared_lessons(sql: Transaction, site: int) -> list[str]:
    return [id for (id,) in sql.rows("SELECT id FROM lessons WHERE model = ? AND rank = 'shared'", site)]


def drop_shared_lessons(sql: Transaction) -> None:
    """Take all shared lessons out of the site's ledger and counts. This is a step of a migration."""
    site = Model(sql, SITE)
    if ids := shared_lessons(sql, site.id):
        for id in ids:
            site.replace(site.lessons.get(id), None)
        site.require_refit()
        site.save()


def ham_counts(sql: Transaction, model: int, tokens: Iterable[str]) -> dict[str, int]:
    """Return how many of a model's ham lessons have each of these tokens, if any do."""
    statement = "SELECT token, ham FROM tokens WHERE model = ? AND token IN carray(?) AND ham > 0"
    return dict(sql.rows(statement, model, wanted)) if (wanted := list(tokens)) else {}
