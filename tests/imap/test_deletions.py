"""What the watcher learns from the unsure mail that the user deletes."""

from itertools import count

import pytest
from support import mail
from support.imap_account import fresh

import hamwise
from hamwise.imap.steps import deletions

ASSUMED, READ = ("spam", "assumed"), ["\\Seen"]
ALL_UNSURE = "ham_cutoff = 1e-300\nspam_cutoff = 0.99999999999999"
_numbers = count()


def offer(sender=None):
    return fresh(mail.message("qzx vrk", sender=sender or f"sales@shop{next(_numbers)}.example"))


@pytest.fixture
def mailbox(mailbox):
    mailbox.configure(top=ALL_UNSURE)
    return mailbox


@pytest.fixture
def later(mailbox, days_pass):
    def lessons(*raws):
        days_pass(deletions.KEEP_DAYS + 0.1)
        mailbox.check()
        return list(map(mailbox.lesson, raws))

    return lessons


def test_mail_that_is_deleted_unread_is_an_assumed_lesson_that_stays_undone(mailbox, later):
    trashed, expunged, read, kept = raws = [offer() for _ in range(4)]
    mailbox.add(*raws)
    mailbox.check()
    unseen = mailbox.add(offer())
    mailbox.client.add_flags(mailbox.uids("INBOX", read), READ)
    mailbox.drag("INBOX", "Discarded", trashed, read, unseen)
    mailbox.delete("INBOX", expunged)
    mailbox.check()
    assert mailbox.batches() == 0
    assert later(trashed, expunged, unseen, read, kept) == [ASSUMED, ASSUMED, ASSUMED, None, None]
    with hamwise.open(mailbox.home) as spam_filter:
        [batch] = spam_filter.log(1)
        assert "unsure of and you deleted" in batch.note
        spam_filter.undo(batch.number)
    assert later(trashed, expunged, unseen) == [None] * 3


def test_mail_that_is_deleted_from_the_unsure_folder_counts_even_if_read(mailbox, later):
    mailbox.configure(top=ALL_UNSURE, unsure_folder="Unsure")
    mailbox.add(deleted := offer(), flagged := offer(), left := offer(), flags=READ)
    mailbox.check()
    mailbox.client.add_flags(mailbox.uids("Unsure", flagged), ["\\Flagged"])
    mailbox.drag("Unsure", "Discarded", deleted, flagged)
    assert later(deleted, flagged, left) == [ASSUMED, None, None]


@pytest.mark.parametrize("kept_in", ["Archive", "the ledger", "the ledger, from another address"])
def test_it_is_never_used_against_a_sender_whose_mail_was_kept(mailbox, later, kept_in):
    if kept_in == "Archive":
        mailbox.add(offer("news@paper.example"), folder="Archive")
    else:
        with hamwise.open(mailbox.home) as spam_filter:
            spam_filter.learn(offer(f"{'bills' if ',' in kept_in else 'news'}@paper.example"), "ham")
    raw = mailbox.add(offer("news@paper.example"))
    mailbox.check()
    mailbox.drag("INBOX", "Discarded")
    assert later(raw) == [None]


def test_mail_whose_score_is_nearer_ham_than_spam_is_no_lesson(mailbox, later):
    mailbox.configure(top="ham_cutoff = 1e-6\nspam_cutoff = 0.99999999999999")
    raw = mailbox.add(offer())
    mailbox.check()
    mailbox.drag("INBOX", "Discarded")
    assert (mailbox.said("judged").split()[0], later(raw)) == ("unsure", [None])


def test_the_lesson_is_forgotten_once_mail_from_its_sender_is_kept(mailbox, later):
    raw = mailbox.add(offer("news@paper.example"))
    mailbox.check()
    mailbox.drag("INBOX", "Discarded")
    assert later(raw) == [ASSUMED]
    mailbox.add(offer("news@paper.example"))
    mailbox.check()
    assert later(raw) == [None]


def test_nothing_is_learned_if_most_mail_leaves_the_server_as_by_pop3(mailbox_on, days_pass):
    mailbox = mailbox_on()
    mailbox.configure(top=ALL_UNSURE)
    mailbox.check()
    mailbox.add(offer(), offer(), offer())
    mailbox.check()
    mailbox.delete("INBOX")
    days_pass(deletions.KEEP_DAYS + 0.1)
    mailbox.check()
    assert mailbox.batches() == 0


def test_the_lessons_are_capped_by_the_day(mailbox, later, monkeypatch):
    monkeypatch.setattr(deletions, "MAX_A_DAY", 2)
    mailbox.add(*(raws := [offer() for _ in range(3)]))
    mailbox.check()
    mailbox.drag("INBOX", "Discarded")
    later()
    mailbox.check()
    assert (mailbox.lessons(), later(*raws)) == ((42, 40), [ASSUMED] * 3)
