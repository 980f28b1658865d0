"""Read the history as one person may see it. Every list follows an index, and stops after one page."""

import math
from typing import Any, Literal, NamedTuple

from hamwise.store.databases.interface import Transaction
from hamwise.store.history import grounds
from hamwise.store.history.search_words import searchable
from hamwise.store.history.writing import BETWEEN_FIELDS
from hamwise.store.ledger.lessons import unpack
from hamwise.values import Explanation, Label, Outcome, Reading

Order = Literal["place", "time"]  # the least certain first, or the newest first

# The kinds of message that are listed and counted: by the verdict on delivery, and by what was taught since.
KINDS = {
    "": "true",
    "spam": "label = 'spam'",
    "unsure": "label = 'unsure'",
    "ham": "label = 'ham'",
    "junked": "label = 'spam' AND learned <> 'ham'",
    "rescued": "label = 'spam' AND learned = 'ham'",
    "missed": "label <> 'spam' AND learned = 'spam'",
    "corrections": "learned NOT IN ('', label)",
}
_AROUND_WORDS = "\"'“”‘’<>()*,;:!?"  # what people type or paste round a word that they search for


class Entry(NamedTuple):
    """A message as it was delivered."""

    seq: int
    id: str
    user: str
    source: str
    accounts: str  # the watched IMAP accounts that have it, one a line
    time: float
    label: Outcome
    reason: str
    log_odds: float
    learned: Label | Literal[""]  # its label in its user's ledger, or else in the site's
    place: float
    name: str  # the sender's display name
    senders: str  # one a line
    subject: str
    tokenizer_version: int


class Selection(NamedTuple):
    """Which messages to list, and in what order."""

    order: Order = "place"
    text: str = ""  # words, or parts of words, that the sender or subject must all have. Quick only by `time`
    kind: str = ""  # one of `KINDS`
    since: float = 0.0
    until: float = math.inf


_COLUMNS = ", ".join(f"m.{column}" for column in Entry._fields)


class Recent:
    """Queries for one viewer. A user sees that user's mail, and the site sees everyone's."""

    def __init__(self, transaction: Transaction, user: str) -> None:
        self._sql = transaction
        self._user = user
        # Spelled so that SQLite knows that the indexes of users' mail apply.
        self._mine = "m.user = ? AND m.user <> ''" if user else "? = ''"

    def get(self, seq: int) -> Entry | None:
        return next(iter(self._select("messages m", "seq = ?", seq)), None)

    def with_ids(self, ids: list[str]) -> list[Entry]:
        """Find messages by identity. The site gets a row for each of a message's recipients."""
        table = "messages m INDEXED BY sqlite_autoindex_messages_1"
        return self._select(table, "id IN carray(?)", ids) if ids else []

    def starting_with(self, prefix: str) -> list[Entry]:
        """Find messages by the start of their identity."""
        return self._select(
            "messages m INDEXED BY sqlite_autoindex_messages_1", "id >= ? AND id < ?", prefix, prefix + "g"
        )

    def reading(self, entry: Entry) -> Reading:
        """Restore enough of a message to judge it again or to learn it."""
        statement = "SELECT tokens, unseen, refs, authentication, from_fields FROM messages WHERE seq = ?"
        [(tokens, unseen, references, *fields)] = self._sql.rows(statement, entry.seq)
        senders = tuple(entry.senders.split("\n")) if entry.senders else ()
        authentication, from_fields = (tuple(raw.split(BETWEEN_FIELDS)) if raw else () for raw in fields)
        reading = Reading(entry.id, unpack(tokens), senders, entry.subject, authentication, from_fields)
        return reading._replace(
            unseen=tuple(unseen.split()),
            references=tuple(word for word in references.split() if "@" not in word),
            returned_to=tuple(word for word in references.split() if "@" in word),
            sender_name=entry.name,
            tokenizer_version=entry.tokenizer_version,
            delivered_as=entry.label,
        )

    def grounds(self, entry: Entry, reading: Reading) -> Explanation | None:
        """Restore the explanation of the verdict on delivery. Releases before 3.0 kept none."""
        [(text, ratios)] = self._sql.rows("SELECT grounds, ratios FROM messages WHERE seq = ?", entry.seq)
        return grounds.restore(text, ratios, reading) if text else None

    def page(self, selection: Selection, after: tuple[float, int] | None, limit: int) -> list[Entry]:
        """List up to `limit` messages. `after` is the last one seen: its `place` or `time`, and its `seq`."""
        order, (value, seq) = selection.order, after or (math.inf, 2**62)
        terms = [word.strip(_AROUND_WORDS) or word for word in searchable(selection.text).split()]
        narrowed = " AND ".join([KINDS[selection.kind], *["instr(words, ?)"] * len(terms), "time >= ?"])
        given: tuple[object, ...] = *terms, selection.since
        # Two queries, as SQLite would seek by the value alone, and all learned mail has the same place.
        equal = f"{narrowed} AND {order} = ? AND seq < ? ORDER BY seq DESC LIMIT ?"
        below = f"{narrowed} AND {order} < ? ORDER BY {order} DESC, seq DESC LIMIT ?"
        if order == "time":
            value = min(value, selection.until)
        else:
            equal, below, given = f"time < ? AND {equal}", f"time < ? AND {below}", (selection.until, *given)
        found = self._select(self._by(order), equal, *given, value, seq, limit) if after else []
        return found + self._select(self._by(order), below, *given, value, limit - len(found))

    def count(self, since: float, until: float) -> dict[str, int]:
        """Count the messages of each kind that were delivered between two times."""
        counts = ", ".join(f"count(*) FILTER (WHERE {condition})" for condition in KINDS.values())
        statement = f"SELECT {counts} FROM {self._by('time')} WHERE {self._mine} AND time >= ? AND time < ?"
        return dict(zip(KINDS, self._sql.rows(statement, self._user, since, until)[0], strict=True))

    def span(self) -> int:
        """Count everyone's deliveries from the oldest message that is kept to the newest."""
        newest, oldest = (f"(SELECT {end}(seq) FROM messages)" for end in ("max", "min"))
        return int(self._sql.rows(f"SELECT coalesce({newest} - {oldest} + 1, 0)")[0][0])

    def users(self, limit: int) -> list[str]:
        """Name the users who have mail, in alphabetical order."""
        # It steps from one name to the next in the index. `DISTINCT` would read every message.
        following = "SELECT min(user) FROM messages WHERE user <> '' AND user > found"
        statement = (
            f"WITH RECURSIVE names (found) AS (SELECT '' UNION ALL SELECT ({following}) FROM names"
            " WHERE found IS NOT NULL) SELECT found FROM names WHERE found <> '' LIMIT ?"
        )
        return [user for (user,) in self._sql.rows(statement, limit)]

    def _by(self, order: Order) -> str:
        return f"messages m INDEXED BY {'users_' * bool(self._user)}by_{order}"

    def _select(self, table: str, where: str, *parameters: Any) -> list[Entry]:
        statement = f"SELECT {_COLUMNS} FROM {table} WHERE {self._mine} AND {where}"
        return list(map(Entry._make, self._sql.rows(statement, self._user, *parameters)))
