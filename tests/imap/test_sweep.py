"""Cleaning the inbox that is already there, and taking that back."""

import re

import pytest
from support import mail
from support.imap_account import ham, sample, spam

import hamwise
from hamwise.review import overview


@pytest.fixture
def cluttered(mailbox_on):
    """Past its first run, with old spam and ham in the inbox."""
    mailbox = mailbox_on()
    mailbox.spam, mailbox.ham = [spam(), spam(), spam()], ham()
    mailbox.add(mailbox.ham, *mailbox.spam)
    mailbox.check()
    return mailbox


def test_a_dry_run_shows_what_a_sweep_moves_and_one_command_moves_it_all_back(cluttered):
    def run(*flags):
        result = mail.run(cluttered.home, "watch", *flags)
        assert result.returncode == 0, result.stderr
        return result

    cluttered.proxy.reset()
    shown = run("--once", "--sweep", "--dry-run").stdout
    assert len(re.findall(rb"Would move to Junk: spam \S+  \S+@", shown)) == 3
    assert not [line for line in cluttered.proxy.commands if re.match("SELECT|UID (STORE|MOVE)", line)]
    cluttered.check()
    assert cluttered.held("Junk") == []

    assert b"watch --undo-sweep" in run("--once", "--sweep").stderr
    later = cluttered.add(spam())
    cluttered.check()
    assert (cluttered.held(), cluttered.held("Junk")) == ([cluttered.ham], [*cluttered.spam, later])
    run("--undo-sweep")
    cluttered.check()
    assert (cluttered.held(), cluttered.held("Junk")) == ([cluttered.ham, *cluttered.spam], [later])
    assert (cluttered.flags(cluttered.spam[0]), cluttered.batches()) == (set(), 0)


def test_mail_that_is_stated_ham_flagged_or_answered_is_never_swept(cluttered):
    stated, flagged, answered = cluttered.spam
    with hamwise.open(cluttered.home) as spam_filter:
        spam_filter.learn(stated, "ham")
    cluttered.client.add_flags(cluttered.uids("INBOX", flagged), ["\\Flagged"])
    cluttered.client.add_flags(cluttered.uids("INBOX", answered), ["\\Answered"])
    cluttered.configure(top="spam_cutoff = 1e-30\nham_cutoff = 1e-30")
    cluttered.check(job="sweep")
    assert (cluttered.held(), cluttered.held("Junk")) == (cluttered.spam, [cluttered.ham])


def test_mail_that_is_stated_spam_is_swept_whatever_its_verdict(cluttered):
    with hamwise.open(cluttered.home) as spam_filter:
        spam_filter.learn(cluttered.spam[0], "spam")
    cluttered.configure(top="spam_cutoff = 0.99999999999999")
    cluttered.check(job="sweep")
    assert cluttered.held("Junk") == cluttered.spam[:1]


def test_swept_suspects_are_junked_spam_and_not_rescued_mail(mailbox_on, tmp_path):
    untrained = mailbox_on(home=tmp_path / "new")
    untrained.add(*sample("spam"), folder="Junk")
    untrained.add(*sample("ham"), *sample("new")[::2], flags=["\\Seen"])
    untrained.check(job="sweep", dry_run=True)
    assert untrained.lessons() == (40, 43)
    untrained.check(job="sweep")
    swept = untrained.held("Junk")[40:]
    assert swept
    with hamwise.open(untrained.home) as spam_filter:
        days = overview.days(spam_filter)
    assert (sum(day.junked for day in days), sum(day.corrections for day in days)) == (len(swept), 0)
    assert untrained.lessons() == (40, 43 - len(swept))
    untrained.check(job="undo_sweep")
    assert len(untrained.held()) == 43


def test_undoing_leaves_what_the_user_has_since_moved(cluttered):
    archived, *others = cluttered.spam
    cluttered.check(job="sweep")
    cluttered.drag("Junk", "Archive", archived)
    cluttered.check(job="undo_sweep")
    assert (cluttered.held(), cluttered.held("Junk")) == ([cluttered.ham, *others], [])


@pytest.mark.parametrize("fault", ["before", "after", "NO Not today"])
def test_a_sweep_that_was_cut_short_can_be_undone(cluttered, fault):
    cluttered.proxy.spoil("UID MOVE", fault)
    assert not cluttered.watch(job="sweep")
    cluttered.check(job="undo_sweep")
    assert (sorted(cluttered.held()), cluttered.batches()) == (sorted([cluttered.ham, *cluttered.spam]), 0)


def test_a_sweep_fails_if_it_could_not_judge_everything(cluttered):
    cluttered.proxy.spoil(r"UID FETCH (\d+,)*2[ ,].*BODY.PEEK\[\]", "NO Damaged", times=99)
    assert not cluttered.watch(job="sweep")
    assert (cluttered.held("Junk"), "could not fetch 1" in cluttered.said("note")) == (
        cluttered.spam[1:],
        True,
    )
