"""A home that has had a store never starts an empty one by itself."""

import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support.commands import call, complaint, stamp_on, steered
from support.formats import restore
from support.mail import clear_spam, train
from support.postgres import execute
from support.web import running

import hamwise
from hamwise.errors import StoreError
from hamwise.settings import load_settings


def lose_store(home):
    if url := load_settings(home).store:
        execute(url, "DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    else:
        (home / "hamwise.db").unlink()


def test_mail_passes_stamped_error_and_nothing_replaces_the_store_until_an_import(any_home):
    backup = any_home / "backup.gz"
    call(train(any_home), "export", backup)
    kept = backup.read_bytes()
    lose_store(any_home)
    assert stamp_on(clear_spam(), steered(any_home, "filter", input=clear_spam())) == "error; code=store"
    with pytest.raises(StoreError, match="has had a store"), hamwise.open(any_home) as site:
        site.learn(clear_spam(), "spam")
    assert "import FILE" in complaint(call(any_home, "export", backup))
    assert backup.read_bytes() == kept
    assert call(any_home, "import", any_home / "hamwise.toml").returncode == 1
    doctor = call(any_home, "doctor")
    assert (doctor.returncode, b"has had a store" in doctor.stdout) == (1, True)
    assert call(any_home, "import", backup).returncode == 0
    with hamwise.open(any_home) as site:
        assert site.classify(clear_spam()).label == "spam"


@pytest.mark.parametrize("version", [None, 1, 2])
def test_the_message_says_how_to_start_afresh_whichever_release_made_the_home(any_home, version):
    lose_store(restore(version, any_home) if version else train(any_home))
    [paths] = re.findall(r"afresh instead, delete (.*)\.$", complaint(call(any_home, "status")))
    for path in paths.split(" and "):
        Path(path).unlink()
    assert call(any_home, "status").returncode == 0


def test_a_file_that_was_emptied_is_lost_too(home):
    (home / "hamwise.db").write_bytes(b"")
    assert "has had a store" in complaint(call(home, "status"))


def test_losing_the_setting_that_names_the_server_is_losing_the_store(postgres, tmp_path):
    home = train(postgres.new_home(tmp_path / "home"))
    (home / "hamwise.toml").unlink()
    assert "has had a store" in complaint(call(home, "status"))


def test_a_running_filter_notices_the_loss_and_then_the_restored_store(any_home):
    call(train(any_home), "export", any_home / "backup.gz")
    with hamwise.open(any_home) as site:
        site.learn(clear_spam(), "spam")
        lose_store(any_home)
        with pytest.raises(StoreError):
            site.status()
        assert steered(any_home, "import", any_home / "backup.gz").returncode == 0
        assert site.learn(clear_spam(), "spam").learned == 1
    assert call(any_home, "doctor").returncode == 0


def test_a_store_is_restored_while_another_process_still_has_the_lost_file_open(trained):
    home = Path(trained.home)
    call(home, "export", home / "backup.gz")
    trained.learn(clear_spam(), "spam")
    lose_store(home)
    assert steered(home, "import", home / "backup.gz").returncode == 0
    assert trained.status()[:2] == (40, 40)
    assert call(home, "doctor").returncode == 0


def test_many_can_open_a_new_home_at_once(any_home):
    def size(_):
        with hamwise.open(any_home) as site:
            return site.status().spam

    with ThreadPoolExecutor(6) as threads:
        assert list(threads.map(size, range(6))) == [0] * 6


def test_an_export_does_not_replace_one_that_held_far_more(home, tmp_path):
    backup = tmp_path / "backup.gz"
    call(home, "export", backup)
    kept = backup.read_bytes()
    shutil.rmtree(home)  # as when its volume is not mounted, which leaves no sign of the store
    with hamwise.open(home) as site:
        site.learn(clear_spam(), "spam")
    assert "holds 80 lessons, and this export only 1" in complaint(call(home, "export", backup))
    assert backup.read_bytes() == kept
    assert list(tmp_path.glob("*.partial")) == []
    call(home, "import", backup)
    assert call(home, "export", backup).returncode == 0
    assert backup.read_bytes() != kept


def test_the_health_check_of_a_running_service_fails(home):
    with running(home) as site:
        assert site.stranger.get("/healthz").status == 200
        lose_store(home)
        assert site.stranger.get("/healthz").status == 503
