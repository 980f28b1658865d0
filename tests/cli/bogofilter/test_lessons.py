import subprocess

import pytest
from support import mail
from support.programs import eventually

from hamwise.cli.bogofilter import main
from hamwise.errors import StoreError
from hamwise.filter import Filter, read
from hamwise.learning import refit_process, refitting
from hamwise.store import Model
from hamwise.store.ledger import refit_claim

SPAM, HAM = mail.clear_spam(), mail.clear_ham()


@pytest.fixture
def large(trained):
    """Too large to be refitted while the caller waits."""
    trained.learn_all((mail.message(f"note {number}"), "ham") for number in range(150))
    return trained


def lesson(spam_filter, raw):
    with spam_filter.store.reading() as transaction:
        found = Model(transaction, spam_filter.model).lessons.get(read(raw).id)
    return found and (found.label, found.rank)


def test_an_undo_flag_forgets_only_a_lesson_with_its_label(bogofilter, trained):
    before = trained.classify(HAM).log_odds
    assert bogofilter("-S", SPAM).returncode == 0
    assert len(trained.log()) == 1
    bogofilter("-s", SPAM)
    assert bogofilter("-N", SPAM).returncode == 0
    assert lesson(trained, SPAM) == ("spam", "stated")
    assert bogofilter("-v -S", SPAM).stderr == b"# 1 message\n"
    assert lesson(trained, SPAM) is None
    assert trained.classify(HAM).log_odds == pytest.approx(before)


def test_a_correction_holds_at_once_without_a_refit(bogofilter, home, trained, monkeypatch):
    trained.learn(SPAM, "spam")
    monkeypatch.setattr(refitting, "refit", lambda *_: pytest.fail("it refitted"))
    assert main(["-Sn", "-d", str(home), "-I", str(bogofilter.folder / "spam")]) == 0
    assert trained.classify(SPAM).label == "ham"
    assert not trained.status().needs_rebuild


def test_own_verdicts_are_assumed_lessons_that_the_user_overrules(bogofilter, trained):
    stamped = bogofilter("-u -p", SPAM).stdout
    assert lesson(trained, SPAM) == ("spam", "assumed")
    bogofilter("-Sn", stamped)
    assert bogofilter("-u -o 1e-12", SPAM).returncode == 1
    assert lesson(trained, SPAM) == ("ham", "stated")
    assert bogofilter("-u --ham-cutoff=1e-12", HAM).returncode == 2
    assert lesson(trained, HAM) is None


def test_a_verdict_stands_if_it_cannot_be_learned(bogofilter, home, monkeypatch, capfd):
    def refuse(*arguments, **options):
        raise StoreError("The disk is full.")

    monkeypatch.setattr(Filter, "learn_all", refuse)
    assert main(["-u", "-d", str(home), "-I", str(bogofilter.folder / "ham")]) == 1
    assert "The disk is full." in capfd.readouterr().err


def test_a_maildir_is_learned_without_the_folders_in_it(bogofilter, trained):
    for name, raw in {"Maildir/new/1": HAM, "Maildir/.Junk/new/1": SPAM}.items():
        (bogofilter.folder / name).parent.mkdir(parents=True)
        (bogofilter.folder / name).write_bytes(raw)
    assert bogofilter("-n -B Maildir").returncode == 0
    assert (lesson(trained, HAM), lesson(trained, SPAM)) == (("ham", "stated"), None)


def test_files_that_cannot_be_learned_are_named_and_the_rest_are_learned(bogofilter, trained):
    (bogofilter.folder / "letter.pdf").write_bytes(b"%PDF-1.7")
    result = bogofilter("-s -b", b"gone\nletter.pdf\nspam\n")
    assert (result.returncode, len(result.stderr.splitlines())) == (3, 2)
    assert lesson(trained, SPAM) == ("spam", "stated")


def test_a_large_model_forgets_at_once_and_is_refitted_after_the_call(bogofilter, large):
    before = large.classify(SPAM).log_odds
    large.learn(SPAM, "ham")
    assert bogofilter("-N", SPAM).returncode == 0
    assert lesson(large, SPAM) is None
    eventually(lambda: not large.status().needs_rebuild)
    assert large.classify(SPAM).log_odds == pytest.approx(before)


def test_no_call_waits_for_a_large_refit_and_a_lost_one_is_started_again(
    bogofilter, home, large, monkeypatch
):
    started = []
    monkeypatch.setattr(subprocess, "Popen", lambda command, **options: started.append(command))
    for flags, lapse, processes in ((("-s", "-S", "-n"), 1000, 1), (("-N",), -1, 2)):
        monkeypatch.setattr(refit_claim, "LAPSE_SECONDS", lapse)
        for flag in flags:
            assert main([flag, "-d", str(home), "-I", str(bogofilter.folder / "spam")]) == 0
        assert len(started) == processes
    assert large.status().needs_rebuild
    refit_process.main(*started[-1][-2:])
    assert not large.status().needs_rebuild
