"""Moves on servers that lack things, refuse things, and drop the line."""

import pytest
from support.imap_account import ham, spam

import hamwise
from hamwise.filter import read
from hamwise.review.messages import request_move

FLAGS = {"\\Draft", "Work"}
BY_MOVE, BY_COPY = "MOVE", "UIDPLUS"
KEYWORD, DELETE = r"UID STORE .*Hamwise", r"UID STORE .*Deleted"
STEPS = [
    *((BY_MOVE, step) for step in ("SELECT", KEYWORD, "UID MOVE")),
    *((BY_COPY, step) for step in ("UID COPY", DELETE, "UID EXPUNGE")),
]


@pytest.fixture
def arrived(mailbox_on):
    """Spam and ham have come, and the user has marked other mail deleted."""

    def made(capabilities):
        mailbox = mailbox_on(capabilities)
        mailbox.check()
        mailbox.kept = [mailbox.add(ham()), mailbox.add(spam(), flags=["\\Deleted"])]
        mailbox.spam = [spam(), spam()]
        mailbox.add(*mailbox.spam, flags=sorted(FLAGS))
        return mailbox

    return made


def assert_filed(mailbox):
    assert (mailbox.held(), sorted(mailbox.held("Junk"))) == (mailbox.kept, sorted(mailbox.spam))
    assert [mailbox.flags(raw) for raw in mailbox.kept] == [set(), {"\\Deleted"}]
    assert all(mailbox.flags(raw, "Junk") == {*FLAGS, "$HamwiseFiled"} for raw in mailbox.spam)
    assert mailbox.batches() == 0


@pytest.mark.parametrize("capabilities", [None, BY_MOVE, BY_COPY])
def test_spam_is_moved_with_its_flags_and_date_and_nothing_else_is_touched(arrived, capabilities):
    mailbox = arrived(capabilities)
    mailbox.check()
    assert_filed(mailbox)


def test_with_neither_move_nor_uidplus_it_only_sets_a_keyword(arrived):
    mailbox = arrived("")
    mailbox.check()
    assert (mailbox.held(), mailbox.held("Junk")) == (mailbox.kept + mailbox.spam, [])
    assert mailbox.flags(mailbox.spam[0]) == {*FLAGS, "$Junk"}


@pytest.mark.parametrize("when", ["before", "after"])
@pytest.mark.parametrize(("capabilities", "step"), STEPS)
def test_a_line_cut_at_any_step_of_a_move_loses_and_doubles_nothing(arrived, capabilities, step, when):
    mailbox = arrived(capabilities)
    mailbox.proxy.spoil(step, when)
    assert not mailbox.watch()
    assert mailbox.proxy.spoiled
    assert set(mailbox.spam) <= {*mailbox.held(), *mailbox.held("Junk")}
    mailbox.check()
    assert_filed(mailbox)


@pytest.mark.parametrize(
    ("capabilities", "step"), [(BY_MOVE, "UID MOVE"), (BY_COPY, "UID COPY"), (BY_COPY, DELETE)]
)
def test_a_refusal_is_reported_and_the_move_is_finished_later(arrived, capabilities, step):
    mailbox = arrived(capabilities)
    mailbox.proxy.spoil(step, "NO [OVERQUOTA] Not today", times=99)
    assert [mailbox.watch(), mailbox.watch()] == [False, False]
    assert "Not today" in mailbox.said("problem")
    assert mailbox.held() == mailbox.kept + mailbox.spam
    mailbox.proxy.reset()
    mailbox.check()
    assert_filed(mailbox)


def test_after_a_refusal_a_drag_is_the_users_own(arrived):
    mailbox = arrived(None)
    mailbox.proxy.spoil("UID MOVE", "NO Not today")
    assert not mailbox.watch()
    assert mailbox.flags(mailbox.spam[0]) == FLAGS
    mailbox.drag("INBOX", "Junk", *mailbox.spam)
    mailbox.check()
    assert mailbox.lesson(mailbox.spam[0]) == ("spam", "stated")


def test_a_server_that_keeps_no_keywords_still_has_its_spam_moved(arrived):
    mailbox = arrived(None)
    mailbox.proxy.spoil(KEYWORD, "NO Keywords are not kept", times=99)
    mailbox.check()
    mailbox.check()
    assert (mailbox.held("Junk"), mailbox.batches()) == (mailbox.spam, 0)


def test_a_rescue_while_a_move_is_half_done_leaves_one_copy_in_the_inbox(arrived):
    mailbox = arrived(BY_COPY)
    mailbox.proxy.spoil("UID COPY", "after")
    assert not mailbox.watch()
    rescued, other = mailbox.spam
    mailbox.client.copy(mailbox.uids("Junk", rescued), "INBOX")
    mailbox.delete("Junk", rescued)
    mailbox.check()
    assert (mailbox.held(), mailbox.held("Junk")) == ([*mailbox.kept, rescued], [other])
    assert mailbox.lesson(rescued) == ("ham", "stated")


def test_two_identical_messages_stay_two_through_a_cut(mailbox_on):
    mailbox = mailbox_on(BY_COPY)
    mailbox.check()
    mailbox.add(raw := spam(), raw)
    mailbox.proxy.spoil("UID COPY", "after")
    assert not mailbox.watch()
    mailbox.check()
    assert (mailbox.held(), mailbox.held("Junk")) == ([], [raw, raw])


@pytest.mark.parametrize("folder", ["INBOX", "Junk"])
def test_a_new_uidvalidity_in_the_middle_of_a_move_doubles_nothing(arrived, folder):
    mailbox = arrived(BY_COPY)
    mailbox.proxy.spoil("UID COPY", "after")
    assert not mailbox.watch()
    mailbox.renumber(folder)
    mailbox.check()
    assert sorted(mailbox.held()) == sorted(mailbox.kept)
    assert (sorted(mailbox.held("Junk")), mailbox.batches()) == (sorted(mailbox.spam), 0)


def test_after_a_new_uidvalidity_old_mail_stays_and_it_catches_up(mailbox_on):
    mailbox = mailbox_on()
    old = mailbox.add(spam())
    mailbox.check()
    mailbox.add(rescued := spam(), filed := spam())
    mailbox.check()
    mailbox.drag("Junk", "INBOX", rescued)
    new = spam()
    mailbox.client.append("INBOX", new)
    mailbox.renumber("INBOX")
    mailbox.renumber("Junk")
    mailbox.configure(top="spam_cutoff = 1e-30\nham_cutoff = 1e-30")
    mailbox.check()
    assert sorted(mailbox.held()) == sorted([old, rescued])
    assert len(mailbox.uids("Junk", filed, new)) == 2
    assert (mailbox.lesson(rescued), mailbox.batches()) == (("ham", "stated"), 1)


@pytest.mark.parametrize(
    ("make", "label", "target"), [(spam, "ham", "INBOX"), (ham, "spam", "Junk"), (spam, "spam", "Junk")]
)
def test_a_correction_on_the_review_page_is_carried_out_and_is_no_second_lesson(mailbox, make, label, target):
    raw = mailbox.add(make())
    mailbox.check()
    with hamwise.open(mailbox.home) as spam_filter:
        change = spam_filter.learn(raw, label, note="review page")
        assert change.learned == 1
        request_move(spam_filter, "mail", read(raw).id, label)
        spam_filter.undo(change.batch)  # so that a second lesson would show
    mailbox.check()
    mailbox.check()
    assert mailbox.held("INBOX") + mailbox.held("Junk") == mailbox.held(target) == [raw]
    assert mailbox.lesson(raw) is None


def test_a_correction_finds_a_message_that_has_been_archived(mailbox):
    raw = mailbox.add(ham())
    mailbox.check()
    mailbox.drag("INBOX", "Archive")
    with hamwise.open(mailbox.home) as spam_filter:
        request_move(spam_filter, "mail", read(raw).id, "spam")
        request_move(spam_filter, "mail", "0" * 32, "spam")
    mailbox.check()
    assert (mailbox.held("Archive"), mailbox.held("Junk")) == ([], [raw])
