"""The core's commands, when all goes well."""

import argparse
import re
import shlex

import pytest
from support.commands import call
from support.mail import SAMPLE, clear_ham, clear_spam, message, records, run, sample
from support.mailboxes import mbox, write
from support.models import learned, outward, outward_of, tokens

import hamwise
from hamwise.cli.parser import build_parser
from hamwise.formatting.token_kinds import describe

VERDICT_KEYS = {"source", "id", "verdict", "reason", "probability", "log_odds", "engine"}


@pytest.fixture(autouse=True)
def _mail(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, {"spam.eml": clear_spam(), "ham.eml": clear_ham()}))


def said(home, *arguments):
    result = call(home, *arguments)
    assert result.returncode == 0, result.stderr
    return result.stdout.decode()


def every_command(parser):
    yield parser.prog.split()[1:]
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for child in action.choices.values():
                yield from every_command(child)


@pytest.mark.parametrize("words", list(every_command(build_parser(whole=True))), ids=" ".join)
def test_every_help_has_an_example_that_parses(words):
    examples = said("home", *words, "--help").partition("\nexample:\n")[2].splitlines()
    assert examples
    for example in examples:
        program, *arguments = shlex.split(re.split(" [<>|] ", example)[0])
        parsed = build_parser().parse_args(arguments)
        assert program == "hamwise"
        assert callable(parsed.run)
        assert arguments[: len(words)] == words


def test_a_home_or_user_may_be_named_like_a_command():
    said("status", "--user", "log", "train", "--ham", "ham.eml")
    with hamwise.open("status", "log") as spam_filter:
        assert spam_filter.status()[:2] == (0, 1)


def test_the_other_commands_are_still_known_when_one_is_named_later():
    assert b"Did you mean `train`?" in call("home", "trian", "status").stderr
    assert "classify" in said("home", "--help", "status")


def test_train_gives_the_model_that_the_library_gives(trained):
    arguments = ("train", "--spam", SAMPLE / "spam.mbox", "--ham", SAMPLE / "ham.mbox", "--json")
    counts = [
        [record[key] for key in ("batch", "learned", "relabelled", "known", "skipped")]
        for _ in range(2)
        for record in records(call("new", *arguments))
    ]
    assert counts == [[1, 80, 0, 0, 0], [None, 0, 0, 80, 0]]
    with hamwise.open("new") as spam_filter:
        assert outward(spam_filter) == outward(trained)


def test_a_bare_path_is_filed_by_its_folders_and_yields_to_a_stated_label(tmp_path, empty):
    write(tmp_path, {"Mail/cur/1": clear_ham(), "Mail/.Junk/cur/2": clear_spam(), "Mail/.Trash/cur/3": b"x"})
    assert re.search(r"Junk +spam +1", said(empty.home, "train", "Mail", "--dry-run"))
    assert empty.log() == []
    said(empty.home, "train", "--ham", "spam.eml")
    assert "Learned 1 message; 1 already known" in said(empty.home, "train", "Mail")
    assert empty.status()[:2] == (0, 2)


def test_attached_learns_what_was_forwarded_and_nothing_of_the_cover(tmp_path, empty):
    forwarded = sample("spam")[:3]
    parts = "".join(f"--b\nContent-Type: message/rfc822\n\n{raw.decode()}\n" for raw in forwarded)
    kind = 'Content-Type: multipart/mixed; boundary="b"\n'
    write(tmp_path, {"report.eml": message(f"--b\n\nPlease block these.\n{parts}--b--", headers=kind)})
    said(empty.home, "train", "--attached", "--spam", "report.eml")
    assert outward(empty) == outward_of((raw, "spam") for raw in forwarded)
    assert learned(empty, forwarded[0]) == "spam"
    assert "Learned 1 message." in said("other", "train", "--spam", "report.eml")


def test_a_file_that_is_not_mail_is_counted_and_does_not_stop_training(tmp_path):
    write(tmp_path, {"old.pst": b"!BDN\0"})
    result = call("new", "--json", "train", "--spam", "old.pst", "spam.eml")
    assert [(record["learned"], record["skipped"]) for record in records(result)] == [(1, 1)]
    assert b"readpst" in result.stderr


@pytest.mark.parametrize("command", [("train", "--spam", "ham.eml"), ("forget", "spam.eml")], ids=" ".join)
def test_the_suggested_undo_acts_on_the_same_home_and_user(command):
    said("my home", "train", "--ham", "ham.eml", "spam.eml")
    said("my home", "--user", "ann", "train", "--spam", "spam.eml")
    hint = said("my home", "--user", "ann", *command).partition("To take it back: hamwise ")[2]
    assert "Undid batch 2" in said("elsewhere", *shlex.split(hint))
    with hamwise.open("my home") as site:
        assert (site.status()[:2], site.for_user("ann").status()[:2]) == ((0, 2), (1, 0))


def test_classify_answers_in_order_however_many_messages_there_are(tmp_path, home, trained):
    many = [raw + b"%d\n" % number for number in range(45) for raw in sample("new")]
    write(tmp_path, {"many": mbox(*many)})
    found = records(run(home, "classify", "many", "-", "--json", "--engine", "Bernoulli", input=clear_ham()))
    expected = trained.classify_all([*many, clear_ham()], engine="bernoulli")
    assert [(r["id"], r["verdict"], r["log_odds"]) for r in found] == [
        (v.id, v.label, v.log_odds) for v in expected
    ]
    assert [record["source"] for record in found[:-1]] == [f"many:{n + 1}" for n in range(len(many))]
    assert set(found[0]) >= VERDICT_KEYS


def test_classify_prints_a_line_for_each_message(home):
    lines = said(home, "classify", "spam.eml", "ham.eml")
    assert re.fullmatch(r"spam +[01]\.\d{4} +spam.eml\nham +0\.\d{4} +ham.eml\n", lines)


def test_judging_under_another_home_shows_the_store_s_path(tmp_path):
    result = call("other", "classify", "spam.eml")
    assert (result.returncode, result.stdout[:6]) == (0, b"unsure")
    assert str(tmp_path / "other" / "hamwise.db") in result.stderr.decode()


def test_explain_in_json_adds_up(home):
    [record] = records(call(home, "explain", "spam.eml", "--top", 4, "--json"))
    assert set(record) >= VERDICT_KEYS
    assert [set(clue) for clue in record["clues"]] == [{"token", "present", "log_ratio", "spam", "ham"}] * 4
    total = record["log_r0"] + sum(clue["log_ratio"] for clue in record["clues"]) + record["log_rest"]
    assert total == pytest.approx(-record["log_odds"])


def test_explain_shows_prior_clues_rest_and_whether_it_was_learned(home, trained):
    shown = said(home, "explain", "spam.eml", "--top", 3)
    clue = trained.explain(clear_spam()).clues[0]
    named = re.escape(describe(clue.token).text[:12])
    assert re.search(
        rf"{named}.* 0\.\d+ +{clue.spam / 40:.0%} +{clue.ham / 40:.0%} +\|[█#]+ +[\d.,]+ : 1", shown
    )
    assert re.search(r"(?s)Verdict: spam.*the prior.*\d+ weaker clues.*was not learned", shown)
    trained.learn(clear_spam(), "spam")
    assert "was learned as spam" in said(home, "explain", "spam.eml")


def test_tokens_needs_no_store(tmp_path):
    [record] = records(call("unused", "tokens", "ham.eml", "--json"))
    assert (record["source"], record["tokens"]) == ("ham.eml", tokens(clear_ham()))
    assert not (tmp_path / "unused").exists()


def test_status_says_what_is_known_and_where(home):
    [record] = records(call(home, "status", "--json"))
    assert (record["spam"], record["ham"], record["store"]) == (40, 40, str(home / "hamwise.db"))
    assert f"{record['tokens']:,}" in said(home, "status")


def test_status_says_which_class_is_missing_and_where_to_find_it():
    said("new", "train", "--spam", SAMPLE / "spam.mbox")
    assert re.search("ham is missing.*Inbox.*train --ham", said("new", "status"))
    assert "spam is missing" not in said("new", "status")


def test_forget_log_undo_and_rebuild_say_what_they_did(home, trained):
    before = outward(trained)
    id = trained.classify(sample("ham")[0]).id
    assert "Forgot 1 message; 1 had not been learned." in said(home, "forget", "spam.eml", "--id", id.upper())
    assert "79 lessons" in said(home, "rebuild")
    assert "1 message put back" in said(home, "undo", 2)
    assert "Nothing of batch 2 is left" in said(home, "undo", 2)
    assert re.search(r"\n +2 .* 0 +0 +1 +\(undone\) forget\n +1 .* 40 +40 +0 ", said(home, "log"))
    assert [record["batch"] for record in records(call(home, "log", "--limit", 1, "--json"))] == [2]
    assert outward(trained) == before


def test_the_demo_judges_and_explains_and_leaves_the_home_alone(tmp_path):
    assert re.search(r"(?s)made-up.*\n +spam .*\n +ham .*the prior", said("unused", "demo"))
    assert len(records(call("unused", "demo", "--json"))) == len(sample("new"))
    assert not (tmp_path / "unused").exists()
