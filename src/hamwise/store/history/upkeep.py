"""The statements with which `review/catch_up.py` keeps the history in step with the ledger."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from hamwise.store.databases.interface import Transaction
from hamwise.values import SITE


class Copy(NamedTuple):
    """One user's copy of a message, and its label in the ledger as far as the history knows."""

    id: str
    user: str
    learned: str


class Progress(NamedTuple):
    """How far the history has been compared with the ledger."""

    changes: Mapping[str, int]  # by model, the number of the last change
    seq: int  # of the last message


def progress(sql: Transaction) -> Progress:
    [(seq,)] = sql.rows("SELECT seq FROM checked")
    return Progress(dict(sql.rows("SELECT model, change FROM followed")), seq)


def set_progress(sql: Transaction, reached: Progress) -> None:
    known = progress(sql).changes
    sql.many("DELETE FROM followed WHERE model = ?", [[name] for name in known.keys() - reached.changes])
    sql.many("INSERT OR REPLACE INTO followed VALUES (?, ?)", reached.changes.items() - known.items())
    sql.rows("UPDATE checked SET seq = ?", reached.seq)


def delivered_after(sql: Transaction, seq: int) -> tuple[list[Copy], int]:
    """List the messages that came after this one, and give the `seq` of the last."""
    rows = sql.rows("SELECT seq, id, user, learned FROM messages WHERE seq > ? ORDER BY seq", seq)
    return [Copy._make(row[1:]) for row in rows], rows[-1][0] if rows else seq


def with_ids(sql: Transaction, ids: list[str]) -> list[Copy]:
    statement = "SELECT id, user, learned FROM messages WHERE id IN carray(?)"
    return list(map(Copy._make, sql.rows(statement, ids))) if ids else []


def learned(sql: Transaction, model: str) -> list[Copy]:
    """List the messages whose label may have come from this model."""
    mine = "? = ''" if model == SITE else "user = ?"
    statement = f"SELECT id, user, learned FROM messages INDEXED BY taught WHERE learned <> '' AND {mine}"
    return list(map(Copy._make, sql.rows(statement, model)))


def set_learned(sql: Transaction, copies: Iterable[Copy]) -> None:
    sql.many("UPDATE messages SET learned = ?3 WHERE id = ?1 AND user = ?2", copies)
