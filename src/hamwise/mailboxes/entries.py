"""What reading a mailbox yields: a message, or a note that something was skipped."""

from collections import Counter
from typing import NamedTuple

from hamwise import limits
from hamwise.wording import printable


class Entry(NamedTuple):
    """One message. `source` is its path, `path:N` for the N-th of an mbox, or `-`."""

    source: str
    raw: bytes


class Skipped(NamedTuple):
    """Something that was not read. `reason` is a short code, `message` one line for the user."""

    source: str
    reason: str
    message: str


class SkipTally:
    """How many things were skipped for each reason, and the first case of each."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.examples: dict[str, Skipped] = {}

    def add(self, skipped: Skipped) -> None:
        self.counts[skipped.reason] += 1
        self.examples.setdefault(skipped.reason, skipped)

    @property
    def total(self) -> int:
        return self.counts.total()


class ArchiveLimitError(OSError):
    """An archive is past a limit, or uses a feature that is not read. The text follows "the archive"."""


def skipped(source: str, reason: str, predicate: str) -> Skipped:
    """Make a Skipped whose message is the name of the source, followed by `predicate`."""
    return Skipped(source, reason, f"{display_name(source)} {printable(predicate)}")


def unreadable(source: str, error: Exception) -> Skipped:
    """Explain an error that was raised while `source` was read."""
    if isinstance(error, ArchiveLimitError):
        return skipped(source, "archive", f"is not read: the archive {error}. Unpack it and use the result.")
    if isinstance(error, OSError) and error.strerror:
        return skipped(source, "unreadable", f"cannot be read: {error.strerror}. Check its permissions.")
    return skipped(source, "unreadable", f"is damaged or cut short: {error}. Copy or export it again.")


def too_large(source: str) -> Skipped:
    mebibytes = limits.MAX_MESSAGE_BYTES // limits.MIB
    return skipped(source, "too-large", f"is over {mebibytes} MiB, the limit for one message.")


def empty(source: str) -> Skipped:
    return skipped(source, "empty", "is empty.")


def display_name(source: str) -> str:
    """Return the name of a source as it is shown to the user."""
    return "standard input" if source == "-" else printable(source)
