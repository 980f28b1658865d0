"""A model's lessons, as rows."""

import zlib
from collections.abc import Iterator
from typing import Any

from hamwise.errors import DamagedError
from hamwise.store.databases.interface import Transaction
from hamwise.values import RANKS, Label, Lesson, Rank, TokenGroups

COLUMNS = ", ".join(Lesson._fields).replace("groups", "fields")
PLACEHOLDERS = ", ".join("?" * len(Lesson._fields))
_PAGE = 500  # lessons read in one query: few queries, and a few megabytes of memory


def pack(groups: TokenGroups) -> bytes:
    """Compress a message's tokens. They are printable, so control characters can part them."""
    # zlib's usual tables take longer to set up than a message's 3 KB take to compress.
    packer = zlib.compressobj(zlib.Z_BEST_SPEED, wbits=12, memLevel=5)
    return packer.compress("\f".join(map("\n".join, groups)).encode()) + packer.flush()


def unpack(packed: bytes) -> TokenGroups:
    try:
        text = zlib.decompress(packed).decode()
    except (zlib.error, TypeError) as error:
        raise DamagedError("The store is damaged: a message's tokens cannot be read.") from error
    return tuple(tuple(group.split("\n")) if group else () for group in text.split("\f"))


def to_row(lesson: Lesson) -> tuple[object, ...]:
    return (
        *lesson[:4],
        int(lesson.correction),
        *lesson[5:7],
        pack(lesson.groups),
        *lesson[8:10],
        int(lesson.confirmed),
        *lesson[11:],
    )


def from_row(row: Any) -> Lesson:
    return Lesson._make(
        (*row[:4], bool(row[4]), *row[5:7], unpack(row[7]), *row[8:10], bool(row[10]), *row[11:13])
    )


class Lessons:
    """The queries on one model's lessons. `Model.replace` is the one way to change a lesson."""

    def __init__(self, transaction: Transaction, model: int) -> None:
        self._sql = transaction
        self._model = model

    def get(self, id: str) -> Lesson | None:
        return next(iter(self._select("id = ?", id)), None)

    def labels(self, ids: list[str], least: Rank = "assumed") -> dict[str, Label]:
        """Return the labels of those of these messages that were learned with at least this rank."""
        statement = "SELECT id, label, rank FROM lessons WHERE model = ? AND id IN carray(?)"
        rows, ranks = self._sql.rows(statement, self._model, ids) if ids else [], RANKS[RANKS.index(least) :]
        return {id: label for id, label, rank in rows if rank in ranks}

    def __iter__(self) -> Iterator[Lesson]:
        """Yield all of them in order of id, fetching a page at a time."""
        after = ""
        while page := self.page(after):
            yield from page
            after = page[-1].id

    def page(self, after: str, up_to_seq: int = 2**62) -> list[Lesson]:
        """Return the next lessons in order of id, without those written after change number `up_to_seq`."""
        return self._select("id > ? AND seq + 0 <= ? ORDER BY id LIMIT ?", after, up_to_seq, _PAGE)

    def following(self, id: str, label: Label, page_size: int, sender: str = "") -> Iterator[list[Lesson]]:
        """Yield pages of the other lessons that count under this label, going round in order from `id`.

        With a `sender`, the lessons that are recorded as another's are left out.
        """
        senders = [[sender, ""]] if sender else []
        # Without the subquery, SQLite would step over every lesson of the other label.
        ids = (
            "SELECT id FROM lessons l WHERE model = ? AND label = ? AND id > ? AND id < ? AND NOT EXISTS"
            " (SELECT 1 FROM suspects s WHERE s.model = l.model AND s.id = l.id AND set_aside = 1)"
            f"{' AND sender IN carray(?)' * len(senders)} ORDER BY id LIMIT ?"
        )
        where = f"id IN ({ids}) ORDER BY id"
        for after, before in ((id, "~"), ("", id)):
            while page := self._select(where, self._model, label, after, before, *senders, page_size):
                yield page
                after = page[-1].id

    def since(self, seq: int, limit: int) -> list[tuple[int, Lesson]]:
        """Return those written after change number `seq`, in order, each with its own number."""
        statement = f"SELECT {COLUMNS}, seq FROM lessons WHERE model = ? AND seq > ? ORDER BY seq LIMIT ?"
        return [(row[-1], from_row(row)) for row in self._sql.rows(statement, self._model, seq, limit)]

    def first_to_go(self, label: Label) -> Lesson:
        """Return the oldest lesson with this label. Corrections go only when no other is left."""
        return self._select("label = ? ORDER BY correction, time, seq LIMIT 1", label)[0]

    def _select(self, where: str, *parameters: object) -> list[Lesson]:
        statement = f"SELECT {COLUMNS} FROM lessons WHERE model = ? AND {where}"
        return list(map(from_row, self._sql.rows(statement, self._model, *parameters)))
