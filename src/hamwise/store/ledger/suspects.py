"""The lessons whose labels the rest of the ledger contradicts. Each refit finds them anew."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from hamwise.store.databases.interface import Transaction


class SuspectRow(NamedTuple):
    id: str
    score: float  # its score if its sender were unknown; see `engines/calibration.py`
    set_aside: bool  # it has no part in the weights


def replace_all(
    sql: Transaction, model: int, scores: Mapping[str, float], set_aside: Collection[str]
) -> None:
    sql.rows("DELETE FROM suspects WHERE model = ?", model)
    sql.many(
        "INSERT INTO suspects (model, id, score, set_aside) VALUES (?, ?, ?, ?)",
        ((model, id, score, int(id in set_aside)) for id, score in scores.items()),
    )


def get(sql: Transaction, model: int, id: str) -> SuspectRow | None:
    return next(iter(_select(sql, "model = ? AND id = ?", model, id)), None)


def listed(sql: Transaction, model: int) -> list[SuspectRow]:
    return _select(sql, "model = ? ORDER BY id", model)


def remove(sql: Transaction, model: int, id: str) -> None:
    sql.rows("DELETE FROM suspects WHERE model = ? AND id = ?", model, id)


def _select(sql: Transaction, where: str, *parameters: object) -> list[SuspectRow]:
    rows = sql.rows(f"SELECT id, score, set_aside FROM suspects WHERE {where}", *parameters)
    return [SuspectRow(id, score, bool(set_aside)) for id, score, set_aside in rows]
