"""The record of changes, from which a batch can be undone."""

import time
from typing import Literal

from hamwise.store.lessons import COLUMNS, from_row, to_row
from hamwise.store.model import Model
from hamwise.values import Batch, Lesson

Undone = Literal["learned", "relabelled", "known", "forgotten", "skipped"] | None

_BEFORE = COLUMNS.split(", ")[1:]
_EXPIRE_AT_ONCE = 8  # batches; each new one clears more than it adds


def begin(model: Model, note: str) -> int:
    """The number of a new batch."""
    model.batches += 1
    statement = "INSERT INTO batches (model, number, time, note, seq) VALUES (?, ?, ?, ?, ?)"
    model.sql.rows(statement, model.id, model.batches, time.time(), note, model.seq)
    return model.batches


def change(model: Model, batch: int, old: Lesson | None, new: Lesson | None) -> None:
    """Replace a lesson as part of a batch."""
    model.replace(old, new)
    _tally(model, batch, new, 1)
    if old and not new and _cancel_addition(model, batch, old.id):
        return
    before = to_row(old) if old else (new and new.id, *[None] * len(_BEFORE))
    statement = f"INSERT INTO changes (model, batch, seq, {COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
    model.sql.rows(statement, model.id, batch, model.seq, *before)


def revert(model: Model, batch: int, limit: int, only: str = "") -> list[Undone]:
    """Take back the last `limit` changes of a batch, or those to the lesson `only`, and say what each did."""
    # `+ 0` keeps SQLite from going through the whole batch in search of one lesson.
    where, parameters = ("batch + 0 = ? AND id = ?", [only]) if only else ("batch = ?", [])
    outcomes: list[Undone] = []
    for row in model.sql.rows(
        f"SELECT {COLUMNS}, seq FROM changes WHERE model = ? AND {where} ORDER BY seq DESC LIMIT ?",
        *(model.id, batch, *parameters, limit),
    ):
        id, seq = row[0], row[-1]
        this = "model = ? AND id = ? AND seq"
        model.sql.rows(f"DELETE FROM changes WHERE {this} = ?", model.id, id, seq)
        [(later,)] = model.sql.rows(f"SELECT min(seq) FROM changes WHERE {this} > ?", model.id, id, seq)
        if later:
            # A later batch has spoken. If that is undone too, it must not bring this one's work back.
            columns = ", ".join(f"{column} = ?" for column in _BEFORE)
            model.sql.rows(f"UPDATE changes SET {columns} WHERE {this} = ?", *row[1:-1], model.id, id, later)
            outcomes.append("skipped")
            continue
        now, before = model.lessons.get(id), from_row(row) if row[1] else None
        if not (now or before):  # it forgot a lesson whose teaching has been undone since
            outcomes.append(None)
            continue
        model.replace(now, before)
        model.stale = model.seq
        if only:
            _tally(model, batch, now, -1)
        if now and before:
            outcomes.append("known" if now.label == before.label else "relabelled")
        else:
            outcomes.append("learned" if before else "forgotten")
    return outcomes


def mark_undone(model: Model, batch: int) -> None:
    model.sql.rows("UPDATE batches SET undone = 1 WHERE model = ? AND number = ?", model.id, batch)


def listed(model: Model, limit: int, up_to: int) -> list[Batch]:
    """The newest first, from number `up_to` downwards."""
    statement = f"SELECT {', '.join(Batch._fields)} FROM batches WHERE model = ? AND number <= ?"
    rows = model.sql.rows(statement + " ORDER BY number DESC LIMIT ?", model.id, up_to, limit)
    return [Batch._make((*row[:-1], bool(row[-1]))) for row in rows]


def expire(model: Model, days: int, changes: int) -> bool:
    """Drop some batches that are older than this many days or changes. Returns whether more may be due."""
    oldest = "SELECT number, time, seq FROM batches WHERE model = ? ORDER BY number LIMIT ?"
    for number, made, seq in model.sql.rows(oldest, model.id, _EXPIRE_AT_ONCE):
        if made >= time.time() - days * 86_400 and seq >= model.seq - changes:
            return False
        model.sql.rows("DELETE FROM changes WHERE model = ? AND batch = ?", model.id, number)
        model.sql.rows("DELETE FROM batches WHERE model = ? AND number = ?", model.id, number)
    return bool(model.sql.rows(oldest, model.id, 1))


def _cancel_addition(model: Model, batch: int, id: str) -> bool:
    """A lesson that comes and goes within one batch needs no record, so `max_lessons` bounds that too."""
    return bool(
        model.sql.rows(
            "DELETE FROM changes WHERE model = ? AND id = ? AND batch = ? AND label IS NULL"
            " AND seq = (SELECT max(seq) FROM changes WHERE model = ? AND id = ?) RETURNING seq",
            *(model.id, id, batch, model.id, id),
        )
    )


def _tally(model: Model, batch: int, lesson: Lesson | None, step: int) -> None:
    column = "forgotten" if lesson is None else "spam" if lesson.label == "spam" else "ham"
    statement = f"UPDATE batches SET {column} = {column} + ?, seq = ? WHERE model = ? AND number = ?"
    model.sql.rows(statement, step, model.seq, model.id, batch)
