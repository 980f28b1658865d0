"""`allow`, `block`, `users`, `export` and `import`, as an administrator types them."""

import json
import shlex
import stat

import pytest
from support import mail
from support.stores import configure, contents

from hamwise.cli import main


@pytest.fixture
def run(home, capsys):
    def command(*arguments, status=0):
        assert main(["--home", str(home), *map(str, arguments)]) == status
        return capsys.readouterr()

    return command


def test_allow_says_when_no_server_can_vouch(run, home):
    assert "no effect yet" in run("allow", "add", "ann@example.org").err
    assert not run("allow", "add", "--unverified", "bob@example.org").err
    configure(home, 'lists.authserv_id = "mx.example.org"')
    assert not run("allow", "add", "example.net").err
    assert run("allow", "list").out == "ann@example.org\nbob@example.org (unverified)\nexample.net\n"


def test_a_blocked_sender_is_spam_to_filter_and_explain_says_why(run, home, tmp_path):
    (path := tmp_path / "message.eml").write_bytes(mail.message("Lunch?", sender="eve@offers.example"))
    run("block", "add", "offers.example", "--user", "ann")
    assert mail.run(home, "--user", "ann", "filter", input=path.read_bytes()).stdout.startswith(
        b"X-Hamwise: spam"
    )
    shown = run("explain", path, "--user", "ann").out
    assert "Verdict: spam (blocked sender)" in shown and "Your block list has offers.example" in shown
    assert json.loads(run("explain", path, "--json").out)["reason"] == "model"


def test_moving_an_entry_and_removing_one_that_is_not_there_are_told(run):
    run("allow", "add", "x.test")
    assert "no longer on the other" in run("block", "add", "x.test").out
    said = run("block", "remove", "x.test", "y.test", status=1)
    assert "Removed x.test" in said.out and "Not on the site's block list: y.test" in said.err
    run("block", "add", "--unverified", "x.test", status=2)


def test_blocking_a_domain_that_is_open_to_all_is_done_with_a_warning(run):
    assert "Anyone can get an address" in run("block", "add", "gmail.com").err
    assert not run("block", "add", "eve@gmail.com").err
    assert run("block", "list").out == "eve@gmail.com\ngmail.com\n"


def test_the_undo_that_import_suggests_acts_on_that_home_and_user(run, tmp_path):
    run("--user=-ann", "train", "--spam", mail.SAMPLE / "new.mbox")
    run("export", tmp_path / "backup")
    for line in run("import", tmp_path / "backup", "--home", tmp_path / "new").out.splitlines():
        assert contents(tmp_path / "new")["lessons"]
        assert main(shlex.split(line.partition(": hamwise ")[2])) == 0
    assert not contents(tmp_path / "new")["lessons"]


def test_a_name_is_the_same_however_its_accents_were_typed(run):
    run("--user", "Jo\u0308rg", "block", "add", "rene\u0301@x.test")
    assert run("--user", "j\xf6rg", "block", "list").out == "ren\xe9@x.test\n"


def test_users_are_listed_and_removed(run):
    run("--user", "Ann+shop", "train", "--spam", mail.SAMPLE / "new.mbox")
    run("--user", "bob", "block", "add", "x.test")
    found = map(json.loads, run("users", "list", "--json").out.splitlines())
    assert [(user["user"], user["spam"], user["entries"]) for user in found] == [("ann", 6, 0), ("bob", 0, 1)]
    assert "Removed ann, with 6 lessons" in run("users", "remove", "ANN").out
    assert [line.split()[-1] for line in run("users").out.splitlines()] == ["User", "bob"]


def test_an_export_is_private_and_replaces_only_an_export(run, home, tmp_path):
    path = tmp_path / "backup.jsonl.gz"
    run("export", path)
    path.chmod(0o644)
    assert "Exported 80 lessons" in run("export", path).out
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert "is not an export" in run("export", home / "hamwise.db", status=1).err
    assert "is not a file" in run("export", tmp_path, status=1).err
    assert "Cannot write" in run("export", tmp_path / "none" / "backup", status=1).err
    assert "holds nothing" in run("export", path, "--home", tmp_path / "wrong", status=1).err
    assert run("import", path).out == "The site: 80 lessons already known.\n"


def test_an_export_can_be_piped_to_an_import(home, tmp_path):
    exported = mail.run(home, "export", "-", "--json")
    assert json.loads(exported.stderr)["lessons"] == 80
    [done] = mail.records(mail.run(tmp_path / "new", "import", "-", "--json", input=exported.stdout))
    assert (done["batch"], done["learned"]) == (1, 80)
    assert contents(tmp_path / "new") == contents(home)
