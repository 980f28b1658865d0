"""The watcher's main scenarios under imitations of the large providers."""

import pytest
from support import mail
from support.imap_account import fresh, ham, sample, spam
from support.imap_providers import PROFILES, Gmail, Microsoft
from support.programs import eventually

from hamwise.imap.steps import first_run

BODY, LOGIN = r"UID FETCH .*BODY.PEEK\[\]", "LOGIN|AUTHENTICATE"
pytestmark = pytest.mark.usefixtures("short_pauses")


@pytest.mark.parametrize("profile", PROFILES)
def test_from_a_throttled_first_run_to_filing_drags_and_an_emptied_junk(mailbox_at, tmp_path, profile):
    mailbox = mailbox_at(profile, home=tmp_path / "new")
    junk, proxy = mailbox.profile.junk, mailbox.proxy
    mailbox.add(*sample("spam"), folder=junk)
    mailbox.add(*sample("ham"), folder=profile.archive)
    mailbox.add(ham(), folder=profile.sent)
    proxy.spoil(BODY, profile.fetch_refusal, times=999)
    assert not mailbox.watch()
    assert "first run" in mailbox.health()[1]
    proxy.reset()
    mailbox.check()
    assert mailbox.lessons() == (40, 40)

    mailbox.add(rescued := spam(), filed := spam(), dragged := ham())
    proxy.spoil(BODY, profile.fetch_refusal, times=999)
    assert not mailbox.watch()
    proxy.reset()
    mailbox.check()
    assert (mailbox.held(), mailbox.held(junk)[40:], mailbox.lessons()) == (
        [dragged],
        [rescued, filed],
        (40, 40),
    )

    mailbox.drag(junk, "INBOX", rescued)
    mailbox.drag("INBOX", junk, dragged)
    mailbox.check()
    assert (mailbox.lesson(rescued), mailbox.lesson(dragged)) == (("ham", "stated"), ("spam", "stated"))
    mailbox.drag(junk, profile.trash)
    mailbox.check()
    assert (mailbox.held(), mailbox.lessons()) == ([rescued], (41, 41))


@pytest.mark.parametrize("profile", PROFILES)
def test_it_waits_out_a_throttled_login_and_fetch_and_then_stays_connected(mailbox_at, profile):
    mailbox = mailbox_at(profile)
    junk, proxy = profile.junk, mailbox.proxy
    mailbox.configure(poll_seconds=600 if "IDLE" in profile.capabilities else 0.1)
    proxy.spoil(LOGIN, profile.login_refusal, times=2)
    with mailbox.watching():
        first = mailbox.add(spam())
        eventually(lambda: mailbox.held(junk) == [first])
        assert proxy.connections == 3
        proxy.spoil(BODY, profile.fetch_refusal, times=2)
        second = mailbox.add(spam())
        eventually(lambda: mailbox.held(junk) == [first, second])
    assert (proxy.spoiled, mailbox.batches()) == (4, 0)


@pytest.mark.parametrize("profile", PROFILES)
def test_a_sweep_and_its_undoing_teach_nothing(mailbox_at, profile):
    mailbox = mailbox_at(profile)
    mailbox.add(old := spam(), kept := ham())
    mailbox.check(job="sweep")
    mailbox.check()
    assert (mailbox.held(), mailbox.held(profile.junk)) == ([kept], [old])
    mailbox.check(job="undo_sweep")
    mailbox.check()
    assert (mailbox.held(), mailbox.held(profile.junk), mailbox.batches()) == ([kept, old], [], 0)


def test_on_gmail_ham_comes_from_all_mail_without_what_is_sent_drafted_or_unread(mailbox_at):
    mailbox = mailbox_at(Gmail)
    archived = mailbox.add(ham(), folder=Gmail.archive)
    others = [mailbox.add(ham(), folder=folder) for folder in (Gmail.sent, "[Gmail]/Drafts", "INBOX")]
    mailbox.check()
    assert [mailbox.lesson(raw) for raw in (archived, *others)] == [("ham", "filed"), None, None, None]


def test_on_exchange_a_calendar_of_stubs_takes_no_places_from_real_mail(mailbox_at, monkeypatch):
    monkeypatch.setattr(first_run, "MAX_FIRST_LESSONS", 20)
    mailbox = mailbox_at(Microsoft)
    mailbox.add(*(ham() for _ in range(20)), folder="Archive")
    subject = "Retrieval using the IMAP4 protocol failed for the following message: 1"
    mailbox.add(*(fresh(mail.message("", subject)) for _ in range(150)), folder="Kalender")
    mailbox.check()
    assert mailbox.lessons() == (40, 60)
