"""A database on a PostgreSQL server, through psycopg, for several hosts to share."""

import hashlib
import os
import re
import selectors
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import lru_cache
from itertools import count
from typing import Any

import psycopg
from psycopg import errors
from psycopg.conninfo import conninfo_to_dict
from psycopg.pq import ExecStatus

from hamwise.errors import SettingsError, StoreError
from hamwise.store.database import READER_PATIENCE, WRITER_PATIENCE, DamagedError, Schema, Transaction

ANSWER_PATIENCE = 5  # seconds for a server to accept a connection, or to begin a transaction
HUNG_WRITER = 100  # seconds of silence that cost a writer its lock: less than others will wait for it
MAX_IDLE = 8  # connections that a process keeps; a server allows 100 in all, by default

_DIALECT = {
    "serial": "INTEGER GENERATED ALWAYS AS IDENTITY PRIMARY KEY",
    "text": 'TEXT COLLATE "C"',
    "blob": "BYTEA",
    "clustered": "",
}
# The URL may say otherwise. Without these, a host that vanishes mid-query is waited for for hours.
_DEFAULTS = {
    "connect_timeout": ANSWER_PATIENCE,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 25_000,
    "fallback_application_name": "hamwise",
}
# Every query is meant to go by an index. A plan made while a table was small would go on scanning it.
_SESSION = """SET enable_seqscan = off; SET enable_bitmapscan = off; SET jit = off;
    SET lock_timeout = '{0}s';
    SELECT set_config('synchronous_commit', 'on', false)
    WHERE current_setting('synchronous_commit') = 'off'"""
_READ = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
# A snapshot would date from before the wait for the lock, and miss what its last holder wrote.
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


class _Connection:
    def __init__(self, options: dict[str, Any]) -> None:
        self.raw = psycopg.connect(**options, autocommit=True)
        self._cursor = psycopg.RawCursor(self.raw)

    def begin(self, statements: str) -> None:
        """`execute` has no time limit, and a server that has hung keeps its connections open."""
        server = self.raw.pgconn
        server.send_query(statements.encode())
        with selectors.DefaultSelector() as selector:
            selector.register(server.socket, selectors.EVENT_READ)
            while True:
                while server.is_busy():
                    if not selector.select(ANSWER_PATIENCE):
                        raise errors.ConnectionTimeout("it does not answer")
                    server.consume_input()
                if (result := server.get_result()) is None:
                    return
                if result.status != ExecStatus.COMMAND_OK:
                    raise psycopg.OperationalError(result.get_error_message())

    def rows(self, statement: str, *parameters: object) -> list[Any]:
        self._cursor.execute(_translated(statement), parameters or None)
        return self._cursor.fetchall() if self._cursor.rownumber is not None else []

    def many(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        if rows := list(rows):
            self._cursor.executemany(_translated(statement), rows)

    def now(self) -> float:
        return float(self.rows("SELECT extract(epoch FROM clock_timestamp())")[0][0])

    def lock(self, name: str) -> None:
        key = int.from_bytes(hashlib.sha256(f"hamwise {name}".encode()).digest()[:8], signed=True)
        self.rows("SELECT pg_advisory_xact_lock(CAST(? AS BIGINT))", key)


class PostgreSQL:
    """Keeps its own idle connections. psycopg's pool connects in threads, so a caller would wait out a
    timeout and never learn the cause, and after a restart it backs off while mail goes unjudged.
    """

    def __init__(self, url: str, schema: Schema, *, read_only: bool = False) -> None:
        given = _parsed(url)
        user, port = given.get("user"), given.get("port")
        place = (f"{user}@" if user else "") + given.get("host", "") + (f":{port}" if port else "")
        self.name = f"postgresql://{place}/{given.get('dbname', '')}"
        self._options = {**_DEFAULTS, **given, "client_encoding": "utf8"}
        self._schema = schema
        self._read_only = read_only
        self._write = _READ if read_only else _WRITE.format(WRITER_PATIENCE, HUNG_WRITER)
        self._idle: list[_Connection] = []
        self._process = os.getpid()

    def reading(self) -> AbstractContextManager[Transaction]:
        return self._transaction(_READ)

    @contextmanager
    def writing(self, lock: str) -> Iterator[Transaction]:
        with self._transaction(self._write) as transaction:
            transaction.lock(lock)
            # A newer hamwise may have upgraded the tables since this connection was made.
            for (version,) in transaction.rows(_VERSION, self._schema.name):
                self._schema.due(version, self.name)
            yield transaction

    def scrub(self) -> None:
        """The server's dead rows and log are for its administrator to clear."""

    def close(self) -> None:
        while connection := self._take():
            connection.raw.close()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Transaction]:
        connection = None
        try:
            if connection := self._take():
                try:
                    connection.begin(begin)
                except psycopg.OperationalError:  # the server has restarted, so the others are dead too
                    connection.raw.close()
                    connection = None
                    self.close()
            if connection is None:
                connection = _Connection(self._options)
                self._prepare(connection)
                connection.begin(begin)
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
        if self._process != os.getpid():  # a forked child must not speak on its parent's connections
            self._idle, self._process = [], os.getpid()
        with suppress(IndexError):
            return self._idle.pop()
        return None

    def _prepare(self, connection: _Connection) -> None:
        """Nothing is written before the database is known to be empty or ours."""
        if connection.raw.info.parameter_status("server_encoding") not in ("UTF8", "SQL_ASCII"):
            raise StoreError(f"{self.name} cannot hold every language. Create it with the encoding UTF8.")
        connection.raw.execute(_SESSION.format(READER_PATIENCE))
        if not self._due(connection):
            return
        connection.begin(self._write)
        connection.lock(_FORMAT_LOCK)
        if due := self._due(connection):  # another process may have been quicker
            connection.rows(
                "CREATE TABLE IF NOT EXISTS hamwise_format (name TEXT PRIMARY KEY, version INTEGER NOT NULL)"
            )
            connection.rows("LOCK TABLE hamwise_format")  # waits for writers, who have all read it
            for statement in due:
                connection.raw.execute(statement.format_map(_DIALECT))
            connection.rows(
                "INSERT INTO hamwise_format VALUES (?, ?)"
                " ON CONFLICT (name) DO UPDATE SET version = excluded.version",
                *(self._schema.name, len(self._schema.migrations)),
            )
        connection.raw.commit()

    def _due(self, connection: _Connection) -> list[str]:
        tables = connection.rows("SELECT tablename FROM pg_tables WHERE schemaname = current_schema()")
        if tables and ("hamwise_format",) not in tables:
            raise StoreError(
                f"{self.name} is not a hamwise store: it holds other tables. Give hamwise an empty database."
            )
        [(version,)] = (tables and connection.rows(_VERSION, self._schema.name)) or [(0,)]
        return self._schema.due(version, self.name, read_only=self._read_only)


def _parsed(url: str) -> dict[str, Any]:
    """libpq's complaints quote the URL, and it takes the rest of a password with @ or / for the host."""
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
    numbers = count(1)
    return re.sub(r"\?", lambda _: f"${next(numbers)}", statement.replace("IN carray(?)", "= ANY(?)"))


def _cause(error: psycopg.Error | DamagedError) -> str:
    if isinstance(error, DamagedError) or type(error) in _CAUSES:
        return _CAUSES[type(error)]
    # Only the first line: the details may quote a row, and so someone's mail.
    said = " ".join((error.diag.message_primary or str(error)).partition("\n")[0].split()).rstrip(".")
    if isinstance(error, psycopg.OperationalError):
        said = said.rpartition(" failed: FATAL: ")[2]  # libpq's preamble only repeats the address
        return f"cannot be reached: {said}. Check that the server is running, and the `store` setting"
    return f"cannot be used: {said}"
