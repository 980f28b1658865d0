"""Who has something in the store, across all its tables."""

from typing import NamedTuple

from hamwise.store import senders
from hamwise.store.database import Transaction

_MODEL_TABLES = ("tokens", "histogram", "lessons", "batches", "changes", "undone_changes")


class Owner(NamedTuple):
    """A user, or the site."""

    user: str
    spam: int
    ham: int
    learned_at: float | None
    entries: int  # on the sender lists
    access_tokens: int


def listed(sql: Transaction) -> list[Owner]:
    """In alphabetical order, and so the site first."""
    models = {name: rest for name, *rest in sql.rows("SELECT name, spam, ham, learned_at FROM models")}
    entries = senders.sizes(sql)
    tokens = dict(sql.rows("SELECT owner, count(*) FROM access_tokens GROUP BY owner"))
    found = []
    for user in sorted({*models, *entries, *tokens}):
        spam, ham, learned_at = models.get(user, (0, 0, 0.0))
        found.append(Owner(user, spam, ham, learned_at or None, entries.get(user, 0), tokens.get(user, 0)))
    return found


def model_names(sql: Transaction) -> list[str]:
    return [name for (name,) in sql.rows("SELECT name FROM models ORDER BY name")]


def erase(sql: Transaction, user: str) -> None:
    """For a writer that holds this user's lock."""
    for (model,) in sql.rows("DELETE FROM models WHERE name = ? RETURNING id", user):
        for table in _MODEL_TABLES:
            sql.rows(f"DELETE FROM {table} WHERE model = ?", model)
    sql.rows("DELETE FROM senders WHERE owner = ?", user)
    for (digest,) in sql.rows("DELETE FROM access_tokens WHERE owner = ? RETURNING digest", user):
        sql.rows("DELETE FROM sessions WHERE token = ?", digest)
