"""Older, newer and foreign formats, on SQLite and on PostgreSQL."""

from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing

import pytest
from support import mail
from support.postgres import execute
from support.stores import PUT, connect, read, write

import hamwise
from hamwise.errors import StoreError
from hamwise.settings import load_settings
from hamwise.store import STORE_FILE
from hamwise.store.ledger.schema import LEDGER

NEXT_FORMAT = ("ALTER TABLE lessons ADD COLUMN mood {text}", "UPDATE lessons SET mood = 'calm'")


@pytest.fixture
def store(any_home):
    with connect(any_home) as database:
        yield database


def use_format(monkeypatch, *migrations):
    monkeypatch.setattr("hamwise.store.LEDGER", LEDGER._replace(migrations=(*LEDGER.migrations, *migrations)))


def dump(home):
    """Something that differs if the database was written to."""
    if url := load_settings(home).store:
        tables = execute(url, "SELECT tablename FROM pg_tables WHERE schemaname = 'public' ORDER BY 1")
        return {name: execute(url, f"SELECT xmin, * FROM {name}") for (name,) in tables}
    return {path.name: path.read_bytes() for path in home.iterdir()}


def test_nothing_is_touched_before_the_first_use(any_home):
    before = dump(any_home)
    hamwise.open(any_home).close()
    assert dump(any_home) == before


def test_a_migration_runs_once_and_keeps_the_lessons(any_home, monkeypatch):
    with hamwise.open(any_home) as spam_filter:
        spam_filter.learn(mail.clear_ham(), "ham")
    use_format(monkeypatch, NEXT_FORMAT)

    def upgraded(_):
        with connect(any_home) as store:
            return read(store, "SELECT label, mood FROM lessons")

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(upgraded, range(4))) == [[("ham", "calm")]] * 4


def test_a_migration_that_fails_leaves_the_old_format(any_home, store, monkeypatch):
    write(store, 1, 1)
    use_format(monkeypatch, (*NEXT_FORMAT, "DELETE FROM histogram", "DROP TABLE nonesuch"))
    with connect(any_home) as newer, pytest.raises(StoreError):
        read(newer)
    monkeypatch.undo()
    with connect(any_home) as same:
        assert read(same) == [(1, 1)]


def test_a_newer_format_is_refused_untouched(any_home, monkeypatch):
    with monkeypatch.context() as later:
        use_format(later, NEXT_FORMAT)
        with connect(any_home) as store:
            write(store, 1, 1)
    before = dump(any_home)
    with connect(any_home) as store, pytest.raises(StoreError, match=r"newer hamwise.*Upgrade"):
        write(store, 2, 2)
    assert dump(any_home) == before


def test_an_upgrade_waits_for_an_older_hamwise_s_writer_which_then_writes_no_more(
    any_home, store, monkeypatch
):
    use_format(monkeypatch, NEXT_FORMAT)
    with connect(any_home) as newer, ThreadPoolExecutor() as threads:
        with store.writing("ann") as sql:
            upgrade = threads.submit(read, newer)
            assert not wait([upgrade], timeout=0.5).done
            sql.rows(PUT, 1, 1)
        assert upgrade.result() == [(1, 1)]
        with pytest.raises(StoreError, match="newer hamwise"):
            write(store, 2, 2)


def test_another_programs_database_is_refused_untouched(any_home):
    import apsw

    statement = "CREATE TABLE invoices (id INTEGER); INSERT INTO invoices VALUES (7)"
    if url := load_settings(any_home).store:
        execute(url, statement)
    else:
        with closing(apsw.Connection(str(any_home / STORE_FILE))) as foreign:
            foreign.execute(statement)
    before = dump(any_home)
    with connect(any_home) as store, pytest.raises(StoreError, match="is not a hamwise store"):
        write(store, 1, 1)
    assert dump(any_home) == before


def test_read_only_use_never_creates_upgrades_or_writes(any_home, monkeypatch):
    def refused(cause):
        before = dump(any_home)
        with connect(any_home, read_only=True) as store, pytest.raises(StoreError, match=cause):
            write(store, 2, 2)
        assert dump(any_home) == before

    refused("There is no store")
    with connect(any_home) as store:
        write(store, 1, 1)
    refused("read-only")
    use_format(monkeypatch, NEXT_FORMAT)
    refused("older format")
