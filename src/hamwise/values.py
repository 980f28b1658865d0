"""The values that the layers hand to each other. Read them by name: later releases may add fields.

They are named tuples, not dataclasses: mail delivery starts a process for each message, and
importing `dataclasses` costs as much as starting Python.
"""

from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Literal, NamedTuple, get_args

Label = Literal["spam", "ham"]
Outcome = Literal["spam", "ham", "unsure", "error"]
Rank = Literal["assumed", "filed", "stated"]
ListKind = Literal["allow", "block"]
# The way by which a batch came. `command` is a person at the command line, and `pipe` is one message on the
# standard input of `hamwise train`, which may also be a server's rule.
Origin = Literal["library", "command", "pipe", "bogofilter", "spamd", "http", "review", "watcher", "import"]
EngineName = Literal["tuned", "bernoulli", "spamstamp"]

LABELS: tuple[Label, ...] = ("ham", "spam")
RANKS: tuple[Rank, ...] = ("assumed", "filed", "stated")  # lowest first
LIST_KINDS: tuple[ListKind, ...] = ("allow", "block")
ORIGINS: tuple[Origin, ...] = get_args(Origin)
ENGINES: tuple[EngineName, ...] = ("tuned", "bernoulli", "spamstamp")

SITE = ""  # the name of the model that belongs to no user

# A message's tokens, each once, in groups that are weighed apart.
TokenGroups = tuple[tuple[str, ...], ...]

# How many tokens have each (spam, ham) count. A token in RARE_BELOW lessons or more is entered once
# for each class instead, as (spam, ANY_COUNT) and (ANY_COUNT, ham), which keeps the histogram small.
Histogram = Mapping[tuple[int, int], int]
ANY_COUNT = -1
RARE_BELOW = 10


def opposite(label: Label) -> Label:
    return "ham" if label == "spam" else "spam"


def every_token(groups: Iterable[Iterable[str]]) -> list[str]:
    return list(chain.from_iterable(groups))


def printable(text: str) -> str:
    """Escape whatever could steer a terminal, break a line or fail to encode."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


class Reading(NamedTuple):
    """All that the filter keeps of a message once it has read it."""

    id: str
    groups: TokenGroups
    senders: tuple[str, ...] = ()  # every address in every From field; honest mail has one
    subject: str = ""
    authentication: tuple[bytes, ...] = ()  # the Authentication-Results fields, topmost first
    from_fields: tuple[bytes, ...] = ()  # undecoded: `senders` is read too leniently to be trusted
    # Only for a message that is recalled from the history: the tokenizer that read it, and its verdict then.
    tokenizer_version: int | None = None
    delivered_as: Outcome | None = None
    sender_name: str = ""  # the display name in From, cut short. For display only: anyone can write any name
    # Words of its HTML that are hidden, or may be. They count only towards spam, and are never stored.
    unseen: tuple[str, ...] = ()


class Lesson(NamedTuple):
    """One labelled message in the ledger."""

    id: str
    label: Label
    rank: Rank
    time: float  # when it was taught, in seconds since 1970
    correction: bool  # it put right a verdict or a label, so it is the last to make room
    digest_version: int
    tokenizer_version: int
    groups: TokenGroups


class Listed(NamedTuple):
    """An entry of a sender list."""

    user: str
    entry: str  # an address or a domain
    kind: ListKind
    unverified: bool  # it counts even if no server vouches for the sender
    time: float


class Verdict(NamedTuple):
    """What hamwise makes of a message."""

    label: Outcome
    probability: float  # that the message is spam
    log_odds: float  # natural logarithm, for spam
    reason: str  # `model`, `untrained`, `allow`, `block`, or the code of an error
    engine: str
    id: str
    cutoff: float  # the log-odds from which the model would call it spam


class Clue(NamedTuple):
    """One link of the chain. The ratio is P(clue | ham) / P(clue | spam): below 1 it speaks for spam."""

    token: str
    present: bool
    log_ratio: float
    spam: int  # lessons that have the token
    ham: int


class Explanation(NamedTuple):
    """The chain behind a verdict: `log_r0`, the clues' log-ratios and `log_rest` add up to -log_odds."""

    verdict: Verdict
    log_r0: float
    clues: tuple[Clue, ...]  # the strongest first
    log_rest: float
    rest: int  # how many weaker clues are in `log_rest`
    adjustments: Mapping[str, float]  # the parts of `log_rest` that belong to no one token
    learned: Label | None  # the label under which this very message is in the ledger
    notes: tuple[str, ...]  # sentences on what else bore on the verdict


class Change(NamedTuple):
    """What teaching, forgetting or undoing did, in messages."""

    batch: int | None = None  # to hand to `undo`; None if nothing changed
    learned: int = 0
    relabelled: int = 0
    known: int = 0  # already there, under this label or a higher rank
    forgotten: int = 0
    skipped: int = 0  # given under both labels; not in the ledger; or changed by a later batch


class Batch(NamedTuple):
    """One line of the log."""

    number: int
    time: float
    note: str  # who made it, and from what
    spam: int  # lessons that it taught
    ham: int
    forgotten: int
    undone: bool
    origin: str = ""  # an `Origin`, or "" for a batch from before these were recorded


class Status(NamedTuple):
    """What a model knows. For a user the counts are those of the personal layer."""

    spam: int
    ham: int
    tokens: int
    store: str  # a path, or a URL without its password
    user: str
    engine: str
    missing: Mapping[Label, int]  # lessons still needed before any verdict but `unsure`
    cutoff: float  # the probability from which a message is spam, caution included
    learned_at: float | None
    needs_rebuild: bool  # a refit is under way, or was cut short
