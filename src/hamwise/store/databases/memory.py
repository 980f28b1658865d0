"""A database that lives in memory and touches no file."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import apsw

from hamwise.errors import StoreError
from hamwise.store.databases.interface import Schema, Transaction
from hamwise.store.databases.sqlite import Connection, SQLite

_IN_MEMORY = ":memory:"  # SQLite's name for a private database without a file


class MemorySQLite(SQLite):
    """SQLite with one connection, which threads take in turns. So here a reader does wait for a writer.

    Args:
        schema: The format of its tables.
        image: The result of `image()`, to start from. An older format is upgraded.
    """

    def __init__(self, schema: Schema, image: bytes | None = None) -> None:
        super().__init__(_IN_MEMORY, schema, durable=False)
        self._turn = threading.RLock()
        self._connection = Connection(_IN_MEMORY)
        raw = self._connection.raw
        raw.pragma("temp_store", "memory")  # a large sort would otherwise spill into a temporary file
        if image:
            # A deserialized database cannot grow past 1 GiB, so its pages are copied into an ordinary one.
            source = apsw.Connection(_IN_MEMORY)
            source.deserialize("main", image)
            with raw.backup("main", source, "main") as backup:
                backup.step()
            source.close()
        self._prepare(self._connection)

    def image(self) -> bytes:
        """Return the whole database as bytes."""
        with self._turn:
            return self._connection.raw.serialize("main")

    def scrub(self) -> None:
        """Do nothing: deleted rows are overwritten at once, and there is no log."""

    def close(self, *, keep_log: bool = False) -> None:
        """Do nothing: like a file, the database outlasts `close`. It is freed with this object."""

    @contextmanager
    def _transaction(self, begin: str, timeout: float) -> Iterator[Transaction]:
        try:
            with self._turn, self._connection.raw:  # apsw rolls back if the block raises
                yield self._connection
        except apsw.Error as error:
            raise StoreError(f"The store in memory cannot be used: {error}.") from error
