"""The record of changes, from which a batch can be undone, and the undo taken back.

A row of `changes` holds a lesson as it was before a batch changed it. Undoing the batch puts that lesson
back, and keeps the one that it displaces in `undone_changes`, from where a redo takes it.
"""

from typing import Any, Literal

from hamwise.limits import DAY
from hamwise.store.databases.interface import Transaction
from hamwise.store.ledger.lessons import COLUMNS, PLACEHOLDERS, from_row, to_row
from hamwise.store.ledger.model import Model
from hamwise.values import Batch, Lesson, Origin

# What became of one message. It names the attribute of `Change` that counts it.
Effect = Literal["learned", "relabelled", "known", "forgotten", "skipped"]

Row = tuple[Any, ...]

_AFTER_ID = COLUMNS.split(", ")[1:]


def begin(model: Model, origin: Origin, note: str) -> int:
    """Start a batch, and return its number."""
    number = model.next_batch()
    statement = "INSERT INTO batches (model, number, time, origin, note, seq) VALUES (?, ?, ?, ?, ?, ?)"
    model.sql.rows(statement, model.id, number, model.sql.now(), origin, note, model.row.seq)
    return number


def change(model: Model, batch: int, old: Lesson | None, new: Lesson | None) -> None:
    """Replace a lesson as part of a batch, and add that to the batch's totals."""
    _replace(model, batch, old, new)
    _tally(model, batch, new, 1)


def withdraw(model: Model, batch: int, id: str) -> None:
    """Take back what a batch that is still under way did to one message, and leave no record of it."""
    # `+ 0` keeps SQLite from going through the whole batch in search of one lesson.
    for row in _newest(model, "changes", "batch + 0 = ? AND id = ?", batch, id, limit=2**31):
        if restored := _restore(model, row):
            _tally(model, batch, restored[0], -1)


def undo(model: Model, batch: int, limit: int) -> tuple[list[Effect], bool]:
    """Take back the last `limit` changes of a batch. Returns their effects, and whether any are left."""
    effects: list[Effect] = []
    rows = _newest(model, "changes", "batch = ?", batch, limit=limit)
    for row in rows:
        if (restored := _restore(model, row)) is None:
            effects.append("skipped")
        elif any(restored):
            _record(model, "undone_changes", batch, row[0], restored[0])
            effects.append(effect_of(*restored))
    if len(rows) < limit:
        _mark(model, batch, undone=True)
    return effects, len(rows) == limit


def redo(model: Model, batch: int, limit: int) -> tuple[list[Effect], bool]:
    """Make `limit` undone changes of a batch again. Returns their effects, and whether any are left."""
    effects: list[Effect] = []
    rows = _newest(model, "undone_changes", "batch = ?", batch, limit=limit)
    for row in rows:
        id, seq = row[0], row[-1]
        model.sql.rows(
            "DELETE FROM undone_changes WHERE model = ? AND batch = ? AND seq = ?", model.id, batch, seq
        )
        # Only a later batch stands in the way. An earlier one may just have been redone itself.
        later = "SELECT 1 FROM changes WHERE model = ? AND id = ? AND seq > ? AND batch > ? LIMIT 1"
        now, wanted = model.lessons.get(id), from_row(row) if row[1] else None
        if model.sql.rows(later, model.id, id, seq, batch):
            effects.append("skipped")
        elif now or wanted:
            _replace(model, batch, now, wanted)
            model.require_refit()
            effects.append(effect_of(now, wanted))
    if len(rows) < limit:
        _mark(model, batch, undone=False)
    return effects, len(rows) == limit


def erase_subjects(model: Model, ids: list[str]) -> None:
    """Erase the senders and subjects of forgotten messages from the record. An undo needs only tokens."""
    for table in ("changes", "undone_changes"):
        statement = f"UPDATE {table} SET sender = '', subject = '' WHERE model = ? AND id IN carray(?)"
        model.sql.rows(statement, model.id, ids)


def effect_of(old: Lesson | None, new: Lesson | None) -> Effect:
    if old and new:
        return "known" if old.label == new.label else "relabelled"
    return "learned" if new else "forgotten"


def listed(model: Model, limit: int, up_to: int) -> list[Batch]:
    """Return batches from number `up_to` downwards."""
    statement = f"SELECT {', '.join(Batch._fields)} FROM batches WHERE model = ? AND number <= ?"
    rows = model.sql.rows(statement + " ORDER BY number DESC LIMIT ?", model.id, up_to, limit)
    return [batch._replace(undone=bool(batch.undone)) for batch in map(Batch._make, rows)]


def models_with_expired(sql: Transaction, days: int) -> list[str]:
    """Name the models that have a batch which is older than `days`, or is dated in the future."""
    now = sql.now()
    dated = "SELECT name FROM models WHERE id IN (SELECT model FROM batches WHERE time {} ?)"
    both = f"{dated.format('<')} UNION {dated.format('>')}"
    return [name for (name,) in sql.rows(both, now - days * DAY, now + DAY)]


def expire_by_age(model: Model, days: int, limit: int) -> bool:
    """Erase some of the batches that are older than `days`. Returns whether there were any.

    A batch that a wrong clock dated in the future is taken to be from today. If a later batch has expired,
    so have all before it: their undo would not know what the later one changed.
    """
    sql, now = model.sql, model.sql.now()
    sql.rows("UPDATE batches SET time = ? WHERE model = ? AND time > ?", now, model.id, now + DAY)
    newest = "SELECT max(number) FROM batches WHERE model = ? AND time < ?"
    [(last,)] = sql.rows(newest, model.id, now - days * DAY)
    oldest = "SELECT number FROM batches WHERE model = ? AND number <= ? ORDER BY number LIMIT ?"
    for (number,) in sql.rows(oldest, model.id, last or 0, limit):
        _erase(model, number)
    return bool(last)


def expire_by_count(model: Model, changes: int, limit: int) -> None:
    """Erase up to `limit` of the oldest batches, if more than `changes` changes have been made since."""
    oldest = "SELECT number, seq FROM batches WHERE model = ? ORDER BY number LIMIT ?"
    for number, seq in model.sql.rows(oldest, model.id, limit):
        if seq >= model.row.seq - changes:
            return
        _erase(model, number)


def _replace(model: Model, batch: int, old: Lesson | None, new: Lesson | None) -> None:
    model.replace(old, new)
    if new:
        _record(model, "changes", batch, new.id, old)
    elif old and not _cancel_addition(model, batch, old.id):
        _record(model, "changes", batch, old.id, old)


def _record(model: Model, table: str, batch: int, id: str, lesson: Lesson | None) -> None:
    """Keep the lesson that the latest change displaced. NULLs say that there was none."""
    values = to_row(lesson) if lesson else (id, *[None] * len(_AFTER_ID))
    statement = f"INSERT INTO {table} (model, batch, seq, {COLUMNS}) VALUES (?, ?, ?, {PLACEHOLDERS})"
    model.sql.rows(statement, model.id, batch, model.row.seq, *values)


def _newest(model: Model, table: str, where: str, *parameters: object, limit: int) -> list[Row]:
    statement = f"SELECT {COLUMNS}, seq FROM {table} WHERE model = ? AND {where} ORDER BY seq DESC LIMIT ?"
    return model.sql.rows(statement, model.id, *parameters, limit)


def _restore(model: Model, row: Row) -> tuple[Lesson | None, Lesson | None] | None:
    """Undo one change. Return the lessons taken out and put back, or None if a later change stands."""
    id, seq = row[0], row[-1]
    this = "model = ? AND id = ? AND seq"
    model.sql.rows(f"DELETE FROM changes WHERE {this} = ?", model.id, id, seq)
    [(later,)] = model.sql.rows(f"SELECT min(seq) FROM changes WHERE {this} > ?", model.id, id, seq)
    if later:
        # A later batch has changed the message. If that is undone too, this one's work must not come back.
        columns = ", ".join(f"{column} = ?" for column in _AFTER_ID)
        model.sql.rows(f"UPDATE changes SET {columns} WHERE {this} = ?", *row[1:-1], model.id, id, later)
        return None
    now, before = model.lessons.get(id), from_row(row) if row[1] else None
    if now or before:  # neither, if it forgot a lesson whose teaching has been undone since
        model.replace(now, before)
        model.require_refit()
    return now, before


def _cancel_addition(model: Model, batch: int, id: str) -> bool:
    """Drop the record of a lesson that came and went within one batch, so `max_lessons` bounds the record."""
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
    model.sql.rows(statement, step, model.row.seq, model.id, batch)


def _mark(model: Model, batch: int, *, undone: bool) -> None:
    statement = "UPDATE batches SET undone = ? WHERE model = ? AND number = ?"
    model.sql.rows(statement, int(undone), model.id, batch)


def _erase(model: Model, batch: int) -> None:
    for table, column in (("changes", "batch"), ("undone_changes", "batch"), ("batches", "number")):
        model.sql.rows(f"DELETE FROM {table} WHERE model = ? AND {column} = ?", model.id, batch)
