"""The first run, and the lessons that come without corrections."""

import pytest
from support import mail
from support.imap_account import fresh, ham, sample, spam

import hamwise
from hamwise.filter import read
from hamwise.imap.steps import assumed_lessons, first_run
from hamwise.verdict.sender_lists import lists

READ = ["\\Seen"]


@pytest.fixture
def untrained(mailbox_on, tmp_path):
    return mailbox_on(home=tmp_path / "new", folders=["Junk", "Archive", "Discarded", "Sent"])


def test_it_learns_what_is_filed_shows_what_it_would_move_and_moves_nothing(untrained):
    untrained.add(*sample("spam"), folder="Junk")
    untrained.add(*sample("ham")[:20], folder="Archive")
    untrained.add(*sample("ham")[20:], flags=READ)
    untrained.add(ham(), folder="Sent")
    untrained.add(spam(), folder="Discarded")
    unread = untrained.add(spam())
    untrained.check()
    untrained.check()
    assert (untrained.lessons(), untrained.lesson(sample("spam")[0])) == ((40, 40), ("spam", "filed"))
    assert untrained.said("would_move").count("Would move to Junk: spam") == 1
    assert (untrained.held(), untrained.flags(unread)) == ([*sample("ham")[20:], unread], set())
    new = untrained.add(spam())
    untrained.check()
    assert untrained.held("Junk")[40:] == [new]


def test_spam_that_was_read_and_left_in_the_inbox_is_named_and_does_not_count(untrained):
    opened = sample("new")[::2]
    untrained.add(*sample("spam"), folder="Junk")
    untrained.add(*sample("ham"), *opened, flags=READ)
    untrained.check()
    named = {event.facts["id"] for event in untrained.events if event.kind == "suspect"}
    assert named >= {read(raw).id for raw in opened}
    assert "3 messages looked like spam" in untrained.said("note")
    untrained.add(new := spam())
    untrained.check(job="sweep")
    assert {new, opened[0]} <= set(untrained.held("Junk")[40:]) <= {new, *opened}


def test_the_commands_that_it_suggests_name_the_home(untrained):
    result = mail.run(untrained.home, "watch", "--once")
    assert f"`hamwise --home {untrained.home} train --ham PATH`" in result.stderr.decode()


def test_unread_mail_is_ham_for_want_of_any_other(untrained):
    untrained.add(*sample("ham"))
    untrained.check()
    assert untrained.lessons() == (0, 40)
    assert "nothing is junked until hamwise has learned 10 more spam" in untrained.said("note")


def test_it_does_not_learn_hamwises_own_earlier_verdicts(untrained):
    untrained.add(spam(), folder="Junk", flags=["$HamwiseFiled"])
    untrained.add(b"X-Hamwise: spam; probability=0.9999\r\n" + spam(), folder="Junk")
    untrained.check()
    assert untrained.lessons() == (0, 0)


def test_a_first_run_that_is_cut_short_still_leaves_old_mail(mailbox_on):
    mailbox = mailbox_on()
    old, filed = mailbox.add(spam()), mailbox.add(spam(), folder="Junk")
    mailbox.proxy.spoil(r"UID FETCH .*BODY.PEEK\[\]", "after")
    assert not mailbox.watch()
    mailbox.check()
    assert (mailbox.held(), mailbox.lesson(filed)) == ([old], ("spam", "filed"))


def test_old_mail_that_was_never_fetched_is_known_again_when_it_is_moved(mailbox_on, monkeypatch):
    monkeypatch.setattr(first_run, "MAX_FIRST_LESSONS", 0)
    monkeypatch.setattr(first_run, "MAX_UNREAD", 0)
    mailbox = mailbox_on()
    dragged, rescued = mailbox.add(ham()), mailbox.add(spam(), folder="Junk")
    fetched_back = mailbox.add(spam(), folder="Archive")
    mailbox.check()
    mailbox.drag("Junk", "INBOX", rescued)
    mailbox.drag("INBOX", "Junk", dragged)
    mailbox.drag("Archive", "INBOX")
    mailbox.check()
    assert mailbox.held() == [rescued, fetched_back]
    found = [mailbox.lesson(raw) for raw in (dragged, rescued, fetched_back)]
    assert found == [("spam", "stated"), ("ham", "stated"), None]


def test_ham_that_is_read_and_kept_for_some_days_is_an_assumed_lesson(mailbox, days_pass):
    kept, archived, trashed = raws = [ham(), ham(), ham()]
    mailbox.add(*raws, flags=READ)
    unread = mailbox.add(ham())
    mailbox.check()
    mailbox.drag("INBOX", "Archive", archived)
    mailbox.drag("INBOX", "Discarded", trashed)
    days_pass(assumed_lessons.KEEP_DAYS - 1)
    mailbox.check()
    assert mailbox.batches() == 0
    days_pass(1.1)
    mailbox.check()
    assumed = ("ham", "assumed")
    assert [mailbox.lesson(raw) for raw in (kept, archived, trashed, unread)] == [
        assumed,
        assumed,
        None,
        None,
    ]


@pytest.mark.parametrize("still_allowed", [True, False])
def test_mail_that_a_rule_has_spared_never_becomes_assumed_ham(mailbox, days_pass, still_allowed):
    raw = spam()
    with hamwise.open(mailbox.home) as spam_filter:
        lists.add(spam_filter, "allow", read(raw).senders, unverified=True)
    mailbox.add(raw, flags=READ)
    mailbox.check()
    if not still_allowed:
        with hamwise.open(mailbox.home) as spam_filter:
            lists.remove(spam_filter, "allow", read(raw).senders)
    days_pass(assumed_lessons.KEEP_DAYS + 1)
    mailbox.check()
    assert (mailbox.held(), mailbox.lesson(raw)) == ([raw], None)


@pytest.mark.parametrize("folder", ["INBOX", "Lists"])
def test_a_post_to_a_list_that_the_mailbox_has_mail_from_makes_no_correspondent(mailbox_on, folder):
    mailbox = mailbox_on(folders=["Junk", "Sent", "Lists"])
    mailbox.add(b"List-Post: <mailto:talk@lists.example>\r\n" + ham(), folder=folder)
    for to in (b"talk@lists.example", b"bob@friends.example"):
        mailbox.add(fresh(mail.message("A question")).replace(b"sam@example.org", to), folder="Sent")
    mailbox.check()
    shown = mail.run(mailbox.home, "correspondents").stdout
    assert (b"bob@friends.example" in shown, b"talk@lists.example" in shown) == (True, False)


def test_assumed_lessons_are_capped_by_the_day(mailbox, days_pass):
    mailbox.add(*(ham() for _ in range(assumed_lessons.MAX_A_DAY + 5)), flags=READ)
    mailbox.check()
    days_pass(assumed_lessons.KEEP_DAYS + 0.1)
    mailbox.check()
    mailbox.check()
    assert mailbox.lessons() == (40, 40 + assumed_lessons.MAX_A_DAY)
    days_pass(1.1)
    mailbox.check()
    assert mailbox.lessons() == (40, 45 + assumed_lessons.MAX_A_DAY)


def test_the_providers_verdict_is_assumed_only_where_hamwise_has_none(mailbox, days_pass):
    mailbox.configure(top="ham_cutoff = 0.1")
    doubtful, raws = fresh(mail.message("qzx vrk")), [spam(), ham()]
    mailbox.add(doubtful, *raws, folder="Junk")
    mailbox.check()
    days_pass(assumed_lessons.KEEP_DAYS + 0.1)
    mailbox.check()
    assert [mailbox.lesson(raw) for raw in (doubtful, *raws)] == [("spam", "assumed"), None, None]
