"""A person's act wins, even if the watcher did not see it happen, and in any of their accounts."""

from datetime import datetime, timedelta
from itertools import count

import pytest
from support.imap_account import ham, spam
from support.programs import free_port

HAM = ("ham", "stated")
_minutes = count()


def deliver(mailbox, raw, folder="INBOX", flags=()):
    date = datetime(2025, 1, 1) + timedelta(minutes=next(_minutes))
    return mailbox.add(raw, folder=folder, flags=flags, date=date)


def test_mail_that_was_rescued_unseen_stays_even_in_a_sweep_and_later_spam_is_junked(mailbox):
    rescued = deliver(mailbox, spam(), "Junk")
    mailbox.drag("Junk", "INBOX")
    mailbox.check()
    later = deliver(mailbox, spam())
    mailbox.check(job="sweep")
    assert (mailbox.held(), mailbox.held("Junk"), mailbox.batches()) == ([rescued], [later], 0)


@pytest.mark.parametrize("sign", ["its keyword", "its date"])
def test_other_spam_is_junked_if_something_shows_which_message_was_rescued(mailbox, sign):
    rescued = deliver(mailbox, spam(), "Junk", ["$NotJunk"] if sign == "its keyword" else [])
    if sign == "its date":
        other = deliver(mailbox, spam())
    mailbox.drag("Junk", "INBOX")
    if sign == "its keyword":
        other = deliver(mailbox, spam())
    mailbox.check()
    assert (mailbox.held(), mailbox.held("Junk")) == ([rescued], [other])


def test_mail_that_left_junk_for_trash_casts_no_doubt_on_new_spam(mailbox):
    deliver(mailbox, spam(), "Junk")
    mailbox.drag("Junk", "Discarded")
    new = deliver(mailbox, spam())
    mailbox.check()
    assert mailbox.held("Junk") == [new]


def test_the_doubt_outlasts_a_line_that_is_cut_before_the_inbox_is_read(mailbox):
    rescued = deliver(mailbox, spam(), "Junk")
    mailbox.drag("Junk", "INBOX")
    mailbox.proxy.spoil("UID SEARCH", "before")
    assert not mailbox.watch()
    mailbox.check()
    assert mailbox.held() == [rescued]


def test_mail_that_is_taken_back_out_of_trash_stays(mailbox):
    raw = deliver(mailbox, spam())
    mailbox.drag("INBOX", "Discarded")
    mailbox.check()
    mailbox.drag("Discarded", "INBOX")
    mailbox.check()
    assert mailbox.held() == [raw]


@pytest.mark.parametrize("flag", ["\\Answered", "\\Flagged", "$NotJunk"])
def test_mail_that_was_answered_flagged_or_marked_stays(mailbox, flag):
    first, late = deliver(mailbox, spam(), flags=[flag]), deliver(mailbox, spam())
    mailbox.proxy.spoil("UID MOVE", "NO Not today")
    assert not mailbox.watch()
    mailbox.client.add_flags(mailbox.uids("INBOX", late), [flag])
    mailbox.check()
    assert (mailbox.held(), mailbox.batches()) == ([first, late], 0)


def test_spam_that_was_dragged_to_junk_unseen_is_learned_but_the_providers_is_not(mailbox):
    providers = deliver(mailbox, ham(), "Junk")
    deliver(mailbox, ham())
    dragged = [deliver(mailbox, raw) for raw in (spam(), spam(), ham(), ham())]
    mailbox.drag("INBOX", "Junk", *dragged)
    mailbox.check()
    assert list(map(mailbox.lesson, [providers, *dragged])) == [None, *[("spam", "filed")] * 4]


def test_mail_that_was_deleted_unseen_does_not_make_the_providers_verdict_a_drag(mailbox):
    deliver(mailbox, ham())
    deliver(mailbox, ham(), "Junk")
    mailbox.drag("INBOX", "Discarded")
    mailbox.check()
    assert mailbox.batches() == 0


def test_gaps_mean_nothing_on_a_server_that_numbers_all_folders_in_one_series(mailbox_on):
    mailbox = mailbox_on()

    def deliver_in_series(raw, folder):
        other = "Junk" if folder == "INBOX" else "INBOX"
        mailbox.delete(other, mailbox.add(ham(), folder=other))  # uses up the same UID there
        return deliver(mailbox, raw, folder)

    for folder in ("INBOX", "Junk") * 4:
        deliver_in_series(ham() if folder == "INBOX" else spam(), folder)
    mailbox.check()
    providers, new = deliver_in_series(ham(), "Junk"), deliver_in_series(spam(), "INBOX")
    mailbox.check()
    assert (mailbox.lesson(providers), mailbox.held("Junk")[-1]) == (None, new)


@pytest.mark.parametrize("with_flags", [True, False])
def test_a_drag_from_junk_to_another_accounts_inbox_is_ham(mailbox, second, with_flags):
    raw = deliver(mailbox, spam())
    mailbox.check()
    mailbox.drag_to_account("Junk", second, raw, with_flags=with_flags, finish=False)
    mailbox.check()
    assert (second.held(), mailbox.lesson(raw)) == ([raw], None)
    mailbox.delete("Junk")
    mailbox.check()
    assert (second.held(), second.flags(raw), mailbox.lesson(raw)) == ([raw], set(), HAM)


def test_mail_that_was_rescued_to_another_account_unseen_stays(mailbox, second):
    raw = deliver(mailbox, spam(), "Junk")
    mailbox.drag_to_account("Junk", second, raw)
    mailbox.check()
    later = deliver(second, spam())
    mailbox.check()
    assert (second.held(), second.held("Junk")) == ([raw], [later])


@pytest.mark.parametrize("at_once", [True, False])
def test_spam_that_comes_to_both_accounts_is_junked_in_both_and_is_no_lesson(mailbox, second, at_once):
    raw = mailbox.add(spam())
    if at_once:
        second.add(raw)
    else:
        mailbox.check()
        deliver(second, raw)
    mailbox.check()
    assert (mailbox.held("Junk"), second.held("Junk"), mailbox.batches()) == ([raw], [raw], 0)


def test_an_account_that_cannot_be_reached_does_not_keep_spam_in_the_other(mailbox, second):
    second.configure(port=free_port())
    raw = deliver(mailbox, spam())
    assert not mailbox.watch()
    assert mailbox.held("Junk") == [raw]
