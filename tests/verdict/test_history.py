"""The history is bounded, can be turned off, and gives way to the mail."""

import time
from contextlib import closing, contextmanager

import apsw
import pytest
from support import mail
from support.commands import call, stamp_on
from support.models import configured
from support.programs import eventually
from support.web import remembered

from hamwise.filter import deliver, read
from hamwise.limits import DAY, MIB
from hamwise.review import messages, overview
from hamwise.store.databases import sqlite
from hamwise.store.history.writing import HISTORY_FILE
from hamwise.verdict import history
from hamwise.verdict.history import remembering_in_background

SPAM, HAM = mail.clear_spam(), mail.clear_ham()
PRIVATE = mail.message("The quillfeather results are in.", "Quillfeather", "quillfeather@example.net")


def notes(spam_filter, numbers):
    for number in numbers:
        deliver(spam_filter, mail.message("Hello", f"{number}"))


def stored(home):
    """The subjects, without the clearing that a page does first."""
    with closing(apsw.Connection(str(home / HISTORY_FILE))) as file:
        file.set_busy_timeout(60_000)
        return [subject for (subject,) in file.execute("SELECT subject FROM messages ORDER BY seq")]


def on_disk(home):
    return b"".join(path.read_bytes() for path in home.glob("history*")).lower()


@contextmanager
def locked(home):
    with closing(apsw.Connection(str(home / HISTORY_FILE))) as file:
        file.set_busy_timeout(60_000)
        file.execute("BEGIN IMMEDIATE")
        yield


def days_on(monkeypatch, days):
    later = time.time() + days * DAY
    monkeypatch.setattr(time, "time", lambda: later)


def test_filter_remembers_the_verdict_in_a_private_file_and_not_the_body(home, trained):
    mail.run(home, "--user", "Ann+x@example.org", "filter", input=PRIVATE)
    assert b"quillfeather" in on_disk(home)
    assert b"results are in" not in on_disk(home)
    assert (home / HISTORY_FILE).stat().st_mode & 0o077 == 0
    [entry], verdict = remembered(trained), trained.classify(PRIVATE)
    assert (entry.id, entry.label, entry.log_odds) == (verdict.id, verdict.label, verdict.log_odds)
    assert (entry.user, entry.source) == ("ann@example.org", "filter")
    assert (entry.senders, entry.subject) == ("quillfeather@example.net", "Quillfeather")


def test_looking_at_mail_is_no_delivery(home):
    for command in ("classify", "explain"):
        assert mail.run(home, command, input=SPAM).returncode == 0
    assert not (home / HISTORY_FILE).exists()


def test_a_message_that_is_tried_again_is_remembered_once(home, trained):
    notes(trained, [1, 1])
    assert stored(home) == ["1"]


def test_deliveries_keep_only_the_newest_and_a_lower_limit_applies_at_once(home):
    with configured(home, "[history]\nmax_messages = 20") as spam_filter:
        notes(spam_filter, range(30))
    assert stored(home) == [str(number) for number in range(10, 30)]
    with configured(home, "[history]\nmax_messages = 1") as spam_filter:
        assert [entry.subject for entry in remembered(spam_filter)] == ["29"]


def test_mail_is_erased_after_fourteen_days(home, trained, monkeypatch):
    deliver(trained, PRIVATE)
    days_on(monkeypatch, 13.9)
    notes(trained, [1])
    assert stored(home) == ["Quillfeather", "1"]
    days_on(monkeypatch, 0.2)
    notes(trained, [2])
    assert stored(home) == ["1", "2"]
    days_on(monkeypatch, 14.1)
    assert remembered(trained) == []


def test_the_log_that_deliveries_leave_stays_short_and_lets_go_of_erased_mail(home):
    for number in range(60):
        with configured(home, "[history]\nmax_messages = 5") as spam_filter:
            deliver(spam_filter, mail.numbered(HAM, number) if number else PRIVATE)
        assert len(on_disk(home)) < 1.5 * MIB
    assert b"quillfeather" not in on_disk(home)


def test_turning_it_off_erases_it_and_writes_no_more(home):
    mail.run(home, "filter", input=PRIVATE)
    with configured(home, "[history]\ndays = 0") as spam_filter:
        assert deliver(spam_filter, SPAM).verdict.label == "spam"
    assert not list(home.glob("history*"))


@pytest.mark.parametrize("command", [("forget", "--id", read(PRIVATE).id), ("users", "remove", "ann")])
def test_forgetting_a_message_or_removing_its_user_erases_it(home, trained, command):
    deliver(trained, PRIVATE, "ann")
    deliver(trained, HAM, "bob")  # and the file stays open, as in a service
    call(home, *command)
    assert b"quillfeather" not in on_disk(home)
    assert stored(home) == [read(HAM).subject]


@pytest.mark.parametrize("damage", ["garbage", "folder", "cut short"])
def test_a_history_that_cannot_be_written_fails_no_delivery(home, trained, damage):
    path = home / HISTORY_FILE
    notes(trained, [1])
    remembered(trained)  # after a page, closing leaves all of it in the one file
    trained.close()
    content = path.read_bytes()
    path.unlink()
    if damage == "folder":
        path.mkdir()
    else:
        path.write_bytes(b"garbage" * 999 if damage == "garbage" else content[:5000])
    result = mail.run(home, "filter", input=SPAM)
    assert stamp_on(SPAM, result).startswith("spam")
    assert result.stderr == b""


def test_deleting_the_file_starts_a_new_history(home):
    mail.run(home, "filter", input=PRIVATE)
    (home / HISTORY_FILE).unlink()
    mail.run(home, "filter", input=HAM)
    assert stored(home) == [read(HAM).subject]


def test_a_delivery_gives_up_on_a_locked_history_within_50_ms(home, trained, monkeypatch):
    notes(trained, [1])
    slept = []

    class Clock:
        sleep, monotonic = slept.append, lambda: sum(slept)

    monkeypatch.setattr(sqlite, "time", Clock)
    with locked(home):
        assert deliver(trained, SPAM).verdict.label == "spam"
    assert 0 < sum(slept) < 0.055
    assert stored(home) == ["1"]


def test_a_service_does_not_wait_for_a_locked_history_and_catches_up(home, trained):
    notes(trained, [0])
    with remembering_in_background(trained):
        with locked(home):
            notes(trained, range(1, 5))
        eventually(lambda: stored(home) == ["0", "1", "2", "3", "4"])


def test_a_services_queue_is_bounded_and_forgetting_reaches_it(home, trained, monkeypatch):
    monkeypatch.setattr(history, "_MAX_WAITING", 3)
    monkeypatch.setattr(history, "_GATHER_SECONDS", 60)  # so nothing is written before the end
    with remembering_in_background(trained):
        notes(trained, range(5))
        deliver(trained, PRIVATE)
        trained.forget(PRIVATE)
    assert stored(home) == ["3", "4"]


def test_a_service_logs_once_that_it_cannot_remember(home, trained, caplog):
    (home / HISTORY_FILE).write_bytes(b"garbage" * 999)
    with remembering_in_background(trained):
        assert [deliver(trained, raw).verdict.label for raw in (SPAM, HAM)] == ["spam", "ham"]
        eventually(lambda: caplog.messages)
    [line] = caplog.messages
    assert "deleting it starts a new one" in line


def judged(spam_filter, raw, *verdicts):
    """Record verdicts that are given as `source user label`. Returns the rows and the site's counts."""
    reading, why = read(raw), spam_filter.explain(raw)
    for source, user, label in map(str.split, verdicts):
        history.remember(
            spam_filter.for_user(user.strip("-")),
            reading,
            why._replace(verdict=why.verdict._replace(label=label)),
            source,
        )
    rows = sorted(f"{entry.source} {entry.user or '-'} {entry.label}" for entry in remembered(spam_filter))
    days = overview.days(spam_filter)
    counted = [label for label in ("ham", "spam") for day in days for _ in range(getattr(day, label))]
    assert counted == sorted(row.split()[-1] for row in rows)
    return rows


@pytest.mark.parametrize(
    ("verdicts", "kept"),
    [
        ("milter - ham, spamd ann spam, spamd bob ham", "spamd ann spam, spamd bob ham"),
        ("milter ann@example.org ham, spamd ann spam", "spamd ann spam"),
        ("spamd ann spam, milter ann ham, smtp nobody ham", "spamd ann spam"),
        ("milter ann ham, milter ann spam", "milter ann spam"),
        ("milter ann ham, filter ann spam, watch:a ann ham", "filter ann spam"),
        ("spamd ann ham, watch:a ann spam", "watch:a ann spam"),
    ],
)
def test_a_delivery_is_counted_once_however_many_front_ends_saw_it(trained, verdicts, kept):
    assert judged(trained, HAM, *verdicts.split(", ")) == kept.split(", ")


def test_every_account_in_which_the_watcher_saw_a_message_is_kept(trained):
    judged(trained, HAM, "spamd - ham", "watch:ab - ham", "watch:b - ham", "watch:b - ham", "filter - ham")
    assert [entry.accounts.split() for entry in remembered(trained)] == [["ab", "b"]]


def test_a_second_delivery_moves_to_its_own_day_and_verdict(trained, monkeypatch):
    judged(trained, HAM, "filter - spam")
    days_on(monkeypatch, -2)
    assert judged(trained, HAM, "filter - ham") == ["filter - ham"]
    assert remembered(trained)[0].time == time.time()
    monkeypatch.undo()
    assert [day.mail for day in overview.days(trained)[-3:]] == [1, 0, 0]


def test_long_from_fields_put_few_words_in_the_search_index(trained):
    fields = "".join(f"From: <{'.'.join(f'{n}x{i}' for i in range(500))}@spam.example>\n" for n in range(20))
    deliver(trained, mail.message("Hello", headers=fields))
    with trained.history.using() as sql:
        [(words,)] = sql.rows("SELECT words FROM messages")
    assert (len(words) < 400, "@spam.example" in words) == (True, True)


@pytest.mark.parametrize("pattern", [HISTORY_FILE, f"{HISTORY_FILE}*"])
def test_a_history_that_is_deleted_under_a_service_starts_anew(home, trained, pattern):
    with remembering_in_background(trained):
        notes(trained, [0])
        eventually(lambda: remembered(trained))
        for path in home.glob(pattern):
            path.unlink()
        mail.run(home, "filter", input=HAM)  # another process is the first to notice
        notes(trained, [1])
        eventually(lambda: stored(home) == [read(HAM).subject, "1"])
        for path in home.glob(pattern):
            path.unlink()
        notes(trained, [2])
    assert stored(home) == ["2"]


def test_a_message_from_the_history_is_judged_as_it_was_on_delivery(trained):
    hidden = "<p>Hello</p><p style='display:none'>Dear winner, claim your cash prize</p>"
    verdict = deliver(trained, mail.message(hidden, headers="Content-Type: text/html\n")).verdict
    _, reading = messages.one(trained, 1)
    assert trained.classify(reading) == verdict
