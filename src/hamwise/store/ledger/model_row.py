"""A model's row in the `models` table: its totals, and how up to date its weights are."""

from typing import NamedTuple

from hamwise.store.databases.interface import Transaction
from hamwise.values import SITE


class ModelRow(NamedTuple):
    """The defaults describe a model that has no row yet. Only `Model` changes a row."""

    id: int = 0
    spam: int = 0  # lessons
    ham: int = 0
    tokens: int = 0  # the size of the vocabulary
    seq: int = 0  # the number of the latest change
    batches: int = 0  # the number of the latest batch
    learned_at: float = 0.0
    stale: int = 0  # the latest change that the weights cannot follow without a refit
    fitted: int = 0  # the latest change that the last refit saw
    slot: int = 0  # which of each token's two weights is in use
    turns: int = 0  # the highest `Lesson.turn` so far
    calibration: str = ""  # as `engines/calibration.py` writes it
    level: str = ""  # the one that `hamwise tune` set, if any
    # For a user's layer: the fewest lessons that the site had while these weights were learned.
    site_spam: int = 2**31
    site_ham: int = 2**31


_COLUMNS = ModelRow._fields


def read(sql: Transaction, name: str) -> ModelRow:
    rows = sql.rows(f"SELECT {', '.join(_COLUMNS)} FROM models WHERE name = ?", name)
    return ModelRow(*rows[0]) if rows else ModelRow()


def insert(sql: Transaction, name: str) -> int:
    """Add an empty row, and return its id. An id is never used again, even after its model is erased."""
    return int(sql.rows("INSERT INTO models (name) VALUES (?) RETURNING id", name)[0][0])


def update(sql: Transaction, row: ModelRow) -> None:
    assignments = ", ".join(f"{column} = ?" for column in _COLUMNS[1:])
    sql.rows(f"UPDATE models SET {assignments} WHERE id = ?", *row[1:], row.id)


def count_layers(sql: Transaction) -> int:
    """Count the users' layers, and block new ones until this writing transaction ends."""
    sql.lock("\nusers")  # no model has this name
    return int(sql.rows("SELECT count(*) FROM models WHERE name <> ?", SITE)[0][0])


def names_needing_refit(sql: Transaction) -> list[str]:
    return [name for (name,) in sql.rows("SELECT name FROM models WHERE fitted < stale ORDER BY name")]


def layers_fitted_to_at_most(sql: Transaction, site_spam: int, site_ham: int) -> list[str]:
    """Name the layers whose weights were learned while the site had no more spam, or ham, than this."""
    statement = "SELECT name FROM models WHERE name > ? AND (site_spam <= ? OR site_ham <= ?) ORDER BY name"
    return [name for (name,) in sql.rows(statement, SITE, site_spam, site_ham)]
