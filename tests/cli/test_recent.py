"""`hamwise recent`, and its digest."""

import email
import email.policy
import re
import time

import pytest
from support import mail
from support.commands import call
from support.models import configured
from support.web import remembered

import hamwise
from hamwise.filter import deliver, read
from hamwise.formatting.dead_links import without_links
from hamwise.verdict.sender_lists import lists

NEW = mail.sample("new")


@pytest.fixture
def delivered(trained):
    for raw in NEW:
        deliver(trained, raw, "ann@example.org")
    return trained


def subjects(home, *words):
    return [record["subject"] for record in mail.records(call(home, "recent", "--json", *words))]


def digest(home, *words):
    result = call(home, "recent", "--digest", *words)
    assert result.returncode == 0, result.stderr
    return result.stdout


def parsed(raw):
    return email.message_from_bytes(raw, policy=email.policy.default)


def test_it_lists_what_was_junked_with_the_least_certain_first(home, delivered):
    spam = [raw for raw in NEW if delivered.classify(raw).label == "spam"]
    junked = [read(raw).subject for raw in sorted(spam, key=lambda raw: delivered.classify(raw).log_odds)]
    assert len(junked) > 1
    assert subjects(home, "--verdict", "SPAM") == junked
    assert subjects(home, "--newest") == [read(raw).subject for raw in reversed(NEW)]
    assert subjects(home, "--user", "bob") == []
    assert "Account Team <alerts@harborlock.example.com>" in call(home, "recent").stdout.decode()


def test_since_takes_spans_words_and_dates(home, trained, monkeypatch):
    now = time.time()
    with monkeypatch.context() as clock:
        clock.setattr(time, "time", lambda: now - 3 * 86_400)
        deliver(trained, NEW[0])
    deliver(trained, NEW[1])
    for since, count in {"24h": 1, "4 days ago": 2, "Yesterday": 1, "1w": 2, "2020-01-31 08:00": 2}.items():
        assert len(subjects(home, "--since", since)) == count, since


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--since soon", "'soon' is not a time"),
        ("--digest --json", "not both"),
        ("--to a@example.org", "Add --digest"),
        ("--digest --to a@b.example\nBcc:c@d.example", "not a mail address"),
    ],
)
def test_a_mistake_is_told_its_cause(home, words, cause):
    result = call(home, "recent", *words.split(" "))
    assert (result.returncode != 0, result.stdout) == (True, b"")
    assert cause in result.stderr.decode()


def test_with_the_history_off_it_says_so_and_makes_no_file(home):
    with configured(home, "[history]\ndays = 0"):
        assert "turned off" in call(home, "recent").stderr.decode()
    assert not list(home.glob("history*"))


def test_the_digest_is_a_plain_message_in_which_mail_stays_text(home, trained):
    subject = "=?utf-8?q?Win_at_https://a.example/x_or_www.b.example=1B[2J=0A.=0ABcc:_x@y.example?="
    deliver(trained, mail.message("Hello", subject, "Shop.example <s@c.example>"), "ann@example.org")
    message = parsed(digest(home, "--user", "ann@example.org"))
    assert (message["To"], message["Bcc"], message.get_content_type()) == (
        "ann@example.org",
        None,
        "text/plain",
    )
    assert re.match(r"hamwise: 1 message \w+", message["Subject"])
    text = message.get_content()
    assert "https[:]//a[.]example/x" in text
    assert not re.search(r"\w[.@][a-z]|://|\x1b", text)


@pytest.mark.parametrize(
    ("text", "dead"),
    [
        ("Only 9.99. Re: at 10:30", "Only 9.99. Re: at 10:30"),
        ("192.0.2.1/a tel:123 \\\\host", "192[.]0[.]2[.]1/a tel[:]123 [\\]\\host"),
        ("пример.рф a。example 你好。再见", "пример[.]рф a[。]example 你好。再见"),
    ],
)
def test_only_what_could_be_a_link_is_broken_up(text, dead):
    assert without_links(text) == dead


def test_the_digest_is_neither_junked_nor_learned_nor_listed(any_home):
    mail.train(any_home)
    with hamwise.open(any_home) as site:
        for raw in mail.sample("spam"):
            deliver(site, raw)
        lists.add(site, "block", ["example.org"])
        made = parsed(digest(any_home, "--verdict", "spam", "--to", "ann@example.org"))
        made.set_content(made.get_content(), cte="base64")  # as a server on its way might
        made.replace_header("Message-ID", "<other@example.org>")
        raw = b"Received: by mx.example.org\r\n" + made.as_bytes(policy=email.policy.SMTP)
        verdict = deliver(site, raw, "ann@example.org").verdict
        assert (verdict.label, verdict.reason, len(remembered(site))) == ("ham", "digest", 40)
        for label in ("ham", "spam"):
            change = site.learn(raw, label)
            assert (change.batch, change.skipped) == (None, 1)


def test_a_copied_seal_or_another_homes_digest_gets_no_such_treatment(home, delivered, empty):
    own = digest(home)
    assert delivered.classify(own).reason == "digest"
    header, _, body = own.partition(b"\n\n")
    forged = [
        re.search(rb"X-Hamwise-Seal:.*\n", own)[0] + NEW[0],
        header + b"\n\n" + NEW[0].partition(b"\n\n")[2],
        own + b"Claim your prize\n",
        own.replace(b"Subject:", b"Subject: Claim your prize"),
        header + b"\nSubject: Claim your prize\n\n" + body,
        header.replace(b"text/plain", b"text/html") + b"\n\n" + body,
        digest(empty.home),
    ]
    assert [verdict.reason for verdict in delivered.classify_all(forged)] == ["model"] * len(forged)
    assert delivered.learn_all((raw, "spam") for raw in forged).skipped == 0


def test_a_digest_of_much_long_mail_is_cut_short_and_still_known(home, trained):
    for number in range(80):
        deliver(trained, mail.message("Hello", "\U000e0041" * 200, id=number))
    raw = digest(home)
    assert re.search(r"The other \d+ are", parsed(raw).get_content())
    assert trained.classify(raw).reason == "digest"
