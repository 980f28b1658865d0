"""No message is passed over in silence: what the server refuses is reported, and tried again."""

import re

import pytest
from support.imap_account import ham, spam
from support.programs import eventually

import hamwise
from hamwise.filter import read
from hamwise.imap.connection.failures import is_wrong_password
from hamwise.imap.steps import retries
from hamwise.review.messages import request_move

BODY, FIRST_BODY = r"UID FETCH .*BODY.PEEK\[\]", r"UID FETCH 1[ ,].*BODY.PEEK\[\]"
pytestmark = pytest.mark.usefixtures("short_pauses")


@pytest.mark.parametrize("answer", ["NO Damaged", "BAD Damaged", "OK But nothing is sent"])
def test_a_refused_drag_shows_in_doctor_and_is_learned_later(mailbox, answer):
    raw = mailbox.add(ham())
    mailbox.check()
    mailbox.drag("INBOX", "Junk")
    mailbox.proxy.spoil(BODY, answer, times=99)
    assert not mailbox.watch()
    ok, line = mailbox.health()
    assert (ok, '1 message in "Junk" could not be fetched' in line) == (False, True)
    mailbox.proxy.reset()
    mailbox.check()
    assert (mailbox.lesson(raw), mailbox.health()[0]) == (("spam", "stated"), True)


def test_a_damaged_message_holds_up_no_others_and_is_tried_ever_later(mailbox):
    first = mailbox.add(spam(), folder="Junk")  # so that no other message gets the refused number
    mailbox.check()
    mailbox.add(damaged := spam(), other := spam())
    mailbox.proxy.spoil(FIRST_BODY, "NO Damaged", times=4)
    with mailbox.watching():
        eventually(lambda: mailbox.held("Junk") == [first, other, damaged])
    assert re.findall(r"again in (\S+) s", mailbox.said("problem")) == ["0.05", "0.1", "0.2"]


def test_many_damaged_messages_do_not_starve_the_one_behind_them(mailbox):
    mailbox.add(*(spam() for _ in range(12)), last := spam())
    mailbox.proxy.spoil(r"UID FETCH (?!13 ).*BODY.PEEK\[\]", "NO Damaged", times=999)
    assert [mailbox.watch(), mailbox.watch()] == [False, False]
    assert mailbox.held("Junk") == [last]


@pytest.mark.parametrize("answer", ["NO Not today", "OK But nothing is sent"])
def test_mail_whose_header_is_refused_is_still_filed_and_can_be_rescued(mailbox, answer):
    raw = mailbox.add(spam())
    mailbox.proxy.spoil(r"UID FETCH .*HEADER.FIELDS", answer)
    mailbox.watch()
    mailbox.check()
    mailbox.drag("Junk", "INBOX", raw)
    mailbox.check()
    assert (mailbox.held(), mailbox.lesson(raw)) == ([raw], ("ham", "stated"))


def test_a_correction_waits_for_a_message_that_is_refused(mailbox):
    raw = mailbox.add(ham())
    mailbox.check()
    mailbox.drag("INBOX", "Archive")
    with hamwise.open(mailbox.home) as spam_filter:
        request_move(spam_filter, "mail", read(raw).id, "spam")
    mailbox.proxy.spoil(BODY, "NO Not today", times=99)
    assert not mailbox.watch()
    mailbox.proxy.reset()
    mailbox.check()
    assert mailbox.held("Junk") == [raw]


def test_a_first_run_is_repeated_for_a_refused_folder_while_new_mail_is_filed(mailbox_on):
    mailbox = mailbox_on()
    filed = mailbox.add(ham(), folder="Archive")
    mailbox.proxy.spoil('EXAMINE "Archive"', "NO Not today", times=99)
    assert not mailbox.watch()
    new = mailbox.add(spam())
    assert not mailbox.watch()
    assert (mailbox.held("Junk"), "ignore_folders" in mailbox.health()[1]) == ([new], True)
    mailbox.proxy.reset()
    mailbox.check()
    assert (mailbox.lesson(filed), mailbox.lesson(new)) == (("ham", "filed"), None)


@pytest.mark.parametrize(("answer", "ignored"), [("NO [NOPERM] Not yours", []), ("NO Never", ["archive"])])
def test_a_folder_that_can_never_be_read_is_no_failure(mailbox_on, answer, ignored):
    mailbox = mailbox_on()
    mailbox.configure(ignore_folders=ignored)
    mailbox.proxy.spoil('EXAMINE "Archive"', answer, times=99)
    mailbox.check()
    assert ("passed over" in mailbox.said("note")) == (not ignored)


def test_a_first_run_says_so_when_it_does_without_a_damaged_message(mailbox_on, monkeypatch):
    monkeypatch.setattr("hamwise.imap.steps.first_run.GIVE_UP", 2)
    mailbox = mailbox_on()
    mailbox.add(*(ham() for _ in range(4)), folder="Archive")
    mailbox.proxy.spoil(r"UID FETCH (\d+,)*1[ ,].*BODY.PEEK\[\]", "NO Damaged", times=99)
    assert not mailbox.watch()
    mailbox.watch()
    assert "does without 1 message" in mailbox.said("note")
    mailbox.check()
    assert mailbox.lessons() == (40, 43)


def test_a_keyword_that_stands_in_for_a_move_is_tried_again(mailbox_on):
    mailbox = mailbox_on("")
    mailbox.check()
    raw = mailbox.add(spam())
    mailbox.proxy.spoil("UID STORE", "NO Not today")
    assert not mailbox.watch()
    mailbox.check()
    assert mailbox.flags(raw) == {"$Junk"}


def test_pauses_stop_growing():
    assert retries._pause(10_000) == retries.LONGEST_PAUSE


@pytest.mark.parametrize(
    ("said", "stops"),
    [
        ("[AUTHENTICATIONFAILED] Invalid credentials (Failure)", True),
        ("[ALERT] Application-specific password required", True),
        ("LOGIN failed", True),
        ("[ALERT] Account exceeded command or bandwidth limits. (Failure)", False),
        ("User is authenticated but not connected", False),
        ("[UNAVAILABLE] The password database is down", False),
        ("Server Unavailable. 15", False),
    ],
)
def test_only_a_refusal_that_is_about_the_password_stops_an_account(said, stops):
    assert is_wrong_password(said) == stops
