"""What export and import do with a good file."""

import io
import signal
import subprocess
import sys

import pytest
from support import letters, mail
from support.models import learned, outward
from support.stores import configure, contents

import hamwise
from hamwise.admin import users
from hamwise.admin.backup.exporting import export, export_to
from hamwise.admin.backup.importing import Imported, import_
from hamwise.errors import InputError
from hamwise.store.ledger import access_keys
from hamwise.verdict.correspondents.recording import record_sent
from hamwise.verdict.levels import outlook, set_level
from hamwise.verdict.sender_lists import lists

# Small groups, and death in the middle of the n-th write, with its transaction open.
KILLED = """
import os, sys
from hamwise.cli import main
from hamwise.learning import teaching
from hamwise.store import Model
teaching.GROUP_LESSONS, save, left = 30, Model.save, int(sys.argv[1])
def dying(model):
    global left
    save(model)
    if not (left := left - 1):
        os.kill(os.getpid(), 9)
Model.save = dying
sys.exit(main(sys.argv[2:]))
"""


@pytest.fixture
def source(trained):
    ann = trained.for_user("ann")
    ann.learn(mail.clear_spam(), "spam", rank="filed")
    trained.learn(mail.sample("ham")[0], "spam")
    lists.add(trained, "allow", ["bob@example.org"], unverified=True)
    lists.add(ann, "block", ["offers.example"])
    access_keys.create(trained.store, "ann", "phone")
    access_keys.create(trained.store, "", "monitoring")
    return trained


def exported(spam_filter):
    export(spam_filter, file := io.BytesIO())
    return file


def move(source, target):
    return import_(target, exported(source), "backup")


def test_everything_moves_to_either_store_and_back(source, any_home):
    with hamwise.open(any_home) as target:
        assert move(source, target) == [
            Imported("", 1, learned=80, entries=1, access_tokens=1),
            Imported("ann", 1, learned=1, entries=1, access_tokens=1),
        ]
        assert contents(any_home) == contents(source.home)
        assert exported(target).getvalue() == exported(source).getvalue()
        for user in ("", "ann"):
            assert outward(target.for_user(user)) == outward(source.for_user(user))
        assert move(source, target) == [Imported("", known=80), Imported("ann", known=1)]


def test_levels_and_correspondents_move_and_the_stores_own_level_stays(source, any_home):
    answer = letters.spammy(letters.ANSWER)
    record_sent(source.for_user("cat"), [letters.letter()])
    for user in ("ann", "bob"):
        set_level(source.for_user(user), "bold")
    with hamwise.open(any_home) as target:
        set_level(target.for_user("ann"), "cautious")
        moves = [move(source, target) for _ in range(2)]
        assert [done[-1].correspondents for done in moves] == [2, 0]
        assert [[each.user for each in done if each.levels] for done in moves] == [["bob"], []]
        assert [outlook(target.for_user(user)).level for user in ("ann", "bob")] == ["cautious", "bold"]
        assert [target.for_user(user).classify(answer).label for user in ("cat", "dan")] == ["ham", "spam"]


def test_a_name_that_grows_threefold_when_normalised_moves_and_can_be_removed(source, any_home):
    name = "\ufb2c" * 300
    source.for_user(name).learn(mail.clear_ham(), "spam")
    lists.add(source.for_user(name), "block", ["offers.example"])
    record_sent(source.for_user(name), [mail.message("Hello")])
    with hamwise.open(any_home, settings={"users": {"share_reports": True}}) as target:
        stored = move(source, target)[-1].user
        assert len(stored) == 900 and learned(target.for_user(name), mail.clear_ham()) == "spam"
        assert users.remove(target, [stored])[0].entries == 1


def test_the_higher_rank_stands_and_within_a_rank_the_later_word(tmp_path, empty):
    higher, lower, later, earlier = mail.sample("new")[:4]
    with hamwise.open(tmp_path / "source") as source:
        empty.learn(earlier, "ham")
        empty.learn(lower, "ham")
        source.learn_all((raw, "spam") for raw in (higher, later, earlier))
        source.learn(lower, "spam", rank="filed")
        empty.learn(higher, "ham", rank="filed")
        empty.learn(later, "ham")
        [done] = move(source, empty)
    assert (done.relabelled, done.known) == (2, 2)
    assert [learned(empty, raw) for raw in (higher, lower, later, earlier)] == ["spam", "ham", "ham", "spam"]


def test_undo_puts_the_lessons_back_as_they_were(source, empty):
    empty.learn(mail.sample("spam")[0], "ham", rank="assumed")
    before = contents(empty.home)["lessons"]
    for done in move(source, empty):
        empty.for_user(done.user).undo(done.batch)
    assert contents(empty.home)["lessons"] == before


def test_a_list_entry_that_is_there_stays_as_it_is(source, empty):
    [blocked] = lists.add(empty, "block", ["bob@example.org"])
    move(source, empty)
    assert (lists.entries(empty, "block"), lists.entries(empty, "allow")) == ([blocked], [])


@pytest.mark.parametrize(("exporter", "importer"), [("Ann", ""), ("", "Ann")])
def test_with_a_user_only_that_users_things_move(source, empty, exporter, importer):
    move(source.for_user(exporter), empty.for_user(importer))
    everything = contents(source.home)
    assert contents(empty.home) == {
        kind: [r for r in rows if "ann" in r] for kind, rows in everything.items()
    }


def test_a_user_who_is_not_there_is_an_error(source, empty):
    with pytest.raises(InputError, match="holds nothing of bob"):
        exported(source.for_user("bob"))
    with pytest.raises(InputError, match="holds nothing of bob"):
        move(source, empty.for_user("bob"))


def test_too_many_layers_are_refused_before_anything_changes(source, tmp_path):
    with hamwise.open(configure(tmp_path / "full", "users.max_layers = 1")) as target:
        target.for_user("bob").learn(mail.clear_ham(), "ham")
        before = contents(target.home)
        with pytest.raises(InputError, match="max_layers"):
            move(source, target)
        assert contents(target.home) == before


def test_lessons_that_do_not_fit_are_counted(source, tmp_path):
    with hamwise.open(configure(tmp_path / "small", "max_lessons = 50")) as target:
        assert move(source, target)[0].forgotten == 30


def test_an_export_is_one_snapshot(source):
    before, file = exported(source).getvalue(), io.BytesIO()
    export(source, file, lambda: lists.add(source.for_user("ann"), "block", ["late.example"]))
    assert file.getvalue() == before != exported(source).getvalue()


def test_an_export_that_fails_leaves_the_one_before(source, tmp_path):
    path = tmp_path / "backups" / "backup.gz"
    path.parent.mkdir()
    path.write_bytes(before := exported(source).getvalue())
    with pytest.raises(ZeroDivisionError):
        export_to(source, str(path), lambda: 1 / 0)
    assert [found.read_bytes() for found in path.parent.iterdir()] == [before]


@pytest.mark.parametrize("write", [2, 5], ids=["among the lessons", "in the refit"])
def test_after_a_kill_running_it_again_finishes_the_job(source, any_home, tmp_path, write):
    (path := tmp_path / "backup.gz").write_bytes(exported(source).getvalue())
    command = [sys.executable, "-c", KILLED, str(write), "--home", any_home, "import", path]
    assert subprocess.run(command, check=False).returncode == -signal.SIGKILL
    with hamwise.open(any_home) as target:
        status = target.status()
        assert (status.spam + status.ham, status.needs_rebuild) == (30 if write == 2 else 80, True)
        move(source, target)
        assert outward(target) == outward(source)
    assert contents(any_home) == contents(source.home)
