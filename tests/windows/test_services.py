"""The commands that keep running, on Windows' Python."""

import json
from contextlib import suppress
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import pytest
from support import imap_server, mail
from support.imap_account import Mailbox, ham, spam
from support.programs import eventually, free_port
from support.windows import windows_path

from hamwise.serve.probe import probe

# A program without a console cannot be sent Ctrl+C, so it raises the signal itself.
INTERRUPT_ON_REQUEST = """
    import os, signal, threading, time
    def wait():
        while not os.path.exists("interrupt"):
            time.sleep(0.05)
        signal.raise_signal(signal.SIGINT)
    threading.Thread(target=wait, daemon=True).start()
"""


@pytest.fixture
def mailbox(windows, home):
    with imap_server.running() as server:
        made = Mailbox(server, home)
        made.check()
        made.configure(
            password_command=f'type "{windows_path(home / "password")}"', ca_file=windows_path(server.ca_file)
        )
        yield made


def test_watch_once_files_spam_and_learns_from_a_move(windows, mailbox):
    good, bad = mailbox.add(ham()), mailbox.add(spam())
    windows.hamwise("watch", "--once")
    assert (mailbox.held(), mailbox.held("Junk")) == ([good], [bad])
    mailbox.client.select_folder("INBOX")
    mailbox.client.move(mailbox.client.search(), "Junk")
    windows.hamwise("watch", "--once")
    assert json.loads(windows.hamwise("status", "--json"))["spam"] == 41


def test_the_login_script_starts_a_watcher_that_keeps_a_second_one_out(windows, mailbox, home, tmp_path):
    (tmp_path / "login.cmd").write_bytes(windows.run("hamwise.exe", "snippets", "hamwise-watch.cmd").stdout)
    # The script returns at once, so the watcher is made to note its process id for the test to end it by.
    windows.at_start(
        "import os, sys; 'pythonw' in sys.executable and open('pid', 'w').write(str(os.getpid()))"
    )
    with windows.started("cmd", "/c", "login.cmd"):
        try:
            bad = mailbox.add(spam())
            assert eventually(lambda: mailbox.held("Junk")) == [bad]
            eventually(lambda: (home / "watch.log").read_bytes())
            assert b"Another `hamwise watch`" in windows.run("hamwise.exe", "watch", "--once").stderr
        finally:
            with suppress(FileNotFoundError):
                windows.run("taskkill", "/f", "/pid", (tmp_path / "pid").read_text())


def test_review_shows_delivered_mail_and_ends_on_ctrl_c(windows, home, tmp_path):
    windows.at_start(INTERRUPT_ON_REQUEST)
    mail.run(home, "filter", input=mail.message("Some words.", subject="Grüße aus 東京"))
    with windows.started("python.exe", "-m", "hamwise", "review", "--no-browser") as process:
        browser = build_opener(ProxyHandler({}), HTTPCookieProcessor())
        url = process.stdout.readline().decode().strip()
        browser.open(url, timeout=60).close()
        with browser.open(url.partition("sign-in")[0], timeout=60) as page:
            assert "Grüße aus 東京" in page.read().decode()
        (tmp_path / "interrupt").touch()
        assert process.wait(60) == 0


def test_serve_answers_http(windows, home):
    address = f"127.0.0.1:{free_port()}"
    with windows.started("python.exe", "-m", "hamwise", "serve", "--http", address):
        eventually(lambda: not probe("http", address))
