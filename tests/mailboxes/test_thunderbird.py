import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.mailboxes import damaged, learned, mbox, message, sent, write

from hamwise.mailboxes import mork

ACCOUNT = Path(__file__).parents[1] / "fixtures/thunderbird/ImapMail/server"
HAM = dict.fromkeys(("kept 1", "kept 2", "kept without id", "rescued"), "ham")
HAM |= {f"filler {number}": "ham" for number in range(60)}
SPAM = dict.fromkeys(("junk 1", "moved here", "moved elsewhere"), "spam")


def index(*rows, more=""):
    """An IMAP folder's index, with these cells for each message."""
    table = "".join(f"[{number + 1:X}{cells}]" for number, cells in enumerate(rows))
    return (
        '// <!-- <mdb:mork:z v="1.4"/> -->\n< <(a=c)> (80=ns:msg:db:row:scope:msgs:all)'
        "(9F=ns:msg:db:row:scope:dbfolderinfo:all)>{1:^9F [1(onlineName=x)]}"
        f"{{1:^80 {table}}}{more}"
    ).encode()


def with_id(name):
    return message(name, extra=f"Message-ID: <{name}@example.org>\n")


def test_an_uncompacted_folder_gives_only_what_it_still_holds():
    assert learned(bare=[str(ACCOUNT)]) == HAM | SPAM
    assert learned(ham=[str(ACCOUNT / "INBOX")], spam=[str(ACCOUNT / "Junk")]) == HAM | SPAM


def test_the_index_counts_within_an_archive_too(tmp_path):
    assert learned(bare=[shutil.make_archive(tmp_path / "a", "gztar", ACCOUNT)]) == HAM | SPAM


def test_messages_are_found_by_their_id_when_the_file_has_changed(tmp_path):
    account = shutil.copytree(ACCOUNT, tmp_path / "account")
    (account / "INBOX").write_bytes((ACCOUNT / "INBOX").read_bytes().replace(b"\r\n", b"\n"))
    assert learned(bare=[str(account)]).keys() == (HAM | SPAM).keys() - {"kept without id"}


@pytest.mark.parametrize(
    ("change", "left"),
    [
        ("@$${1{@{1:^80 -1}@$$}1}@", "b"),
        ("@$${1{@[2:^80(flags=200080)]@$$}1}@", "a"),
        ("@$${1{@{-1:^80 2}@$$}1}@", "b"),
        ("@$${1{@{1:^80 -1}@$$}~abort~1}@", "ab"),
        ("@$${1{@{1:^80 -1", "ab"),
    ],
)
def test_only_complete_changes_to_the_index_count(tmp_path, change, left):
    rows = "(message-id=a$40exam\\\nple.org)", "(message-id=b@example.org)"
    write(tmp_path, {"Inbox": mbox(with_id("a"), with_id("b")), "Inbox.msf": index(*rows, more=change)})
    assert "".join(learned(ham=[str(tmp_path)])) == left


def test_the_index_of_a_local_folder_is_not_trusted_over_its_mail(tmp_path):
    write(tmp_path, {"Inbox": mbox(with_id("a")), "Inbox.msf": index().replace(b"onlineName", b"other")})
    assert learned(ham=[str(tmp_path)]) == {"a": "ham"}


def test_without_an_index_a_later_copy_in_junk_or_trash_wins(tmp_path):
    def folder(day, *names):
        return mbox(*map(with_id, names), separator=b"From - Mon Jan 0%d 10:00:00 2024\n" % day)

    inbox = folder(1, "kept", "junked", "deleted") + folder(3, "rescued")
    files = {
        "INBOX": inbox,
        "INBOX.msf": b"",
        "Junk": folder(2, "junked"),
        "Trash": folder(2, "deleted", "rescued"),
    }
    write(tmp_path / "ImapMail/server", files)
    assert learned(bare=[str(tmp_path)]) == {"kept": "ham", "rescued": "ham", "junked": "spam"}


@pytest.mark.parametrize(
    "layout", ["ImapMail/imap.gmail.com/[Gmail].sbd/{}", "ImapMail/x/[Google Mail].sbd/{}"]
)
def test_gmails_all_mail_is_learned_without_sent_mail_and_drafts(tmp_path, layout):
    folders = {"All Mail": ["got", "wrote", "draft"], "Important": ["wrote"], "Sent Mail": ["wrote"]}
    folders |= {"Drafts": ["draft"], "Spam": ["offer"]}
    root = write(tmp_path, {layout.format(name): mbox(*map(with_id, held)) for name, held in folders.items()})
    assert learned(bare=[root]) == {"got": "ham", "offer": "spam"}
    assert learned(ham=[str(tmp_path / layout.format("All Mail"))]) == {"got": "ham"}
    assert sent(bare=[root]) == ["wrote"]


def test_a_maildir_copy_of_gmail_is_learned_without_sent_mail(tmp_path):
    files = {
        "All Mail/cur/1": with_id("got"),
        "All Mail/cur/2": with_id("own"),
        "Sent Mail/cur/1": with_id("own"),
    }
    assert learned(ham=[write(tmp_path, {f"[Gmail].{k}": raw for k, raw in files.items()})]) == {"got": "ham"}


def test_the_index_tells_sent_mail_when_the_sent_folder_was_never_downloaded(tmp_path):
    rows = "(message-id=got@example.org)", r'(message-id=own@example.org)(X-GM-LABELS="\\\\Sent")'
    root = write(tmp_path, {"All Mail": mbox(with_id("got"), with_id("own")), "All Mail.msf": index(*rows)})
    assert (learned(bare=[root]), sent(bare=[root])) == ({"got": "ham"}, ["own"])


@given(st.data())
def test_a_damaged_index_is_parsed_or_refused(data):
    try:
        tables = mork.tables(data.draw(damaged((ACCOUNT / "Junk.msf").read_bytes())), {b"flags"})
    except ValueError:
        return
    assert all(row.keys() <= {b"flags"} for rows in tables.values() for row in rows)


def test_the_index_of_an_exchange_account_says_what_was_deleted(tmp_path):
    inbox = "Mail/outlook.example.com/Inbox"
    emptied = index().replace(b"onlineName", b"other")
    write(tmp_path, {inbox: mbox(with_id("a")), inbox + ".msf": emptied})
    assert learned(ham=[str(tmp_path)]) == {}
