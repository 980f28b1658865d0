"""A real Exim, with the shipped snippets. `.ci/exim` unpacks one beside Postfix."""

import re
import shutil
import smtplib
import subprocess
from contextlib import contextmanager, suppress

import pytest
from support.mail import clear_ham, clear_spam
from support.postfix import crlf
from support.programs import eventually, free_port, need
from support.service import PATIENCE, need_root, open_folder, serving, snippet, stamps
from support.web import remembered

import hamwise

_SETTINGS = """
{main}
primary_hostname = mx.example.org
spool_directory = {folder}/spool
log_file_path = {folder}/spool/%slog
pid_file_path = {folder}/spool/pid
keep_environment =
tls_advertise_hosts =
daemon_smtp_ports = {port}
local_interfaces = 127.0.0.1
queue_only = true
acl_smtp_rcpt = accept
acl_smtp_data = data

begin acl
data:
{acl}
warn
  !authenticated = *
  spam = nobody
  add_header = X-Condition-Held: $spam_score
accept

begin authenticators
plain:
  driver = plaintext
  public_name = PLAIN
  server_prompts = :
  server_condition = yes
"""


@contextmanager
def exim(spamd_port):
    """Yields a function that sends a message, and returns it as it stands in the queue."""
    need_root("Exim")
    program, port = need("exim4", "/opt/exim/usr/sbin"), free_port()
    with open_folder() as folder:
        (folder / "spool").mkdir()
        shutil.chown(folder / "spool", "Debian-exim", "Debian-exim")
        main = snippet("exim-main.conf", {"127.0.0.1 783": f"127.0.0.1 {spamd_port}"})
        settings = _SETTINGS.format(main=main, acl=snippet("exim-acl.conf", {}), folder=folder, port=port)
        (folder / "exim.conf").write_text(settings)
        command = [program, "-C", folder / "exim.conf"]

        def connected():
            with suppress(ConnectionRefusedError):
                return smtplib.SMTP("127.0.0.1", port, "localhost", PATIENCE)

        def send(raw, *recipients, login=False):
            with eventually(connected) as smtp:
                smtp.ehlo()
                if login:
                    smtp.login("ann", "made-up")
                smtp.mail("sender@example.net")
                for recipient in recipients:
                    smtp.rcpt(recipient)
                id = smtp.data(crlf(raw))[1].decode().partition("id=")[2]
            return subprocess.run([*command, "-Mvc", id], capture_output=True, check=True).stdout

        with subprocess.Popen([*command, "-bdf"]) as process:
            try:
                yield send
            finally:
                process.terminate()


@pytest.fixture(scope="module")
def send(module_home):
    port = free_port()
    with exim(port) as sender, serving(module_home, spamd=f"127.0.0.1:{port}"):
        yield sender


def test_the_spam_condition_holds_for_spam_alone_and_forged_stamps_go(send):
    spam = send(b"X-Hamwise: ham\n" + clear_spam(), "ann@example.org")
    ham = send(b"x-hamwise: spam; probability=1.0000\n" + clear_ham(), "ann@example.org")
    assert (stamps(spam), stamps(ham)) == ([b"spam"], [b"ham"])
    assert re.match(rb"X-Hamwise: spam; probability=[\d.]+\nReceived: ", spam)
    assert float(re.search(rb"X-Condition-Held: (\S+)", spam)[1]) >= 5
    assert b"X-Condition-Held" not in ham
    assert ham.endswith(clear_ham())


def test_one_recipient_gets_their_own_model_and_several_get_the_sites(send, module_home):
    with hamwise.open(module_home, "bea@example.org") as spam_filter:
        spam_filter.learn(clear_spam(), "ham")
    assert stamps(send(clear_spam(), "Bea+shop@example.org")) == [b"ham"]
    assert stamps(send(clear_spam(), "bea@example.org", "bob@example.org")) == [b"spam"]


def test_exims_verdict_gives_way_in_the_history_to_the_one_at_delivery(home):
    port = free_port()
    with exim(port) as send, serving(home, spamd=f"127.0.0.1:{port}") as service:
        queued = send(clear_spam(), "ann@example.org", "bob@example.org")
        for login in ("ann", "bob"):
            service.spamc("-u", login, message=queued)
    with hamwise.open(home) as spam_filter:
        assert sorted(entry.user for entry in remembered(spam_filter)) == ["ann", "bob"]


def test_a_users_own_mail_gets_a_seal_and_no_stamp_and_the_seal_is_useless_from_outside(send, module_home):
    sealed = send(b"X-Hamwise: spam\n" + clear_spam(), "ann@example.org", login=True)
    replayed = send(sealed, "ann@example.org")
    assert (stamps(sealed), stamps(replayed)) == ([], [b"spam"])
    with hamwise.open(module_home) as spam_filter:
        assert [spam_filter.classify(raw).reason for raw in (sealed, replayed)] == ["colleague", "model"]


def test_mail_is_accepted_while_the_service_is_down():
    with exim(free_port()) as send:
        queued = send(b"X-Hamwise: spam\n" + clear_ham(), "ann@example.org")
    assert stamps(queued) == []
    assert queued.endswith(clear_ham())
