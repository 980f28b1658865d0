"""The seam between the tables and the two databases that can hold them.

Statements are written once, in the SQL that SQLite and PostgreSQL share. Parameters are `?`, and
`IN carray(?)` takes a non-empty list of strings. Table definitions may use `{serial}` (a generated
key), `{text}` (ordered by bytes), `{blob}`, and `{clustered}` (after a table that is only read by its key).
"""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol

from hamwise.errors import StoreError

READER_PATIENCE = 10.0  # seconds; only a program that locks a whole file or table makes a reader wait
WRITER_PATIENCE = 120.0


class DamagedError(StoreError):
    """A row holds what hamwise cannot have written. The transaction that it ends adds the store's name."""


class Schema(NamedTuple):
    """A format. Its version is the number of migrations, each of which runs once, in one transaction."""

    name: str
    application_id: int  # marks a SQLite file as ours
    migrations: Sequence[Sequence[str]]
    remedy: str = "Move it away, and then import a backup or train again"  # for a damaged file

    def due(self, version: int, where: str, *, read_only: bool = False) -> list[str]:
        """The statements that bring a database of this version up to date."""
        if version > len(self.migrations):
            raise StoreError(
                f"{where} has format {version}, from a newer hamwise; this one reads up to "
                f"{len(self.migrations)}. Upgrade hamwise."
            )
        if read_only and version < len(self.migrations):
            raise StoreError(
                f"{where} has the older format {version}. `hamwise status` upgrades it."
                if version
                else f"There is no store at {where}. Check --home, or make one with `hamwise train`."
            )
        return [statement for migration in self.migrations[version:] for statement in migration]


class Transaction(Protocol):
    def rows(self, statement: str, *parameters: object) -> list[Any]:
        """Run one statement, and return its rows, if any."""

    def many(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        """Run a statement once for each row of parameters."""

    def now(self) -> float:
        """Return the database's time, in seconds since 1970. Hosts that share a store share this clock."""

    def lock(self, name: str) -> None:
        """For a writer: queue for a further lock, and hold it to the end."""


class Database(Protocol):
    """Connects on first use, may be shared by threads, and raises only `StoreError`."""

    name: str  # safe to show

    def reading(self) -> AbstractContextManager[Transaction]:
        """One snapshot, which waits for no writer."""

    def writing(self, lock: str) -> AbstractContextManager[Transaction]:
        """Queues behind writers that hold the same lock. All of it is on disk at the end, or none."""

    def scrub(self) -> None:
        """Erase leftover copies of deleted rows, as far as this database lets a client do that."""

    def close(self) -> None: ...
