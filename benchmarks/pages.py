"""Does a page stay as quick with 100,000 messages in the history as with 1,000?

    python benchmarks/pages.py CORPORA_FOLDER [--messages N]

The mail is made up from the sample, so the folder is not read. Exits 1 if a page takes over twice as long.
Searches and the overview read an index of all the viewer's mail, so they are reported but not held to that.
"""

import argparse
import html
import http.client
import random
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import date
from pathlib import Path

import hamwise
from hamwise import mailboxes
from hamwise.filter import read
from hamwise.store.ledger import access_keys
from hamwise.verdict.history import remember

SMALL, LARGE = 1_000, 100_000
MAX_RATIO = 2.0
ROUNDS = 31
WRITTEN_TOGETHER = 50
USERS = [f"user{number}@example.org" for number in range(10)]
RARE = "quillfeather"  # in the subjects of the oldest 100 messages, whatever the size
SAMPLE = Path(hamwise.__file__).parent / "sample"

PAGES = {
    "most doubtful": "/",
    "newest": "/?order=newest",
    "junked today": f"/?verdict=spam&day={date.today()}",
    "halfway down": "/?order=newest&at={time}&after={seq}",
    "next page": "{next}",
    "search, common word": "/?q=example",
    "search, rare word": f"/?q={RARE}",
    "search, both": f"/?q=example+{RARE}",
    "search, no match": "/?q=nowhere",
    "search, never together": "/?q=your+mira",
    "one message": "/messages/{seq}",
    "overview": "/overview",
    "ledger": "/ledger",
}

Get = Callable[[str, str], str]


def sample(name: str) -> list[bytes]:
    return [entry.raw for entry in mailboxes.read([str(SAMPLE / f"{name}.mbox")])]


def fill(home: str, count: int) -> tuple[dict[str, str], dict[str, object]]:
    """Each viewer's token, and the place of a message of the first user's halfway down."""
    chance = random.Random(1)
    with hamwise.open(home) as spam_filter:
        spam_filter.learn_all((raw, label) for label in ("ham", "spam") for raw in sample(label))
        readings = [read(raw) for name in ("ham", "spam") for raw in sample(name)]
        judged = [(reading, spam_filter.grounds(reading)) for reading in readings]
        middle = count // 2 // len(USERS) * len(USERS)
        waiting = spam_filter.history.waiting = deque()  # as in a service
        for number in range(count):
            reading, why = judged[number // len(USERS) % len(judged)]
            subject = f"{reading.subject} {number} {RARE * (number < 100)}"
            remember(
                spam_filter.for_user(USERS[number % len(USERS)]),
                reading._replace(id=chance.randbytes(16).hex(), subject=subject),
                why._replace(
                    verdict=why.verdict._replace(log_odds=why.verdict.log_odds + chance.gauss(0, 2))
                ),
                "filter",
            )
            if len(waiting) == WRITTEN_TOGETHER or number == count - 1:
                spam_filter.history.add([waiting.popleft() for _ in range(len(waiting))])
            if number == middle:
                halfway = {"time": time.time(), "seq": number + 1}
        with spam_filter.history.using() as history:
            assert history.rows("SELECT count(*) FROM messages") == [(count,)]
        owners = {"administrator": "", "user": USERS[0]}
        return {
            name: access_keys.create(spam_filter.store, user, "")[0] for name, user in owners.items()
        }, halfway


@contextmanager
def site(count: int) -> Iterator[Get]:
    with tempfile.TemporaryDirectory() as home:
        Path(home, "hamwise.toml").write_text(f"[history]\nmax_messages = {count}\n")
        tokens, halfway = fill(home, count)
        print(f"{count:,} messages take {Path(home, 'history.db').stat().st_size / 1e6:.1f} MB")
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        command = [sys.executable, "-m", "hamwise", "--home", home, "serve", "--workers=1", f"--http={port}"]
        following: dict[str, str] = {}

        def get(viewer: str, path: str) -> str:
            with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
                address = path.format(next=following.get(viewer), **halfway)
                connection.request("GET", address, headers={"Authorization": f"Bearer {tokens[viewer]}"})
                answer = connection.getresponse()
                assert answer.status == 200, (address, answer.status)
                return answer.read().decode()

        with subprocess.Popen(command, stderr=subprocess.PIPE) as service:
            try:
                service.stderr.readline()
                for viewer in tokens:
                    following[viewer] = html.unescape(re.findall(r'"next" href="(.*?)"', get(viewer, "/"))[0])
                yield get
            finally:
                service.terminate()


def milliseconds(sites: list[Get], viewer: str, path: str) -> list[float]:
    """The median for each site. They take turns, so that noise falls on both."""
    times: list[list[float]] = [[] for _ in sites]
    for _ in range(ROUNDS):
        for get, taken in zip(sites, times, strict=True):
            started = time.perf_counter()
            get(viewer, path)
            taken.append(1000 * (time.perf_counter() - started))
    return list(map(statistics.median, times))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpora", nargs="?", help="not read")
    parser.add_argument("--messages", type=int, default=LARGE, help="in the larger history")
    count, worst = max(parser.parse_args().messages, SMALL), 0.0
    with site(SMALL) as small, site(count) as large:
        print(f"{'Viewer':<15}{'Page':<24}{SMALL:>11,}{count:>11,}  Ratio")
        for viewer in ("administrator", "user"):
            for name, path in PAGES.items():
                few, many = milliseconds([small, large], viewer, path)
                if not name.startswith(("search", "overview")):
                    worst = max(worst, many / few)
                print(f"{viewer:<15}{name:<24}{few:>8.1f} ms{many:>8.1f} ms{many / few:>7.2f}")
    print(f"Worst ratio of the other pages: {worst:.2f} (target: at most {MAX_RATIO:g})")
    return int(worst > MAX_RATIO)


if __name__ == "__main__":
    sys.exit(main())
