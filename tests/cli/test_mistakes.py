"""A mistake gets one line that names it, and changes nothing."""

import pytest
from support.commands import call, complaint
from support.mail import clear_ham, sample
from support.mailboxes import write


@pytest.fixture(autouse=True)
def _mail(tmp_path, monkeypatch):
    files = {"m.eml": clear_ham(), "known.eml": sample("ham")[0], "void.mbox": b"", "old.pst": b"!BDN\0"}
    monkeypatch.chdir(write(tmp_path, files))


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        ("", 2, "COMMAND"),
        ("trian", 2, "no command 'trian'. Did you mean `train`?"),
        ("help", 2, "no command 'help'. See `hamwise --help`"),
        ("allow ann@example.org", 2, "no action 'ann@example.org'. Choose from add, remove, list"),
        ("block add *.xyz", 1, "Top-level"),
        ("train spam m.eml", 2, "Did you mean --spam?"),
        (f"forget {'0a' * 16}", 2, "--id"),
        ("train", 2, "No mail was given"),
        ("train --spam", 2, "hamwise train --help"),
        ("train m.eml --spam known.eml", 2, "cannot be mixed"),
        ("train --sp m.eml", 2, "did not expect --sp"),
        ("train m.eml", 1, "--spam or --ham"),
        ("train --ham m.eml gone.eml", 1, "gone.eml does not exist"),
        ("train --ham void.mbox", 1, "void.mbox holds no messages"),
        ("train --spam m.eml --ham m.eml", 1, "both spam and ham"),
        ("train --spam old.pst", 1, "readpst"),
        ("train --attached --spam m.eml", 1, "m.eml has no message attached"),
        ("classify gone.eml", 1, "gone.eml does not exist"),
        ("classify void.mbox", 1, "void.mbox holds no messages"),
        ("classify old.pst", 1, "readpst"),
        ("classify m.eml --engine fast", 2, "spamstamp"),
        ("explain m.eml known.eml", 2, "known.eml. See `hamwise explain --help`"),
        ("explain m.eml --top -1", 2, "whole number"),
        ("forget", 2, "Name the messages"),
        ("forget known.eml gone.eml", 1, "gone.eml does not exist"),
        ("forget known.eml --id 12", 1, "32 hexadecimal digits"),
        ("undo", 2, "BATCH is missing. For example: `hamwise undo 12`"),
        ("undo last", 2, "'last' is not a whole number"),
        ("undo 7", 1, "no batch 7"),
        ("status --user \x1b", 1, "printable"),
        ("status --home m.eml", 1, "not a folder"),
    ],
    ids=ascii,
)
def test_a_wrong_command_line(home, trained, words, status, cause):
    before = trained.status()[:3]
    result = call(home, *words.split())
    assert cause in complaint(result, status)
    assert result.stdout == b""
    assert trained.status()[:3] == before


@pytest.mark.parametrize(
    "words", ["train --ham m.eml", "classify m.eml", "explain m.eml", "status", "undo 1"]
)
def test_a_bad_setting(home, words):
    (home / "hamwise.toml").write_text("prior = 50\n")
    assert "hamwise.toml: `prior` must be" in complaint(call(home, *words.split()))


def test_a_fault_in_hamwise_is_one_line_unless_a_traceback_is_asked_for(home, monkeypatch):
    monkeypatch.setattr("hamwise.Filter.status", lambda self: 1 / 0)
    monkeypatch.delenv("HAMWISE_TRACEBACK", raising=False)
    result = call(home, "status")
    assert (result.returncode, result.stderr.count(b"\n")) == (1, 1)
    assert b"ZeroDivisionError" in result.stderr
    monkeypatch.setenv("HAMWISE_TRACEBACK", "1")
    with pytest.raises(ZeroDivisionError):
        call(home, "status")


def test_a_command_that_an_error_suggests_acts_on_the_same_home(home):
    assert f"`hamwise --home {home} --user ann log`" in complaint(call(home, "--user", "ann", "undo", "99"))
