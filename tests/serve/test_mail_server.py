"""Postfix, hamwise and Dovecot, set up by the shipped snippets."""

import re
import shutil
from pathlib import Path
from typing import NamedTuple

import pytest
from support import dovecot, postfix
from support.mail import clear_ham, clear_spam, message, numbered
from support.postfix import crlf
from support.programs import eventually, free_port
from support.service import SNIPPETS, Service, need_root, open_folder, snippet, stamps, started
from support.web import remembered, running

import hamwise
from hamwise.filter import read
from hamwise.mailboxes.vocabulary import TRASH
from hamwise.review import overview
from hamwise.verdict.sender_lists import lists


class Site(NamedTuple):
    home: Path
    port: int
    service: Service
    postfix: postfix.Postfix
    dovecot: dovecot.Dovecot


@pytest.fixture(scope="module", params=dovecot.VERSIONS)
def site(request, _trained_once, tmp_path_factory):
    home = shutil.copytree(_trained_once, tmp_path_factory.mktemp("site") / "home")
    need_root("Postfix")
    with open_folder() as folder:
        spamd, port, milter = folder / "spamd.sock", free_port(), f"127.0.0.1:{free_port()}"
        places = {"/run/hamwise": folder, "127.0.0.1:7831": milter, "127.0.0.1:783,": f"127.0.0.1:{port},"}
        (home / "hamwise.toml").write_text(snippet("hamwise.toml", places))
        with (
            started(home, "--workers", 1, spamd=spamd, group=dovecot.GROUP) as service,
            dovecot.running(spamd, port, request.param) as mailboxes,
            postfix.running(milter, mailboxes.lmtp) as smtp,
        ):
            yield Site(home, port, service, smtp, mailboxes)
            assert not re.search("Error|Fatal|Panic|non-zero exit", mailboxes.log())


@pytest.fixture
def lessons(site):
    def spam_and_ham(user):
        with hamwise.open(site.home, user) as spam_filter:
            return spam_filter.status()[:2]

    return spam_and_ham


def test_spam_lands_in_junk_and_ham_in_the_inbox(site):
    site.postfix.send(b"X-Hamwise: ham; probability=0.0000\n" + clear_spam(), "amy@example.org")
    site.postfix.send(b"x-hamwise: spam;\n probability=1.0000\n" + clear_ham(), "amy@example.org")
    site.dovecot.awaited("amy@example.org", 2)
    [spam], [ham] = (site.dovecot.messages("amy@example.org", folder) for folder in ("Junk", "INBOX"))
    assert (stamps(spam), stamps(ham)) == ([b"spam"], [b"ham"])
    assert spam.endswith(clear_spam())
    assert ham.endswith(clear_ham())


def test_dragging_out_of_junk_teaches_ham_and_the_next_copy_stays_out(site, lessons):
    site.postfix.send(clear_spam(), "bea@example.org")
    site.dovecot.awaited("bea@example.org")
    assert lessons("bea@example.org") == (0, 0)
    site.dovecot.move_all("bea@example.org", "Junk", "Kept")
    assert lessons("bea@example.org") == (0, 1)

    site.postfix.send(numbered(clear_spam(), 2), "bea@example.org", "bob@example.org")
    site.dovecot.awaited("bea@example.org")
    site.dovecot.awaited("bob@example.org")
    assert len(site.dovecot.messages("bea@example.org", "INBOX")) == 1
    assert len(site.dovecot.messages("bob@example.org", "Junk")) == 1


def test_a_dragged_folder_is_one_entry_of_the_ledger_and_is_undone_there(site, lessons):
    user = "lou@example.org"
    for number in range(4):
        site.postfix.send(numbered(clear_ham(), 700 + number), user)
    site.dovecot.awaited(user, 4)
    site.dovecot.move_all(user, "INBOX", "Junk")
    with running(site.home) as pages:
        person = pages.person(user)
        eventually(lambda: person.get("/overview").totals["missed"] == 4)
        shown = person.get("/ledger")
        assert shown.subjects == [read(clear_ham()).subject] * 4
        notice = person.submit(*shown.form("Undo batches 1 to 4")).notice
        assert notice.startswith("Batches 1 to 4 are undone: 4 messages are no longer learned.")
        assert (lessons(user), person.get("/overview").totals["corrections"]) == ((0, 0), 0)


def test_dragging_into_junk_teaches_spam_and_dragging_back_corrects_it(site, lessons):
    site.dovecot.deliver(clear_ham(), "cat@example.org")
    site.dovecot.move_all("cat@example.org", "INBOX", "Junk")
    assert lessons("cat@example.org") == (1, 0)
    site.dovecot.move_all("cat@example.org", "Junk", "INBOX")
    assert lessons("cat@example.org") == (0, 1)
    with site.dovecot.imap("cat@example.org") as client:
        assert client.search(None, "UNDELETED")[1] == [b"1"]


@pytest.mark.parametrize(
    "trash",
    [
        *("Trash", '"Deleted Items"', "Mail.Old.Papierkorb", "&BBoEPgRABDcEOAQ9BDA-", "Discarded"),
        *("Trash.2025", "INBOX.Trash.2025", "Junk.Old"),
    ],
)
def test_emptying_junk_into_trash_teaches_nothing(site, lessons, trash):
    user = f"dan.{len(trash)}@example.org"
    site.dovecot.deliver(clear_spam(), user)
    assert site.dovecot.messages(user, "Junk")
    site.dovecot.move_all(user, "Junk", trash)
    assert not site.dovecot.messages(user, "Junk")
    assert lessons(user) == (0, 0)


def test_the_sieve_script_knows_every_name_of_trash_that_training_does():
    script = (SNIPPETS / "learn-ham.sieve").read_text(encoding="utf-8").lower()
    assert [name for name in re.split(r", |\n", TRASH.strip()) if f'"{name}"' not in script] == []


def test_a_move_by_upload_teaches_too_but_other_uploads_do_not(site, lessons):
    site.dovecot.deliver(clear_spam(), "eve@example.org")
    [junked] = site.dovecot.messages("eve@example.org", "Junk")
    with site.dovecot.imap("eve@example.org") as client:
        for folder, raw, expected in [
            ("INBOX", clear_ham(), (0, 0)),
            ("INBOX", junked, (0, 1)),
            ("Junk", clear_ham(), (1, 1)),
        ]:
            assert client.append(folder, None, None, raw)[0] == "OK"
            client.noop()
            assert lessons("eve@example.org") == expected


def test_what_the_watcher_files_is_no_lesson_until_the_user_moves_it(site, lessons):
    site.dovecot.deliver(clear_ham(), "fay@example.org")
    with site.dovecot.imap("fay@example.org") as client:
        client.store("1", "+FLAGS", r"($HamwiseFiled \Flagged)")
    site.dovecot.move_all("fay@example.org", "INBOX", "Junk")
    assert lessons("fay@example.org") == (0, 0)
    site.dovecot.move_all("fay@example.org", "Junk", "INBOX")
    assert lessons("fay@example.org") == (0, 1)
    with site.dovecot.imap("fay@example.org") as client:
        assert client.search(None, "FLAGGED UNKEYWORD $HamwiseFiled")[1] == [b"1"]
    site.dovecot.move_all("fay@example.org", "INBOX", "Junk")
    assert lessons("fay@example.org") == (1, 0)


def test_one_connection_carries_several_messages_from_a_non_ascii_sender(site):
    mails = [message(f"Grüße, Nummer {n}", f"Grüße {n}", "jörg@bücher.example", id=n) for n in range(3)]
    with site.postfix.session(helo="bücher.example") as smtp:
        for raw in mails:
            smtp.sendmail("sender@example.net", "gus@example.org", crlf(raw))  # LMTP lacks SMTPUTF8
    delivered = site.dovecot.awaited("gus@example.org", 3)
    assert [sum(copy.endswith(raw) for copy in delivered) for raw in mails] == [1, 1, 1]
    assert [len(stamps(copy)) for copy in delivered] == [1, 1, 1]


def test_a_delivery_is_counted_once_for_each_recipient_however_many_front_ends_saw_it(site):
    one, two, last = (message(f"Counted {n}", id=f"counted.{n}") for n in range(3))
    with hamwise.open(site.home) as spam_filter:

        def settled(raw):
            """Deliver one more message. The history is written in order, so it then has all the others."""
            site.dovecot.deliver(raw, "last@example.org")
            eventually(lambda: read(raw).id in {entry.id for entry in remembered(spam_filter)})
            return remembered(spam_filter), sum(day.mail for day in overview.days(spam_filter))

        rows_before, total_before = settled(message("The first", id="counted.first"))
        site.postfix.send(one, "lee@example.org")
        site.postfix.send(two, "lee@example.org", "max@example.org")
        site.dovecot.awaited("lee@example.org", 2)
        site.dovecot.awaited("max@example.org")
        rows, total = settled(last)
    assert site.service.log().count(f"id={read(two).id}") == 3
    assert (len(rows) - len(rows_before), total - total_before) == (4, 4)
    users = [sorted(entry.user for entry in rows if entry.id == read(raw).id) for raw in (one, two)]
    assert users == [["lee@example.org"], ["lee@example.org", "max@example.org"]]


def test_a_colleagues_note_is_never_junked_and_a_copy_from_outside_is(site):
    both = ("ned@example.org", "nia@example.org")
    note = numbered(clear_spam(), 800) + b"x" * 1500 + b"\n"  # Postfix breaks a line so long on its way
    bare = re.sub(rb"(?m)^(Message-ID|Date): .*\n", b"", note)  # Postfix adds these
    for raw in (note, b"X-Hamwise: spam\n" + bare):
        site.postfix.send(raw, *both, LOGIN="ann")
    for user in both:
        site.dovecot.awaited(user, 2)
        assert [*map(stamps, site.dovecot.messages(user))] == [[b"ham"], [b"ham"]]
    delivered = site.dovecot.messages("ned@example.org")
    assert b"X-Hamwise-Sent" not in b"".join(delivered)
    for raw in (note, *delivered):
        site.postfix.send(raw, "ola@example.org")
    site.dovecot.awaited("ola@example.org", 3)
    assert len(site.dovecot.messages("ola@example.org", "Junk")) == 3


def test_a_users_block_list_wins_over_a_colleagues_login(site):
    with hamwise.open(site.home, "pam@example.org") as spam_filter:
        lists.add(spam_filter, "block", ["pest@example.org"])
    note = message("Lunch?", sender="pest@example.org")
    site.postfix.send(note, "pam@example.org", "pia@example.org", LOGIN="pest")
    site.postfix.send(numbered(note, 2), "pam@example.org", LOGIN="pest")
    site.dovecot.awaited("pam@example.org", 2)
    site.dovecot.awaited("pia@example.org")
    assert [len(site.dovecot.messages(f"{name}@example.org", "Junk")) for name in ("pam", "pia")] == [2, 0]


def test_dovecot_lda_files_spam_as_lmtp_does(site):
    for raw in (clear_spam(), clear_ham()):
        site.dovecot.deliver_by_lda(raw, "ida@example.org")
    [spam], [ham] = (site.dovecot.messages("ida@example.org", folder) for folder in ("Junk", "INBOX"))
    assert (stamps(spam), stamps(ham)) == ([b"spam"], [b"ham"])


# Files the spam of one sender, and anything that is stamped ham.
OWN_RULES = """require ["fileinto", "mailbox"];
if anyof (exists "X-Wanted", header :matches "X-Hamwise" "ham;*") { fileinto :create "Mine"; }
"""


def folders_after_own_rules(mailboxes, user):
    mailboxes.set_own_rules(user, OWN_RULES)
    for raw in (clear_ham(), b"X-Wanted: yes\n" + numbered(clear_spam(), 1), clear_spam()):
        mailboxes.deliver(raw, user)
    return {name: sorted(map(stamps, mailboxes.messages(user, name))) for name in ("INBOX", "Mine", "Junk")}


def test_a_users_own_rules_see_the_stamp_and_all_mail_but_spam(site):
    found = folders_after_own_rules(site.dovecot, "jo@example.org")
    assert found == {"INBOX": [], "Mine": [[b"ham"]], "Junk": [[b"spam"], [b"spam"]]}


def test_a_users_own_rules_can_be_put_before_the_filing_of_spam(site):
    version = site.dovecot.version
    manual = (Path(__file__).parents[2] / "docs/server.md").read_text(encoding="utf-8")
    [after] = re.findall(rf"(?s)# Dovecot {version}\n(.*?\n}}\n)", manual)
    with dovecot.running(site.service.spamd, site.port, version, "stamp-only.sieve", after) as mailboxes:
        found = folders_after_own_rules(mailboxes, "kit@example.org")
    assert found == {"INBOX": [], "Mine": [[b"ham"], [b"spam"]], "Junk": [[b"spam"]]}


def test_a_listed_pop3_users_spam_is_only_stamped(site):
    site.dovecot.deliver(clear_spam(), "pop3-user@example.invalid")
    assert [*map(stamps, site.dovecot.messages("pop3-user@example.invalid"))] == [[b"spam"]]


def test_mail_is_delivered_whole_while_the_service_is_down():
    need_root("Postfix")
    with (
        open_folder() as folder,
        dovecot.running(folder / "spamd.sock", free_port()) as mailboxes,
        postfix.running(f"127.0.0.1:{free_port()}", mailboxes.lmtp) as smtp,
    ):
        smtp.send(clear_spam(), "hal@example.org")
        [delivered] = mailboxes.awaited("hal@example.org")
        assert delivered.endswith(clear_spam())
        assert stamps(delivered) == []


def test_one_users_drag_to_junk_stops_the_copy_that_comes_for_another(site):
    def lure(n):
        text = (
            "The committee thanks you for your patience with the minutes of our last meeting, which are "
            f"ready for your review before Tuesday. Please read them at https://minutes.example/{n} today."
        )
        return message(text, "Minutes of the meeting", f"clerk@minutes{n}.example", id=f"lure{n}")

    site.postfix.send(lure(1), "reporter@example.org")
    site.dovecot.awaited("reporter@example.org")
    assert len(site.dovecot.messages("reporter@example.org")) == 1
    site.dovecot.move_all("reporter@example.org", "INBOX", "Junk")
    site.postfix.send(lure(2), "bystander@example.org")
    site.dovecot.awaited("bystander@example.org")
    assert len(site.dovecot.messages("bystander@example.org", "Junk")) == 1
