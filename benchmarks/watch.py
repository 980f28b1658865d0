"""What `hamwise watch` costs: an idle day, and an arrival and a restart with a large and a small inbox.

It starts the tests' Dovecot, so it needs root and the development dependencies.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import NamedTuple

from corpus import HAMWISE, heading, load, row

import hamwise

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support import imap_server
from support import mail as made_up
from support.imap_account import Mailbox
from support.imap_account import spam as made_up_spam
from support.imap_clock import SERVERS, add_folders, idle_commands
from support.imap_proxy import proxy_for
from support.programs import eventually

SMALL, LARGE = 200, 20_000
ARRIVALS = 30
LESSONS = 1000
FOLDERS, DAY = 20, 86_400


class Cost(NamedTuple):
    commands: int
    received: int
    cpu_ms: float
    ms: float


def fill(mailbox: Mailbox, ham: list[bytes], count: int) -> None:
    """Straight into the Maildir, as mail that has been read. Each is another message."""
    for number, raw in enumerate(islice(cycle(ham), count)):
        head, _, body = raw.partition(b"\n\n")
        text = b"Message-ID: <%d@old.example>\n%s\n\n%s\n%d\n" % (number, head, body, number)
        name = f"{1_700_000_000 + 997 * number}.M{number * 7919 % 10**6}P{number}.mx,S={len(text)}:2,S"
        path = mailbox.server.maildir(mailbox.user) / "cur" / name
        path.write_bytes(text)
        shutil.chown(path, "nobody")
    assert mailbox.client.select_folder("INBOX")[b"EXISTS"] == count
    mailbox.client.unselect_folder()


def once(mailbox: Mailbox) -> tuple[float, int, int]:
    """Its seconds, the requests for bodies, and the bytes received."""
    mailbox.proxy.reset()
    began = time.perf_counter()
    subprocess.run([HAMWISE, "--home", mailbox.home, "watch", "--once"], check=True, capture_output=True)
    bodies = sum("BODY.PEEK[]" in command for command in mailbox.proxy.commands)
    return time.perf_counter() - began, bodies, mailbox.proxy.received


@contextmanager
def watching(mailbox: Mailbox) -> Iterator[subprocess.Popen[bytes]]:
    command = [HAMWISE, "--home", mailbox.home, "watch", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as watcher:
        try:
            yield watcher
        finally:
            watcher.terminate()


def arrival(mailbox: Mailbox, watcher: subprocess.Popen[bytes], raw: bytes) -> Cost | None:
    """From one IDLE to the next; `ms` ends with the move. None if the message is not taken for spam."""

    def settle() -> float:
        def is_idle() -> bool:
            before = len(mailbox.proxy.commands)
            time.sleep(0.1)
            return mailbox.proxy.commands[before - 1 :] == ["IDLE"]

        eventually(is_idle)
        threads = Path(f"/proc/{watcher.pid}/task").iterdir()
        return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e6

    cpu = settle()
    mailbox.proxy.reset()
    mailbox.add(raw)
    began = time.perf_counter()
    if json.loads(watcher.stdout.readline())["verdict"] != "spam":
        return None
    assert json.loads(watcher.stdout.readline())["event"] == "moved"
    ms, cpu = 1000 * (time.perf_counter() - began), settle() - cpu
    return Cost(len(mailbox.proxy.commands), mailbox.proxy.received, cpu, ms)


def measure(mailboxes: list[Mailbox], spam: list[bytes]) -> None:
    first_runs, restarts = ([once(mailbox) for mailbox in mailboxes] for _ in range(2))
    with ExitStack() as stack:
        watchers = [stack.enter_context(watching(mailbox)) for mailbox in mailboxes]
        turns = ([arrival(*pair, raw) for pair in zip(mailboxes, watchers, strict=True)] for raw in spam)
        small, large = zip(*islice(filter(all, turns), ARRIVALS), strict=True)
    names = ("commands", "bytes received", "the watcher's CPU ms", "ms until it is in Junk")
    for at, name in enumerate(names):
        few, many = (median(cost[at] for cost in costs) for costs in (small, large))
        row(
            f"An arrival, median: {name}", f"{few:,.0f}", f"{many:,.0f}", f"{many / few:.2f} times", "1 times"
        )
    row("A restart: requests for bodies", *(bodies for _, bodies, _ in restarts), "", "none")
    row("A restart: bytes received", *(f"{received:,}" for _, _, received in restarts), "", "")
    row("A restart: seconds", *(f"{seconds:.2f}" for seconds, _, _ in restarts), "", "")
    row("The first run: seconds", *(f"{seconds:.1f}" for seconds, _, _ in first_runs), "", "")
    row("The first run: MB received", *(f"{received / 1e6:.1f}" for _, _, received in first_runs), "", "")


def idle_days(scratch: Path) -> None:
    """With the default settings. The day's waits are skipped, but the wait for new spam is real."""
    heading(
        f"An idle account with {FOLDERS} folders, and", "Commands a day", "Target", "Seconds to file new spam"
    )
    for name, capabilities in SERVERS.items():
        offered = f"imap_capability = IMAP4rev1 MULTIAPPEND {capabilities}\n" if capabilities else ""
        with imap_server.running(offered) as server, proxy_for(server) as proxy:
            mailbox = Mailbox(server, made_up.train(scratch / name.replace(" ", "-")))
            mailbox.proxy = proxy
            with mailbox.client:
                mailbox.configure(port=proxy.port)
                add_folders(mailbox, FOLDERS)
                mailbox.check()
                commands = len(idle_commands(mailbox, DAY))
                with mailbox.watching():
                    time.sleep(1)  # so that it has just begun to wait, which is the worst case for polling
                    mailbox.add(made_up_spam())
                    began = time.perf_counter()
                    while not mailbox.said("moved") and time.perf_counter() < began + 600:
                        time.sleep(0.01)
                    seconds = time.perf_counter() - began
        row(name, f"{commands:,}", "under 5,000", f"{seconds:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="a folder of corpora, with `spamassassin/index`")
    parser.add_argument("--messages", type=int, default=LARGE, help="in the large inbox")
    parser.add_argument("--idle", action="store_true", help="measure only the idle day")
    args = parser.parse_args()
    if os.geteuid() or not shutil.which("dovecot", path=f"{os.environ['PATH']}:/usr/sbin"):
        parser.error("it needs root, and Debian's dovecot-imapd.")
    with tempfile.TemporaryDirectory() as folder:
        idle_days(Path(folder))
    if args.idle:
        return
    if not (args.corpora / "spamassassin/index").is_file():
        parser.error(f"{args.corpora} has no spamassassin/index. See docs/benchmarks.md.")
    mail: dict[str, list[bytes]] = {"ham": [], "spam": []}
    for label, path in load(args.corpora / "spamassassin"):
        raw = path.read_bytes()
        mail[label].append(raw.partition(b"\n")[2] if raw.startswith(b"From ") else raw)

    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        server = stack.enter_context(imap_server.running())
        with hamwise.open(scratch / "trained") as spam_filter:
            spam_filter.learn_all((raw, label) for label, raws in mail.items() for raw in raws[:LESSONS])
        mailboxes = []
        for name, count in (("small", SMALL), ("large", args.messages)):
            mailbox = Mailbox(server, shutil.copytree(scratch / "trained", scratch / name))
            stack.callback(mailbox.client.logout)
            mailbox.proxy = stack.enter_context(proxy_for(server))
            mailbox.configure(port=mailbox.proxy.port, poll_seconds=600)
            fill(mailbox, mail["ham"], count)
            mailboxes.append(mailbox)
        heading("Messages in the inbox", f"{SMALL:,}", f"{args.messages:,}", "Result", "Target")
        measure(mailboxes, [raw.replace(b"\n", b"\r\n") for raw in mail["spam"][LESSONS:]])


if __name__ == "__main__":
    main()
