"""A database on a PostgreSQL server, through psycopg, for several hosts to share."""

import hashlib
import os
import re
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import lru_cache
from itertools import count
from typing import Any, TypeVar, cast

import psycopg
from psycopg import errors
from psycopg.abc import PQGen
from psycopg.conninfo import conninfo_to_dict

from hamwise.errors import DamagedError, SettingsError, StoreError
from hamwise.store.databases import lost_store
from hamwise.store.databases.interface import READER_LOCK_TIMEOUT, WRITER_LOCK_TIMEOUT, Schema, Transaction

Result = TypeVar("Result")

# Every wait on the server has one of these deadlines, in seconds, so that mail is never held for long.
CONNECT_TIMEOUT = 5  # to accept a connection, or to begin a transaction
# To answer a query. These outlast a wait for a lock, so that the server can report that cause first.
READER_SILENCE = READER_LOCK_TIMEOUT + 5
WRITER_SILENCE = WRITER_LOCK_TIMEOUT + 30
MIGRATION_SILENCE = 3600  # one statement of a migration may rewrite a whole table

# The server ends a writer that has been idle for this many seconds, before others give up on its lock.
HUNG_WRITER = 100
MAX_IDLE = 8  # idle connections that a process keeps; a server allows 100 in all, by default

_DIALECT = {
    "serial": "INTEGER GENERATED ALWAYS AS IDENTITY PRIMARY KEY",
    "text": 'TEXT COLLATE "C"',
    "blob": "BYTEA",
    "clustered": "",
}
# libpq's parameters, unless the URL sets them. The keepalives notice a host that has vanished in 25 seconds.
_DEFAULTS = {
    "connect_timeout": CONNECT_TIMEOUT,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 25_000,
    "fallback_application_name": "hamwise",
}
# Run on each new connection. Table scans are turned off because every query has an index, and a plan
# prepared while a table was small would go on scanning it. A commit must wait for the disk.
_SESSION = """SET enable_seqscan = off; SET enable_bitmapscan = off; SET jit = off;
    SET lock_timeout = '{0}s';
    SELECT set_config('synchronous_commit', 'on', false)
    WHERE current_setting('synchronous_commit') = 'off'"""
_READ = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
# A writer takes no snapshot: it would date from before the wait for the lock, and miss the last changes.
_WRITE = (
    "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '{0}s';"
    " SET LOCAL idle_in_transaction_session_timeout = '{1}s'"
)
_VERSION = "SELECT version FROM hamwise_format WHERE name = ?"
_FORMAT_LOCK = "\nformat"  # no model has this name
_CAUSES: dict[type[Exception], str] = {
    errors.LockNotAvailable: "stays locked by another program. Try again when that has finished",
    errors.DiskFull: "cannot grow, as the server's disk is full. Make room and try again",
    errors.ReadOnlySqlTransaction: "is read-only. Point `store` at the primary server",
    errors.InsufficientPrivilege: "is not open to this role. Make the role the owner of the database",
    errors.InvalidSchemaName: "has no schema that this role may use. Make the role the owner of the database",
    errors.UndefinedTable: "is damaged: a table is missing. Import a backup into a new database",
    DamagedError: "is damaged: a lesson cannot be read. Import a backup into a new database",
}


class _TimedConnection(psycopg.Connection[Any]):
    """A psycopg connection that gives up once the server has been silent for `max_silence` seconds.

    psycopg has no timeout for a query. The server's own `statement_timeout` cannot fire in a server that
    has hung, and TCP's keepalives do not notice one either, as its kernel still answers them.
    """

    max_silence: float = READER_SILENCE

    def wait(self, gen: PQGen[Result], *args: Any, **kwargs: Any) -> Result:
        """psycopg runs every exchange with the server through this method."""
        try:
            return super().wait(self._timed(gen), *args, **kwargs)
        except errors.ConnectionTimeout:
            self.close()  # or psycopg would wait again, to tidy up
            raise

    def _timed(self, exchange: PQGen[Result]) -> PQGen[Result]:
        """Relay an exchange. psycopg resumes it when the socket is ready, and else ten times a second."""
        heard = time.monotonic()
        try:
            wanted = next(exchange)
            while True:
                if ready := (yield wanted):
                    heard = time.monotonic()
                elif time.monotonic() - heard > self.max_silence:
                    raise errors.ConnectionTimeout(f"it gave no answer in {self.max_silence:.0f} seconds")
                wanted = exchange.send(ready)
        except StopIteration as finished:
            return cast(Result, finished.value)


class _Connection:
    def __init__(self, options: dict[str, Any]) -> None:
        self.raw = _TimedConnection.connect(**options, autocommit=True)
        self._cursor = psycopg.RawCursor(self.raw)

    def begin(self, statements: str, max_silence: float) -> None:
        """Begin a transaction, whose queries may then each leave the server silent for `max_silence`."""
        self.raw.max_silence = CONNECT_TIMEOUT  # a connection that died while idle is given up sooner
        self._cursor.execute(statements, prepare=False)
        self.raw.max_silence = max_silence

    def rows(self, statement: str, *parameters: object) -> list[Any]:
        self._cursor.execute(_translated(statement), parameters or None)
        return self._cursor.fetchall() if self._cursor.rownumber is not None else []

    def many(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        if rows := list(rows):
            self._cursor.executemany(_translated(statement), rows)

    def now(self) -> float:
        return float(self.rows("SELECT extract(epoch FROM clock_timestamp())")[0][0])

    def lock(self, name: str) -> None:
        self.rows("SELECT pg_advisory_xact_lock(CAST(? AS BIGINT))", _lock_key(name))

    def is_locked(self, name: str) -> bool:
        return not self.rows("SELECT pg_try_advisory_xact_lock_shared(CAST(? AS BIGINT))", _lock_key(name))[
            0
        ][0]


class PostgreSQL:
    """A `Database` at a postgresql:// URL, whose tables are created or upgraded to `schema` on first use.

    If it is the store of a `home`, they are created only if that has had none; see `lost_store.py`.

    It keeps its own idle connections. psycopg's pool connects in background threads, so a caller would never
    learn why it failed, and after a restart of the server the pool backs off while mail goes unjudged.
    """

    def __init__(self, url: str, schema: Schema, *, read_only: bool = False, home: str = "") -> None:
        given = _parsed(url)
        user, port = given.get("user"), given.get("port")
        place = (f"{user}@" if user else "") + given.get("host", "") + (f":{port}" if port else "")
        self.name = f"postgresql://{place}/{given.get('dbname', '')}"
        self._options = {**_DEFAULTS, **given, "client_encoding": "utf8"}
        self._schema = schema
        self._home = home
        self._read_only = read_only
        self._write = _READ if read_only else _WRITE.format(WRITER_LOCK_TIMEOUT, HUNG_WRITER)
        self._idle: list[_Connection] = []
        self._process = os.getpid()

    def reading(self) -> AbstractContextManager[Transaction]:
        return self._transaction(_READ, READER_SILENCE)

    @contextmanager
    def writing(self, lock: str) -> Iterator[Transaction]:
        with self._transaction(self._write, WRITER_SILENCE) as transaction:
            transaction.lock(lock)
            # A newer hamwise may have upgraded the tables since this connection was made.
            for (version,) in transaction.rows(_VERSION, self._schema.name):
                self._schema.due(version, self.name)
            yield transaction

    def scrub(self) -> None:
        """Do nothing, as only the server's administrator can clear its dead rows and its log."""

    def close(self) -> None:
        while connection := self._take():
            connection.raw.close()

    @contextmanager
    def _transaction(self, begin: str, max_silence: float) -> Iterator[Transaction]:
        connection = None
        try:
            if connection := self._take():
                try:
                    connection.begin(begin, max_silence)
                except psycopg.OperationalError:  # the server has restarted, so the others are dead too
                    connection.raw.close()
                    connection = None
                    self.close()
            if connection is None:
                connection = _Connection(self._options)
                self._prepare(connection)
                connection.begin(begin, max_silence)
            yield connection
            connection.raw.commit()
        except BaseException as error:
            if connection:
                connection.raw.close()  # which rolls back
            if isinstance(error, psycopg.Error | DamagedError):
                raise StoreError(f"{self.name} {_cause(error)}.") from error
            raise
        if len(self._idle) < MAX_IDLE:
            self._idle.append(connection)
        else:
            connection.raw.close()

    def _take(self) -> _Connection | None:
        """Take an idle connection, if there is one."""
        if self._process != os.getpid():  # a forked child must not use its parent's connections
            self._idle, self._process = [], os.getpid()
        with suppress(IndexError):
            return self._idle.pop()
        return None

    def _prepare(self, connection: _Connection) -> None:
        """Set up a new connection, and run any migrations. A database with other tables is left as it is."""
        if connection.raw.info.parameter_status("server_encoding") not in ("UTF8", "SQL_ASCII"):
            raise StoreError(f"{self.name} cannot hold every language. Create it with the encoding UTF8.")
        connection.raw.execute(_SESSION.format(READER_LOCK_TIMEOUT))
        if self._home:
            lost_store.check(self._home, self.name, lambda: not self._version(connection))
        if self._schema.due(self._version(connection), self.name, read_only=self._read_only):
            self._migrate(connection)
        if self._home and not self._read_only:
            lost_store.mark(self._home)

    def _migrate(self, connection: _Connection) -> None:
        connection.begin(self._write, WRITER_SILENCE)
        connection.lock(_FORMAT_LOCK)
        if due := self._schema.due(self._version(connection), self.name):  # another may have been quicker
            connection.rows(
                "CREATE TABLE IF NOT EXISTS hamwise_format (name TEXT PRIMARY KEY, version INTEGER NOT NULL)"
            )
            connection.rows("LOCK TABLE hamwise_format")  # waits for writers, who have all read it
            connection.raw.max_silence = MIGRATION_SILENCE
            for step in due:
                if callable(step):
                    step(connection)
                else:
                    connection.raw.execute(step.format_map(_DIALECT))
            connection.rows(
                "INSERT INTO hamwise_format VALUES (?, ?)"
                " ON CONFLICT (name) DO UPDATE SET version = excluded.version",
                *(self._schema.name, len(self._schema.migrations)),
            )
        connection.raw.commit()

    def _version(self, connection: _Connection) -> int:
        """Check that the database is hamwise's, and return its format. An empty one has format 0."""
        tables = connection.rows("SELECT tablename FROM pg_tables WHERE schemaname = current_schema()")
        if tables and ("hamwise_format",) not in tables:
            raise StoreError(
                f"{self.name} is not a hamwise store: it holds other tables. Give hamwise an empty database."
            )
        [(version,)] = (tables and connection.rows(_VERSION, self._schema.name)) or [(0,)]
        return int(version)


def _lock_key(name: str) -> int:
    return int.from_bytes(hashlib.sha256(f"hamwise {name}".encode()).digest()[:8], signed=True)


def _parsed(url: str) -> dict[str, Any]:
    """Parse the URL into libpq's parameters, or raise an error that shows no part of the password.

    libpq's own errors quote the URL. It also reads what follows a bare @ or / in a password as the host,
    port or database, which later errors would show.
    """
    with suppress(psycopg.Error, UnicodeError):
        given: dict[str, Any] = conninfo_to_dict(url)
        astray = "@" in given.get("host", "") + given.get("dbname", "")
        if not astray and re.fullmatch(r"[0-9,]*", given.get("port", "")):
            return given
    raise SettingsError(
        "`store` is not a valid PostgreSQL URL. Its form is postgresql://USER:PASSWORD@HOST:PORT/DATABASE, "
        "with any @, / or % in the password written as %40, %2F or %25, "
        "and only libpq's parameters after a ?."
    )


@lru_cache(maxsize=256)
def _translated(statement: str) -> str:
    """Rewrite a statement of the shared dialect for PostgreSQL, which numbers its parameters."""
    numbers = count(1)
    return re.sub(r"\?", lambda _: f"${next(numbers)}", statement.replace("IN carray(?)", "= ANY(?)"))


def _cause(error: psycopg.Error | DamagedError) -> str:
    """Describe an error, in words that follow the database's name."""
    if isinstance(error, DamagedError) or type(error) in _CAUSES:
        return _CAUSES[type(error)]
    # Only the first line: the details may quote a row, and so someone's mail.
    said = " ".join((error.diag.message_primary or str(error)).partition("\n")[0].split()).rstrip(".")
    if isinstance(error, psycopg.OperationalError):
        said = said.rpartition(" failed: FATAL: ")[2]  # libpq's preamble only repeats the address
        return f"cannot be reached: {said}. Check that the server is running, and the `store` setting"
    return f"cannot be used: {said}"
