"""Read-only queries for the review page: what has been taught lately, in one model or in all."""

from typing import NamedTuple

from hamwise.store.databases.interface import Transaction

_RUN_GAP = 120  # seconds between two drags that still make one run: time enough to read a message

# Whether batch `b` goes on from batch `a`. A mail server or the watcher makes a batch of each dragged
# message, and a person thinks of them as one act. Batches of format 1 have only their note to show that.
_CONTINUES = f"""a.model = b.model AND a.number = b.number - 1 AND a.origin = b.origin AND a.note = b.note
    AND (a.origin IN ('spamd', 'watcher', 'pipe', 'bogofilter', 'http') OR a.origin = '' AND a.note = 'spamd')
    AND a.undone = b.undone AND (a.spam > 0) = (b.spam > 0) AND (a.ham > 0) = (b.ham > 0)
    AND b.time - a.time <= {_RUN_GAP}"""


class Run(NamedTuple):
    """Batches `first` to `last` of one model, which belong together. Most runs have one batch."""

    model: str
    first: int
    last: int
    time: float  # of the last batch
    origin: str
    note: str
    undone: bool
    spam: int
    ham: int
    forgotten: int


class Named(NamedTuple):
    """A message that a batch changed."""

    id: str
    sender: str
    subject: str
    is_learned: bool


def runs(sql: Transaction, model: str | None, before: tuple[float, int], limit: int) -> list[Run]:
    """List runs, the newest first, of one model or of all. `before` is a run's `time` and `last`."""
    mine, names = ("", ()) if model is None else ("AND m.name = ?", (model,))
    ends = sql.rows(
        "SELECT m.id, m.name, a.number, a.time, a.origin, a.note, a.undone"
        f" FROM batches a JOIN models m ON m.id = a.model WHERE (a.time, a.number) < (?, ?) {mine}"
        f" AND NOT EXISTS (SELECT 1 FROM batches b WHERE b.number = a.number + 1 AND {_CONTINUES})"
        " ORDER BY a.time DESC, a.number DESC LIMIT ?",
        *(*before, *names, limit),
    )
    found = []
    for key, name, last, time, origin, note, undone in ends:
        [(first,)] = sql.rows(
            "SELECT number FROM batches b WHERE model = ? AND number <= ?"
            f" AND NOT EXISTS (SELECT 1 FROM batches a WHERE {_CONTINUES}) ORDER BY number DESC LIMIT 1",
            *(key, last),
        )
        [(spam, ham, forgotten)] = sql.rows(
            "SELECT sum(spam), sum(ham), sum(forgotten) FROM batches"
            " WHERE model = ? AND number BETWEEN ? AND ?",
            *(key, first, last),
        )
        totals = int(spam), int(ham), int(forgotten)
        found.append(Run(name, first, last, time, origin, note, bool(undone), *totals))
    return found


def taught_in(sql: Transaction, model: int, first: int, last: int, start: int, limit: int) -> list[Named]:
    """List the messages that these batches changed, the last first, whether or not they are undone.

    A message is named by its lesson, or by the lesson that an undo took out. A forgotten one has no name.
    """
    changed = "SELECT batch, seq, id, c.sender, c.subject FROM {} c WHERE model = ? AND batch BETWEEN ? AND ?"
    rows = sql.rows(
        "SELECT c.id, coalesce(l.sender, c.sender, ''), coalesce(l.subject, c.subject, ''), l.id IS NOT NULL"
        f" FROM ({changed.format('changes')} UNION ALL {changed.format('undone_changes')}"
        " ORDER BY batch DESC, seq DESC LIMIT ? OFFSET ?) c"
        " LEFT JOIN lessons l ON l.model = ? AND l.id = c.id ORDER BY c.batch DESC, c.seq DESC",
        *(model, first, last, model, first, last, limit, start, model),
    )
    return list(map(Named._make, rows))


def starting_with(sql: Transaction, model: str | None, prefix: str) -> list[tuple[str, str]]:
    """Find lessons by the start of their id, in one model or in all. Gives each model's name, and the id."""
    mine, names = ("", ()) if model is None else ("AND m.name = ?", (model,))
    return sql.rows(
        "SELECT m.name, l.id FROM models m CROSS JOIN lessons l"
        f" WHERE l.model = m.id AND l.id >= ? AND l.id < ? {mine} ORDER BY m.name",
        *(prefix, prefix + "g", *names),
    )


def single_batches(sql: Transaction, model: int, ids: list[str]) -> dict[str, int]:
    """Give the batch that last changed each of these messages, where it taught nothing else."""
    statement = (
        "SELECT c.id, b.number, b.spam + b.ham FROM changes c"
        " JOIN batches b ON b.model = c.model AND b.number = c.batch"
        " WHERE c.model = ? AND c.id IN carray(?) ORDER BY c.id, c.seq"
    )
    latest = {id: (batch, size) for id, batch, size in (sql.rows(statement, model, ids) if ids else ())}
    return {id: batch for id, (batch, size) in latest.items() if size == 1}


def change_numbers(sql: Transaction) -> dict[str, int]:
    """Give the number of each model's last change, by the model's name."""
    return dict(sql.rows("SELECT name, seq FROM models"))


def written_after(sql: Transaction, model: int, change: int) -> list[str]:
    """Give the ids of the lessons that were written after this change."""
    return [id for (id,) in sql.rows("SELECT id FROM lessons WHERE model = ? AND seq > ?", model, change)]
