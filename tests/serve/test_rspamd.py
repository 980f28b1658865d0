"""rspamd's protocol, with the real rspamc, curl, Dovecot and OpenSMTPD."""

import json
import subprocess
import sys
from typing import NamedTuple

import pytest
from support import dovecot, opensmtpd
from support.mail import clear_ham, clear_spam, message, run
from support.programs import free_port, need
from support.service import PATIENCE, Service, open_folder, rest_of, serving, stamps
from support.stores import configure
from support.web import Client

import hamwise
from hamwise.filter import read
from hamwise.serve import addresses
from hamwise.verdict.sender_lists import lists

PASSWORD = "made up $(für) tests"


class Site(NamedTuple):
    port: int
    spamd_port: int
    service: Service

    def rspamc(self, *words, raw):
        command = [need("rspamc"), "-h", f"127.0.0.1:{self.port}", *map(str, words)]
        result = subprocess.run(command, input=raw, capture_output=True, timeout=PATIENCE, check=False)
        return (result.stdout + result.stderr).decode()

    def check(self, raw, *flags):
        return json.loads(self.rspamc("--json", *flags, raw=raw))


@pytest.fixture(scope="module")
def site(module_home):
    (module_home / "password").write_text(f"\ufeff{PASSWORD}\r\n", encoding="utf-8")
    configure(module_home, 'rspamd.password_file = "password"')
    port, spamd_port = free_port(), free_port()
    with serving(module_home, "--rspamd", port, "--spamd", spamd_port) as service:
        yield Site(port, spamd_port, service)
        assert "made up" not in service.log()


def lessons(home, user):
    with hamwise.open(home, user) as spam_filter:
        return spam_filter.status()[:2]


def test_spam_gets_a_header_and_other_mail_no_action(site):
    spam, ham = site.check(clear_spam()), site.check(clear_ham())
    assert (spam["action"], ham["action"]) == ("add header", "no action")
    assert ham["score"] < 5 <= spam["score"] < spam["required_score"]
    assert spam["symbols"]["HAMWISE_SPAM"]["score"] == spam["score"]
    assert spam["milter"]["add_headers"]["X-Hamwise"].startswith("spam; probability=")
    assert "Spam: true" in site.rspamc(raw=clear_spam())
    assert Client(site.port).get("/ping").text.strip() == "pong"


def test_a_lesson_needs_the_password_and_changes_only_its_users_verdicts(site, module_home, tmp_path):
    (tmp_path / "right").write_text(PASSWORD + "\n", encoding="utf-8")
    (tmp_path / "wrong").write_text("made up\n")
    lesson = ("-d", "bea@example.org", "learn_ham")
    for flags in ((), ("-P", tmp_path / "wrong")):
        assert "401" in site.rspamc(*flags, *lesson, raw=clear_spam())
    (tmp_path / "crlf").write_bytes(PASSWORD.encode() + b"\r\n")  # rspamc makes a broken request of this
    assert "400" in site.rspamc("-P", tmp_path / "crlf", *lesson, raw=clear_spam())
    assert lessons(module_home, "bea@example.org") == (0, 0)
    for _ in range(2):
        assert "success = true" in site.rspamc("-P", tmp_path / "right", *lesson, raw=clear_spam())
    assert lessons(module_home, "bea@example.org") == (0, 1)
    assert f"lesson=ham id={read(clear_spam()).id}" in site.service.log()
    assert site.check(clear_spam(), "-r", "<Bea@example.org>")["action"] == "no action"
    assert (
        site.check(clear_spam(), "-r", "bea@example.org", "-r", "bob@example.org")["action"] == "add header"
    )


def test_a_login_is_spared_but_for_the_recipients_own_block_list(site, module_home):
    with hamwise.open(module_home) as spam_filter:
        lists.add(spam_filter.for_user("cat@example.org"), "block", ["pest@example.org"])
        lists.add(spam_filter, "block", ["boss@example.org"])  # as against forged mail from outside

    def action(raw, recipient):
        return site.check(raw, "-u", "ann", "-r", recipient)["action"]

    assert action(clear_spam(), "cat@example.org") == "no action"
    assert action(message("Hello", sender="pest@example.org"), "cat@example.org") == "add header"
    assert action(message("Hello", sender="boss@example.org"), "kim@example.net") == "no action"


def test_a_seal_is_useless_from_outside(site):
    seal = site.check(clear_spam(), "-u", "ann")["milter"]["add_headers"]["X-Hamwise-Sent"]
    sealed = f"X-Hamwise-Sent: {seal}\n".encode() + clear_spam()
    assert site.service.verdict(sealed) == "ham"
    assert site.check(sealed)["action"] == "add header"


def test_a_body_in_chunks_is_judged_as_the_delivered_copy_would_be(site, module_home):
    raw = message("Only the route tells.", id="route")
    received = b"Received: from a.example.net (b.example.net [203.0.113.7]) by mx.example.org\n"
    with hamwise.open(module_home, "dan@example.org") as spam_filter:
        spam_filter.learn(received + message("Other words", "Other", "x@example.com"), "spam")
        expected = f"probability={spam_filter.classify(received + raw).probability:.4f}"
        assert expected != f"probability={spam_filter.classify(raw).probability:.4f}"
    client = Client(site.port, IP="203.0.113.7", Helo="a.example.net", Hostname="b.example.net")
    for sent in (raw, received + raw):
        answer = client.post("/checkv2", iter(sent.splitlines(True)), Deliver_To="dan@example.org")
        assert answer.json["milter"]["add_headers"]["X-Hamwise"].endswith(expected)


@pytest.mark.parametrize(
    ("request_", "status"),
    [
        (b"CHECK RSPAMC/1.3\r\n\r\n", 400),
        (f"POST /learnspam HTTP/1.0\r\nPassword {PASSWORD}\r\n\r\n".encode(), 400),
        (f"POST /learnspam HTTP/1.0\r\nPassword: {PASSWORD}\r\n\r\n".encode(), 400),
        (b"POST /checkv2 HTTP/1.0\r\nContent-Length: 10\r\n\r\nshort", 400),
        (b"POST /checkv2 HTTP/1.0\r\nCompression: zstd\r\n\r\n", 415),
        (b"POST /checkv2 HTTP/1.0\r\nFile: /etc/passwd\r\n\r\n", 415),
        (b"POST /checkv2 HTTP/1.0\r\n" + b"Rcpt: a@example.org\r\n" * 20_000, 431),
        (b"GET /checkv2 HTTP/1.0\r\n\r\n", 405),
        (b"POST /checkv3 HTTP/1.0\r\n\r\n", 404),
    ],
    ids=lambda value: repr(value)[:50],
)
def test_a_bad_request_is_told_the_cause(site, request_, status):
    with addresses.connect(str(site.port), PATIENCE) as client:
        client.sendall(request_)
        client.shutdown(1)
        head, _, body = rest_of(client).partition(b"\r\n\r\n")
    assert int(head.split()[1]) == status
    assert "made up" not in json.loads(body)["error"]


def test_spam_is_rejected_only_when_asked_and_without_a_password_nobody_teaches(home):
    configure(home, "rspamd.reject_cutoff = 0.99")
    port = free_port()
    with serving(home, "--rspamd", port):
        client = Client(port)
        answers = [client.post("/checkv2", raw).json for raw in (clear_spam(), clear_ham())]
        assert [answer["action"] for answer in answers] == ["reject", "no action"]
        assert client.post("/checkv2", clear_spam(), User="ann").json["action"] == "no action"
        assert client.post("/learnspam", clear_ham(), Password="").status == 403


def test_mail_passes_while_the_store_is_damaged(home):
    (home / "hamwise.db").write_bytes(b"not a database" * 100)
    port = free_port()
    with serving(home, "--rspamd", port):
        theirs, ours = (Client(port).post("/checkv2", clear_spam(), User=name).json for name in (None, "ann"))
    assert (theirs["action"], ours["action"]) == ("no action", "no action")
    assert theirs["milter"]["add_headers"] == {"X-Hamwise": "error; code=store"}
    assert ours["milter"]["add_headers"] == {}


@pytest.mark.parametrize("content", [None, b"", b"two\nlines\n", b"\xff"])
def test_an_unusable_password_file_stops_the_start(home, content):
    configure(home, 'rspamd.password_file = "password"')
    if content is not None:
        (home / "password").write_bytes(content)
    result = run(home, "serve", "--rspamd", free_port())
    assert result.returncode and b"`rspamd.password_file`" in result.stderr


def test_the_protocol_needs_no_extra():
    program = "import sys, hamwise.serve.rspamd; print({'starlette', 'uvicorn', 'anyio'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", program]).strip() == b"set()"


def test_opensmtpd_and_a_dovecot_on_another_host_file_spam_and_teach(site, module_home):
    need("curl")
    script = run(module_home, "snippets", "hamwise-spamc", "--host", "localhost").stdout.decode()
    user = "eve@example.org"
    with open_folder() as folder:
        (folder / "password").write_text(PASSWORD + "\n", encoding="utf-8")
        for shipped, ours in (
            ("/etc/dovecot/hamwise", folder),
            ("11333", site.port),
            ("7830", site.spamd_port),
        ):
            script = script.replace(shipped, str(ours))
        with (
            dovecot.running(folder / "no.sock", program=script) as mailboxes,
            opensmtpd.running(site.port, mailboxes.lmtp) as send,
        ):
            send(b"X-Hamwise: spam\n" + clear_ham(), user)
            send(clear_spam(), user)
            mailboxes.awaited(user, 2)
            [kept], [junked] = mailboxes.messages(user), mailboxes.messages(user, "Junk")
            assert (stamps(kept), b"X-Spam" in kept) == ([b"ham"], False)
            assert b"X-Spam: yes" in junked  # which OpenSMTPD adds for the action `add header`
            assert junked.endswith(clear_spam())
            mailboxes.move_all(user, "Junk", "Kept")
    assert lessons(module_home, user) == (0, 1)
