"""`hamwise watch --remove`."""

import pytest
from support import mail
from support.imap_account import ham, spam

from hamwise.errors import SettingsError
from hamwise.imap.accounts.settings_file import remove_section
from hamwise.settings import load_settings


@pytest.mark.parametrize("capabilities", [None, "UIDPLUS"])
def test_it_returns_unsure_mail_takes_off_the_keywords_and_leaves_the_other_account(mailbox_on, capabilities):
    mailbox = mailbox_on(capabilities)
    mailbox_on(name="work", beside=mailbox).check()
    junked = mailbox.add(spam(), flags=["Work"])
    mailbox.check()
    mailbox.configure(top="ham_cutoff = 1e-300", unsure_folder="Unsure")
    unsure = mailbox.add(ham())
    mailbox.check()

    shown = mail.run(mailbox.home, "watch", "--remove", "mail", "--dry-run").stdout
    assert b'Would move 1 message from "Unsure"' in shown
    assert (mailbox.held("Unsure"), len(mailbox.flags(junked, "Junk"))) == ([unsure], 2)
    assert mail.run(mailbox.home, "watch", "--remove").returncode == 2

    assert mail.run(mailbox.home, "watch", "--remove", "mail").returncode == 0
    assert (mailbox.held(), mailbox.held("Unsure")) == ([unsure], [])
    assert (mailbox.flags(unsure), mailbox.flags(junked, "Junk")) == (set(), {"Work"})
    assert (list(load_settings(mailbox.home).accounts), mailbox.batches()) == (["work"], 0)
    assert (mailbox.home / "password").exists()  # it is the user's own file


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_only_the_accounts_own_lines_leave_the_settings(tmp_path, end):
    section = '[ accounts."a" ] # old\nhost = "x"\nignore_folders = [\n  "B",\n]\n'
    before, after = "# mine\nlevel = 'bold'\n", "# next\n[accounts.ab]\nhost = 'y'"
    (path := tmp_path / "hamwise.toml").write_bytes((before + section + after).replace("\n", end).encode())
    remove_section(str(tmp_path), "a")
    assert path.read_bytes() == (before + after).replace("\n", end).encode()


def test_an_account_that_is_not_a_section_is_left_for_the_user_to_delete(tmp_path):
    (tmp_path / "hamwise.toml").write_text('accounts.a.host = "x"\n')
    with pytest.raises(SettingsError, match="by hand"):
        remove_section(str(tmp_path), "a")
