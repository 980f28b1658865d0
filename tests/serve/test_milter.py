"""The milter behind a real Postfix, which delivers by itself so that no later stamp hides the milter's."""

import re
import smtplib
from contextlib import contextmanager
from itertools import starmap

import pytest
from support import postfix
from support.mail import clear_ham, clear_spam, message
from support.postfix import crlf
from support.programs import eventually, free_port
from support.service import PATIENCE, rest_of, serving, stamps
from support.stores import configure

import hamwise
from hamwise.filter import read
from hamwise.serve import addresses, milter_wire
from hamwise.verdict.sender_lists import lists


@contextmanager
def behind_postfix(home, more="header_checks =\n"):
    """By default Postfix's own removal of forged stamps is off, so that the milter's is what is tested."""
    milter = f"127.0.0.1:{free_port()}"
    with postfix.running(milter, more=more) as smtp, serving(home, "--milter", milter):
        yield smtp


@pytest.fixture(scope="module")
def smtp(module_home):
    configure(module_home, "spam_flag = true\n[service]\nmax_message_bytes = 200_000")
    with behind_postfix(module_home) as server:
        yield server


def test_forged_stamps_go_and_ours_comes_first(smtp):
    forged = b"X-Hamwise: spam\nX-Spam-Flag: YES\nx-hamwise : spam;\n folded\nX-HAMWISE:\n"
    raw = b"X-Eight-Bit: caf\xe9\n\tfolded\n" + clear_ham()
    smtp.send(forged + raw, "ann@example.org")
    [delivered] = smtp.delivered()
    assert stamps(delivered) == [b"ham"]
    assert b"X-Spam-Flag" not in delivered
    assert delivered.index(b"X-Hamwise") < delivered.index(b"Received")
    assert delivered.endswith(raw)


def test_a_flood_of_forged_stamps_does_not_stop_the_mail_and_ours_comes_first(smtp):
    smtp.send(b"X-Hamwise: ham\nX-Spam-Flag: NO\n" * 12_000 + clear_spam(), "ann@example.org")
    [delivered] = smtp.delivered()
    assert stamps(delivered)[0] == b"spam"
    assert delivered.endswith(clear_spam())


def test_with_the_whole_snippet_no_forged_stamp_is_left_but_an_attached_message_keeps_its_own(home):
    forged = b"X-Hamwise: spam\nx-hamwise : spam;\n folded\n" * 12_000
    attached = b"X-Hamwise: unsure\n" + clear_ham()
    parts = b"--b\nX-Hamwise: part\nContent-Type: message/rfc822\n\n" + attached + b"\n--b--\n"
    forwarded = b"Subject: Fwd\nContent-Type: multipart/mixed; boundary=b\n\n" + parts
    with behind_postfix(home, more="") as smtp:
        smtp.send(forged + clear_ham(), "ann@example.org")
        assert [*map(stamps, smtp.delivered())] == [[b"ham"]]
        smtp.send(forwarded, "ann@example.org")
        assert smtp.delivered()[0].endswith(parts)


def test_messages_on_one_connection_are_kept_apart_whatever_the_senders_alphabet(smtp):
    with smtp.session(helo="bücher.example") as session:
        session.mail("gone@example.net")
        session.rcpt("ann@example.org")
        session.rset()
        for raw in (b"X-Hamwise: ham\n" + clear_spam(), clear_ham(), clear_spam()):
            session.sendmail("jörg@bücher.example", "zoë@example.org", crlf(raw), ["SMTPUTF8"])
    found = [
        (raw.endswith(clear_spam()), stamps(raw), b"X-Spam-Flag: YES" in raw) for raw in smtp.delivered(3)
    ]
    assert sorted(found) == [(False, [b"ham"], False), (True, [b"spam"], True), (True, [b"spam"], True)]


def test_a_users_own_mail_gets_a_seal_and_no_stamp_and_the_seal_is_useless_from_outside(smtp, module_home):
    smtp.send(b"X-Hamwise: spam\n" + clear_spam(), "ann@example.org", LOGIN="j+C3+B6rg")
    [sealed] = smtp.delivered()
    assert stamps(sealed) == []
    assert sealed.endswith(clear_spam())
    [seal] = re.findall(rb"X-Hamwise-Sent: .*\n", sealed)
    smtp.send(seal * 150 + sealed, "ann@example.org")  # more than the milter can delete
    [replayed] = smtp.delivered()
    assert stamps(replayed) == [b"spam"]
    with hamwise.open(module_home) as spam_filter:
        assert [spam_filter.classify(raw).reason for raw in (sealed, replayed)] == ["colleague", "model"]


def test_with_the_whole_snippet_mail_leaves_the_site_without_its_seal(home):
    theirs = "myhostname = mx.example.net\nvirtual_mailbox_domains = example.net\n"
    with postfix.running("", more=theirs + "header_checks =\nsmtpd_milters =\n") as outside:
        relay = f"relay_domains = example.net\nrelay_transport = smtp:[127.0.0.1]:{outside.port}\n"
        with behind_postfix(home, relay) as smtp:
            smtp.send(clear_spam(), "kim@example.net", LOGIN="ann")
            [delivered] = outside.delivered()
    assert b"X-Hamwise" not in delivered
    assert delivered.endswith(clear_spam())


@pytest.mark.parametrize(
    ("login", "field"), [(b"auth_authen\0ann\0", b"X-Hamwise-Sent"), (b"", b"X-Hamwise")]
)
def test_maddy_names_the_login_without_braces_and_lets_no_field_be_deleted(home, login, field):
    events = [
        (b"D", b"Mi\0queue7\0" + login),
        (b"M", b"<ann@example.org>\0"),
        (b"R", b"<bob@example.org>\0"),
        (b"L", b"X-Hamwise\0ham\0"),
        (b"L", b"Subject\0Hello\0"),
        (b"E", b"Lunch?\r\n"),
        (b"Q", b""),
    ]
    port = free_port()
    with serving(home, "--milter", port) as service, addresses.connect(str(port), PATIENCE) as client:
        client.sendall(milter_wire.options(6, 0x21, 0) + b"".join(starmap(milter_wire.packet, events)))
        replies = rest_of(client)
        assert "queue_id=queue7" in service.log()
    assert re.findall(rb"(?s)(.)\0\0\0.(X-[\w-]+)\0", replies) == [(b"i", field)]


def test_one_recipient_gets_their_own_model_and_several_get_the_sites(smtp, module_home):
    with hamwise.open(module_home, "bea@example.org") as spam_filter:
        spam_filter.learn(clear_spam(), "ham")
    smtp.send(clear_spam(), "Bea+shop@Example.org")
    assert [*map(stamps, smtp.delivered())] == [[b"ham"]]
    smtp.send(clear_spam(), "bea@example.org", "bob@example.org")
    assert [*map(stamps, smtp.delivered(2))] == [[b"spam"], [b"spam"]]


@pytest.mark.parametrize(
    ("helo", "host", "address", "as_sent"),
    [
        (
            "mail.example.net",
            "relay.example.net",
            "203.0.113.7",
            b"relay.example.net\x004\0\x19203.0.113.7\0",
        ),
        ("[198.51.100.9]", "[UNAVAILABLE]", "198.51.100.9", b"[198.51.100.9]\x004\0\x19198.51.100.9\0"),
        (
            "a(b)@c;d.example",
            "six.example.net",
            "IPV6:2001:db8::7",
            b"six.example.net\x006\0\x192001:db8::7\0",
        ),
    ],
)
def test_the_milter_reads_the_same_tokens_as_are_in_the_delivered_copy(
    smtp, module_home, helo, host, address, as_sent
):
    raw = message(f"Only the route tells, says {helo}.", id=address.replace(":", "."))
    with hamwise.open(module_home, "route@example.org") as spam_filter:
        smtp.send(raw, "route@example.org", helo=helo, NAME=host, ADDR=address)
        [first] = smtp.delivered()
        # Once its tokens have weights, any that the milter lacked would show in the probability.
        spam_filter.learn(first, "spam")
        smtp.send(
            other := message("Other words", "Other", "x@example.com"),
            "route@example.org",
            helo=helo,
            NAME=host,
            ADDR=address,
        )
        [second] = smtp.delivered()
        stamped = re.search(rb"X-Hamwise: \w+; probability=(\S+)", second)[1].decode()
        assert stamped == f"{spam_filter.classify(second).probability:.4f}"
        assert stamped != f"{spam_filter.classify(other).probability:.4f}"
    supplied = milter_wire.client(as_sent)._replace(helo=helo.encode()).received_line()
    assert read(supplied + crlf(raw))[:2] == read(first)[:2]
    assert read(raw).groups != read(first).groups


def test_an_oversized_message_is_judged_by_its_first_part_and_delivered_whole(smtp):
    raw = clear_spam() + (b"-" * 70 + b"\n") * 30_000
    smtp.send(b"X-Hamwise: ham\n" + raw, "ann@example.org")
    [delivered] = smtp.delivered()
    assert stamps(delivered) == [b"spam"]
    assert delivered.endswith(raw)


def test_spam_is_quarantined_or_rejected_above_the_cutoffs_that_are_set(home):
    with hamwise.open(home) as spam_filter:
        lists.add(spam_filter, "block", ["pest@example.net"])
    blocked = b"From: pest@example.net\n" + clear_ham()  # spam, though the model is far from sure
    configure(home, "[milter]\nquarantine_cutoff = 1e-30\nreject_cutoff = 0.99")
    with behind_postfix(home) as smtp:
        smtp.send(clear_ham(), "ann@example.org")
        assert [*map(stamps, smtp.delivered())] == [[b"ham"]]
        smtp.send(blocked, "ann@example.org")
        assert len(eventually(smtp.held)) == 1
        with pytest.raises(smtplib.SMTPDataError, match=r"550.*5\.7\.1"):
            smtp.send(clear_spam(), "ann@example.org")
        assert smtp.delivered(0) == []
