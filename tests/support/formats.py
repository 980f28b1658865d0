"""The homes that tests/fixtures keeps of each stored format, on either store."""

import shutil
from contextlib import closing
from pathlib import Path

import apsw

from hamwise.settings import load_settings
from hamwise.store import STORE_FILE
from hamwise.store.ledger.schema import LEDGER

FIXTURES = Path(__file__).parent.parent / "fixtures"
TABLES = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'"


def on_file(path, statement):
    """Run a statement on a SQLite file without upgrading it, and return its rows."""
    with closing(apsw.Connection(str(path))) as connection:
        return connection.execute(statement).fetchall()


def restore(version, home):
    """Copy the kept files of a format into `home`. If it uses PostgreSQL, move the ledger's rows there."""
    for path in (FIXTURES / f"format-{version}").iterdir():
        shutil.copyfile(path, home / path.name)
        (home / path.name).chmod(0o600)
    if url := load_settings(home).store:
        from hamwise.store.databases.postgres import PostgreSQL

        source, schema = home / STORE_FILE, LEDGER._replace(migrations=LEDGER.migrations[:version])
        with closing(PostgreSQL(url, schema)) as store, store.writing("") as sql:
            for (table,) in on_file(source, TABLES):
                if rows := on_file(source, f"SELECT * FROM {table}"):
                    values = ", ".join("?" * len(rows[0]))
                    sql.many(f"INSERT INTO {table} OVERRIDING SYSTEM VALUE VALUES ({values})", rows)
            sql.rows("SELECT setval(pg_get_serial_sequence('models', 'id'), max(id)) FROM models")
        source.unlink()
    return home
