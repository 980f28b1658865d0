"""What the benchmarks of accuracy, habits and speed share: a corpus, bogofilter, and a table."""

import argparse
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from hamwise.values import Label

CORPORA = ("spamassassin", "modern", "enron1", "enron2", "csdmc")
BANDS = ((0.05, 0.2), (0.2, 0.5), (0.5, 0.8), (0.8, 0.95), (0.95, 0.99))
HAMWISE = str(Path(sys.executable).with_name("hamwise"))


class Mail(NamedTuple):
    label: Label
    path: Path


def corpora_folder(description: str | None) -> Path:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("corpora", type=Path, help="a folder of corpora, each with an `index`")
    folder: Path = parser.parse_args().corpora
    if not (folder / "spamassassin" / "index").is_file():
        parser.error(f"{folder} has no spamassassin/index. See docs/benchmarks.md.")
    if not shutil.which("bogofilter"):
        parser.error("bogofilter is not installed.")
    return folder.resolve()


def load(folder: Path) -> list[Mail]:
    lines = (line.split(maxsplit=1) for line in (folder / "index").read_text().splitlines() if line.strip())
    return [Mail("spam" if label.lower() == "spam" else "ham", folder / path) for label, path in lines]


def bogofilter(home: Path, *flags: str, input: bytes) -> str:
    """Run bogofilter with its stock settings. If it fails, so does the benchmark."""
    home.mkdir(exist_ok=True)
    done = subprocess.run(
        ["bogofilter", "-C", "-d", home, *flags], input=input, capture_output=True, check=False
    )
    if done.returncode not in (0, 1, 2):
        sys.exit(f"bogofilter {' '.join(flags)} failed: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout.decode(errors="replace")


def bogofilter_labels(home: Path, mail: list[Mail]) -> list[str]:
    """Return bogofilter's verdict on each message."""
    lines = bogofilter(home, "-b", "-T", input=listing(mail)).splitlines() if mail else []
    letters = {path: letter for path, letter, _ in (line.rsplit(maxsplit=2) for line in lines if " " in line)}
    return [{"S": "spam", "H": "ham", "U": "unsure"}[letters[str(each.path)]] for each in mail]


def listing(mail: Iterable[Mail], label: Label | None = None) -> bytes:
    """What `bogofilter -b` reads."""
    return "".join(f"{each.path}\n" for each in mail if label in (None, each.label)).encode()


def train_bogofilter(home: Path, mail: list[Mail]) -> None:
    bogofilter(home, "-n", "-b", input=listing(mail, "ham"))
    bogofilter(home, "-s", "-b", input=listing(mail, "spam"))


def heading(*columns: str) -> None:
    print()
    row(*columns)
    row(*["---"] * len(columns))


def calibration(judged: dict[str, list[tuple[Label, float]]]) -> None:
    """For each corpus, the share of spam among the verdicts whose probability lies in each band."""
    heading("Spam among verdicts of", *(f"{low} to {high}" for low, high in BANDS))
    for name, verdicts in judged.items():
        bands = [[label for label, chance in verdicts if low <= chance < high] for low, high in BANDS]
        row(
            name,
            *(f"{band.count('spam') / len(band):.2f} of {len(band)}" if band else "none" for band in bands),
        )


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
