"""The values that the layers hand to each other. Read them by name: later releases may add attributes.

They are named tuples, not dataclasses: mail delivery starts a process for each message, and
importing `dataclasses` costs as much as starting Python.
"""

from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Literal, NamedTuple, get_args

Label = Literal["spam", "ham"]
Outcome = Literal["spam", "ham", "unsure", "error"]
# Only the site has `shared` lessons. They are copies of what users reported, and no caller can teach one.
Rank = Literal["shared", "assumed", "filed", "stated"]
ListKind = Literal["allow", "block"]
# The way by which a batch came. `command` is a person at the command line, and `pipe` is one message on the
# standard input of `hamwise train`, which may also be a server's rule.
Origin = Literal[
    "library", "command", "pipe", "bogofilter", "spamd", "http", "review", "watcher", "import", "suspects"
]
Level = Literal["cautious", "balanced", "bold"]
Kind = Literal["letter", "newsletter", "invitation", "bounce", "relayed"]  # see `world/kinds.py`
EngineName = Literal["tuned", "bernoulli", "spamstamp"]

LABELS: tuple[Label, ...] = ("ham", "spam")
RANKS: tuple[Rank, ...] = ("shared", "assumed", "filed", "stated")  # lowest first
LIST_KINDS: tuple[ListKind, ...] = ("allow", "block")
ORIGINS: tuple[Origin, ...] = get_args(Origin)
LEVELS: tuple[Level, ...] = get_args(Level)
KINDS: tuple[Kind, ...] = get_args(Kind)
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


UNSEEN_BREAK = "|"  # parts the kinds of token in `Reading.unseen`; no token is spelt so


def every_token(groups: Iterable[Iterable[str]]) -> list[str]:
    return list(chain.from_iterable(groups))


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
    # The tokens of what it hides, attaches and quotes, in that order and parted by `UNSEEN_BREAK`.
    # They count only towards spam.
    unseen: tuple[str, ...] = ()
    message_id: str = ""  # a hash of its Message-ID
    references: tuple[str, ...] = ()  # hashes of the Message-IDs of the messages that it answers or returns
    list_address: str = ""  # where to post to the mailing list that it came through
    seal: tuple[bytes, bytes] | None = None  # if it claims to be hamwise's own digest; see `mail.seal`
    sent_seal: tuple[bytes, bytes] | None = None  # if it claims to be from one of the site's own users
    flagged: bool = False  # the watcher sets this if the user has had a hand in keeping the message
    returned_to: tuple[str, ...] = ()  # if it claims to be a bounce, the recipients of the message it returns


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
    turn: int = 0  # its place among the lessons that were taught singly; 0 if it came in a large batch
    earlier_turn: int | None = None  # if it was relabelled singly, its turn under the other label
    confirmed: bool = False  # it was a suspect, and a person has settled it
    # For a person to recognise it by. Empty if it was shared with the site, forgotten, or taught before 3.0.
    sender: str = ""
    subject: str = ""


class Traits(NamedTuple):
    """What can be said of a mail without any lesson."""

    kind: Kind
    is_recent: bool  # it is signed, or a server has checked it, as nearly all of today's mail is
    site: str  # the sender's
    signs: tuple[str, ...]  # their names


class Listed(NamedTuple):
    """An entry of a sender list."""

    user: str
    entry: str  # an address or a domain
    kind: ListKind
    unverified: bool  # it counts even if no server vouches for the sender
    time: float


class Verdict(NamedTuple):
    """What hamwise makes of a message.

    Attributes:
        label: `spam`, `ham` or `unsure`. Act on this, as it allows for the cut-offs and the sender lists.
        probability: The model's probability that the message is spam.
        log_odds: The natural logarithm of the model's odds for spam.
        reason: What decided: `model`, `untrained`, another rule's name, or an error's code.
        engine: The engine that judged it.
        id: The message's identity in the ledger, as 32 hexadecimal digits.
        cutoff: The log-odds from which the model would call it spam.
        ham_cutoff: The log-odds up to which the model would call it ham.
    """

    label: Outcome
    probability: float
    log_odds: float
    reason: str
    engine: str
    id: str
    cutoff: float
    ham_cutoff: float = 0.0


class Clue(NamedTuple):
    """One token's part in a verdict.

    Attributes:
        token: The piece of evidence. It comes from the message, so escape it before you show it.
        present: False if it is the token's absence that counts.
        log_ratio: The natural logarithm of its ratio: below 0 it speaks for spam, and above 0 for ham.
        spam: How many spam lessons have the token.
        ham: How many ham lessons have the token.
    """

    token: str
    present: bool
    log_ratio: float
    spam: int
    ham: int


class Sign(NamedTuple):
    """A clue whose ratio is known before any lesson, such as a throwaway sender.

    Attributes:
        name: Its key in `Explanation.adjustments`.
        sentence: What was found, in plain words. It may quote the message, so escape it before you show it.
        log_ratio: The natural logarithm of its ratio.
    """

    name: str
    sentence: str
    log_ratio: float


class Explanation(NamedTuple):
    """The arithmetic behind a verdict. `log_r0`, the clues and `log_rest` add up to minus its log-odds.

    Attributes:
        verdict: The verdict that is explained.
        log_r0: The logarithm of the prior's ratio of ham to spam.
        clues: The strongest clues, the strongest first.
        log_rest: The sum of the weaker clues and the adjustments.
        rest: How many weaker clues are in `log_rest`.
        adjustments: The parts of `log_rest` that belong to no one token, by name.
        learned: The label under which this very message is in the ledger, or None.
        notes: Sentences on what else bore on the verdict, such as a sender list.
        signs: The signs that the message has. Each is also one of the `adjustments`.
        log_ratios: The log-ratio of each of the message's tokens that has any say, whatever `top` was.
        from_sender: How many spam and ham lessons from the sender's address the user's own ledger has.
        lessons: How many spam and ham lessons stand behind the verdict, which the clues' counts are out of.
    """

    verdict: Verdict
    log_r0: float
    clues: tuple[Clue, ...]
    log_rest: float
    rest: int
    adjustments: Mapping[str, float]
    learned: Label | None
    notes: tuple[str, ...]
    signs: tuple[Sign, ...] = ()
    log_ratios: Mapping[str, float] = {}
    from_sender: tuple[int, int] = (0, 0)
    lessons: tuple[int, int] = (0, 0)


class Change(NamedTuple):
    """What teaching, forgetting or undoing did, counted in messages.

    Attributes:
        batch: The number to hand to `undo`, or None if there is nothing to undo.
        learned: Those that were new to the ledger.
        relabelled: Those that had the other label.
        known: Those that were there already, under this label or with a higher rank.
        forgotten: Those that were taken out of the ledger.
        skipped: Those given under both labels, not in the ledger, or changed by a later batch.
    """

    batch: int | None = None
    learned: int = 0
    relabelled: int = 0
    known: int = 0
    forgotten: int = 0
    skipped: int = 0


class Batch(NamedTuple):
    """One line of the log: the changes that one call or command made to the ledger.

    Attributes:
        number: The number to hand to `undo`.
        time: When it was made, in seconds since 1970.
        note: Who made it, and from what.
        spam: How many spam lessons it taught.
        ham: How many ham lessons it taught.
        forgotten: How many lessons it took out.
        undone: Whether it has been undone.
        origin: The front end that made it, or "" for a batch from before this was recorded.
    """

    number: int
    time: float
    note: str
    spam: int
    ham: int
    forgotten: int
    undone: bool
    origin: str = ""


class Status(NamedTuple):
    """What a model knows. For a user the counts are those of the personal layer.

    Attributes:
        spam: How many spam lessons it has.
        ham: How many ham lessons it has.
        tokens: How many different tokens those lessons have.
        store: A path, a URL without its password, or `:memory:`.
        user: The user whose layer this is, or "" for the site.
        engine: The engine in the settings.
        missing: By label, the lessons still needed to judge by. Until then little or nothing is junked.
        cutoff: The probability from which a message is spam.
        learned_at: The time of the last lesson, in seconds since 1970, or None.
        needs_rebuild: Whether a refit is under way, or was cut short.
        missing_ham: The everyday kinds of good mail that it has too little of, in words.
    """

    spam: int
    ham: int
    tokens: int
    store: str
    user: str
    engine: str
    missing: Mapping[Label, int]
    cutoff: float
    learned_at: float | None
    needs_rebuild: bool
    missing_ham: tuple[str, ...] = ()
