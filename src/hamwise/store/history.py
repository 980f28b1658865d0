"""Recent verdicts, in a SQLite file of their own, so that writing them never holds up the ledger."""

import os
import re
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain

from hamwise.errors import StoreError
from hamwise.limits import MIB
from hamwise.settings import Settings
from hamwise.store.database import Schema, Transaction
from hamwise.store.lessons import pack
from hamwise.store.sqlite import SQLite
from hamwise.values import SITE, Reading, Verdict

HISTORY_FILE = "history.db"
DAY = 86_400
BETWEEN_FIELDS = b"\n\n"  # would end a header, so no field holds it
GROUP = 200  # messages written or erased under one hold of the lock, which a delivery must be able to outwait
_DELIVERY_PATIENCE = 0.05  # seconds; then the message goes unrecorded
_PATIENCE = 10.0
_EXPIRE_EXTRA = 8  # each write clears more than it adds
_GAP = 0.005  # seconds between groups, to let deliveries in
_LOG_BYTES = 1 * MIB  # folding the log in waits for the disk, so a delivery leaves that until it is this long
_SURPLUS = "seq <= (SELECT max(seq) FROM messages) - ?"

_FORMAT_1 = (
    # `doubt` is how far the score lay inside the unsure band: negative for ham and spam.
    # `place` orders the review, highest first: it is the doubt until someone marks the message.
    """CREATE TABLE messages (
        seq {serial}, id TEXT NOT NULL, user TEXT NOT NULL, source TEXT NOT NULL, time REAL NOT NULL,
        label TEXT NOT NULL, reason TEXT NOT NULL, log_odds REAL NOT NULL, doubt REAL NOT NULL,
        place REAL NOT NULL, senders TEXT NOT NULL, subject TEXT NOT NULL, words TEXT NOT NULL,
        tokenizer_version INTEGER NOT NULL, authentication BLOB NOT NULL, from_fields BLOB NOT NULL,
        fields BLOB NOT NULL, UNIQUE (id, user, source))""",
    "CREATE INDEX by_time ON messages (time)",
    "CREATE INDEX by_place ON messages (place)",
    "CREATE INDEX users_by_time ON messages (user, time) WHERE user <> ''",
    "CREATE INDEX users_by_place ON messages (user, place) WHERE user <> ''",
    "CREATE VIRTUAL TABLE search USING fts5 (words, user, content='', columnsize=0)",
    "INSERT INTO search (search, rank) VALUES ('secure-delete', 1)",
    # The site's rows count everyone's mail.
    """CREATE TABLE days (
        user TEXT NOT NULL, day TEXT NOT NULL, label TEXT NOT NULL, messages INTEGER NOT NULL,
        PRIMARY KEY (user, day, label)) {clustered}""",
    # The batches that were made on the review page.
    """CREATE TABLE marks (
        model TEXT NOT NULL, batch INTEGER NOT NULL, seq INTEGER NOT NULL,
        PRIMARY KEY (model, batch)) {clustered}""",
    "CREATE INDEX marks_by_message ON marks (seq)",
    """CREATE TRIGGER added AFTER INSERT ON messages BEGIN
        INSERT INTO search (rowid, words, user) VALUES (new.seq, new.words, hex(new.user));
        INSERT INTO days SELECT user, date(new.time, 'unixepoch', 'localtime'), new.label, 1
            FROM (SELECT '' AS user UNION SELECT new.user) WHERE true
            ON CONFLICT DO UPDATE SET messages = messages + 1;
    END""",
    """CREATE TRIGGER removed AFTER DELETE ON messages BEGIN
        INSERT INTO search (search, rowid, words, user) VALUES ('delete', old.seq, old.words, hex(old.user));
        DELETE FROM marks WHERE seq = old.seq;
    END""",
)
SCHEMA = Schema("history", int.from_bytes(b"hamh"), (_FORMAT_1,))

Row = tuple[object, ...]


def to_row(reading: Reading, verdict: Verdict, user: str, source: str, doubt: float, version: int) -> Row:
    senders, subject = _storable("\n".join(reading.senders)), _storable(reading.subject)
    return (
        *(reading.id, user, source, time.time(), verdict.label, verdict.reason, verdict.log_odds),
        *(doubt, doubt, senders, subject, searchable(f"{senders} {subject}"), version),
        *map(BETWEEN_FIELDS.join, (reading.authentication, reading.from_fields)),
        pack(reading.groups),
    )


def searchable(text: str) -> str:
    """Thai, Chinese and Japanese have no spaces, so each of their characters is indexed as a word."""
    return text if text.isascii() else re.sub("[^\0-\u0dff\u0f00-\u2fff\ua000-\U0010ffff]", r" \g<0> ", text)


def _storable(text: str) -> str:
    return text.encode(errors="replace").decode()


class History:
    """Nothing is touched until it is first used. `store/recent.py` has the queries."""

    def __init__(self, home: str, settings: Settings) -> None:
        self.path = os.path.join(home, HISTORY_FILE)
        self.days, self._most = settings.history.days, settings.history.max_messages
        self.waiting: deque[Row] | None = None  # in a service, what a thread is about to write
        self._hurried = SQLite(self.path, SCHEMA, durable=False, patience=_DELIVERY_PATIENCE)
        self._patient = SQLite(self.path, SCHEMA, durable=False, patience=_PATIENCE)

    @property
    def oldest(self) -> float:
        return time.time() - self.days * DAY

    def close(self) -> None:
        with suppress(OSError):
            self._hurried.close(keep_log=os.path.getsize(self.path + "-wal") < _LOG_BYTES)
        self._hurried.close()
        self._patient.close()

    @contextmanager
    def using(self, *, write: bool = False) -> Iterator[Transaction]:
        try:
            with self._patient.writing("") if write else self._patient.reading() as transaction:
                yield transaction
        except StoreError as error:
            cause = str(error).partition(". ")[0].rstrip(".")
            raise StoreError(
                f"{cause}. It holds only the history: deleting it starts a new one, and loses no lesson."
            ) from error

    def add_at_once(self, row: Row) -> None:
        with self._hurried.writing("") as transaction:
            self._add(transaction, [row])

    def add(self, rows: Sequence[Row]) -> None:
        with self.using(write=True) as transaction:
            self._add(transaction, rows)

    def expire(self) -> None:
        """Erase all that is too old or too much, which deliveries do only a little at a time."""
        if not self.days:
            self.close()
            for suffix in ("", "-wal", "-shm"):
                with suppress(OSError):
                    os.remove(self.path + suffix)
        self._erase("time < ?", self.oldest)
        self._erase(_SURPLUS, self._most)

    def forget(self, ids: list[str], user: str) -> None:
        """What the site forgets goes from every user's history too."""
        if self.waiting:
            unwanted = set(ids)
            for row in self.waiting.copy():
                if row[0] in unwanted and user in (SITE, row[1]):
                    with suppress(ValueError):
                        self.waiting.remove(row)
        where, starts = "id IN carray(?) AND ? IN ('', user)", range(0, len(ids), GROUP)
        if sum(self._erase(where, ids[start : start + GROUP], user) for start in starts):
            self._patient.scrub()

    def has_user(self, user: str) -> bool:
        if not os.path.exists(self.path):
            return False
        with self.using() as transaction:
            return bool(transaction.rows("SELECT 1 FROM days WHERE user = ? LIMIT 1", user))

    def erase_user(self, user: str) -> None:
        self._erase("user = ? AND user <> ''", user)
        if os.path.exists(self.path):
            with self.using(write=True) as transaction:
                transaction.rows("DELETE FROM days WHERE user = ?", user)
                transaction.rows("DELETE FROM marks WHERE model = ?", user)
            self._patient.scrub()

    def _add(self, transaction: Transaction, rows: Sequence[Row]) -> None:
        # One statement for all: a thread has to win back the interpreter's lock after each.
        values = ", ".join([f"(NULL{', ?' * len(rows[0])})"] * len(rows))
        transaction.rows(
            f"INSERT INTO messages VALUES {values} ON CONFLICT DO UPDATE SET label = excluded.label,"
            " reason = excluded.reason, log_odds = excluded.log_odds, doubt = excluded.doubt,"
            " place = iif(place = doubt, excluded.doubt, place)",
            *chain.from_iterable(rows),
        )
        oldest = self.oldest
        if transaction.rows(
            "DELETE FROM messages WHERE seq IN"
            f" (SELECT seq FROM messages WHERE {_SURPLUS}"
            " UNION ALL SELECT seq FROM messages WHERE time < ? LIMIT ?) RETURNING seq",
            *(self._most, oldest, len(rows) + _EXPIRE_EXTRA),
        ):
            transaction.rows("DELETE FROM days WHERE day < date(?, 'unixepoch', 'localtime')", oldest)

    def _erase(self, where: str, *parameters: object) -> bool:
        """Whether there was anything to erase."""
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
