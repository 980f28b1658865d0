"""Read the history as one person may see it. Every list follows an index, and stops after one page."""

import math
from typing import Any, Literal, NamedTuple

from hamwise.store.databases.interface import Transaction
from hamwise.store.history.search_words import searchable
from hamwise.store.history.writing import BETWEEN_FIELDS
from hamwise.store.ledger.lessons import unpack
from hamwise.values import SITE, Label, Outcome, Reading

Order = Literal["place", "time"]  # the least certain first, or the newest first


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
    name: str | None  # the sender's display name
    senders: str  # one a line
    subject: str
    tokenizer_version: int


class Selection(NamedTuple):
    """Which messages to list, and in what order."""

    order: Order = "place"
    text: str = ""  # words of the sender or subject. A search always lists the newest first
    verdict: str = ""  # on delivery; "" for any
    since: float = 0.0
    until: float = math.inf


class DayCount(NamedTuple):
    day: str  # as in 2026-01-31, in the time zone of the process that judged the mail
    label: Outcome
    learned: Label | Literal[""]
    messages: int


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

    def with_message_id(self, digest: str) -> Entry | None:
        """Find the newest message whose Message-ID has this digest. It goes through a user's recent mail."""
        return next(
            iter(self._select("messages m", "message_id = ? ORDER BY time DESC LIMIT 1", digest)), None
        )

    def mailing_lists(self, addresses: list[str]) -> set[str]:
        """Return those of these addresses that anyone's recent mail, spam apart, names as its list's."""
        where = "list_address <> '' AND list_address IN carray(?) AND label <> 'spam'"
        rows = self._sql.rows(f"SELECT DISTINCT list_address FROM messages WHERE {where}", addresses)
        return {address for (address,) in rows}

    def reading(self, entry: Entry) -> Reading:
        """Restore enough of a message to judge it again or to learn it."""
        statement = "SELECT tokens, unseen, refs, authentication, from_fields FROM messages WHERE seq = ?"
        [(tokens, unseen, references, *fields)] = self._sql.rows(statement, entry.seq)
        senders = tuple(entry.senders.split("\n")) if entry.senders else ()
        authentication, from_fields = (tuple(raw.split(BETWEEN_FIELDS)) if raw else () for raw in fields)
        reading = Reading(entry.id, unpack(tokens), senders, entry.subject, authentication, from_fields)
        return reading._replace(
            unseen=tuple(unseen.split()),
            references=tuple(references.split()),
            sender_name=entry.name or "",
            tokenizer_version=entry.tokenizer_version,
            delivered_as=entry.label,
        )

    def page(self, selection: Selection, after: tuple[float, int] | None, limit: int) -> list[Entry]:
        """List up to `limit` messages. `after` is the last one seen: its `place` or `time`, and its `seq`."""
        order, (value, seq) = selection.order, after or (math.inf, 2**62)
        narrowed = "? IN ('', label) AND time >= ?"
        given: tuple[object, ...] = selection.verdict, selection.since
        if selection.text:
            if not (query := self._query(selection.text)):
                return []
            where = f"{narrowed} AND time < ? AND search MATCH ? AND search.rowid < ?"
            table, newest = "search CROSS JOIN messages m ON seq = search.rowid", "search.rowid DESC"
            return self._select(
                table, f"{where} ORDER BY {newest} LIMIT ?", *given, selection.until, query, seq, limit
            )
        table = f"messages m INDEXED BY {'users_' * bool(self._user)}by_{order}"
        # Two queries, as SQLite would seek by the value alone, and all learned mail has the same place.
        equal = f"{narrowed} AND {order} = ? AND seq < ? ORDER BY seq DESC LIMIT ?"
        below = f"{narrowed} AND {order} < ? ORDER BY {order} DESC, seq DESC LIMIT ?"
        if order == "time":
            value = min(value, selection.until)
        else:
            equal, below, given = f"time < ? AND {equal}", f"time < ? AND {below}", (selection.until, *given)
        found = self._select(table, equal, *given, value, seq, limit) if after else []
        return found + self._select(table, below, *given, value, limit - len(found))

    def per_day(self, first_day: str) -> list[DayCount]:
        statement = "SELECT day, label, learned, messages FROM days WHERE user = ? AND day >= ?"
        return list(map(DayCount._make, self._sql.rows(statement, self._user, first_day)))

    def users(self, limit: int) -> list[str]:
        """Name the users who have had mail, in alphabetical order."""
        statement = "SELECT DISTINCT user FROM days WHERE user > '' AND messages > 0 ORDER BY user LIMIT ?"
        return [user for (user,) in self._sql.rows(statement, limit)]

    def _query(self, text: str) -> str:
        """Write a search in the syntax of SQLite's FTS5, in which every word must be found."""
        phrases = [searchable(word).replace('"', " ").replace("\0", " ") for word in text.split()]
        terms = [f'words:"{phrase}"' for phrase in phrases if any(map(str.isalnum, phrase))]
        if terms and self._user != SITE:
            terms.append(f'user:"{self._user.encode().hex()}"')
        return " AND ".join(terms)

    def _select(self, table: str, where: str, *parameters: Any) -> list[Entry]:
        statement = f"SELECT {_COLUMNS} FROM {table} WHERE {self._mine} AND {where}"
        return list(map(Entry._make, self._sql.rows(statement, self._user, *parameters)))
