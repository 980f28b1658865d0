"""The watcher's own folders, and those that it cannot identify, are never good mail."""

import pytest
from support import mail
from support.imap_account import Mailbox, ham, sample, spam
from support.imap_providers import Gmail

READ = ["\\Seen"]


@pytest.mark.parametrize(
    ("unsure", "setting"), [("Unsure", ""), ("Maybe", "Maybe"), ("Maybe", "INBOX.maybe")]
)
def test_train_reads_the_maildir_of_a_watched_account_as_the_watcher_does(server_with, home, unsure, setting):
    mailbox = Mailbox(server_with(None), home, folders=["Junk", "Filtered", unsure, "Lists"])
    with mailbox.client:
        mailbox.configure(junk_folder="Filtered", unsure_folder=setting, ignore_folders=["Lists", "Absent"])
        raws = [
            mailbox.add(ham()),
            *(mailbox.add(spam(), folder=one) for one in ("Filtered", unsure, "Lists")),
        ]
    result = mail.run(home, "train", mailbox.server.maildir(mailbox.user))
    assert result.returncode == 0, result.stderr
    assert list(map(mailbox.lesson, raws)) == [("ham", "filed"), ("spam", "filed"), None, None]


@pytest.mark.parametrize("setting", ["junk_folder", "unsure_folder", "ignore_folders"])
def test_on_gmail_all_mail_teaches_no_ham_that_has_such_a_label(mailbox_at, setting):
    mailbox = mailbox_at(Gmail)
    mailbox.client.create_folder("Filtered")
    mailbox.configure(**{setting: ["Filtered"] if setting == "ignore_folders" else "Filtered"})
    labelled, archived = mailbox.add(ham(), folder="Filtered"), mailbox.add(ham(), folder=Gmail.archive)
    mailbox.check()
    assert labelled in mailbox.held(Gmail.archive)
    expected = ("spam", "filed") if setting == "junk_folder" else None
    assert (mailbox.lesson(labelled), mailbox.lesson(archived)) == (expected, ("ham", "filed"))


def test_on_gmail_mail_that_is_moved_to_an_ignored_label_is_no_assumed_ham(mailbox_at, days_pass):
    mailbox = mailbox_at(Gmail)
    mailbox.client.create_folder("Offers")
    mailbox.configure(ignore_folders=["Offers"])
    mailbox.check()
    moved, archived = mailbox.add(ham(), flags=READ), mailbox.add(ham(), flags=READ)
    mailbox.check()
    mailbox.drag("INBOX", "Offers", moved)
    mailbox.delete("INBOX")
    days_pass(4)
    mailbox.check()
    assert (mailbox.lesson(moved), mailbox.lesson(archived)) == (None, ("ham", "assumed"))


def test_the_first_run_learns_an_unknown_folder_only_if_its_mail_shows_it_to_be_good(mailbox_on):
    mailbox = mailbox_on(folders=["Junk", "Discarded", "Receipts", "Away", "Maybe", "Unsure"])
    good = mailbox.add(ham(), folder="Receipts", flags=READ)
    others = [
        mailbox.add(ham(), spam(), folder="Away", flags=READ),
        mailbox.add(ham(), folder="Maybe", flags=[*READ, "$HamwiseUnsure"]),
        mailbox.add(ham(), folder="Unsure", flags=READ),
    ]
    mailbox.check()
    assert list(map(mailbox.lesson, [good, *others])) == [("ham", "filed"), None, None, None]
    assert 'Nothing is learned from the folder "Away"' in mailbox.said("note")


def test_without_a_known_trash_any_unknown_folder_may_be_it(mailbox_on):
    mailbox = mailbox_on(folders=["Junk", "Away"])
    mailbox.add(ham(), folder="Away", flags=READ)
    mailbox.check()
    assert (mailbox.batches(), "trash_folder" in mailbox.said("note")) == (0, True)


def test_on_a_new_computer_an_imported_model_stays_as_it_was(mailbox_on, tmp_path):
    mailbox = mailbox_on(home=tmp_path / "old")
    mailbox.add(*sample("spam"), folder="Junk")
    mailbox.add(*sample("ham"), flags=READ)
    mailbox.check()
    mailbox.configure(top="ham_cutoff = 1e-300\nspam_cutoff = 0.99999999999999", unsure_folder="Unsure")
    mailbox.add(spam(), ham(), flags=READ)
    mailbox.check()
    mailbox.add(ham(), flags=READ)
    assert mail.run(mailbox.home, "export", tmp_path / "model").returncode == 0
    mailbox.home = tmp_path / "new"
    assert mail.run(mailbox.home, "import", tmp_path / "model").returncode == 0
    mailbox.configure(unsure_folder="")
    mailbox.check()
    assert (len(mailbox.held("Unsure")), mailbox.lessons(), mailbox.batches()) == (2, (40, 40), 0)
