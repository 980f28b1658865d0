"""A database in one SQLite file, through apsw."""

import os
import time
from _thread import allocate_lock
from _weakrefset import WeakSet  # `threading` and `weakref` would add milliseconds to a delivery
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any

import apsw

from hamwise.errors import StoreError
from hamwise.settings import make_home
from hamwise.store.database import READER_PATIENCE, WRITER_PATIENCE, DamagedError, Schema, Transaction

_POLL = 0.002  # SQLite's own back-off grows to 100 ms, and a waiting writer would miss every gap
_SCRUB_PATIENCE = 1.0  # seconds for readers to finish, during which lessons wait; then it is left undone

_WRITE = "BEGIN IMMEDIATE"  # one lock for the whole file

_DIALECT = {
    "serial": "INTEGER PRIMARY KEY AUTOINCREMENT",
    "text": "TEXT",
    "blob": "BLOB",
    "clustered": "WITHOUT ROWID",
}
_NOT_WRITABLE = (
    "cannot be opened for writing. Check that it and its folder belong to you and are not read-only"
)
_DAMAGED = "is damaged. {remedy}"
_CAUSES: dict[type[Exception], str] = {
    apsw.BusyError: "stays locked by another program. Try again when that has finished",
    apsw.NotADBError: "is not a hamwise store, or is damaged. Move it away, or choose another --home",
    apsw.CorruptError: _DAMAGED,
    DamagedError: _DAMAGED,
    apsw.FullError: "cannot grow, as the disk is full. Make room and try again",
    apsw.IOError: "could not be read or written. Check the disk, and that it is not full",
    apsw.ReadOnlyError: _NOT_WRITABLE,
    apsw.CantOpenError: _NOT_WRITABLE,
}
_CREATING = allocate_lock()  # closing the new file would cancel any lock that another thread has taken on it
_IN_USE: "WeakSet[SQLite]" = WeakSet()


class _Connection:
    def __init__(self, path: str) -> None:
        self.raw = apsw.Connection(path, flags=apsw.SQLITE_OPEN_READWRITE)
        self.raw.set_busy_handler(self.wait)
        self.patience = READER_PATIENCE
        self._deadline = 0.0

    def wait(self, tries: int) -> bool:
        if tries == 0:
            self._deadline = time.monotonic() + self.patience
        time.sleep(_POLL)
        return time.monotonic() < self._deadline

    def rows(self, statement: str, *parameters: Any) -> list[Any]:
        bound = [apsw.carray(tuple(value)) if type(value) is list else value for value in parameters]
        try:
            return self.raw.execute(statement, bound).fetchall()
        except UnicodeDecodeError as error:  # SQLite does not check the text in its pages
            raise DamagedError from error

    def many(self, statement: str, rows: Iterable[Sequence[Any]]) -> None:
        self.raw.executemany(statement, rows)

    def now(self) -> float:
        return time.time()

    def lock(self, name: str) -> None:
        """A writer has the whole file already."""


class SQLite:
    """`durable=False` is for what may be lost in a power cut; `patience` bounds every wait for a lock."""

    def __init__(
        self,
        path: str,
        schema: Schema,
        *,
        durable: bool = True,
        patience: float | None = None,
        read_only: bool = False,
    ) -> None:
        self.name = path
        self._schema = schema
        self._durable = durable
        self._read_only = read_only
        self._reader_patience = READER_PATIENCE if patience is None else patience
        self._writer_patience = WRITER_PATIENCE if patience is None else patience
        self._idle: list[_Connection] = []
        _IN_USE.add(self)

    def reading(self) -> AbstractContextManager[Transaction]:
        return self._transaction("BEGIN", self._reader_patience)

    def writing(self, lock: str) -> AbstractContextManager[Transaction]:
        return self._transaction(_WRITE, self._writer_patience)

    def scrub(self) -> None:
        """Old pages stay in the write-ahead log while any process has the store open, as a service does."""
        with self._transaction("BEGIN", _SCRUB_PATIENCE) as transaction:
            transaction.rows("COMMIT; PRAGMA wal_checkpoint(TRUNCATE); BEGIN")

    def close(self, *, keep_log: bool = False) -> None:
        """With `keep_log` the log is left for a later process to fold into the file."""
        with suppress(IndexError):
            while True:
                raw = self._idle.pop().raw
                raw.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, keep_log)
                raw.close(True)

    @contextmanager
    def _transaction(self, begin: str, patience: float) -> Iterator[Transaction]:
        connection = None
        try:
            with suppress(IndexError):
                connection = self._idle.pop()
            if connection is None:
                with _CREATING:
                    self._create_file()
                connection = _Connection(self.name)
                self._prepare(connection)
            connection.patience = patience
            connection.raw.execute(begin)
            if begin == _WRITE:  # a newer hamwise may have upgraded the file since it was opened
                self._schema.due(connection.raw.pragma("user_version"), self.name)
            yield connection
            connection.raw.execute("COMMIT")
        except BaseException as error:
            # Closing rolls back, and the next transaction finds a file that was repaired or replaced.
            if connection:
                connection.raw.close(True)
            if not isinstance(error, apsw.Error | DamagedError):
                raise
            self.close()
            cause = _CAUSES.get(type(error), "cannot be used: {error}")
            cause = cause.format(error=error, remedy=self._schema.remedy)
            raise StoreError(f"{self.name} {cause}.") from error
        self._idle.append(connection)

    def _create_file(self) -> None:
        if os.path.exists(self.name):
            return
        self._schema.due(0, self.name, read_only=self._read_only)
        make_home(os.path.dirname(self.name))
        try:
            # SQLite would make it readable by all. Its journal takes the same mode.
            os.close(os.open(self.name, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
        except FileExistsError:
            pass
        except OSError as error:
            raise StoreError(
                f"Cannot create {self.name}: {error.strerror}. Make its folder writable, or use --home."
            ) from error

    def _prepare(self, connection: _Connection) -> None:
        """Nothing is written before the file is known to be empty or ours."""
        raw = connection.raw
        connection.patience = self._reader_patience
        due = self._due(connection)
        if self._read_only:  # opening the file read-only would leave an empty log beside it
            raw.pragma("query_only", True)
            return
        raw.pragma("synchronous", "FULL" if self._durable else "NORMAL")
        raw.pragma("fullfsync", self._durable)  # on macOS, a plain fsync stops at the drive's cache
        raw.pragma("secure_delete", True)  # forgotten mail must not stay in free pages
        raw.pragma("cache_size", -32_000)  # KiB
        raw.pragma("journal_size_limit", 1 << 24)
        tries = 0
        while raw.pragma("journal_mode") != _JOURNAL:
            try:
                raw.pragma("journal_mode", _JOURNAL)
                break
            except apsw.BusyError:  # this change gives up at once, without asking the busy handler
                if not connection.wait(tries):
                    raise
                tries += 1
        if due:
            connection.patience = self._writer_patience
            raw.execute(_WRITE)
            for statement in self._due(connection):  # another process may have been quicker
                raw.execute(statement.format_map(_DIALECT))
            raw.pragma("application_id", self._schema.application_id)
            raw.pragma("user_version", len(self._schema.migrations))
            raw.execute("COMMIT")

    def _due(self, connection: _Connection) -> list[str]:
        [(application, version, tables)] = connection.rows(
            "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)"
            " FROM pragma_application_id, pragma_user_version"
        )
        if application != self._schema.application_id and (application or version or tables):
            raise apsw.NotADBError
        return self._schema.due(version, self.name, read_only=self._read_only)


def _before_fork() -> None:
    """A child has none of its parent's locks, but a SQLite that it inherits would believe it had."""
    _CREATING.acquire()
    for database in list(_IN_USE):
        database.close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_CREATING.release, after_in_child=_CREATING.release
    )

# Before 3.51.3, processes that write and checkpoint at once can corrupt a write-ahead log. apsw's wheels
# bundle a later SQLite, but a distribution's apsw may use the system's.
_JOURNAL = "wal" if apsw.SQLITE_VERSION_NUMBER >= 3_051_003 else "delete"
