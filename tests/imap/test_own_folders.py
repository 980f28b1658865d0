"""The watcher's own folders, and those that it cannot identify, are never good mail."""

import pytest
from support import mail
from support.imap_account import Mailbox, ham, spam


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
