"""List and erase what each user has in the store, across all its tables."""

from typing import NamedTuple

from hamwise.store.databases.interface import Transaction
from hamwise.store.ledger import access_keys, correspondents, senders

_MODEL_TABLES = ("tokens", "histogram", "lessons", "batches", "changes", "undone_changes", "suspects")


class Owner(NamedTuple):
    """A user, or the site."""

    user: str
    spam: int
    ham: int
    learned_at: float | None
    entries: int  # on the sender lists
    access_tokens: int
    correspondents: int = 0  # addresses and ids of sent mail


def listed(sql: Transaction) -> list[Owner]:
    """Return all who have something, in alphabetical order, and so the site first."""
    models = {name: rest for name, *rest in sql.rows("SELECT name, spam, ham, learned_at FROM models")}
    entries = senders.sizes(sql)
    keys = dict(sql.rows("SELECT owner, count(*) FROM access_tokens GROUP BY owner"))
    written = correspondents.sizes(sql)
    found = []
    for user in sorted({*models, *entries, *keys, *written}):
        spam, ham, learned_at = models.get(user, (0, 0, 0.0))
        counts = (counted.get(user, 0) for counted in (entries, keys, written))
        found.append(Owner(user, spam, ham, learned_at or None, *counts))
    return found


def model_names(sql: Transaction) -> list[str]:
    return [name for (name,) in sql.rows("SELECT name FROM models ORDER BY name")]


def erase(sql: Transaction, user: str) -> None:
    """Erase all that a user has. The caller holds the user's lock."""
    for (model,) in sql.rows("DELETE FROM models WHERE name = ? RETURNING id", user):
        for table in _MODEL_TABLES:
            sql.rows(f"DELETE FROM {table} WHERE model = ?", model)
    sql.rows("DELETE FROM senders WHERE owner = ?", user)
    sql.rows("UPDATE reporters SET barred = 0 WHERE owner = ?", user)  # sharing then erases the rest
    correspondents.erase(sql, user)
    access_keys.erase(sql, (key.hash for key in access_keys.every(sql) if key.owner == user))
