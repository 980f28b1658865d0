"""A SQLite store is copied before it is migrated. `fixtures/test_killed_upgrade.py` kills the process."""

import os
import time
from concurrent.futures import ThreadPoolExecutor

from support.commands import call, complaint, steered
from support.formats import FIXTURES, on_file, restore

from hamwise.limits import DAY


def test_processes_that_upgrade_at_once_leave_one_private_copy_of_the_old_store(tmp_path):
    lessons = on_file(restore(1, tmp_path) / "hamwise.db", "SELECT * FROM lessons")
    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(lambda _: steered(tmp_path, "status").returncode, range(3))) == [0] * 3
    [copy] = tmp_path.glob("hamwise.db.*")
    assert (copy.name, copy.stat().st_mode & 0o777) == ("hamwise.db.format-1", 0o600)
    assert on_file(copy, "PRAGMA user_version") == [(1,)]
    assert on_file(copy, "SELECT * FROM lessons") == lessons


def test_the_copy_is_named_to_whoever_erases_a_user_and_is_deleted_after_a_month(tmp_path):
    copy = restore(1, tmp_path) / "hamwise.db.format-1"
    assert os.fsencode(copy) in call(tmp_path, "users", "remove", "ann@example.org").stderr
    assert os.fsencode(copy) in call(tmp_path, "doctor").stdout
    for days, is_kept in ((29, True), (31, False)):
        os.utime(copy, (time.time() - days * DAY,) * 2)
        call(tmp_path, "status")
        assert copy.exists() == is_kept


def test_a_store_that_cannot_be_copied_is_not_upgraded(tmp_path):
    (restore(1, tmp_path) / "hamwise.db.format-1").mkdir()
    assert "was not upgraded" in complaint(call(tmp_path, "status"))
    assert (tmp_path / "hamwise.db").read_bytes() == (FIXTURES / "format-1/hamwise.db").read_bytes()


def test_a_new_store_is_not_copied(home):
    assert list(home.glob("hamwise.db.*")) == []
