"""Ways in which other filters have learned the wrong thing."""

import re

import pytest
from support.mail import clear_ham, clear_spam, message, numbered, sample
from support.models import learned, lessons, outward, outward_of, tokens

from hamwise import Change


def copies(name, count):
    return [numbered(sample(name)[number % 40], number) for number in range(count)]


def labels(spam_filter, messages):
    return {verdict.label for verdict in spam_filter.classify_all(messages)}


def test_copies_of_a_message_are_one_lesson_under_the_last_label(empty):
    raw = clear_spam()
    changes = [
        empty.learn(raw, "spam"),
        empty.learn(raw.replace(b"\n", b"\r\n"), "spam"),
        empty.learn(b"X-Hamwise: spam; probability=0.9987\n" + raw, "ham"),
        empty.learn(raw.replace(b"\n\n", b"\nX-TUID: 3fAb9kQ0xYz1\n\n", 1), "ham"),
    ]
    assert changes == [Change(1, learned=1), Change(known=1), Change(2, relabelled=1), Change(known=1)]
    status = empty.status()
    assert (status.spam, status.ham, status.tokens) == (0, 1, len(tokens(raw)))
    empty.forget(raw)
    assert empty.status()[:3] == (0, 0, 0)


@pytest.mark.parametrize("header", ["Message-ID: <same@example.org>\n", ""])
def test_different_messages_with_one_message_id_or_none_are_two_lessons(empty, header):
    both = [(f"{header}From: ann@example.org\n\n{body}\n", "ham") for body in ("one thing", "another")]
    assert empty.learn_all(both).learned == 2


def test_a_correction_holds_for_the_message_and_a_copy_from_someone_else(trained):
    raw = min(sample("new"), key=lambda raw: trained.classify(raw).log_odds)
    copy = re.sub(rb"(?m)^From:.*", b"From: Zed <zed@elsewhere.example>", raw)
    copy = re.sub(rb"(?m)^Date:.*", b"Date: Fri, 1 May 2026 03:00:00 +0000", copy)
    copy = re.sub(rb"(?m)^Message-ID:.*", b"Message-ID: <9@elsewhere.example>", copy)
    assert trained.classify(raw).probability < 0.01
    assert trained.learn(raw, "spam").learned == 1
    assert "ham" not in labels(trained, [raw, copy])
    trained.rebuild()
    assert "ham" not in labels(trained, [raw, copy])


def test_undoing_200_wrong_lessons_gives_the_model_without_them(trained):
    before = outward(trained)
    mistake = trained.learn_all((raw, "spam") for raw in [*copies("ham", 190), *sample("ham")[:10]])
    assert (mistake.learned, mistake.relabelled) == (190, 10)
    assert outward(trained) != before
    assert trained.undo(mistake.batch) == Change(forgotten=190, relabelled=10)
    assert outward(trained) == before


def test_forgetting_the_20_oldest_of_200_ham_gives_the_model_of_the_rest(empty):
    taught = [(raw, "ham") for raw in copies("ham", 200)] + lessons()[40:]
    empty.learn_all(taught)
    assert empty.forget_ids(v.id for v in empty.classify_all(raw for raw, _ in taught[:20])).forgotten == 20
    assert outward(empty) == outward_of(taught[20:])
    assert labels(empty, [clear_ham(), *sample("ham")]) == {"ham"}


def test_300_spam_and_no_ham_leave_everything_unsure(empty):
    empty.learn_all((raw, "spam") for raw in copies("spam", 300))
    assert labels(empty, sample("new")) == {"unsure"}
    assert list(empty.status().missing) == ["ham"]


def test_the_least_ham_and_much_spam_junk_no_new_ham(empty):
    least = empty.status().missing["ham"]
    empty.learn_all([*lessons()[:least], *((raw, "spam") for raw in copies("spam", 400))])
    assert not empty.status().missing
    assert "spam" not in labels(empty, sample("ham")[least:])


@pytest.mark.parametrize("order", [1, -1], ids=["ham first", "spam first"])
def test_one_class_after_the_other_a_lesson_at_a_time_junks_no_ham(empty, order):
    for raw, label in lessons(25)[::order]:
        empty.learn(raw, label)
    assert "spam" not in labels(empty, sample("ham"))
    assert "ham" not in labels(empty, sample("spam")[:25])


def as_part(raw, html):
    header, _, body = raw.partition(b"\n\n")
    header = re.sub(rb"(?mi)^Content-.*(\n[ \t].*)*\n?", b"", header + b"\n")
    if html:
        cell = b'<td style="color:#333">%s</td>' % body.replace(b"\n\n", b"<br><br>")
        body = b"<html><body><table><tr>%s</tr></table></body></html>" % cell
    return header + b"Content-Type: text/%s; charset=utf-8\n\n" % (b"html" if html else b"plain") + body


def test_an_html_receipt_is_not_spam_when_only_spam_was_html(empty):
    empty.learn_all((as_part(raw, label == "spam"), label) for raw, label in lessons(30))
    text = "Thank you for your order.\n\nOne kettle: $24.00\n\nIt will ship on Tuesday."
    receipt = message(text, "Your receipt", "Kettle Shop <orders@kettles.example>")
    assert empty.classify(as_part(receipt, html=True)).label != "spam"


def test_marks_of_filters_and_mail_programs_change_no_score():
    def marked(raw, label):
        if label == "ham":
            return b"Status: RO\nX-Mozilla-Status: 0001\n" + raw
        tagged = raw.replace(b"\nSubject: ", b"\nSubject: [SPAM] ", 1)
        return b"X-Spam-Flag: YES\nX-Hamwise: spam; probability=1.0000\n" + tagged

    probes = [marked(raw, label) for raw in sample("new") for label in ("ham", "spam")]
    clean = outward_of(lessons(), [raw for raw in sample("new") for _ in range(2)])
    assert outward_of([(marked(raw, label), label) for raw, label in lessons()], probes) == clean


def test_a_spam_tag_in_a_reply_is_no_clue():
    assert tokens(message("Paid.", "Re: ***SPAM*** invoice")) == tokens(message("Paid.", "Re: invoice"))


def wrapped(original, text):
    """A wrapper that copies the sender, subject, date and id of its original, as SpamAssassin's does."""
    return message(
        f"--b\nContent-Type: text/plain\n\n{text}\n"
        f"--b\nContent-Type: message/rfc822; x-spam-type=original\n\n{original.decode()}\n--b--",
        headers='Content-Type: multipart/mixed; boundary="b"\n',
    )


def test_a_spamassassin_report_is_the_message_inside_it(empty):
    original = message("Claim your prize today")
    empty.learn(wrapped(original, "Spam detection software has identified this as possible spam."), "spam")
    assert learned(empty, original) == "spam"
    assert empty.status().tokens == len(tokens(original))


def test_junking_a_forged_report_leaves_the_lesson_of_the_message_inside_it(empty):
    original = message("The minutes are ready")
    empty.learn(original, "ham")
    change = empty.learn(wrapped(original, "Claim your jackpot voucher before the prize draw closes"), "spam")
    assert (change.learned, change.relabelled, learned(empty, original)) == (1, 0, "ham")


def test_judging_teaches_nothing(trained):
    before = outward(trained), trained.log()
    trained.classify(clear_spam())
    trained.explain(clear_ham())
    assert (outward(trained), trained.log()) == before
