"""Logging in, staying connected, and what each arrival costs."""

import re
import subprocess
import threading

import pytest
from support import mail
from support.imap_account import fresh, ham, spam
from support.imap_clock import SERVERS, add_folders, idle_commands
from support.imap_server import PASSWORD
from support.programs import eventually, free_port

import hamwise
from hamwise.filter import core, read
from hamwise.imap.connection import client as server
from hamwise.imap.connection import fetching, login
from hamwise.imap.steps import sent_mail
from hamwise.imap.tracking import folder_scan
from hamwise.review.messages import request_move
from hamwise.store.watcher.state import WatchState

pytestmark = pytest.mark.usefixtures("short_pauses")


def assert_files_new_spam(mailbox):
    raw = mailbox.add(spam())
    eventually(lambda: raw in mailbox.held("Junk"))


def test_idle_wakes_it_for_new_spam_and_for_a_drag(mailbox):
    mailbox.configure(poll_seconds=600)
    with mailbox.watching():
        eventually(lambda: "IDLE" in mailbox.proxy.commands)
        assert_files_new_spam(mailbox)
        raw = mailbox.add(ham())
        eventually(lambda: "ham 0." in mailbox.said("judged"))
        mailbox.drag("INBOX", "Junk")
        eventually(lambda: mailbox.lesson(raw))


def test_without_idle_it_polls(mailbox_on):
    mailbox = mailbox_on("MOVE")
    mailbox.configure(poll_seconds=0.1)
    with mailbox.watching():
        assert_files_new_spam(mailbox)
        [raw] = mailbox.held("Junk")
        mailbox.drag("Junk", "Archive")
        assert eventually(lambda: mailbox.lesson(raw)) == ("ham", "stated")
    assert "IDLE" not in mailbox.proxy.commands


@pytest.mark.parametrize("fault", ["mute", "before"])
def test_after_a_mute_or_cut_idle_it_asks_for_the_password_again_and_catches_up(mailbox, monkeypatch, fault):
    for module in (login, server):
        monkeypatch.setattr(module, "ANSWER_SECONDS", 2)
    asked = mailbox.home / "asked"
    mailbox.configure(poll_seconds=0.1, password_command=f"echo >> {asked}; cat {mailbox.home}/password")
    mailbox.proxy.spoil("IDLE", fault)
    with mailbox.watching():
        eventually(lambda: mailbox.proxy.spoiled)
        assert_files_new_spam(mailbox)
    assert len(asked.read_text()) > 1
    assert "Trying again" in mailbox.said("problem")


def test_a_login_that_fails_for_the_moment_is_tried_again_ever_later(mailbox):
    mailbox.proxy.spoil("AUTHENTICATE", "NO [UNAVAILABLE] Later", times=3)
    with mailbox.watching():
        assert re.findall(r"again in (\S+) s", mailbox.said("problem")) == ["0.05", "0.1", "0.2"]


@pytest.mark.parametrize(
    "refusal",
    [
        None,
        "NO Login failed: authentication failure",
        "NO no such user",
        "NO Basic authentication is disabled.",
    ],
)
def test_a_wrong_password_stops_the_account_after_one_try(mailbox, refusal):
    (mailbox.home / "password").write_text("wrong-secret")
    if refusal:
        mailbox.proxy.spoil("LOGIN|AUTHENTICATE", refusal, times=99)
    before = mailbox.proxy.connections
    result = mail.run(mailbox.home, "watch")
    assert (result.returncode, mailbox.proxy.connections) == (1, before + 1)
    assert re.fullmatch(
        rb"hamwise: mail: \S+ (refused the login: .*Check `username`|takes no passwords).*\n", result.stderr
    )
    assert b"wrong-secret" not in result.stderr


def test_a_refused_token_is_asked_for_again_and_tried_at_once(mailbox):
    mailbox.configure(
        oauth2=True, password_command=f"cd {mailbox.home}; cat used 2>/dev/null || echo old; cp password used"
    )
    mailbox.check()


@pytest.mark.parametrize(("oauth2", "logins"), [(True, 2), (False, 1)])
def test_a_refusal_that_may_be_about_the_password_is_not_tried_again_soon(mailbox, oauth2, logins):
    mailbox.configure(oauth2=oauth2)
    mailbox.proxy.spoil("AUTHENTICATE", "NO Nope", times=99)
    stopping = threading.Event()
    thread = threading.Thread(target=mailbox.watch, args=[stopping])
    thread.start()
    try:
        eventually(lambda: "Trying again in 900 s" in mailbox.said("problem"))
    finally:
        stopping.set()
        thread.join()
    assert mailbox.proxy.spoiled == logins


def test_a_stopped_account_does_not_stop_the_others(mailbox):
    with open(mailbox.home / "hamwise.toml", "a") as settings:
        settings.write('[accounts.other]\nhost = "127.0.0.1"\nusername = "x"\npassword_env = "NOT_SET"\n')
        settings.write(f"port = {mailbox.server.port}\n")
    with mailbox.watching():
        eventually(lambda: "`password_env`" in mailbox.said("problem"))
        assert_files_new_spam(mailbox)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"ca_file": ""}, "is not trusted"),
        ({"host": "localhost"}, "Hostname mismatch"),
        ({"ca_file": "password"}, "holds no PEM certificate"),
        ({"ca_file": "absent.pem"}, "No such file"),
        ({"password_command": "exit 3"}, "failed with status 3"),
        ({"password_command": ""}, "Set either"),
        ({"password_command": "", "password_file": "absent"}, "Cannot read `password_file`"),
    ],
)
def test_no_password_is_sent_unless_all_is_in_order(mailbox_on, settings, cause):
    mailbox = mailbox_on()
    mailbox.configure(**settings)
    assert not mailbox.watch()
    assert cause in mailbox.said("problem")
    assert not mailbox.proxy.commands


@pytest.mark.parametrize("usual_port", [True, False])
def test_a_plain_port_of_any_number_gets_starttls_which_is_verified_too(mailbox, monkeypatch, usual_port):
    monkeypatch.setenv("MAIL_SECRET", PASSWORD)
    mailbox.configure(port=mailbox.server.plain_port, password_command="", password_env="MAIL_SECRET")
    if usual_port:
        monkeypatch.setattr(login, "STARTTLS_PORT", mailbox.server.plain_port)
    mailbox.check()
    mailbox.configure(ca_file="")
    assert not mailbox.watch()
    assert "is not trusted" in mailbox.said("problem")


@pytest.mark.parametrize("text", ["{}", "{}\n", "\ufeff{}\r\nmore\r\n"])
def test_a_password_file_is_read_however_it_was_saved(mailbox, text):
    (mailbox.home / "secret").write_bytes(text.format(PASSWORD).encode())
    mailbox.configure(password_command="", password_file="secret")
    mailbox.check()


def test_a_second_watcher_gives_way_and_a_killed_one_leaves_no_lock(mailbox):
    command = [*mail.HAMWISE, "--home", mailbox.home, "watch"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as first:
        try:
            assert b"Watching" in first.stderr.readline()
            assert not mailbox.watch()
            raws = [spam() for _ in range(60)]
            mailbox.add(*raws)
            eventually(lambda: any(line.startswith("UID MOVE") for line in mailbox.proxy.commands))
        finally:
            first.kill()
    assert "Another `hamwise watch`" in mailbox.said("problem")
    eventually(mailbox.watch)
    assert (mailbox.held(), sorted(mailbox.held("Junk")), mailbox.batches()) == ([], sorted(raws), 0)


def test_an_error_verdict_moves_nothing_and_is_judged_again(mailbox, monkeypatch):
    raw = mailbox.add(spam())
    with monkeypatch.context() as broken:
        broken.setattr(core.Filter, "grounds", lambda *_, **__: 1 / 0)
        assert not mailbox.watch()
    assert (mailbox.held(), mailbox.flags(raw)) == ([raw], set())
    mailbox.check()
    assert mailbox.held("Junk") == [raw]


def test_a_huge_message_is_judged_on_its_beginning_and_moved_whole(mailbox, monkeypatch):
    monkeypatch.setattr(fetching, "MAX_FETCH_BYTES", 10_000)
    raw = mailbox.add(spam() + b"\r\n" * 100_000)
    mailbox.proxy.reset()
    mailbox.check()
    assert (mailbox.held("Junk"), mailbox.proxy.received < 50_000) == ([raw], True)


def test_an_arrival_costs_the_same_in_a_large_inbox_and_a_restart_fetches_nothing(mailbox_on, tmp_path):
    costs = []
    for size in (20, 1000):
        mailbox = mailbox_on(home=mail.train(tmp_path / str(size)))
        mailbox.add(*(fresh(mail.message("old")) for _ in range(size)))
        mailbox.check()
        mailbox.proxy.reset()
        mailbox.check()
        assert not [command for command in mailbox.proxy.commands if command.startswith("UID")]
        mailbox.proxy.reset()
        mailbox.add(spam())
        mailbox.check()
        assert len(mailbox.held("Junk")) == 1
        costs.append((len(mailbox.proxy.commands), mailbox.proxy.received))
    assert costs[1][0] == costs[0][0]
    assert costs[1][1] < 1.05 * costs[0][1]


def test_its_state_is_bounded(mailbox, monkeypatch):
    monkeypatch.setattr(folder_scan, "MAX_REMEMBERED", 5)
    mailbox.add(*(ham() for _ in range(12)))
    mailbox.add(ham(), folder="Archive")
    mailbox.check()
    mailbox.client.delete_folder("Archive")
    mailbox.check()
    state = WatchState(mailbox.home, "mail")
    assert ([copy.uid for copy in state.in_folder("INBOX")], state.in_folder("Archive")) == (
        [*range(8, 13)],
        [],
    )


def test_health_tells_of_the_login_and_of_the_last_run(mailbox_on):
    mailbox = mailbox_on()

    def health():
        return "{} {}".format(*mailbox.health())

    assert re.match('True .*goes to "Junk". Not watched yet', health())
    mailbox.check()
    assert re.match("True .*Last watched", health())
    mailbox.add(spam())
    mailbox.proxy.spoil("UID MOVE", "NO Not today")
    mailbox.watch()
    assert re.match("False .*Not today", health())
    mailbox.configure(port=free_port())
    assert re.match("False Cannot connect", health())


@pytest.mark.parametrize("capabilities", SERVERS.values(), ids=SERVERS)
def test_an_idle_account_with_20_folders_sends_under_5000_commands_a_day(mailbox_on, capabilities):
    mailbox = mailbox_on(capabilities)
    add_folders(mailbox, 20)
    mailbox.check()
    mailbox.proxy.reset()
    mailbox.check()
    starting = len(mailbox.proxy.commands)
    assert 1000 < 12 * (len(idle_commands(mailbox, 2 * 3600 + 1)) - starting) < 5000


def test_a_correction_on_the_review_page_does_not_wait_for_the_next_check(mailbox):
    mailbox.configure(poll_seconds=600)
    raw = mailbox.add(ham())
    with mailbox.watching(), hamwise.open(mailbox.home) as spam_filter:
        request_move(spam_filter, "mail", read(raw).id, "spam")
        eventually(lambda: mailbox.held("Junk") == [raw])


def test_each_sent_message_is_recorded_once_from_the_first_run_on(mailbox_on, monkeypatch):
    recorded = []
    monkeypatch.setattr(sent_mail, "read_letter", recorded.append)
    mailbox = mailbox_on(folders=["Junk", "Sent", "Drafts"])
    old, new = (mailbox.add(ham(), folder="Sent"), ham())
    mailbox.add(ham(), folder="Drafts")
    mailbox.check()
    mailbox.add(new, folder="Sent")
    mailbox.proxy.spoil(r"UID FETCH .*BODY.PEEK\[HEADER\]", "NO Not today")
    assert not mailbox.watch()
    mailbox.check()
    mailbox.check()
    assert recorded == [raw[: raw.index(b"\r\n\r\n") + 4] for raw in (old, new)]
