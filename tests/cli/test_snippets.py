"""`hamwise snippets`, and the snippets that no mail server's test covers."""

import os
import plistlib
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from support.mail import clear_ham, clear_spam, records, run
from support.programs import free_port, need
from support.service import PATIENCE, SNIPPETS, open_folder, serving, snippet, stamps

from hamwise.cli.parser import build_parser
from hamwise.serve.supervisor import GRACE_SECONDS


def test_every_snippet_is_listed_with_its_place_and_is_in_the_manual(tmp_path):
    listed = records(run(tmp_path, "snippets", "--json"))
    docs = Path(__file__).parents[2] / "docs"
    manual = "".join(
        (docs / page).read_text(encoding="utf-8") for page in ("server.md", "imap.md", "own-mailbox.md")
    )
    assert [record["name"] for record in listed] == sorted(os.listdir(SNIPPETS))
    for record in listed:
        assert re.search(r" (/etc/|/var/|/usr/local/|~/|%APPDATA%)\S+", record["about"])
        assert record["name"] in manual


def test_a_snippet_is_printed_byte_for_byte_in_any_locale(tmp_path):
    result = run(tmp_path, "snippets", "learn-ham.sieve", env={**os.environ, "PYTHONIOENCODING": "ascii"})
    assert result.stdout == (SNIPPETS / "learn-ham.sieve").read_bytes()


def test_the_launchd_agent_runs_the_watcher_on_this_home(tmp_path):
    home = tmp_path / "R&D <é>"
    agent = plistlib.loads(run(home, "snippets", "hamwise-watch.plist").stdout)
    result = subprocess.run(agent["ProgramArguments"], capture_output=True, text=True, check=False)
    assert f"No account is set up in {home}." in result.stderr
    assert (agent["RunAtLoad"], agent["StandardErrorPath"]) == (True, f"{home}/watch.log")


@pytest.mark.parametrize(
    "name",
    ["hamwise-spamc", "rspamd.lua", "spamassassin.pm", "postfix.cf", "exim-main.conf", "opensmtpd.conf"],
)
def test_a_snippet_can_name_another_host(tmp_path, name):
    text = run(tmp_path, "snippets", name, "--host", "filter.example").stdout.decode()
    assert "filter.example" in text
    assert not re.search(r"127\.0\.0\.1|/run/hamwise", text)


def test_a_host_that_would_break_a_script_is_refused(tmp_path):
    assert run(tmp_path, "snippets", "hamwise-spamc", "--host", "a; b").returncode == 2


def test_only_a_snippet_can_be_printed(tmp_path):
    result = run(tmp_path, "snippets", "../__init__.py")
    assert (result.returncode, result.stdout) == (2, b"")
    assert b"hamwise snippets --help" in result.stderr


def test_procmail_files_spam_and_delivers_all_the_same_without_the_service(home):
    port = free_port()
    with open_folder() as folder:
        places = {"-p 783": f"-p {port} --connect-retries=1", "/usr/bin/spamc": need("spamc")}
        (folder / "Maildir").mkdir()
        (folder / "rc").write_text(f"HOME={folder}\nDEFAULT=$HOME/Maildir/\n" + snippet("procmailrc", places))

        def deliver(raw, place):
            subprocess.run([need("procmail"), "-m", folder / "rc"], input=raw, check=True, timeout=PATIENCE)
            [path] = (folder / "Maildir" / place / "new").iterdir()
            delivered = path.read_bytes()
            path.unlink()
            assert raw in delivered
            return stamps(delivered)

        with serving(home, spamd=f"127.0.0.1:{port}"):
            assert deliver(clear_spam(), ".Junk") == [b"spam"]
            assert deliver(clear_ham(), "") == [b"ham"]
        assert deliver(clear_spam(), "") == []


def test_systemd_accepts_the_unit_and_rates_it_as_hardened(tmp_path):
    unit, analyze = tmp_path / "hamwise.service", need("systemd-analyze")
    unit.write_text(snippet(unit.name, {"/opt/hamwise/bin/hamwise": f"{sys.executable} -m hamwise"}))
    verified = subprocess.run([analyze, "verify", unit], capture_output=True, text=True, check=True)
    assert unit.name not in verified.stderr
    # Exposure is rated from 0 to 100, and a unit without hardening gets over 90.
    subprocess.run([analyze, "security", "--offline=true", "--threshold=20", unit], check=True)


def test_the_unit_runs_a_valid_command_and_waits_out_the_grace():
    unit = dict(re.findall(r"(?m)^(\w+)=(.*)", snippet("hamwise.service", {})))
    assert build_parser().parse_args(shlex.split(unit["ExecStart"])[1:]).command == "serve"
    assert float(unit["TimeoutStopSec"]) > GRACE_SECONDS
