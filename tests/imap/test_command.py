"""`hamwise watch` as it is typed."""

import re
import signal
import subprocess

import pytest
from support import mail
from support.imap_account import ham, spam
from support.imap_server import PASSWORD
from support.programs import need
from support.service import snippet

from hamwise.filter import read
from hamwise.settings import load_settings


def answers(mailbox, command=None, *more):
    command = command or f"cat {mailbox.home}/password"
    return [
        "127.0.0.1",
        str(mailbox.server.port),
        mailbox.user,
        command,
        "",
        str(mailbox.server.ca_file),
        *more,
    ]


def set_up(home, lines, end="\n", start=""):
    return mail.run(home, "watch", "--setup", input=(start + end.join(lines)).encode())


def test_setup_finds_the_folders_and_writes_settings_that_work(mailbox_on):
    mailbox = mailbox_on(folders=["Spam", "Quarantine"])
    (mailbox.home / "hamwise.toml").unlink()
    assert set_up(mailbox.home, answers(mailbox)).returncode == 0
    assert PASSWORD not in (mailbox.home / "hamwise.toml").read_text()
    mailbox.check()
    raw = mailbox.add(spam())
    judged, moved = mail.records(mail.run(mailbox.home, "watch", "--once", "--json"))
    assert (judged["verdict"], moved["ids"], moved["folder"]) == ("spam", [judged["id"]], "Quarantine")
    assert mailbox.held("Quarantine") == [raw]


def test_setup_keeps_every_byte_of_the_settings_and_takes_answers_saved_on_windows(mailbox_on):
    mailbox = mailbox_on()
    old = '\ufeff# mine\r\nprior = 0.4\r\n[accounts.mail]\r\nhost = "a.invalid"\r\nusername = "b"'.encode()
    (mailbox.home / "hamwise.toml").write_bytes(old)
    result = set_up(mailbox.home, answers(mailbox, None, "", 'Später "x"'), "\r\n", "\ufeff")
    assert result.returncode == 0, result.stderr
    assert (mailbox.home / "hamwise.toml").read_bytes().startswith(old)
    assert load_settings(mailbox.home).accounts["mail2"].unsure_folder == 'Später "x"'


@pytest.mark.parametrize(
    ("command", "more", "cause"),
    [
        (f"echo '{PASSWORD}'", [], "holds the password itself"),
        ("date", [], "refused the login"),
        (None, ["inbox"], "must all differ"),
        (None, ["", "", "my mail"], "may have letters"),
    ],
)
def test_setup_writes_nothing_after_a_wrong_answer(mailbox_on, tmp_path, command, more, cause):
    result = set_up(tmp_path / "new", answers(mailbox_on(), command, *more))
    assert (result.returncode, cause in result.stderr.decode().splitlines()[-1]) == (1, True)
    assert not (tmp_path / "new/hamwise.toml").exists()


@pytest.mark.parametrize(
    ("folders", "junk"),
    [(["Courrier indésirable"], "Courrier indésirable"), (["Bulk", "Spam"], "Spam"), ([], "Junk")],
)
def test_junk_is_found_by_name_or_else_created(mailbox_on, folders, junk):
    mailbox = mailbox_on(folders=folders)
    mailbox.check()
    raw = mailbox.add(spam())
    mailbox.check()
    assert mailbox.held(junk) == [raw]


def test_unsure_mail_stays_with_a_keyword(mailbox):
    mailbox.configure(top="ham_cutoff = 1e-30")
    raw = mailbox.add(ham())
    mailbox.check()
    assert mailbox.flags(raw) == {"$HamwiseUnsure"}


def test_a_dry_run_changes_nothing_on_the_server_and_leaves_the_work_for_a_real_one(mailbox):
    mailbox.configure(unsure_folder="Unsure")
    raw = mailbox.add(spam().replace(b"Subject: ", b"Subject: \x1b[2J", 1))
    mailbox.proxy.reset()
    result = mail.run(mailbox.home, "watch", "--once", "--dry-run")
    assert re.fullmatch(rb"mail: Would move to Junk: spam [^\x1b\n]*\n", result.stdout)
    assert not [
        line for line in mailbox.proxy.commands if re.match("SELECT|CREATE|UID (STORE|MOVE|COPY)", line)
    ]
    mailbox.check()
    assert mailbox.held("Junk") == [raw]


def test_it_ends_cleanly_when_told_to(mailbox):
    with subprocess.Popen(
        [*mail.HAMWISE, "--home", mailbox.home, "watch"], stderr=subprocess.PIPE
    ) as process:
        process.stderr.readline()
        process.send_signal(signal.SIGTERM)
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_without_an_account_it_says_how_to_add_one(home):
    result = mail.run(home, "watch")
    assert (result.returncode, b" watch --setup" in result.stderr) == (1, True)


def test_systemd_accepts_the_unit(tmp_path):
    unit = tmp_path / "hamwise-watch.service"
    unit.write_text(snippet(unit.name, {"%h/.local/bin/hamwise": " ".join(mail.HAMWISE)}))
    result = subprocess.run([need("systemd-analyze"), "verify", unit], capture_output=True, check=False)
    assert (result.returncode, unit.name.encode() in result.stderr) == (0, False)


def test_a_log_gets_no_senders_or_subjects(mailbox_on):
    mailbox = mailbox_on()
    old = mailbox.add(spam())
    first = mail.run(mailbox.home, "watch", "--once")
    new = mailbox.add(spam(), ham())
    second = mail.run(mailbox.home, "watch", "--once")
    logged = (first.stdout + first.stderr + second.stdout + second.stderr).decode()
    assert (read(old).id in logged, read(new).id in logged) == (True, True)
    for reading in (read(new), read(ham())):
        assert (reading.subject in logged, reading.senders[0] in logged) == (False, False)
