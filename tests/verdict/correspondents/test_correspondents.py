"""Whom a user writes to is remembered, and their answers are never junked by the model."""

import pytest
from support import mail
from support.commands import call, complaint
from support.letters import ANSWER, SUPPLIER, VOUCHED, letter, reasons, spammy
from support.mail import records
from support.stores import configure

import hamwise
from hamwise.admin import users
from hamwise.filter import deliver
from hamwise.mail.outgoing import read_letter
from hamwise.review import messages
from hamwise.verdict.correspondents.recording import answered_message, record_sent
from hamwise.verdict.sender_lists import lists


@pytest.fixture
def site(home):
    with hamwise.open(configure(home, 'lists.authserv_id = "mx.example.org"')) as spam_filter:
        assert spam_filter.classify(spammy(VOUCHED + ANSWER)).label == "spam"
        yield spam_filter


@pytest.mark.parametrize(
    "headers",
    [
        ANSWER,
        "In-Reply-To: order.1@example.org\n",
        "In-Reply-To: Your message of Monday\n <ORDER.1@example.org>\n",
        "References: <a@b.example> <order.1@example.org>\n\t<c@d.example>\nIn-Reply-To: <c@d.example>\n",
        "References: <order.1@example.org>" + "".join(f" <{n}@b.example>" for n in range(40)) + "\n",
    ],
    ids=["plain", "no brackets", "with a phrase", "a later answer", "a long thread"],
)
def test_an_answer_from_the_recipients_domain_is_ham_and_the_figures_stay_the_models(site, headers):
    raw = spammy(headers, "colleague@mail.supplier.example")
    before = site.classify(raw)
    assert record_sent(site, [letter()]) == 1
    explanation = site.explain(raw)
    assert explanation.verdict == site.classify(raw) == before._replace(label="ham", reason="correspondent")
    assert "It answers a message" in explanation.notes[0]


def test_an_address_counts_only_if_the_server_vouches_for_it(site):
    record_sent(site, [letter("Kim <kim@other.example>", f"Cc: {SUPPLIER.upper()}\n")])
    assert site.classify(spammy(VOUCHED)).reason == "correspondent"
    for forged in (
        spammy(),
        spammy(VOUCHED.replace("mx.example.org", "mx.evil.example")),
        spammy(VOUCHED.replace("pass", "fail")),
        spammy(VOUCHED, f"{SUPPLIER}, x@evil.example"),
    ):
        assert site.classify(forged).label == "spam"
        assert "but that did not decide" in site.explain(forged).notes[0]
    assert reasons(site, spammy(VOUCHED, "other@supplier.example"), spammy(ANSWER.replace("1", "2"))) == 2 * [
        "model"
    ]


def test_the_block_list_wins(site):
    ann = site.for_user("ann")
    record_sent(ann, [letter()])
    lists.add(site, "block", ["supplier.example"])
    assert ann.classify(spammy(VOUCHED + ANSWER))[::3][:2] == ("spam", "block")


def test_a_record_counts_for_its_user_and_the_site_but_not_for_other_users(site):
    record_sent(site.for_user("ann"), [letter()])
    found = [reasons(site.for_user(user), spammy(ANSWER), spammy(VOUCHED)) for user in ("ann", "", "bob")]
    assert found == [2 * ["correspondent"], 2 * ["correspondent"], 2 * ["model"]]


@pytest.mark.parametrize(
    "sent",
    [
        letter(headers="Auto-Submitted: auto-replied (vacation)\n"),
        letter(headers="Precedence: Bulk\n"),
        letter(headers="X-Autoreply: yes\n"),
        letter(headers="Resent-From: ann@example.org\n"),
        letter(headers="Content-Type: multipart/report; report-type=disposition-notification\n"),
        letter(subject="Automatic reply: Our offer"),
        letter(subject="unsubscribe"),
        *(
            letter(subject=f"{start} Our offer")
            for start in (
                *("Abwesenheitsnotiz:", "Automatisch antwoord:", "Risposta automatica:", "Autosvar:"),
                *(
                    "Réponse automatique :",
                    "Автоматический ответ:",
                    "自动回复：",
                    "[Auto-Reply]",
                    "Out of Office -",
                ),
            )
        ),
        letter(headers="List-Post: <mailto:garden@clubs.example>\n"),
        *(
            letter(f"{SUPPLIER}, {address}")
            for address in (
                "garden@lists.clubs.example",
                "roses-users@clubs.example",
                "roses@googlegroups.com",
            )
        ),
    ],
    ids=range(20),
)
def test_automatic_replies_and_posts_to_lists_open_no_door(site, sent):
    assert record_sent(site, [sent]) == 0
    assert site.classify(spammy(VOUCHED + ANSWER)).label == "spam"


def test_a_list_with_a_plain_address_is_known_by_the_mail_that_came_through_it(site):
    deliver(site, b"List-Post: <mailto:garden@clubs.example?subject=Hello>\n" + mail.clear_ham())
    assert record_sent(site, [letter("garden@clubs.example")]) == 0
    assert record_sent(site, [letter("kim@clubs.example", "Auto-Submitted: no\n")]) == 1


def test_writing_to_oneself_opens_no_door_to_ones_own_address(site):
    record_sent(site, [letter("ann@example.org")])
    raw = spammy(VOUCHED.replace("supplier.example", "example.org"), "ann@example.org")
    assert site.classify(raw).reason == "model"


@pytest.mark.parametrize(
    "raw", [b"", b"\xff\0", b"To: <\nDate: 99 Jan 99999\n", b"To: a@b.example\nDate: x\n"]
)
def test_a_broken_header_is_no_error(site, raw):
    assert record_sent(site, [raw]) <= 1


def test_the_history_explains_an_answer_as_it_was_judged(site):
    record_sent(site, [letter()])
    deliver(site, spammy(ANSWER))
    [row] = messages.page(site, messages.Selection(), None, 5)
    assert site.explain(messages.one(site, row.entry.seq)[1]) == site.explain(spammy(ANSWER))
    assert row.entry.reason == "correspondent"


def test_the_record_keeps_the_newest_entries_and_goes_with_its_user(any_home):
    with hamwise.open(configure(any_home, "correspondents.max_entries = 4")) as site:
        ann, bob = site.for_user("ann"), site.for_user("bob")
        years = (2025, 2021, 2024, 2022)
        record_sent(bob, [letter(id="bob", year=2001)])
        for year in years * 2:
            record_sent(ann, [letter(f"kim@{year}.example", id=year, year=year)])
        answers = [
            spammy(f"In-Reply-To: <{id}@example.org>\n", SUPPLIER if id == "bob" else f"kim@{id}.example")
            for id in (*years, "bob")
        ]
        assert [reason == "correspondent" for reason in reasons(site, *answers)] == [1, 0, 1, 0, 1]
        assert [owner.correspondents for owner in users.remove(site, ["ann"])] == [4]
        assert [reason == "correspondent" for reason in reasons(site, *answers)] == [0, 0, 0, 0, 1]


def test_when_it_is_off_nothing_is_recorded_or_spared(site):
    record_sent(site, [letter()])
    with hamwise.open(site.home, settings={"correspondents": {"enabled": False}}) as off:
        assert record_sent(off, [letter(id="order.2")]) == 0
        assert off.classify(spammy(ANSWER)).label == "spam"
    assert site.classify(spammy(ANSWER.replace("1", "2"))).label == "spam"


def test_train_reads_sent_and_knows_the_lists_of_the_inbox(site, tmp_path):
    for name, raw in {
        "cur/1": b"List-Post: <mailto:garden@clubs.example>\n" + mail.clear_ham(),
        ".Sent/cur/1": letter(),
        ".Sent/cur/2": letter("garden@clubs.example", id="order.2"),
    }.items():
        (path := tmp_path / "Maildir" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(raw + b"Hello\n")
    assert call(site.home, "train", "--dry-run", tmp_path / "Maildir").returncode == 0
    assert reasons(site, spammy(ANSWER)) == ["model"]
    assert b"Read 1 sent message" in call(site.home, "train", tmp_path / "Maildir").stderr
    assert reasons(site, spammy(ANSWER), spammy(ANSWER.replace("1", "2"))) == ["correspondent", "model"]
    assert site.status()[:2] == (40, 41)
    assert call(site.home, "train", tmp_path / "Maildir/.Sent").returncode == 0


def test_the_command_lists_removes_and_clears(site):
    record_sent(site, [letter(), letter("kim@other.example", id=2, year=2020)])
    listed = records(call(site.home, "correspondents", "--json"))
    assert [row["address"] for row in listed] == [SUPPLIER, "kim@other.example"]
    assert call(site.home, "correspondents", "remove", f"Sales <{SUPPLIER.upper()}>").returncode == 0
    assert "Not in the record" in complaint(call(site.home, "correspondents", "remove", SUPPLIER))
    assert reasons(site, spammy(VOUCHED), spammy(ANSWER)) == ["model", "model"]
    assert SUPPLIER.encode() not in call(site.home, "export", "-").stdout
    assert records(call(site.home, "correspondents", "clear", "--json")) == [{"removed": 2}]


def test_the_sites_record_of_a_users_mail_is_that_users_alone_and_goes_with_them(any_home):
    with hamwise.open(configure(any_home, 'lists.authserv_id = "mx.example.org"')) as site:
        for name in ("ann@example.org", "ann"):
            record_sent(site, [letter()])
            assert reasons(site.for_user("ann@example.org"), spammy(ANSWER)) == ["correspondent"]
            told = site.for_user("bob@example.org").explain(spammy(VOUCHED + ANSWER))
            assert (told.verdict.reason, told.notes) == ("untrained", ())
            users.remove(site, [name])
            assert site.explain(spammy(VOUCHED + ANSWER)).notes == ()


def test_a_list_post_field_in_one_users_mail_does_not_bind_another(site):
    deliver(site, f"List-Post: <mailto:{SUPPLIER}>\n".encode() + mail.clear_ham(), "bob")
    assert [record_sent(site.for_user(user), [letter()]) for user in ("ann", "", "bob")] == [1, 1, 0]


@pytest.mark.parametrize("forged_first", [False, True])
def test_a_copy_of_an_id_and_sender_is_not_taken_for_the_answered_message(tmp_path, forged_first):
    head = f"From: {SUPPLIER}\nMessage-ID: <offer@supplier.example>\n"
    good = f"{head}Subject: Our offer\n\nTen chairs.\n".encode()
    forged = f"{head}Subject: {'Prize' if forged_first else 'Our offer'}\n\nYou have won.\n".encode()
    answer = read_letter(letter(headers="In-Reply-To: <offer@supplier.example>\n", subject="Re: Our offer"))
    with hamwise.open(tmp_path, "ann") as ann:
        ids = {
            raw: deliver(ann, raw).verdict.id for raw in ((forged, good) if forged_first else (good, forged))
        }
        assert answered_message(ann, answer).id == ids[good]
