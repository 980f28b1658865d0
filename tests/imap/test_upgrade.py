"""A watcher whose state is in format 1 goes on where it left off."""

from contextlib import closing

import apsw
from support.imap_account import ham, spam

from hamwise.store.databases.sqlite import SQLite
from hamwise.store.watcher import state as watch

_FORMAT_1_STATES = {"old": "done", "candidate": "ripening"}


def downgrade(mailbox):
    """Rewrite the state as the first release would have kept it."""
    path, newer = mailbox.home / "watch.db", mailbox.home / "newer.db"
    path.rename(newer)
    first = watch._SCHEMA._replace(migrations=watch._SCHEMA.migrations[:1])
    with closing(SQLite(str(path), first)) as file, file.reading():
        pass
    with closing(apsw.Connection(str(path))) as sql:
        sql.execute("ATTACH ? AS newer", [str(newer)])
        for table in ("accounts", "folders", "copies", "requests"):
            columns = ", ".join(row[1] for row in sql.execute(f"PRAGMA main.table_info({table})").fetchall())
            sql.execute(f"INSERT INTO main.{table} SELECT {columns} FROM newer.{table}")
        sql.executemany("UPDATE copies SET state = ?2 WHERE state = ?1", _FORMAT_1_STATES.items())


def test_mail_that_it_knew_is_still_recognised_and_still_becomes_assumed_lessons(mailbox, seconds_pass):
    mailbox.add(rescued := spam(), undecided := spam())
    kept = mailbox.add(ham(), flags=["\\Seen"])
    mailbox.check()
    mailbox.drag("Junk", "INBOX", undecided)
    mailbox.check()
    downgrade(mailbox)
    mailbox.drag("Junk", "INBOX", rescued)
    mailbox.drag("INBOX", "Junk", undecided)
    seconds_pass(4 * 86_400)
    mailbox.check()
    assert [mailbox.lesson(raw) for raw in (rescued, undecided, kept)] == [
        ("ham", "stated"),
        ("spam", "stated"),
        ("ham", "assumed"),
    ]


def test_a_first_run_that_was_cut_short_is_finished(mailbox_on):
    mailbox = mailbox_on()
    filed = mailbox.add(spam(), folder="Junk")
    mailbox.proxy.spoil(r"UID FETCH .*BODY.PEEK\[\]", "before")
    assert not mailbox.watch()
    downgrade(mailbox)
    mailbox.check()
    assert mailbox.lesson(filed) == ("spam", "filed")
