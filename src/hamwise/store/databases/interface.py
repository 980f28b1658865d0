"""The interface that SQLite and PostgreSQL both implement, so that the rest of the store works on either.

Statements are written once, in the SQL that SQLite and PostgreSQL share. Parameters are `?`, and
`IN carray(?)` takes a non-empty list of strings. Table definitions may use `{serial}` (a generated
key), `{text}` (ordered by bytes), `{blob}`, and `{clustered}` (after a table that is only read by its key).
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol

from hamwise.errors import OlderFormatError, StoreError

# Seconds to wait for a lock before giving up. A reader waits only while some program has
# locked a whole file or table, and holds up mail meanwhile. A writer may queue behind a large batch.
READER_LOCK_TIMEOUT = 10.0
WRITER_LOCK_TIMEOUT = 120.0


# A step of a migration: a statement, or a function for what SQL cannot do. Functions use today's code, so
# they run after the statements of all migrations.
Step = str | Callable[["Transaction"], None]


class Schema(NamedTuple):
    """A stored format, as a list of migrations. A database's version is how many of them it has had."""

    name: str
    application_id: int  # marks a SQLite file as ours
    migrations: Sequence[Sequence[Step]]
    remedy: str = "Move it away, and then import a backup"  # the advice for a damaged file
    functions: Mapping[str, Callable[..., str]] = {}  # that the migrations call, by name; SQLite only

    def due(self, version: int, where: str, *, read_only: bool = False) -> list[Step]:
        """Return the steps that bring a database of this version up to date, to run in one transaction.

        Raise StoreError, naming the database as `where`, if it is too new, or is too old and `read_only`.
        """
        if version > len(self.migrations):
            raise StoreError(
                f"{where} has format {version}, from a newer hamwise; this one reads up to "
                f"{len(self.migrations)}. Upgrade hamwise."
            )
        if read_only and not version:
            raise StoreError(f"There is no store at {where}. Check --home, or make one with `hamwise train`.")
        if read_only and version < len(self.migrations):
            raise OlderFormatError(f"{where} has the older format {version}.")
        return sorted((step for migration in self.migrations[version:] for step in migration), key=callable)


class Transaction(Protocol):
    def rows(self, statement: str, *parameters: object) -> list[Any]:
        """Run one statement, and return its rows, if any."""

    def many(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        """Run a statement once for each row of parameters."""

    def now(self) -> float:
        """Return the database's time, in seconds since 1970. Hosts that share a store share this clock."""

    def lock(self, name: str) -> None:
        """In a writing transaction, wait for one more named lock, and hold it until the transaction ends."""

    def is_locked(self, name: str) -> bool:
        """Say, without waiting, whether a writer has this lock while others can still be had."""


class Database(Protocol):
    """A source of transactions. It connects on first use, is thread-safe, and raises only `StoreError`."""

    name: str  # a path or URL for messages, without any password

    def reading(self) -> AbstractContextManager[Transaction]:
        """Open a read-only transaction, which sees one snapshot and waits for no writer."""

    def writing(self, lock: str) -> AbstractContextManager[Transaction]:
        """Open a writing transaction, once no other holds the lock of this name.

        When the block ends, all of its changes are on disk, or none if it raised.
        """

    def scrub(self) -> None:
        """Erase leftover copies of deleted rows, as far as this database lets a client do that."""

    def close(self) -> None: ...
