"""Review and Overview follow the ledger, whoever changes it."""

import pytest
from support import mail
from support.commands import call
from support.web import remembered

from hamwise.filter import deliver, read
from hamwise.review import messages, overview

SPAM, HAM = mail.clear_spam(), mail.clear_ham()
DOUBTFUL = mail.message("Click to confirm. Thanks.", "Meeting", "a@example.com")


def most_doubtful(spam_filter):
    return next(messages.every(spam_filter, messages.Selection())).id


def totals(spam_filter):
    days = overview.days(spam_filter)
    return tuple(sum(getattr(day, n) for day in days) for n in ("junked", "missed", "rescued", "corrections"))


def test_the_most_doubtful_follows_training_undo_and_redo_on_the_command_line(home, trained):
    for raw in (DOUBTFUL, HAM):
        deliver(trained, raw)
    assert most_doubtful(trained) == read(DOUBTFUL).id
    mail.run(home, "train", "--spam", "-", input=DOUBTFUL)
    assert most_doubtful(trained) == read(HAM).id
    call(home, "undo", 2)
    assert most_doubtful(trained) == read(DOUBTFUL).id
    trained.redo(2)
    assert most_doubtful(trained) == read(HAM).id


def test_a_message_that_was_learned_before_it_came_is_known_to_be(trained):
    trained.learn(SPAM, "spam")
    assert remembered(trained) == []
    deliver(trained, SPAM, "ann")
    assert [entry.learned for entry in remembered(trained)] == ["spam"]


def test_a_removal_is_noticed_among_new_lessons(trained):
    deliver(trained, SPAM)
    batch = trained.learn(SPAM, "ham").batch
    assert totals(trained) == (0, 0, 1, 1)
    trained.undo(batch)
    trained.learn(HAM, "ham")
    assert totals(trained) == (1, 0, 0, 0)


def test_a_correction_is_a_standing_lesson_that_differs_from_the_verdict_on_delivery(trained):
    ann, bob = trained.for_user("ann"), trained.for_user("bob")
    for raw in (SPAM, HAM, DOUBTFUL):
        for user in (ann, bob):
            deliver(user, raw)
    ann.learn(DOUBTFUL, "ham")
    ann.learn(SPAM, "ham")
    ann.learn(HAM, "spam")
    ann.learn(HAM, "ham")  # a slip, put right
    bob.learn(DOUBTFUL, "spam")
    bob.undo(bob.learn(HAM, "spam").batch)
    assert (totals(ann), totals(bob), totals(trained)) == ((0, 0, 1, 2), (1, 1, 0, 1), (1, 1, 1, 3))
    bob.forget(DOUBTFUL)
    assert totals(trained) == (1, 0, 1, 2)


def test_a_users_own_lesson_comes_before_the_sites(trained):
    for user in ("ann", "bob"):
        deliver(trained, SPAM, user)
    trained.learn(SPAM, "ham")
    trained.for_user("ann").learn(SPAM, "spam")
    assert {entry.user: entry.learned for entry in remembered(trained)} == {"ann": "spam", "bob": "ham"}


@pytest.mark.parametrize(
    ("written", "typed"),
    [
        ("Счёт готов", "счет"),
        ("Tiếng Việt", "VIET"),
        ("𝐅𝐫𝐞𝐞 𝐆𝐢𝐟𝐭", "Free Gift"),
        ("ᴘʀɪᴢᴇ w\u200binner", "prize winner"),
        ("Søren Đặng Straße", "soren dang STRASSE"),
        ("Οδυσσέας", "ΟΔΥΣΣΕΑΣ"),
        ("ｶﾞｲﾄﾞの案内", "ガイド"),
        ("Zoe", "Zoë"),
    ],
)
def test_names_and_subjects_are_found_whatever_their_case_accents_or_style(trained, written, typed):
    deliver(trained, mail.message("Hello", written))
    deliver(trained, mail.message("Hello", sender=f"{written} <a@example.org>"))
    deliver(trained, HAM)
    found = messages.every(trained, messages.Selection("time", typed))
    assert [bool(entry.name) for entry in found] == [True, False]
