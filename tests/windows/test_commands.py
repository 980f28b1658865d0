"""The commands for one person, on Windows' Python."""

import json
import re
import shutil

from support import mail
from support.commands import call, complaint, stamp_on
from support.mailboxes import mbox, message, write

AWKWARD = b"X-Odd: \xff\r\nSubject: mixed\n\r\nA\rB\r\n\x1a after Ctrl-Z \0\xe9\n\nno final line break"
# hamwise starts no workers under Wine, which mishandles the pool's empty messages. This fills them.
WORKERS_AS_ON_WINDOWS = """
    import concurrent.futures.process as pool, hamwise.system, os, sys
    pool._ThreadWakeup.wakeup = lambda self: self._closed or self._writer.send_bytes(b"x")
    hamwise.system.under_wine = lambda: False
    os.cpu_count = lambda: 2
    if "--multiprocessing-fork" in sys.orig_argv:
        open("worker", "a").close()
"""


def verdicts(output):
    return [(record["id"], round(record["log_odds"], 9)) for record in map(json.loads, output.splitlines())]


def test_worker_processes_learn_and_judge_as_on_linux(windows, tmp_path):
    for label in ("ham", "spam"):
        many = [mail.numbered(raw, number) for raw in mail.sample(label) for number in range(2)]
        write(tmp_path / "mail", {"Inbox" if label == "ham" else "Junk": mbox(*many)})
    assert len(windows.hamwise("classify", "mail").splitlines()) == 160  # under Wine, in one process
    windows.at_start(WORKERS_AS_ON_WINDOWS)
    assert "Learned 160 messages" in windows.hamwise("train", "mail")
    assert (tmp_path / "worker").exists()
    call(tmp_path / "linux", "train", tmp_path / "mail")
    on_linux = call(tmp_path / "linux", "classify", "--json", tmp_path / "mail").stdout
    assert verdicts(windows.hamwise("classify", "--json", "mail")) == verdicts(on_linux)
    assert len(verdicts(on_linux)) == 160


def test_filter_alters_no_byte_and_recent_lists_the_message(windows, home):
    assert "probability" in stamp_on(AWKWARD, windows.run("hamwise.exe", "filter", input=AWKWARD))
    assert "mixed" in windows.hamwise("recent")


def test_bogofilter_passes_mail_through_and_gives_its_exit_codes(windows, home):
    result = windows.run("hamwise-bogofilter.exe", "-p", input=mail.clear_spam() + AWKWARD)
    assert result.returncode == 0
    assert re.sub(rb"X-Bogosity: Spam.*\n", b"", result.stdout) == mail.clear_spam() + AWKWARD
    assert windows.run("hamwise-bogofilter.exe", input=mail.clear_ham()).returncode == 1
    assert windows.run("hamwise-bogofilter.exe", "-N", input=mail.sample("ham")[0]).returncode == 0
    assert json.loads(call(home, "status", "--json").stdout)["ham"] == 39


def test_wildcards_archives_and_names_in_any_script_are_read(windows, home, tmp_path):
    write(tmp_path, {"[Gmail]/草稿 1.eml": message(), "[Gmail]/2.eml": message(), "m/Junk/é.eml": message()})
    shutil.make_archive(tmp_path / "mail", "gztar", tmp_path / "m")
    lines = windows.hamwise("classify", "[Gmail]\\*.eml", "mail.tar.gz").splitlines()
    sources = [line.split(None, 2)[2] for line in lines]
    assert sources == ["[Gmail]\\2.eml", "[Gmail]\\草稿 1.eml", "mail.tar.gz\\Junk\\é.eml"]


def test_a_printed_command_can_be_pasted_into_cmd(windows, tmp_path):
    write(tmp_path, {"one.eml": message()})
    said = windows.hamwise("--home", "Ann's R&D\\", "train", "--spam", "one.eml")
    (tmp_path / "pasted.cmd").write_text(said.partition("To take it back: ")[2].splitlines()[0])
    assert windows.run("cmd", "/c", "pasted.cmd").returncode == 0
    assert json.loads(call(tmp_path / "Ann's R&D", "status", "--json").stdout)["spam"] == 0


def test_doctor_gives_no_advice_about_mode_bits(windows, home):
    findings = [json.loads(line) for line in windows.hamwise("doctor", "--json").splitlines()]
    [permissions] = [finding for finding in findings if finding["check"] == "permissions"]
    assert "is outside C:\\users" in permissions["message"]
    assert {"check": "store", "level": "ok"} in [{"check": f["check"], "level": f["level"]} for f in findings]


def test_an_export_replaces_the_last_one_and_imports(windows, home):
    for _ in range(2):
        windows.hamwise("export", "backup.gz")
    assert "80 lessons learned" in windows.hamwise("--home", "new", "import", "backup.gz")


def test_tune_sets_a_level_that_linux_reads(windows, home):
    before = call(home, "tune", "--json").stdout.splitlines()
    windows.hamwise("tune", "bold")
    assert before != call(home, "tune", "--json").stdout.splitlines()
    assert "bold" in windows.hamwise("tune")


def test_the_demo_cleans_up_after_itself(windows):
    assert "Now try your own" in windows.hamwise("demo")


def test_spamd_is_refused_with_the_reason(windows):
    assert "need a Unix system" in complaint(windows.run("hamwise.exe", "serve", "--spamd", "7830"))
