"""A database in one SQLite file, through apsw."""

import os
import time
from _thread import allocate_lock
from _weakrefset import WeakSet  # `threading` and `weakref` would add milliseconds to a delivery
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any

import apsw

from hamwise.errors import DamagedError, StoreError
from hamwise.settings import make_home
from hamwise.store.databases import lost_store, upgrade_copies
from hamwise.store.databases.interface import READER_LOCK_TIMEOUT, WRITER_LOCK_TIMEOUT, Schema, Transaction

# Before 3.51.3, SQLite can corrupt a write-ahead log when processes write and checkpoint at once. apsw's
# wheels bundle a later version, but a distribution's apsw may use the system's. hamwise then does without the
# log, so verdicts wait for lessons, and `doctor` warns of it.
HAS_SAFE_WAL = apsw.SQLITE_VERSION_NUMBER >= 3_051_003

# Seconds between tries for a lock. SQLite's own pauses grow to 100 ms, and would miss the short gaps that a
# busy writer leaves between its transactions.
_POLL = 0.002
_SCRUB_TIMEOUT = 1.0  # seconds that `scrub` waits for readers; few, as it blocks lessons meanwhile

_WRITE = "BEGIN IMMEDIATE"  # takes the write lock, of which a file has only one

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
# SQLite reports damage to the file's header or to a table's definition as an error in the statement.
_SIGNS_OF_DAMAGE = ("unsupported file format", "no such column", "no such table")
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
# Held while a file is created. Closing a file cancels the process's POSIX locks on it, so no other thread
# may have opened it yet.
_CREATING = allocate_lock()
_IN_USE: "WeakSet[SQLite]" = WeakSet()


class Connection:
    def __init__(self, path: str) -> None:
        self.raw = apsw.Connection(path, flags=apsw.SQLITE_OPEN_READWRITE)
        self.inode = _inode(path)
        self.raw.set_busy_handler(self.wait)
        self.timeout = READER_LOCK_TIMEOUT
        self._deadline = 0.0

    def wait(self, tries: int) -> bool:
        """Pause before another try for a lock, and return whether to make it. SQLite calls this."""
        if tries == 0:
            self._deadline = time.monotonic() + self.timeout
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
        """Do nothing, as a writer has locked the whole file already."""

    def is_locked(self, name: str) -> bool:
        """Say no, as the one lock is that of the whole file."""
        return False


class SQLite:
    """A `Database` in the file at `path`, which is created or upgraded to `schema` on first use.

    With `durable=False` a commit does not wait for the disk, so a power cut can lose the latest ones,
    and the file is not copied before an upgrade.
    `timeout` is the seconds to wait for any lock, in place of the usual timeouts.
    If the file is the store of a `home`, it is created only if that has had none; see `lost_store.py`.
    """

    def __init__(
        self,
        path: str,
        schema: Schema,
        *,
        durable: bool = True,
        timeout: float | None = None,
        read_only: bool = False,
        home: str = "",
    ) -> None:
        self.name = path
        self._home = home
        self._schema = schema
        self._durable = durable
        self._read_only = read_only
        self._reader_timeout = READER_LOCK_TIMEOUT if timeout is None else timeout
        self._writer_timeout = WRITER_LOCK_TIMEOUT if timeout is None else timeout
        self._idle: list[Connection] = []
        _IN_USE.add(self)

    def reading(self) -> AbstractContextManager[Transaction]:
        return self._transaction("BEGIN", self._reader_timeout)

    def writing(self, lock: str) -> AbstractContextManager[Transaction]:
        return self._transaction(_WRITE, self._writer_timeout)

    def scrub(self) -> None:
        """Empty the write-ahead log, which keeps deleted rows while any process has the file open."""
        with self._transaction("BEGIN", _SCRUB_TIMEOUT) as transaction:
            transaction.rows("COMMIT; PRAGMA wal_checkpoint(TRUNCATE); BEGIN")

    def close(self, *, keep_log: bool = False) -> None:
        """Close the idle connections. `keep_log` saves time by leaving the checkpoint to a later process."""
        with suppress(IndexError):
            while True:
                raw = self._idle.pop().raw
                raw.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, keep_log)
                raw.close(True)

    @contextmanager
    def _transaction(self, begin: str, timeout: float) -> Iterator[Transaction]:
        connection = None
        try:
            with suppress(IndexError):
                connection = self._idle.pop()
            if connection and connection.inode != _inode(self.name):  # it was deleted or replaced
                connection.raw.close(True)
                connection = None
                self.close()
            if connection is None:
                with _CREATING:
                    self._create_file()
                connection = Connection(self.name)
                self._prepare(connection)
            connection.timeout = timeout
            connection.raw.execute(begin)
            if begin == _WRITE:  # a newer hamwise may have upgraded the file since it was opened
                self._schema.due(connection.raw.pragma("user_version"), self.name)
                upgrade_copies.delete_expired(self.name, len(self._schema.migrations))
            yield connection
            connection.raw.execute("COMMIT")
        except BaseException as error:
            # Closing rolls back, and the next transaction finds a file that was repaired or replaced.
            if connection:
                connection.raw.close(True)
            if not isinstance(error, apsw.Error | DamagedError):
                raise
            self.close()
            unknown = _DAMAGED if str(error).startswith(_SIGNS_OF_DAMAGE) else "cannot be used: {error}"
            cause = _CAUSES.get(type(error), unknown)
            cause = cause.format(error=error, remedy=self._schema.remedy)
            raise StoreError(f"{self.name} {cause}.") from error
        self._idle.append(connection)

    def _create_file(self) -> None:
        if os.path.exists(self.name):
            return
        if self._home:
            lost_store.check(self._home, self.name, lambda: not os.path.exists(self.name))
        self._schema.due(0, self.name, read_only=self._read_only)
        make_home(os.path.dirname(self.name))
        # While another process has a deleted file open, SQLite would use its log's index for the new one.
        # The index is looked for first, so that one which was made just now is left alone.
        if os.path.exists(self.name + "-shm") and not os.path.exists(self.name):
            with suppress(OSError):
                os.remove(self.name + "-shm")
        try:
            # SQLite would make it readable by all. Its journal takes the same mode.
            os.close(os.open(self.name, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
        except FileExistsError:
            pass
        except OSError as error:
            raise StoreError(
                f"Cannot create {self.name}: {error.strerror}. Make its folder writable, or use --home."
            ) from error

    def _prepare(self, connection: Connection) -> None:
        """Set up a new connection, and run any migrations. A file that is not hamwise's is left as it is."""
        raw = connection.raw
        connection.timeout = self._reader_timeout
        if self._home:
            lost_store.check(self._home, self.name, lambda: not self._version(connection))
        due = self._schema.due(self._version(connection), self.name, read_only=self._read_only)
        if self._read_only:  # opening the file read-only would leave an empty log beside it
            raw.pragma("query_only", True)
            return
        raw.pragma("synchronous", "FULL" if self._durable else "NORMAL")
        raw.pragma("fullfsync", self._durable)  # on macOS, a plain fsync stops at the drive's cache
        raw.pragma("secure_delete", True)  # forgotten mail must not stay in free pages
        raw.pragma("cache_size", -32_000)  # KiB
        raw.pragma("journal_size_limit", 1 << 24)
        tries, journal = 0, "wal" if HAS_SAFE_WAL else "delete"
        while raw.pragma("journal_mode") != journal:
            try:
                raw.pragma("journal_mode", journal)
                break
            except apsw.BusyError:  # this change gives up at once, without asking the busy handler
                if not connection.wait(tries):
                    raise
                tries += 1
        if due:
            self._migrate(connection)
        upgrade_copies.delete_expired(self.name, len(self._schema.migrations))
        if self._home:
            lost_store.mark(self._home)

    def _migrate(self, connection: Connection) -> None:
        raw = connection.raw
        connection.timeout = self._writer_timeout
        for name, function in self._schema.functions.items():
            raw.create_scalar_function(name, function)
        raw.execute(_WRITE)
        version = self._version(connection)  # another process may have been quicker
        due = self._schema.due(version, self.name)
        if due and version and self._durable:
            upgrade_copies.make(self.name, version)
        for step in due:
            if callable(step):
                step(connection)
            else:
                raw.execute(step.format_map(_DIALECT))
        raw.pragma("application_id", self._schema.application_id)
        raw.pragma("user_version", len(self._schema.migrations))
        raw.execute("COMMIT")

    def _version(self, connection: Connection) -> int:
        """Check that the file is hamwise's, and return its format. An empty file has format 0."""
        [(application, version, tables)] = connection.rows(
            "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)"
            " FROM pragma_application_id, pragma_user_version"
        )
        if application != self._schema.application_id and (application or version or tables):
            raise apsw.NotADBError
        return int(version)


def _inode(path: str) -> int | None:
    with suppress(OSError):
        return os.stat(path).st_ino
    return None


def _before_fork() -> None:
    """Close idle connections. A child does not inherit file locks, but SQLite would think that it had."""
    _CREATING.acquire()
    for database in list(_IN_USE):
        database.close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_CREATING.release, after_in_child=_CREATING.release
    )
