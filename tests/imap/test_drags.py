"""What the watcher learns from the user's moves, and what it does not."""

from datetime import datetime

import pytest
from support import mail
from support.imap_account import fresh, ham, spam

import hamwise
from hamwise.imap.tracking import drags

SPAM, HAM = ("spam", "stated"), ("ham", "stated")


def junked(mailbox, count=1):
    raws = [spam() for _ in range(count)]
    mailbox.add(*raws)
    mailbox.check()
    assert mailbox.held("Junk")[-count:] == raws
    return raws


def test_own_moves_are_no_lessons_even_after_a_restart(mailbox):
    junked(mailbox, 20)
    mailbox.check()
    assert (mailbox.held(), mailbox.batches()) == ([], 0)


@pytest.mark.parametrize("source", ["INBOX", "Archive"])
def test_a_drag_into_junk_is_a_stated_spam_lesson(mailbox, source):
    raw = mailbox.add(ham(), folder=source)
    mailbox.check()
    mailbox.drag(source, "Junk")
    mailbox.check()
    assert (mailbox.lesson(raw), mailbox.held("Junk")) == (SPAM, [raw])


@pytest.mark.parametrize("target", ["INBOX", "Archive", "Archive/Später & so", "Sent"])
def test_a_drag_out_of_junk_is_ham_once_and_never_junked_again(mailbox, target):
    [raw] = junked(mailbox)
    if not mailbox.client.folder_exists(target):
        mailbox.client.create_folder(target)
    mailbox.drag("Junk", target)
    mailbox.check()
    assert (mailbox.lesson(raw), mailbox.flags(raw, target)) == (HAM, set())
    mailbox.drag(target, "INBOX")
    mailbox.check()
    assert (mailbox.held(), mailbox.batches()) == ([raw], 1)


@pytest.mark.parametrize("expunge", [True, False])
def test_a_move_by_append_and_delete_is_ham_once_it_is_complete(mailbox, expunge):
    [raw] = junked(mailbox)
    uploaded = mailbox.add(b"X-TUID: made-up\r\n" + raw)
    mailbox.check()
    assert (mailbox.held(), mailbox.lesson(raw)) == ([uploaded], None)
    mailbox.delete("Junk", expunge=expunge)
    mailbox.check()
    mailbox.check()
    assert (mailbox.held(), mailbox.lesson(raw), mailbox.batches()) == ([uploaded], HAM, 1)


def test_a_mere_copy_from_junk_does_not_turn_into_ham_when_junk_is_emptied(mailbox, seconds_pass):
    [raw] = junked(mailbox)
    mailbox.add(raw, folder="Archive")
    mailbox.check()
    seconds_pass(drags.WAIT_SECONDS + 1)
    mailbox.check()
    mailbox.delete("Junk")
    mailbox.check()
    assert mailbox.batches() == 0


def test_a_servers_second_copy_of_new_spam_is_no_rescue(mailbox):
    mailbox.add(mailbox.add(spam()), folder="Archive")
    mailbox.check()
    mailbox.drag("Junk", "Discarded")
    mailbox.check()
    assert (mailbox.held(), mailbox.batches()) == ([], 0)


def test_spam_that_is_delivered_again_after_junk_was_emptied_is_junked_again(mailbox):
    [raw] = junked(mailbox)
    mailbox.delete("Junk")
    again = mailbox.add(b"Received: by mx.example.org id 2; Tue, 6 Jan 2026 10:00:00 +0000\r\n" + raw)
    mailbox.check()
    assert (mailbox.held("Junk"), mailbox.batches()) == ([again], 0)


def test_the_user_may_change_their_mind_twice(mailbox):
    [raw] = junked(mailbox)
    for source, target, lesson in [("Junk", "INBOX", HAM), ("INBOX", "Junk", SPAM), ("Junk", "Archive", HAM)]:
        mailbox.drag(source, target)
        mailbox.check()
        assert (mailbox.lesson(raw), mailbox.held(target)) == (lesson, [raw])


@pytest.mark.parametrize("trash", ["Discarded", "Papierkorb", "Éléments supprimés", "Trash/2025", "Away"])
def test_emptying_junk_into_trash_teaches_nothing_whatever_it_is_called(mailbox_on, trash):
    mailbox = mailbox_on(folders=["Junk", trash])
    if trash == "Away":
        mailbox.configure(trash_folder="away")
    mailbox.check()
    junked(mailbox, 2)
    mailbox.drag("Junk", trash)
    mailbox.check()
    assert mailbox.batches() == 0


@pytest.mark.parametrize("folders", [["Junk", "Away"], ["Junk", "Away", "Discarded"]])
def test_a_move_to_what_may_be_a_trash_teaches_nothing_until_it_goes_on_to_the_inbox(mailbox_on, folders):
    mailbox = mailbox_on(folders=folders)
    mailbox.check()
    raw, _ = junked(mailbox, 2)
    mailbox.drag("Junk", "Away", raw)
    mailbox.check()
    assert mailbox.batches() == 0
    mailbox.drag("Away", "INBOX")
    mailbox.check()
    assert (mailbox.held(), mailbox.lesson(raw)) == ([raw], HAM)


@pytest.mark.parametrize("target", ["Junk/Old", "Spam", "Spam reports"])
def test_a_move_to_another_folder_for_spam_is_no_rescue(mailbox, target):
    junked(mailbox)
    mailbox.client.create_folder(target)
    mailbox.drag("Junk", target)
    mailbox.check()
    assert mailbox.batches() == 0


def test_the_providers_verdict_is_not_the_users_but_a_rescue_from_it_is(mailbox):
    raw = mailbox.add(ham(), folder="Junk")
    mailbox.check()
    assert (mailbox.held("Junk"), mailbox.lesson(raw)) == ([raw], None)
    mailbox.drag("Junk", "INBOX")
    mailbox.check()
    assert mailbox.lesson(raw) == HAM


def test_messages_that_share_all_their_headers_are_told_apart(mailbox):
    first, second, third = (mail.numbered(spam_, n) for spam_ in [spam()] for n in range(3))
    first, second, third = (
        raw.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n") for raw in (first, second, third)
    )
    mailbox.add(first, second)
    mailbox.check()
    mailbox.delete("Junk", first)
    mailbox.add(third)
    mailbox.check()
    assert (mailbox.held("Junk"), mailbox.batches()) == ([second, third], 0)


def test_mail_that_was_taught_as_ham_is_not_junked(mailbox):
    raw = spam()
    with hamwise.open(mailbox.home) as spam_filter:
        spam_filter.learn(raw, "ham")
    mailbox.configure(top="spam_cutoff = 1e-30\nham_cutoff = 1e-30")
    mailbox.add(raw, other := ham())
    mailbox.check()
    assert (mailbox.held(), mailbox.held("Junk")) == ([raw], [other])


def test_a_watcher_in_another_home_does_not_learn_this_ones_verdict(mailbox):
    raw = mailbox.add(ham())
    mailbox.check()
    mailbox.client.add_flags(mailbox.uids("INBOX"), ["$HamwiseFiled"])
    mailbox.drag("INBOX", "Junk")
    mailbox.check()
    assert mailbox.lesson(raw) is None


def test_unsure_mail_goes_to_its_folder_and_a_drag_from_there_teaches(mailbox):
    mailbox.configure(top="ham_cutoff = 1e-30", unsure_folder="Unsure")
    good, bad = ham(), fresh(mail.sample("new")[3])
    mailbox.add(good, bad)
    mailbox.check()
    assert (mailbox.held("Unsure"), mailbox.batches()) == ([good, bad], 0)
    mailbox.drag("Unsure", "INBOX", good)
    mailbox.drag("Unsure", "Junk", bad)
    mailbox.check()
    assert (mailbox.held(), mailbox.lesson(good), mailbox.lesson(bad)) == ([good], HAM, SPAM)


def test_2000_dragged_messages_are_all_learned_and_new_mail_does_not_wait_for_them(mailbox_on):
    mailbox = mailbox_on()
    mailbox.add(*(fresh(mail.message(f"cheap watches lot{n}")) for n in range(2000)), folder="Archive")
    mailbox.check()
    mailbox.drag("Archive", "Junk")
    mailbox.events.clear()

    class Arriving(list):
        def append(self, event):
            if not self:
                mailbox.add(spam())
            super().append(event)

    mailbox.events = Arriving()
    mailbox.check()
    kinds = [event.kind for event in mailbox.events]
    assert kinds[:3] == ["learned", "judged", "moved"]
    assert "learned" in kinds[3:]
    with hamwise.open(mailbox.home) as spam_filter:
        assert spam_filter.status()[:2] == (2040, 40)


LATER = datetime(2025, 1, 2, 3, 4, 5)
SECOND_COPIES = {
    "to another address": lambda mailbox, raw, **where: mailbox.add(
        b"Delivered-To: b@example.org\r\n" + raw, **where
    ),
    "alike but for its date": lambda mailbox, raw, **where: mailbox.add(raw, date=LATER, **where),
}


@pytest.mark.parametrize("second", SECOND_COPIES)
def test_a_second_delivery_of_filed_spam_is_filed_too_and_is_no_lesson(mailbox, second):
    [raw] = junked(mailbox)
    again = SECOND_COPIES[second](mailbox, raw)
    mailbox.check()
    assert (mailbox.held(), mailbox.held("Junk")) == ([], [raw, again])
    mailbox.delete("Junk")
    mailbox.check()
    assert mailbox.batches() == 0


@pytest.mark.parametrize("second", SECOND_COPIES)
def test_a_second_delivery_that_the_provider_junks_is_no_lesson(mailbox, second):
    raw = mailbox.add(ham())
    mailbox.check()
    mailbox.delete("INBOX")
    SECOND_COPIES[second](mailbox, raw, folder="Junk")
    mailbox.check()
    assert mailbox.batches() == 0


@pytest.mark.parametrize("deleted", ["INBOX", "Junk"])
def test_a_rule_that_delivers_to_both_the_inbox_and_junk_teaches_nothing(mailbox, deleted):
    mailbox.add(mailbox.add(ham()), folder="Junk")
    mailbox.check()
    mailbox.delete(deleted)
    mailbox.check()
    assert (mailbox.said("judged").count("ham"), mailbox.batches()) == (1, 0)


def test_a_copy_from_junk_is_no_rescue_when_junk_is_emptied_at_once(mailbox):
    raw, _ = junked(mailbox, 2)
    mailbox.client.copy(mailbox.uids("Junk", raw), "INBOX")
    mailbox.check()
    mailbox.delete("Junk")
    mailbox.check()
    assert (mailbox.held(), mailbox.batches()) == ([raw], 0)


def test_a_rescue_counts_although_the_rest_of_junk_is_emptied_right_after(mailbox):
    raw, _ = junked(mailbox, 2)
    mailbox.drag("Junk", "INBOX", raw)
    mailbox.delete("Junk")
    mailbox.check()
    assert mailbox.lesson(raw) == HAM


def test_a_copy_to_junk_is_spam_once_the_original_is_deleted(mailbox):
    raw = mailbox.add(ham())
    mailbox.check()
    mailbox.client.copy(mailbox.uids("INBOX"), "Junk")
    mailbox.check()
    assert mailbox.lesson(raw) is None
    mailbox.delete("INBOX", expunge=False)
    mailbox.check()
    assert mailbox.lesson(raw) == SPAM


@pytest.mark.parametrize("recreated", [False, True])
def test_renaming_junk_teaches_nothing_but_a_rescue_before_it_does(mailbox, recreated):
    rescued, *others = junked(mailbox, 3)
    mailbox.drag("Junk", "INBOX", rescued)
    mailbox.rename("Junk", "Old stuff")
    if recreated:
        mailbox.client.create_folder("Junk")
    mailbox.check()
    mailbox.configure(top="spam_cutoff = 1e-30\nham_cutoff = 1e-30")
    new = junked(mailbox)
    assert (mailbox.held("Old stuff"), mailbox.held("Junk")) == (others, new)
    assert (mailbox.lesson(rescued), mailbox.lessons()) == (HAM, (40, 41))


def test_filing_mail_from_a_renamed_junk_teaches_nothing(mailbox):
    junked(mailbox)
    mailbox.rename("Junk", "Old stuff")
    mailbox.drag("Old stuff", "Archive")
    mailbox.check()
    assert mailbox.batches() == 0


def test_moving_a_whole_folder_under_junk_teaches_nothing(mailbox):
    mailbox.add(ham())
    mailbox.check()
    mailbox.drag("INBOX", "Archive")
    mailbox.check()
    mailbox.rename("Archive", "Junk/Archive")
    mailbox.check()
    assert mailbox.batches() == 0
