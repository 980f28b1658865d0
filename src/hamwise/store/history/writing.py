"""Write and erase the history of recent verdicts. `store/history/recent.py` reads it.

It is a SQLite file of its own, so that writing it never holds up the ledger.
"""

import os
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from typing import NamedTuple

from hamwise.errors import StoreError
from hamwise.limits import DAY, MAX_USER_CHARS, MIB
from hamwise.settings import Settings
from hamwise.slices import in_slices
from hamwise.store.databases.interface import Transaction
from hamwise.store.databases.sqlite import SQLite
from hamwise.store.history import grounds
from hamwise.store.history.schema import PRELIMINARY, SCHEMA
from hamwise.store.history.search_words import indexed_words
from hamwise.store.ledger.lessons import pack
from hamwise.values import SITE, Explanation, Reading

__all__ = ["SCHEMA"]

HISTORY_FILE = "history.db"
BETWEEN_FIELDS = b"\n\n"  # would end a header, so no field holds it
WATCHED = "watch:"  # starts the source of a verdict by the IMAP watcher; the account's name follows
GROUP = 200  # messages written or erased under one hold of the lock, which a delivery must be able to outwait
_DELIVERY_LOCK_TIMEOUT = 0.05  # seconds that a delivery waits for the lock; then the message goes unrecorded
_LOCK_TIMEOUT = 10.0  # seconds that anything else waits for it
_EXPIRE_EXTRA = 8  # each write erases this many more old messages than it adds
_GAP = 0.005  # seconds between groups, to let deliveries in
_LOG_BYTES = 1 * MIB  # folding the log in waits for the disk, so a delivery leaves that until it is this long

_SURPLUS = "seq <= (SELECT max(seq) FROM messages) - ?"
_EXPLAINED = ("grounds", "ratios", "tokens", "tokenizer_version")  # `ratios` has the order of the tokens
_REPLACED = ("source", "time", "label", "reason", "log_odds", "doubt", *_EXPLAINED)
# A later verdict replaces an earlier one, with two exceptions. A preliminary one never replaces a final one.
# And the watcher, which sees mail that another front end has delivered, matters only if it junks that mail.
_REPLACES = f"""CASE WHEN source IN {PRELIMINARY} THEN true WHEN excluded.source IN {PRELIMINARY} THEN false
    ELSE excluded.accounts = '' OR source GLOB '{WATCHED}*' OR excluded.label = 'spam' END"""


class Row(NamedTuple):
    """A verdict that is ready to be written. `schema.py` describes the columns."""

    id: str
    user: str
    source: str
    accounts: str
    time: float
    label: str
    reason: str
    log_odds: float
    doubt: float
    name: str
    senders: str
    subject: str
    words: str
    tokenizer_version: int
    authentication: bytes
    from_fields: bytes
    tokens: bytes
    unseen: str
    message_id: str
    refs: str
    list_address: str
    grounds: str
    ratios: bytes


def to_row(reading: Reading, why: Explanation, user: str, source: str, doubt: float, version: int) -> Row:
    """Make the row for a verdict. `version` is the tokenizer's; `schema.py` explains `doubt`."""
    verdict = why.verdict
    accounts = source.removeprefix(WATCHED) + "\n" if source.startswith(WATCHED) else ""
    senders = _storable("\n".join(sender[-MAX_USER_CHARS:] for sender in reading.senders))
    name, subject = _storable(reading.sender_name), _storable(reading.subject)
    return Row(
        *(reading.id, user, source, accounts, time.time(), verdict.label, verdict.reason, verdict.log_odds),
        *(doubt, name, senders, subject, indexed_words(name, senders, subject), version),
        authentication=BETWEEN_FIELDS.join(reading.authentication),
        from_fields=BETWEEN_FIELDS.join(reading.from_fields),
        tokens=pack(reading.groups),
        unseen=_storable(" ".join(reading.unseen)),
        message_id=reading.message_id,
        refs=" ".join(reading.references + reading.returned_to),
        list_address=reading.list_address,
        grounds=grounds.to_text(why),
        ratios=grounds.to_ratios(why, reading),
    )


def _storable(text: str) -> str:
    return text.encode(errors="replace").decode()


class _Connections(NamedTuple):
    inode: int | None  # of the file that they have open
    hurried: SQLite  # for a delivery
    patient: SQLite


class History:
    """The history of one home. Its file is not touched until it is first used."""

    def __init__(self, home: str, settings: Settings) -> None:
        self.path = os.path.join(home, HISTORY_FILE)
        self.days, self._most = settings.history.days, settings.history.max_messages
        self.waiting: deque[Row] | None = None  # in a service, the verdicts that a thread is about to write
        self._connections: _Connections | None = None

    @property
    def oldest(self) -> float:
        """The time before which messages have expired."""
        return time.time() - self.days * DAY

    def close(self) -> None:
        if connections := self._connections:
            with suppress(OSError):
                connections.hurried.close(keep_log=os.path.getsize(self.path + "-wal") < _LOG_BYTES)
            connections.hurried.close()
            connections.patient.close()

    @contextmanager
    def using(self, *, write: bool = False) -> Iterator[Transaction]:
        """Open a transaction. Its errors say that the file may be deleted."""
        try:
            database = self._connect().patient
            with database.writing("") if write else database.reading() as transaction:
                yield transaction
        except StoreError as error:
            cause = str(error).partition(". ")[0].rstrip(".")
            raise StoreError(
                f"{cause}. It holds only the history: deleting it starts a new one, and loses no lesson."
            ) from error

    def add_at_once(self, row: Row) -> None:
        """Write one verdict, or raise `StoreError` if that would keep a delivery waiting."""
        with self._connect().hurried.writing("") as transaction:
            self._add(transaction, [row])

    def add(self, rows: Sequence[Row]) -> None:
        with self.using(write=True) as transaction:
            self._add(transaction, rows)

    def expire(self) -> None:
        """Erase all that is too old or too much. Deliveries do that only a little at a time."""
        if not self.days:
            self.close()
            self._remove("", "-wal", "-shm")
        self._erase("time < ?", self.oldest)
        self._erase(_SURPLUS, self._most)

    def forget(self, ids: list[str], user: str) -> None:
        """Erase these messages from a user's history. What the site forgets goes from every user's."""
        if self.waiting:
            unwanted = set(ids)
            for row in self.waiting.copy():
                if row.id in unwanted and user in (SITE, row.user):
                    with suppress(ValueError):
                        self.waiting.remove(row)
        where = "id IN carray(?) AND ? IN ('', user)"
        if sum(self._erase(where, some, user) for some in in_slices(ids, GROUP)):
            self._connect().patient.scrub()

    def has_user(self, user: str) -> bool:
        if not os.path.exists(self.path):
            return False
        with self.using() as transaction:
            return bool(
                transaction.rows("SELECT 1 FROM messages WHERE user = ? AND user <> '' LIMIT 1", user)
            )

    def erase_user(self, user: str) -> None:
        self._erase("user = ? AND user <> ''", user)
        if os.path.exists(self.path):
            with self.using(write=True) as transaction:
                transaction.rows("DELETE FROM followed WHERE model = ?", user)
            self._connect().patient.scrub()

    def _connect(self) -> _Connections:
        """Return connections to the file that is at the path now: it may have been deleted meanwhile."""
        try:
            inode = os.stat(self.path).st_ino
        except OSError:
            inode = None
        connections = self._connections
        if connections is None or inode is None or inode != connections.inode:
            self.close()
            # While another process has a deleted file open, SQLite would use its log's index for the new
            # one. The index is looked for first, so that one made by a delivery just now is left alone.
            if os.path.exists(self.path + "-shm") and not os.path.exists(self.path):
                self._remove("-shm")
            connections = self._connections = _Connections(
                inode,
                SQLite(self.path, SCHEMA, durable=False, timeout=_DELIVERY_LOCK_TIMEOUT),
                SQLite(self.path, SCHEMA, durable=False, timeout=_LOCK_TIMEOUT),
            )
        return connections

    def _remove(self, *suffixes: str) -> None:
        for suffix in suffixes:
            with suppress(OSError):
                os.remove(self.path + suffix)

    def _add(self, transaction: Transaction, rows: Sequence[Row]) -> None:
        # One statement for all rows, because a thread has to win back the interpreter's lock after each.
        values = ", ".join([f"({', '.join('?' * len(Row._fields))})"] * len(rows))
        transaction.rows(
            f"INSERT INTO messages ({', '.join(Row._fields)}) VALUES {values} ON CONFLICT DO UPDATE"
            " SET accounts = iif(instr(char(10) || accounts, char(10) || excluded.accounts), accounts,"
            " accounts || excluded.accounts), "
            + ", ".join(f"{column} = iif({_REPLACES}, excluded.{column}, {column})" for column in _REPLACED),
            *chain.from_iterable(rows),
        )
        # A server may judge a message under one name for its recipient, and deliver it under another.
        transaction.rows(
            f"DELETE FROM messages AS early WHERE id IN carray(?) AND source IN {PRELIMINARY}"
            f" AND EXISTS (SELECT 1 FROM messages WHERE id = early.id AND source NOT IN {PRELIMINARY})",
            [row.id for row in rows],
        )
        transaction.rows(
            "DELETE FROM messages WHERE seq IN"
            f" (SELECT seq FROM messages WHERE {_SURPLUS}"
            " UNION ALL SELECT seq FROM messages WHERE time < ? LIMIT ?)",
            *(self._most, self.oldest, len(rows) + _EXPIRE_EXTRA),
        )

    def _erase(self, where: str, *parameters: object) -> bool:
        """Erase messages in groups, and say whether there were any."""
        some, erased = f"SELECT seq FROM messages WHERE {where} LIMIT {GROUP}", False
        while os.path.exists(self.path):
            with self.using() as transaction:
                if not transaction.rows(some, *parameters):
                    break
            with self.using(write=True) as transaction:
                transaction.rows(f"DELETE FROM messages WHERE seq IN ({some})", *parameters)
            erased = True
            time.sleep(_GAP)
        return erased
