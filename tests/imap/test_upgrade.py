"""A watcher whose state is in an earlier format goes on where it left off."""

from contextlib import closing

import apsw
import pytest
from support.imap_account import ham, spam

from hamwise.store.databases.sqlite import SQLite
from hamwise.store.watcher import state as watch

pytestmark = pytest.mark.parametrize("format", [1, 2])

_FORMAT_1_STATES = {"old": "done", "candidate": "ripening"}


def downgrade(mailbox, format):
    """Rewrite the state as an earlier release would have kept it."""
    path, newer = mailbox.home / "watch.db", mailbox.home / "newer.db"
    path.rename(newer)
    first = watch._SCHEMA._replace(migrations=watch._SCHEMA.migrations[:format])
    with closing(SQLite(str(path), first)) as file, file.reading():
        pass
    with closing(apsw.Connection(str(path))) as sql:
        sql.execute("ATTACH ? AS newer", [str(newer)])
        for table in (
            "accounts",
            "folders",
            "copies",
            "requests",
            *(("refusals", "swept") if format > 1 else ()),
        ):
            columns = ", ".join(row[1] for row in sql.execute(f"PRAGMA main.table_info({table})").fetchall())
            sql.execute(f"INSERT INTO main.{table} SELECT {columns} FROM newer.{table}")
        if format == 1:
            sql.executemany("UPDATE copies SET state = ?2 WHERE state = ?1", _FORMAT_1_STATES.items())


def test_mail_that_it_knew_is_still_recognised_and_still_becomes_assumed_lessons(
    mailbox, seconds_pass, format
):
    mailbox.add(rescued := spam(), undecided := spam())
    kept = mailbox.add(ham(), flags=["\\Seen"])
    mailbox.check()
    mailbox.drag("Junk", "INBOX", undecided)
    mailbox.check()
    downgrade(mailbox, format)
    mailbox.drag("Junk", "INBOX", rescued)
    mailbox.drag("INBOX", "Junk", undecided)
    seconds_pass(4 * 86_400)
    mailbox.check()
    assert [mailbox.lesson(raw) for raw in (rescued, undecided, kept)] == [
        ("ham", "stated"),
        ("spam", "stated"),
        ("ham", "assumed"),
    ]


def test_a_first_run_that_was_cut_short_is_finished(mailbox_on, format):
    mailbox = mailbox_on()
    filed = mailbox.add(spam(), folder="Junk")
    mailbox.proxy.spoil(r"UID FETCH .*BODY.PEEK\[\]", "before")
    assert not mailbox.watch()
    downgrade(mailbox, format)
    mailbox.check()
    assert mailbox.lesson(filed) == ("spam", "filed")
