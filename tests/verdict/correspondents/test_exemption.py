"""An id earns nothing alone, bounces of one's own mail are spared, and junking ends an exemption."""

import base64

import pytest
from support import mail
from support.commands import call
from support.letters import ANSWER, SUPPLIER, VOUCHED, letter, reasons, spammy
from support.stores import configure

import hamwise
from hamwise.admin import correspondents
from hamwise.filter import deliver
from hamwise.review import messages
from hamwise.verdict.correspondents.recording import record_sent
from hamwise.verdict.sender_lists import lists

COLLEAGUE = "kim@supplier.example"
SETTINGS = 'lists.authserv_id = "mx.example.org"'


def bounce(returned, form="attached"):
    """A bounce that the model junks, as its text is that of spam."""
    head = "From: Mail Delivery System <MAILER-DAEMON@relay.example>\nSubject: Undelivered\n"
    text = mail.clear_spam().partition(b"\n\n")[2]
    if form == "in the text":
        return (
            head.encode() + b"\n" + text + b"\n--- Below this line is a copy of the message.\n\n" + returned
        )
    text += b"\n" + returned.replace(b"<", b"&lt;").replace(b">", b"&gt;")  # as Microsoft shows it
    kind = b"Content-Type: message/rfc822\n\n"
    if form == "encoded":
        kind = b"Content-Type: text/rfc822-headers\nContent-Transfer-Encoding: base64\n\n"
        returned = base64.encodebytes(returned)
    head += "Content-Type: multipart/report; report-type=delivery-status; boundary=b\n"
    return head.encode() + b"\n--b\n\n" + text + b"\n--b\n" + kind + returned + b"\n--b--\n"


@pytest.fixture
def ann(home):
    with hamwise.open(configure(home, SETTINGS), "ann") as spam_filter:
        record_sent(spam_filter, [letter(f"{SUPPLIER}, j.lee@gmail.com"), letter("joe@club.example", id=2)])
        yield spam_filter


@pytest.mark.parametrize("sender", [SUPPLIER, COLLEAGUE, "j.lee@gmail.com", "JLee+shop@gmail.com"])
def test_an_answer_from_a_recipient_or_their_domain_is_spared(ann, sender):
    assert reasons(ann, spammy(ANSWER, sender)) == ["correspondent"]


@pytest.mark.parametrize(
    "sender",
    [
        "x@evil.example",
        "other@gmail.com",
        "joe@club.example",
        "sales@evil-supplier.example",
        f"{SUPPLIER}, x@evil.example",
        f'"{SUPPLIER}" <x@evil.example>',
        "",
    ],
)
def test_an_id_earns_nothing_for_anyone_else(ann, sender):
    explanation = ann.explain(spammy(ANSWER, sender))
    assert explanation.verdict.reason == "model"
    assert "but that did not decide" in explanation.notes[0]


def test_an_answer_that_the_server_knows_to_be_forged_is_not_spared(ann):
    assert reasons(ann, spammy(VOUCHED.replace("pass", "fail") + ANSWER)) == ["model"]


@pytest.mark.parametrize("form", ["attached", "encoded", "in the text"])
@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_only_a_bounce_of_the_users_own_mail_is_spared(ann, form, line_end):
    returned = letter(), letter(id="forged"), letter("stranger@else.example")
    bounces = [bounce(each, form).replace(b"\n", line_end) for each in returned]
    ann.learn(bounce(letter("x@y.example", id="backscatter"), form), "spam")
    assert reasons(ann, *bounces) == ["bounce", "model", "model"]


def test_a_bounce_in_the_history_is_judged_again_as_a_bounce(ann):
    deliver(ann, bounce(letter()))
    [row] = messages.page(ann, messages.Selection(), None, 5)
    assert ann.classify(messages.one(ann, row.entry.seq)[1]).reason == "bounce"


def test_an_answer_from_a_postmaster_that_quotes_the_letter_is_an_answer(ann):
    raw = spammy(ANSWER, "postmaster@supplier.example") + b"\n\n" + letter("other@else.example")
    assert reasons(ann, raw) == ["correspondent"]


@pytest.mark.parametrize("act", ["junk", "block", "remove"])
def test_a_spammer_who_was_answered_can_be_shut_out(ann, act):
    ways = spammy(ANSWER), spammy(VOUCHED), spammy(ANSWER, COLLEAGUE), bounce(letter())
    if act == "junk":
        ann.learn(spammy(ANSWER) + b"An earlier one.\n", "spam")
    elif act == "block":
        lists.add(ann, "block", [SUPPLIER])
    else:
        correspondents.remove(ann, [SUPPLIER])
    assert not {"correspondent", "bounce"} & {*reasons(ann, *ways)}
    assert reasons(ann, spammy(ANSWER, "j.lee@gmail.com")) == ["correspondent"]


def test_junking_mail_from_the_recipients_domain_leaves_the_recipient_trusted(ann):
    ann.learn(spammy(ANSWER, COLLEAGUE), "spam")
    others = spammy(ANSWER, "max@supplier.example"), bounce(letter()), spammy(ANSWER)
    assert reasons(ann, *others) == ["model", "model", "correspondent"]


def test_junking_a_forgery_of_a_correspondent_harms_nobody(ann):
    ann.learn(spammy(VOUCHED.replace("pass", "fail")), "spam")
    assert reasons(ann, spammy(ANSWER) + b"Genuine.\n") == ["correspondent"]


def test_the_exemption_returns_with_an_undo_or_a_new_letter(any_home, tmp_path):
    with hamwise.open(configure(any_home, SETTINGS), "ann") as ann:
        record_sent(ann, [letter(year=2024)])
        first, second = (ann.learn(spammy(VOUCHED) + word, "spam").batch for word in (b"One\n", b"Two\n"))
        record_sent(ann, [letter(year=2024)])
        ann.undo(second)
        assert reasons(ann, spammy(VOUCHED)) == ["untrained"]
        ann.undo(first)
        assert reasons(ann, spammy(VOUCHED)) == ["correspondent"]
        ann.redo(first)
        call(any_home, "export", tmp_path / "backup")
        call(tmp_path / "new", "import", tmp_path / "backup")
        with hamwise.open(tmp_path / "new", "ann") as moved:
            assert "marked as spam" in moved.explain(spammy(ANSWER) + b"Three\n").notes[0]
        record_sent(ann, [letter(id="order.2", year=2025)])
        assert reasons(ann, spammy(VOUCHED)) == ["correspondent"]


def test_an_id_that_was_recorded_without_recipients_counts_for_those_written_to_since(any_home):
    with hamwise.open(configure(any_home, SETTINGS)) as site:
        earlier, later = letter("old@club.example", id=1, year=2020), letter(id=3, year=2025)
        record_sent(site, [earlier, letter(year=2024), later])
        with site.store.writing("") as sql:
            sql.rows("UPDATE correspondents SET recipients = '', sent_as = ''")
        senders = SUPPLIER, COLLEAGUE, "old@club.example", "x@evil.example"
        found = reasons(site, *(spammy(ANSWER, sender) for sender in senders), bounce(letter()))
        assert found == ["correspondent", "correspondent", "untrained", "untrained", "bounce"]


def test_one_tenant_of_microsoft_does_not_answer_for_another(ann):
    record_sent(ann, [letter("kim@firm.onmicrosoft.com", id=3)])
    answers = (
        spammy("In-Reply-To: <3@example.org>\n", f"jo@{it}.onmicrosoft.com") for it in ("firm", "evil")
    )
    assert reasons(ann, *answers) == ["correspondent", "model"]
