"""Mail that users send through a real Postfix, after logging in."""

import re

import pytest
from support import postfix
from support.letters import spammy
from support.mail import clear_ham, clear_spam, message
from support.postfix import crlf
from support.programs import eventually, free_port
from support.service import serving, stamps
from support.stores import configure
from support.web import remembered

import hamwise
from hamwise.filter import read
from hamwise.store.ledger import correspondents


@pytest.fixture(scope="module")
def smtp(module_home):
    configure(module_home, "users.share_reports = true")
    milter = f"127.0.0.1:{free_port()}"
    with postfix.running(milter) as server, serving(module_home, "--milter", milter):
        yield server


@pytest.fixture
def site(module_home):
    with hamwise.open(module_home) as spam_filter:
        yield spam_filter


def write(smtp, id, sender, *, to=("sam@example.org",), headers="", **client):
    raw = message(
        "Please quote for forty chairs.", sender=sender or "ann@example.org", id=id, headers=headers
    )
    with smtp.session(**client) as session:
        session.sendmail(sender, to, crlf(raw))
    assert all(copy.endswith(raw) for copy in smtp.delivered(len(to)))
    return spammy(f"In-Reply-To: <{id}@example.org>\n", to[0])


def stamped(smtp, raw, *recipients):
    smtp.send(raw, *recipients)
    return stamps(smtp.delivered(len(recipients))[0])


def test_an_answer_is_spared_under_the_login_the_address_and_the_site(smtp, site):
    answer = write(smtp, "a", "a.lee@example.org", to=("sam@example.org", "blind@example.org"), LOGIN="Ann")
    assert stamped(smtp, answer, "a.lee+chairs@example.org") == [b"ham"]
    assert stamped(smtp, answer, "a.lee@example.org", "bob@example.org") == [b"ham"]
    assert stamped(smtp, answer, "bob@example.org") == [b"spam"]
    assert site.for_user("ann").classify(answer).reason == "correspondent"
    with site.store.reading() as sql:
        assert "blind@example.org" in [found.entry for found in correspondents.owned(sql, "ann")]


def test_mail_without_a_login_or_without_a_sender_opens_no_door(smtp):
    for answer in (write(smtp, "b", "cat@example.org"), write(smtp, "c", "", LOGIN="cat@example.org")):
        assert stamped(smtp, answer, "cat@example.org") == [b"spam"]


def test_a_user_who_sends_as_another_opens_no_door_to_that_other(smtp):
    write(smtp, "d", "dan@example.org", LOGIN="dan@example.org")
    answer = write(smtp, "e", "dan@example.org", LOGIN="eve@example.org")
    assert stamped(smtp, answer, "dan@example.org") == [b"spam"]
    answer = write(smtp, "e2", "dan@example.org", LOGIN="dan")
    assert stamped(smtp, answer, "dan@example.org") == [b"ham"]


def test_mail_goes_out_while_the_store_is_locked_and_is_recorded_afterwards(smtp, site):
    with site.store.writing("fay"):
        answer = write(smtp, "f", "fay@example.org", LOGIN="fay")
    eventually(lambda: site.for_user("fay").classify(answer).label == "ham")


def test_mail_that_a_user_answers_becomes_ham_but_not_what_is_forwarded_or_was_junked(smtp, site):
    gus = site.for_user("gus@example.org")

    def answer(raw, to):
        raw = re.sub(rb"(?m)^From: .*", b"From: kim@example.org", raw)
        smtp.send(raw, gus.user)
        smtp.delivered()
        eventually(lambda: read(raw).id in {entry.id for entry in remembered(gus)})
        reference = f"In-Reply-To: {re.search(rb'(?mi)^Message-ID: (.*)', raw)[1].decode()}\n"
        write(smtp, "g", gus.user, to=(to,), headers=reference, LOGIN=gus.user)

    answer(clear_spam(), "kim@example.org")
    answer(clear_ham(), "abuse@example.org")
    assert gus.status()[:2] == (0, 0)
    answer(clear_ham(), "kim@example.org")
    eventually(lambda: (gus.status()[:2], site.status()[:2]) == ((0, 1), (40, 40)))
