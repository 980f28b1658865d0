"""One connection to one account: what every step of the watcher works with, and how it reports."""

from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from hamwise.filter import Filter
from hamwise.imap.connection.client import Server
from hamwise.imap.events import Event, Kind
from hamwise.imap.steps.retries import Retries, Task
from hamwise.imap.tracking.folders import Folders
from hamwise.imap.tracking.other_accounts import OtherAccounts
from hamwise.settings.accounts import Account
from hamwise.store.watcher.state import WatchState
from hamwise.values import Label, Rank, Reading, Verdict
from hamwise.wording import counted

Job = Literal["sweep", "undo_sweep"]


class Options(NamedTuple):
    """What the command line asks of the watcher."""

    once: bool = False  # catch up and end
    dry_run: bool = False  # learn and judge, but change nothing on the server
    job: Job | None = None  # to do after catching up


class Session(NamedTuple):
    """One connection's account, filter, state and folders, which are passed to every step."""

    name: str  # of the account
    account: Account
    spam_filter: Filter
    state: WatchState
    retries: Retries
    server: Server
    folders: Folders
    options: Options
    listener: Callable[[Event], None]
    others: OtherAccounts

    @property
    def dry_run(self) -> bool:
        return self.options.dry_run

    @property
    def source(self) -> str:
        """How the history names this account."""
        return f"watch:{self.name}"

    def tell(self, kind: Kind, line: str, **facts: object) -> None:
        self.listener(Event(self.name, kind, line, facts))

    def tell_about(self, reading: Reading, kind: Kind, line: str, **facts: object) -> None:
        """Report on one message. Its sender and subject go into the facts, and not into the line."""
        sender = reading.senders[0] if reading.senders else ""
        self.tell(kind, line, id=reading.id, **facts, sender=sender, subject=reading.subject)

    def tell_verdict(self, reading: Reading, verdict: Verdict, would_go_to: str = "") -> None:
        line = f"{verdict.label} {verdict.probability:.4f}"
        facts = {"verdict": verdict.label, "probability": verdict.probability}
        if would_go_to:
            line = f"Would move to {would_go_to}: {line}"
            self.tell_about(reading, "would_move", line, folder=would_go_to, **facts)
        else:
            self.tell_about(reading, "judged", line, **facts)

    def put_off(self, tasks: Iterable[Task], problem: str) -> None:
        """Report that these tasks failed, and have them tried again later."""
        seconds = self.retries.put_off(tasks, problem)
        self.tell("problem", problem if self.options.once else f"{problem} Trying again in {seconds:g} s.")

    def teach(self, lessons: Iterable[tuple[Reading, Label]], rank: Rank, what: str) -> None:
        """Teach one batch, and report it. `what` finishes the sentence "Learned 3 messages ..."."""
        note = f"watch {self.name}: {what}"
        change = self.spam_filter.learn_all(lessons, rank=rank, note=note, origin="watcher")
        if count := change.learned + change.relabelled:
            self.tell(
                "learned",
                f"Learned {counted(count, 'message')} {what} (batch {change.batch}).",
                **change._asdict(),
            )
