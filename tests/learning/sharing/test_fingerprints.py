"""Which messages count as copies of each other."""

import pytest
from support import mail

from hamwise.filter import read
from hamwise.learning.sharing.fingerprints import are_copies, fingerprint

LURE = (
    "Dear {}, our records show that your mailbox has reached its storage quota, and incoming messages are "
    "being withheld. Confirm your password within twelve hours to release them, or the account will be "
    "suspended permanently. Continue at https://mailbox-quota.example/{} before midnight."
)


def print_of(body, subject="Storage quota", **fields):
    return fingerprint(read(mail.message(body, subject, **fields)).groups)


def is_found(first, second):
    return bool(set(first.keys) & set(second.keys)) and are_copies(first.hashes(), second.hashes())


@pytest.mark.parametrize("name", ["Bob", "Catherine", "Dmitri Ivanov", "valued customer"])
def test_a_copy_may_have_another_sender_greeting_and_link_path(name):
    copy = print_of(LURE.format(name, "x9"), sender="it@other.example", id=2)
    assert is_found(print_of(LURE.format("Ann", "a1")), copy)


def test_a_few_words_around_a_link_have_copies_only_with_that_link():
    first, copy, other = (
        print_of(f"Claim your free heater https://{site}.example/{n}", id=n)
        for n, site in enumerate(("heat", "heat", "shop"))
    )
    assert is_found(first, copy)
    assert not is_found(first, other)


def test_no_sample_ham_is_a_copy_of_any_other_sample():
    ham, spam = ([fingerprint(read(raw).groups) for raw in mail.sample(name)] for name in ("ham", "spam"))
    prints = list(filter(None, ham + spam))
    assert len(prints) > 40
    assert not [a for a in filter(None, ham) for b in prints if a is not b and is_found(a, b)]


@pytest.mark.parametrize(
    "fields",
    [
        {"sender": "MAILER-DAEMON@example.net"},
        {"headers": "Auto-Submitted: auto-replied\n"},
        {"headers": "Content-Type: text/calendar; method=REQUEST\n"},
        {"headers": "Content-Type: message/delivery-status\n"},
    ],
)
def test_mail_from_a_template_has_no_fingerprint(fields):
    assert print_of(LURE, **fields) is None


def test_a_short_note_has_no_fingerprint():
    assert print_of("Are you at your desk? Please ring me when you can.", "Urgent") is None
