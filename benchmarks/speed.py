"""Speed beside bogofilter, and what ten times the lessons cost. Run it on an idle machine."""

import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from subprocess import DEVNULL, PIPE

from corpus import HAMWISE, Mail, corpora_folder, heading, listing, load, row

import hamwise
from hamwise.filter import read
from hamwise.filter.parallel import read_all
from hamwise.values import ENGINES, LABELS, Label, every_token

TARGETS = {  # shares of bogofilter's rate
    "spamassassin": {"classify": 0.8, "train": 0.35},
    "modern": {"classify": 1.2, "train": 0.9},
}
ROUNDS = 5  # of each bulk job, taking turns
STARTS = 40  # of each single process
COPIES = 10
WORD = re.compile(rb"(?<![\w+/=])[A-Za-z]{3,20}(?![\w+/=])")  # not within base64
SAMPLE = 300  # verdicts and lessons timed in each store


def run(*command: object, input: bytes = b"") -> float:
    """The seconds that it takes. bogofilter exits with its last verdict."""
    start = time.perf_counter()
    done = subprocess.run(list(map(str, command)), input=input, stdout=DEVNULL, stderr=PIPE, check=False)
    if done.returncode > (2 if command[0] == "bogofilter" else 0):
        sys.exit(f"{command[:4]} failed: {done.stderr.decode(errors='replace')}")
    return time.perf_counter() - start


def medians(jobs: dict[str, Callable[[], float]], rounds: int) -> dict[str, float]:
    times = [[job() for job in jobs.values()] for _ in range(rounds)]
    return dict(zip(jobs, map(statistics.median, zip(*times, strict=True)), strict=True))


def emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    return folder


def bulk(folder: Path, mail: list[Mail], scratch: Path) -> None:
    ours, theirs = scratch / "hamwise", scratch / "bogofilter"
    bogofilter = ("bogofilter", "-C", "-d", theirs, "-b")
    paths = {label: [each.path for each in mail if each.label == label] for label in LABELS}

    def train_theirs() -> float:
        emptied(theirs)
        ham = run(*bogofilter, "-n", input=listing(mail, "ham"))
        return ham + run(*bogofilter, "-s", input=listing(mail, "spam"))

    seconds = medians(
        {
            "train": lambda: run(
                HAMWISE, "--home", emptied(ours), "train", "--ham", *paths["ham"], "--spam", *paths["spam"]
            ),
            "their train": train_theirs,
            "classify": lambda: run(HAMWISE, "--home", ours, "classify", *(each.path for each in mail)),
            "their classify": lambda: run(*bogofilter, "-T", input=listing(mail)),
            "evaluate": lambda: run(HAMWISE, "--home", ours, "evaluate", "--index", folder / "index"),
        },
        ROUNDS,
    )
    heading(f"{folder.name}, {len(mail):,} messages", "hamwise", "bogofilter", "Share of its rate", "Target")
    for job, peer, target in (
        ("classify", "classify", TARGETS[folder.name]["classify"]),
        ("train", "train", TARGETS[folder.name]["train"]),
        ("evaluate", "classify", 0.2),
    ):
        own, other = seconds[job], seconds[f"their {peer}"]
        row(job, f"{own:.1f} s", f"{other:.1f} s", f"{other / own:.2f}", f"at least {target}")


def single(mail: list[Mail], scratch: Path) -> None:
    """The message is one in HTML, which needs the most imports."""
    raws = (each.path.read_bytes() for each in mail)
    raw = next(raw for raw in raws if len(raw) > 5000 and "part:text/html" in every_token(read(raw).groups))
    jobs: dict[str, Callable[[], float]] = {"python -c pass": lambda: run(sys.executable, "-c", "pass")}
    for engine in ENGINES:
        home = shutil.copytree(scratch / "hamwise", scratch / engine)
        (home / "hamwise.toml").write_text(f'engine = "{engine}"\n')
        jobs[f"filter, {engine}"] = lambda home=home: run(HAMWISE, "--home", home, "filter", input=raw)
    jobs["hamwise-bogofilter -p -e"] = lambda: run(
        f"{HAMWISE}-bogofilter", "-d", scratch / "tuned", "-p", "-e", input=raw
    )
    seconds = medians(jobs, STARTS)
    heading("One message, in a new process", "Time", "Times `python -c pass` (target: at most 10)")
    for job, taken in seconds.items():
        row(job, f"{1000 * taken:.0f} ms", f"{taken / seconds['python -c pass']:.1f}")


def rare_words(mail: list[Mail]) -> set[bytes]:
    counts = Counter(word for each in mail for word in set(WORD.findall(each.path.read_bytes())))
    return {word for word, count in counts.items() if count <= 2}


def variants(mail: Sequence[Mail], rare: set[bytes], number: int) -> Iterator[tuple[bytes, Label]]:
    """Other mail of the same kind: each has a new id and new rare words, so the vocabulary grows."""
    suffix = bytes([ord("a") + number])
    for label, path in mail:
        raw = WORD.sub(lambda word: word[0] + suffix * (word[0] in rare), path.read_bytes())
        envelope = raw.index(b"\n") + 1 if raw.startswith(b"From ") else 0
        yield b"Message-ID: <%d@copy.example>\n%s" % (number, raw[envelope:]), label


def grown(mail: list[Mail], rare: set[bytes], copies: int, folder: Path) -> tuple[Path, float]:
    """A home taught so many variants of each message, and the MB of training's largest process."""
    for number in range(copies):
        for at, (raw, label) in enumerate(variants(mail, rare, number)):
            (folder / label).mkdir(parents=True, exist_ok=True)
            (folder / label / f"{number}-{at}.eml").write_bytes(raw)
    command = [
        HAMWISE,
        "--home",
        folder / "home",
        "train",
        "--ham",
        folder / "ham",
        "--spam",
        folder / "spam",
    ]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=DEVNULL, stderr=DEVNULL).pid, 0)
    if status:
        sys.exit("Training failed.")
    return folder / "home", usage.ru_maxrss * 1024 / 1e6


def scale(mail: list[Mail], scratch: Path) -> None:
    rare = rare_words(mail)
    sample = list(read_all(variants(mail[:: len(mail) // SAMPLE], rare, COPIES)))
    homes = dict(grown(mail, rare, copies, scratch / f"times-{copies}") for copies in (1, COPIES))
    sizes = {home: (home / "hamwise.db").stat().st_size for home in homes}
    filters = {home: hamwise.open(home) for home in homes}
    statuses = {home: filters[home].status() for home in homes}
    seconds = {home: [0.0, 0.0] for home in homes}
    for reading, label in sample:  # after a lesson, a verdict finds nothing cached
        for home, spam_filter in filters.items():
            start = time.perf_counter()
            spam_filter.classify(reading)
            middle = time.perf_counter()
            spam_filter.learn(reading, label)
            seconds[home][0] += middle - start
            seconds[home][1] += time.perf_counter() - middle
    heading("Lessons", "Tokens", "A verdict", "A lesson", "Peak of `train`", "Store for each lesson")
    for home, status in statuses.items():
        lessons = status.spam + status.ham
        costs = (f"{1000 * total / len(sample):.2f} ms" for total in seconds[home])
        row(
            f"{lessons:,}",
            f"{status.tokens:,}",
            *costs,
            f"{homes[home]:.0f} MB",
            f"{sizes[home] / lessons / 1000:.1f} KB",
        )
        filters[home].close()
    row("Target", "", "at most 1.5 times", "at most 1.5 times", "under 600 MB", "at most 4 KB")


def main() -> None:
    folder = corpora_folder(__doc__) / "spamassassin"
    with tempfile.TemporaryDirectory() as directory:
        bulk(folder.with_name("modern"), load(folder.with_name("modern")), Path(directory))
    mail = load(folder)
    with tempfile.TemporaryDirectory() as directory:
        bulk(folder, mail, Path(directory))
        single(mail, Path(directory))
        scale(mail, Path(directory))


if __name__ == "__main__":
    main()
