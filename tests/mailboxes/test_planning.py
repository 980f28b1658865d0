import pytest
from support.mailboxes import learned, mbox, message, sent, write

from hamwise.errors import InputError
from hamwise.mailboxes import FolderNames, Row, plan


def maildir(root, *folders):
    return write(root, {"cur/1": message("in"), **{f".{name}/cur/1": message(name) for name in folders}})


def takeout(root, *labels):
    mail = (message(str(n), extra=f"X-Gmail-Labels: {label}\n") for n, label in enumerate(labels))
    return write(root, {"All mail Including Spam.mbox": mbox(*mail)}) + "/All mail Including Spam.mbox"


def test_a_bare_maildir_is_labelled_by_its_folders(tmp_path):
    root = maildir(tmp_path, "Junk", "Junk.old", "Work", "Sent", "Drafts", "Trash.Junk", "Spam reports")
    assert learned(bare=[root]) == {"in": "ham", "Work": "ham", "Junk": "spam", "Junk.old": "spam"}


@pytest.mark.parametrize("junk", ["INBOX.spam", "Courrier ind&AOk-sirable", "迷惑メール", "Junk-1"])
def test_junk_is_known_by_its_other_names(tmp_path, junk):
    assert learned(bare=[maildir(tmp_path, junk)]) == {"in": "ham", junk: "spam"}


def test_ham_never_takes_in_junk_even_through_a_link(tmp_path):
    root = maildir(tmp_path, "Junk", "Trash", "Work")
    (tmp_path / ".Alias").symlink_to(tmp_path / ".Junk")
    assert learned(ham=[root]) == {"in": "ham", "Work": "ham"}


def test_a_folder_named_outright_is_obeyed(tmp_path):
    root = maildir(tmp_path, "Junk", "Trash")
    assert learned(ham=[f"{root}/.Junk"], spam=[f"{root}/.Trash"]) == {"Junk": "ham", "Trash": "spam"}


def test_spam_takes_subfolders_unless_they_are_known_as_something_else(tmp_path):
    root = write(tmp_path, {f"{name}/1": message(name) for name in ("2024", "ham", "Inbox", "Sent")})
    assert learned(spam=[root]) == {"2024": "spam"}


@pytest.mark.parametrize("path", ["one.eml", "box", "flat"])
def test_a_bare_path_with_nothing_to_go_by_is_refused(tmp_path, path):
    write(tmp_path, {"one.eml": message(), "box": mbox(message(), message()), "flat/1.eml": message()})
    with pytest.raises(InputError, match="no folders or labels to go by"):
        learned(bare=[str(tmp_path / path)])


def test_an_unrecognised_junk_folder_must_be_named_correctly(tmp_path):
    root = maildir(tmp_path, "Rubbish")
    with pytest.raises(InputError, match='among "Rubbish"'):
        learned(bare=[root])
    with pytest.raises(InputError, match='called "Rubish"'):
        learned(bare=[root], skip=["Rubish"])
    planned = plan([], [], [root], FolderNames(spam=["rubbish"]))
    assert planned.rows == (Row(root, "ham", 1), Row(f"{root}/.Rubbish", "spam", 1))


def test_an_empty_junk_folder_is_enough_to_go_by(tmp_path):
    root = write(tmp_path, {"Junk": b"", "Work": mbox(message("work"))})
    assert learned(bare=[root]) == {"work": "ham"}


def test_takeout_is_sorted_by_whole_labels(tmp_path):
    path = takeout(tmp_path, "Inbox", "Unread,\n Spam", "Trash", '"Work,Sent"', "=?UTF-8?Q?Entw=C3=BCrfe?=")
    assert learned(bare=[path]) == learned(spam=[path], ham=[path]) == {"0": "ham", "1": "spam", "3": "ham"}


def test_labels_in_an_unknown_language_are_asked_about(tmp_path):
    path = takeout(tmp_path, "Kotak Masuk", "Spam", "Sampah")
    with pytest.raises(InputError, match='"Kotak Masuk", "Sampah"'):
        learned(ham=[path])
    assert learned(bare=[path], skip=["Sampah"]) == {"0": "ham", "1": "spam"}


def test_a_label_overrules_neither_junk_nor_the_user(tmp_path):
    root = write(tmp_path, {"Junk/1.eml": message(extra="X-Gmail-Labels: Inbox\n")})
    assert learned(bare=[root]) == learned(spam=[f"{root}/Junk/1.eml"]) == {"hello": "spam"}


def test_many_paths_make_few_rows(tmp_path):
    files = {f"{n}/1.eml": message() for n in range(100)} | {f"{n}.eml": message() for n in range(100)}
    write(tmp_path, files)
    planned = plan([str(tmp_path / name) for name in files], [], [], FolderNames())
    assert (planned.total, planned.rows[-1]) == (200, Row("82 more folders", "spam", 82))


def test_sent_mail_is_handed_out_apart_from_the_lessons(tmp_path):
    root = maildir(tmp_path, "Junk", "Sent", "Sent.2024", "Gesendet", "Trash.Sent", "Junk.Sent", "Drafts")
    write(tmp_path, {".Sent/cur/2:2,ST": message("deleted")})
    assert sent(bare=[root]) == sent(ham=[root]) == ["Gesendet", "Sent", "Sent.2024"]
    assert learned(bare=[root]) == {"in": "ham", "Junk": "spam"}
    assert sent(bare=[root], skip=["Sent"]) == ["Gesendet"]
    assert sent(spam=[root]) == []


def test_gmails_sent_label_counts_unless_the_message_is_spam_or_a_sender_wrote_the_label(tmp_path):
    assert sent(bare=[takeout(tmp_path, "Inbox", "Opened,Sent", "Spam,Sent", "Sent,Trash")]) == ["1"]
    forged = message("forged", extra="Received: by mx.example.org\nX-Gmail-Labels: Sent\n")
    assert sent(bare=[write(tmp_path / "m", {"Inbox": mbox(message(), forged), "Junk": b""})]) == []
