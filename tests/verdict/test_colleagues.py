"""The seal on the mail that users send after logging in."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.mail import clear_spam
from support.postfix import crlf

from hamwise.filter import deliver
from hamwise.limits import DAY
from hamwise.mail.stamp import stamp
from hamwise.verdict import colleagues


def sealed(spam_filter):
    return f"X-Hamwise-Sent: {colleagues.seal(spam_filter.store, clear_spam())}\n".encode() + clear_spam()


def test_a_seal_survives_the_way_to_delivery_and_is_removed_there(trained):
    raw = crlf(b"Return-Path: <a@example.org>\nReceived: by mx.example.org\n" + sealed(trained))
    delivery = deliver(trained, raw, "bob")
    assert (delivery.verdict.label, delivery.verdict.reason) == ("ham", "colleague")
    assert "after logging in" in trained.explain(raw).notes[0]
    assert b"X-Hamwise-Sent" not in stamp(raw, delivery.stamps)


@pytest.mark.parametrize(
    "change",
    [
        lambda raw: raw + b"One more line.\n",
        lambda raw: b"Reply-To: thief@example.net\n" + raw,
        lambda raw: raw.replace(b"\n\n", b"\nFrom: boss@example.org\n\n", 1),
        lambda raw: raw.replace(b"\n\n", b"\nSubject: Another\n\n", 1),
        lambda raw: b"X-Hamwise: unsure; probability=0.5000\n" + raw,
        lambda raw: raw.replace(b"\n\n", b"\nx-hamwise : ham\n\n", 1),
        lambda raw: raw.replace(b"Sent: ", b"Sent: 9", 1),
        lambda raw: raw.replace(b"Sent: ", b"Sent: \xff" + b"9" * 5000, 1),
    ],
)
def test_a_changed_or_stamped_message_is_judged_as_usual(trained, change):
    assert trained.classify(change(sealed(trained))).reason == "model"


def test_a_seal_of_another_site_or_of_last_week_is_worthless(trained, empty, monkeypatch):
    raw, now = sealed(trained), time.time()
    assert trained.classify(sealed(empty)).reason == "model"
    monkeypatch.setattr(time, "time", lambda: now + 8 * DAY)
    assert trained.classify(raw).reason == "model"


def test_sealing_waits_for_no_writer_once_there_is_a_key(trained):
    sealed(trained)
    with ThreadPoolExecutor() as thread, trained.store.writing(""):
        assert thread.submit(sealed, trained).result(timeout=60)
