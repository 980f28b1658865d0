import argparse

import pytest
from support.commands import call, complaint
from support.mailboxes import message, write

from hamwise.cli.teaching import sources
from hamwise.errors import UsageError
from hamwise.mailboxes import read
from hamwise.settings import Settings


def planned(*words):
    parser = argparse.ArgumentParser()
    sources.add_arguments(parser)
    return sources.plan_from(parser.parse_args(words), Settings())


@pytest.mark.parametrize("words", [(), ("a", "--spam", "b")])
def test_no_paths_or_mixed_paths_are_wrong_usage(words):
    with pytest.raises(UsageError):
        planned(*words)


def test_standard_input_has_no_total():
    plan = planned("--spam", "-")
    assert (plan.total, plan.rank) == (None, "stated")


def test_the_plan_is_aligned_and_escaped(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, {f"m/{name}/1": message() for name in ("a\x1b", "x", "草稿")}))
    assert sources.plan_lines(planned("m", "--spam-folder", "x")) == [
        "Folder   Label        Messages",
        "m/a\\x1b  ham                 1",
        "m/x      spam                1",
        "m/草稿   passed over         1",
    ]


def test_skips_are_counted_by_reason_with_a_way_to_convert(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, {"a b.pst": b"!BDN", "c.pst": b"!BDN"}))
    tally = sources.SkipTally()
    for skipped in read(["a b.pst", "c.pst"]):
        tally.add(skipped)
    assert sources.skipped_lines(tally) == [
        "Skipped 2 (outlook), such as: a b.pst is an Outlook archive. "
        "Convert it with `readpst -r 'a b.pst'` and use the result."
    ]


def test_a_dry_run_names_what_would_be_skipped_and_fails_if_that_is_all(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, {"mail.7z": b"7z\xbc\xaf\x27\x1c", "one.eml": message()}))
    assert "mail.7z is a kind of archive" in complaint(call("home", "train", "--dry-run", "mail.7z"))
    result = call("home", "train", "--dry-run", "--ham", "mail.7z", "one.eml")
    assert (result.returncode, result.stderr.split(b":")[0]) == (0, b"Skipped 1 (archive)")
