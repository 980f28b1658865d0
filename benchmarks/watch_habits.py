"""How much `hamwise watch` junks in a new user's first eight weeks, by how that user treats spam.

The mailbox is on the tests' Dovecot, so this needs root and the development dependencies. It starts with an
inbox and a little spam in Junk. The watcher runs every second day, and the user then deals with the new mail.
The days are simulated by setting the watcher's clock.
"""

import argparse
import random
import sys
import tempfile
import time
from collections import Counter
from datetime import datetime
from pathlib import Path
from statistics import mean
from typing import NamedTuple
from unittest.mock import patch

from corpus import heading, load, row

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support import imap_server
from support.imap_account import Mailbox

DAY, DAYS = 86_400, 56
FIRST_HAM, FIRST_SPAM = 100, 15
OTHER_HAM = {"letters": 60, "strangers": 40}  # good mail that is unlike the inbox
JUNK_DAYS, UNSURE_DAYS = 30, 10
TRASH = "Discarded"


class User(NamedTuple):
    name: str
    target: str
    drags: float  # the share of missed spam that goes to Junk
    deletes: float  # the share that is deleted unread; the rest is read and left
    deletes_ham: float  # the share of good mail that is deleted unread
    has_unsure_folder: bool = False
    looks_through_it: bool = True  # good mail is taken out before the rest is deleted


USERS = (
    User("Drags every miss", "85%", 1.0, 0.0, 0.0),
    User("Mostly deletes", "75%", 0.2, 0.7, 0.15),
    User("The same, with an Unsure folder", "75%", 0.2, 0.7, 0.15, True),
    User("The same, and deletes that folder unread", "", 0.2, 0.7, 0.15, True, False),
)


class Weeks:
    """One user's eight weeks. A message is known on the server by its date, which no other has."""

    def __init__(self, mailbox: Mailbox, user: User, chance: random.Random) -> None:
        self.mailbox, self.user, self.chance = mailbox, user, chance
        self.start = self.now = time.time() - (DAYS + 1) * DAY  # Dovecot takes no date in the future
        self.labels: dict[datetime, str] = {}  # of the mail that the user has not dealt with
        self.junked: Counter[str] = Counter()

    def deliver(
        self, raw: bytes, when: float, folder: str = "INBOX", flags: tuple[str, ...] = ()
    ) -> datetime:
        text = raw.partition(b"\n")[2] if raw.startswith(b"From ") else raw
        text = text.replace(b"\0", b"").replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")
        self.mailbox.add(text, folder=folder, flags=flags, date=(date := datetime.fromtimestamp(when // 1)))
        return date

    def live(self, first: list[tuple[str, bytes]], later: list[tuple[str, bytes]]) -> None:
        for at, (label, raw) in enumerate(first):
            folder, flags = ("Junk", ()) if label == "spam" else ("INBOX", ("\\Seen",))
            self.deliver(raw, self.start - 60 * (len(first) - at), folder, flags)
        with patch("time.time", lambda: self.now + time.monotonic() - began):
            began = time.monotonic()
            self.mailbox.check()
            for day in range(2, DAYS + 1, 2):
                for at in range((day - 2) * len(later) // DAYS, day * len(later) // DAYS):
                    label, raw = later[at]
                    self.labels[self.deliver(raw, self.start + at * DAYS * DAY / len(later))] = label
                self.now = self.start + day * DAY
                self.mailbox.check()
                self.look_at_mail(day)

    def dates(self, folder: str) -> dict[int, datetime]:
        client = self.mailbox.client
        client.select_folder(folder)
        return {
            uid: items[b"INTERNALDATE"]
            for uid, items in client.fetch(client.search(), ["INTERNALDATE"]).items()
        }

    def look_at_mail(self, day: int) -> None:
        client = self.mailbox.client
        in_junk = self.dates("Junk")
        self.junked.update(self.labels.pop(date) for date in in_junk.values() if date in self.labels)
        if old := [uid for uid, date in in_junk.items() if date.timestamp() < self.now - JUNK_DAYS * DAY]:
            client.delete_messages(old)
            client.uid_expunge(old)
        is_clearing = self.user.has_unsure_folder and day % UNSURE_DAYS == 0
        for folder in ("INBOX", "Unsure") if is_clearing else ("INBOX",):
            for uid, date in self.dates(folder).items():
                if date in self.labels:
                    if target := self.fate(self.labels.pop(date), folder):
                        client.move([uid], target)
                    else:
                        client.add_flags([uid], ["\\Seen"])

    def fate(self, label: str, folder: str) -> str:
        """Return where the user moves a message, or "" if it is read and left."""
        user, luck = self.user, self.chance.random()
        if folder == "Unsure" and not user.looks_through_it:
            return TRASH
        if label == "ham":
            return TRASH if luck < user.deletes_ham else "INBOX" if folder == "Unsure" else ""
        if luck < user.drags:
            return "Junk"
        return TRASH if luck < user.drags + user.deletes or folder == "Unsure" else ""


def mail_for(corpora: Path, chance: random.Random) -> tuple[list[tuple[str, bytes]], list[tuple[str, bytes]]]:
    """Return the mail that is there at the start, and the mail that comes later."""
    modern = load(corpora / "modern")
    chance.shuffle(modern)
    first = [one for one in modern if one.label == "ham"][:FIRST_HAM]
    first += [one for one in modern if one.label == "spam"][:FIRST_SPAM]
    later = [one for one in modern if one not in first]
    for name, count in OTHER_HAM.items():
        later += chance.sample(load(corpora / name), count)
    chance.shuffle(later)
    return [(label, path.read_bytes()) for label, path in first], [
        (one.label, one.path.read_bytes()) for one in later
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="a folder with `modern`, `letters` and `strangers`")
    parser.add_argument("--seeds", type=int, default=5, help="how many runs each figure is the mean of")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument(
        "--users", type=int, nargs="+", default=range(len(USERS)), help="rows, counted from 0"
    )
    args = parser.parse_args()
    heading("The user", "Spam junked", "Worst and best run", "Target", "Good mail junked (at most 0.5%)")
    with imap_server.running() as server, tempfile.TemporaryDirectory() as scratch:
        for user in (USERS[number] for number in args.users):
            caught, lost, ham = [], 0, 0
            for seed in range(args.first_seed, args.first_seed + args.seeds):
                chance = random.Random(seed)
                first, later = mail_for(args.corpora, chance)
                mailbox = Mailbox(server, Path(tempfile.mkdtemp(dir=scratch)))
                mailbox.configure(unsure_folder="Unsure" if user.has_unsure_folder else "")
                with mailbox.client:
                    (weeks := Weeks(mailbox, user, chance)).live(first, later)
                sent = Counter(label for label, _ in later)
                caught.append(weeks.junked["spam"] / sent["spam"])
                lost, ham = lost + weeks.junked["ham"], ham + sent["ham"]
            spread = f"{min(caught):.0%} to {max(caught):.0%}"
            row(
                user.name, f"{mean(caught):.1%}", spread, user.target, f"{lost / ham:.2%} ({lost} of {ham:,})"
            )


if __name__ == "__main__":
    main()
