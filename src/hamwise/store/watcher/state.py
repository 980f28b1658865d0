"""The watcher's state: where it has seen each message of an account, and what it has yet to do.

It is a file of its own, as it is written on every delivery. It holds hashes, and no text of any message.
`imap/tracking/states.py` says what the states of a copy mean.
"""

import copy as copying
import os
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from hamwise.store.databases.interface import Schema
from hamwise.store.databases.sqlite import SQLite
from hamwise.values import Label

WATCH_FILE = "watch.db"
MAX_REQUESTS = 10_000  # an account's corrections that wait for a watcher; past it the oldest go

# What a folder says about the mail in it. Only a move from one side to another can be a lesson.
Side = Literal["kept", "junk", "unsure", "trash"]

_FORMAT_1 = (
    """CREATE TABLE accounts (
        account TEXT PRIMARY KEY, login TEXT NOT NULL, ready INTEGER NOT NULL DEFAULT 0,
        checked_at REAL NOT NULL DEFAULT 0, problem TEXT NOT NULL DEFAULT '') {clustered}""",
    """CREATE TABLE folders (
        account TEXT NOT NULL, folder TEXT NOT NULL, validity INTEGER NOT NULL, next_uid INTEGER NOT NULL,
        time REAL NOT NULL, PRIMARY KEY (account, folder)) {clustered}""",
    """CREATE TABLE copies (
        number INTEGER PRIMARY KEY, account TEXT NOT NULL, folder TEXT NOT NULL, validity INTEGER NOT NULL,
        uid INTEGER NOT NULL, key TEXT NOT NULL, size INTEGER NOT NULL, arrived REAL NOT NULL,
        was_read INTEGER NOT NULL, side TEXT NOT NULL, state TEXT NOT NULL, time REAL NOT NULL,
        turn INTEGER NOT NULL, id TEXT NOT NULL, route TEXT NOT NULL, target TEXT NOT NULL)""",
    "CREATE INDEX copies_by_folder ON copies (account, folder)",
    "CREATE INDEX copies_by_key ON copies (account, key, id)",
    "CREATE INDEX copies_by_id ON copies (account, id)",
    "CREATE INDEX copies_by_state ON copies (account, state, folder)",
    "CREATE INDEX copies_by_turn ON copies (account, turn)",
    """CREATE TABLE requests (
        account TEXT NOT NULL, id TEXT NOT NULL, label TEXT NOT NULL, PRIMARY KEY (account, id))""",
)
_FORMAT_2 = (
    "ALTER TABLE copies ADD COLUMN envelope TEXT NOT NULL DEFAULT ''",
    "ALTER TABLE copies ADD COLUMN followed INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE folders ADD COLUMN messages INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE folders ADD COLUMN emptied_at REAL NOT NULL DEFAULT 0",
    "ALTER TABLE folders ADD COLUMN emptied INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE folders ADD COLUMN sent_uid INTEGER NOT NULL DEFAULT 0",
    """CREATE TABLE refusals (
        account TEXT NOT NULL, task TEXT NOT NULL, count INTEGER NOT NULL,
        PRIMARY KEY (account, task)) {clustered}""",
    """CREATE TABLE swept (
        account TEXT NOT NULL, number INTEGER NOT NULL, key TEXT NOT NULL, id TEXT NOT NULL,
        PRIMARY KEY (account, id, number)) {clustered}""",
    "UPDATE copies SET state = 'candidate' WHERE state = 'ripening'",
    """UPDATE copies SET state = 'old'
        WHERE state = 'done' AND account IN (SELECT account FROM accounts WHERE NOT ready)""",
    # Format 1 took the latest copy of a message for the only one that could have moved.
    """UPDATE copies SET followed = 1 WHERE id != '' AND EXISTS (
        SELECT 1 FROM copies AS later INDEXED BY copies_by_key
        WHERE (later.account, later.key, later.id, later.route)
            = (copies.account, copies.key, copies.id, copies.route)
        AND later.turn > copies.turn AND later.folder != copies.folder AND later.state != 'waiting')""",
)
_FORMAT_3 = (
    "ALTER TABLE copies ADD COLUMN sender TEXT NOT NULL DEFAULT ''",
    "ALTER TABLE copies ADD COLUMN list_address TEXT NOT NULL DEFAULT ''",
    "ALTER TABLE copies ADD COLUMN by_hand INTEGER NOT NULL DEFAULT 0",
    "CREATE INDEX copies_by_sender ON copies (account, sender)",
    "ALTER TABLE accounts ADD COLUMN vanished INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE accounts ADD COLUMN vanished_at REAL NOT NULL DEFAULT 0",
    "ALTER TABLE accounts ADD COLUMN digest_at REAL NOT NULL DEFAULT 0",
)
_SCHEMA = Schema(
    "watch", int.from_bytes(b"hamv"), (_FORMAT_1, _FORMAT_2, _FORMAT_3), "Stop the watcher and move it away"
)


class Copy(NamedTuple):
    """A message at one place on the server. It is remembered after the message has left that place."""

    folder: str
    validity: int  # the folder's UIDVALIDITY, without which `uid` means nothing
    uid: int
    key: str  # a hash of a few header fields, which is cheap to fetch; empty if the server refused them
    size: int
    arrived: float  # the server's INTERNALDATE, which a move keeps
    was_read: bool  # when it was first seen
    side: Side  # that of its folder, or of `target` once a move has begun
    state: str
    time: float  # when it was first seen; later, when it was moved or became an assumed lesson
    turn: int = 0  # counts up through the account's history, and so puts a message's copies in order
    id: str = ""  # the message's id in the ledger, known once the body has been fetched
    route: str = ""  # a hash of the topmost Received field
    target: str = ""  # the folder that the watcher moves it to
    number: int | None = None  # of its row
    envelope: str = ""  # a hash of the fields that say whom it was delivered to; empty if unknown
    followed: bool = False  # it has left this place, and has been found again at another
    sender: str = ""  # a hash of the address in From; empty if unknown
    list_address: str = ""  # a hash of the address in List-Post, if it has one
    by_hand: bool = False  # a person may have put it here while the watcher was not looking


class Cursor(NamedTuple):
    """How far a folder has been read, and what was last seen of it."""

    validity: int
    next_uid: int
    time: float  # of the last listing
    messages: int = 0
    emptied_at: float = 0.0  # when it was last found to have become empty
    emptied: int = 0  # how many messages it had before that
    sent_uid: int = 0  # in a Sent folder, the first UID whose recipients have not been recorded


class Progress(NamedTuple):
    """How an account's watcher was last doing."""

    ready: bool = False  # the first run is complete
    checked_at: float = 0.0
    problem: str = ""
    vanished: int = 0  # messages that came to Junk and left it unseen, since the inbox was last listed
    vanished_at: float = 0.0  # when such a message was last not found again in this account
    digest_at: float = 0.0  # up to when junked mail has been reported in a digest


_COLUMNS = ", ".join(Copy._fields)
_SAVE = f"REPLACE INTO copies (account, {_COLUMNS}) VALUES (?{', ?' * len(Copy._fields)})"


class WatchState:
    """One account's rows. Each method is one transaction."""

    def __init__(self, home: str, account: str) -> None:
        self.file = SQLite(os.path.join(home, WATCH_FILE), _SCHEMA)
        self._account = account

    def close(self) -> None:
        self.file.close()

    def of_account(self, account: str) -> "WatchState":
        """Return another account's rows. The result needs no closing."""
        other = copying.copy(self)
        other._account = account
        return other

    def erase(self) -> None:
        with self.file.writing("") as sql:
            for table in ("accounts", "folders", "copies", "refusals", "swept", "requests"):
                sql.rows(f"DELETE FROM {table} WHERE account = ?", self._account)

    def begin(self, login: str) -> None:
        """Note the account's login. If it has changed, forget what was seen in the earlier mailbox."""
        if self._rows("SELECT login FROM accounts WHERE account = ?") != [(login,)]:
            with self.file.writing("") as sql:
                for table in ("folders", "copies", "refusals", "swept"):
                    sql.rows(f"DELETE FROM {table} WHERE account = ?", self._account)
                sql.rows("REPLACE INTO accounts (account, login) VALUES (?, ?)", self._account, login)

    def progress(self) -> Progress:
        rows = self._rows(f"SELECT {', '.join(Progress._fields)} FROM accounts WHERE account = ?")
        return Progress(*rows[0]) if rows else Progress()

    def note(self, **fields: float | str) -> None:
        """Change some fields of the account's `Progress`."""
        changes = ", ".join(f"{name} = ?{place}" for place, name in enumerate(fields, 2))
        self._write(f"UPDATE accounts SET {changes} WHERE account = ?1", *fields.values())

    def note_check(self, problem: str) -> None:
        """Record for `doctor` that the account was checked just now, and what went wrong, if anything."""
        self.note(checked_at=time.time(), problem=problem)

    def cursors(self) -> dict[str, Cursor]:
        rows = self._rows(f"SELECT folder, {', '.join(Cursor._fields)} FROM folders WHERE account = ?")
        return {row[0]: Cursor(*row[1:]) for row in rows}

    def advance(self, folder: str, cursor: Cursor, copies: Iterable[Copy]) -> None:
        """Save a folder's new copies together with how far it has now been read."""
        with self.file.writing("") as sql:
            sql.many(_SAVE, [(self._account, *copy) for copy in copies])
            sql.rows(
                f"REPLACE INTO folders VALUES (?, ?{', ?' * len(cursor)})", self._account, folder, *cursor
            )

    def save(self, copies: Sequence[Copy]) -> None:
        if copies:
            with self.file.writing("") as sql:
                sql.many(_SAVE, [(self._account, *copy) for copy in copies])

    def next_turn(self) -> int:
        return int(self._rows("SELECT coalesce(max(turn), 0) + 1 FROM copies WHERE account = ?")[0][0])

    def in_state(self, state: str, folder: str | None = None, limit: int = -1) -> list[Copy]:
        """Return the copies in a state. Those of one folder come in the order in which they were seen."""
        if folder is None:
            return self._copies("state", "state = ? LIMIT ?", state, limit)
        return self._copies("state", "state = ? AND folder = ? LIMIT ?", state, folder, limit)

    def in_folder(self, folder: str) -> list[Copy]:
        return self._copies("folder", "folder = ? ORDER BY number", folder)

    def with_key(self, key: str, id: str) -> list[Copy]:
        """Return a message's copies outside Trash, the latest first. An empty `id` gives the unfetched."""
        where = "key = ? AND id = ? AND side != 'trash' ORDER BY turn DESC, number DESC"
        return self._copies("key", where, key, id)

    def with_keys(self, keys: list[str]) -> dict[str, list[Copy]]:
        """Return by key all the copies that have one of these keys, the latest first."""
        found = defaultdict(list)
        if keys := list(filter(None, keys)):
            for copy in self._copies("key", "key IN carray(?) ORDER BY number DESC", keys):
                found[copy.key].append(copy)
        return dict(found)

    def from_senders(self, senders: list[str]) -> list[Copy]:
        senders = list(filter(None, senders))
        return self._copies("sender", "sender IN carray(?)", senders) if senders else []

    def highest_uids(self, limit: int) -> list[tuple[int, str]]:
        """Return the account's highest UIDs in order, each with its folder."""
        return self._rows("SELECT uid, folder FROM copies WHERE account = ? ORDER BY uid DESC LIMIT ?", limit)

    def list_addresses(self) -> set[str]:
        """Return the hashes of the addresses of the mailing lists whose mail has come to ordinary folders."""
        statement = (
            "SELECT DISTINCT list_address FROM copies WHERE account = ? AND side = 'kept' AND NOT followed"
        )
        return {address for (address,) in self._rows(statement)}

    def is_spared_anywhere(self, id: str) -> bool:
        """Return whether a copy of this message was spared for the user's sake, in any account."""
        statement = (
            "SELECT 1 FROM accounts CROSS JOIN copies INDEXED BY copies_by_id USING (account)"
            " WHERE id = ? AND state = 'spared'"
        )
        with self.file.reading() as sql:
            return bool(sql.rows(statement, id))

    def with_id(self, id: str) -> list[Copy]:
        return self._copies("id", "id = ? AND side != 'trash' ORDER BY turn DESC", id)

    def trim(self, folder: str, validity: int, limit: int, spared: Sequence[str]) -> None:
        """Keep a folder's newest `limit` copies of this `validity`, and any in the `spared` states."""
        self._write(
            "DELETE FROM copies WHERE account = ?1 AND folder = ?2 AND state NOT IN carray(?5)"
            " AND (validity != ?3 OR number IN (SELECT number FROM copies"
            " WHERE account = ?1 AND folder = ?2 ORDER BY number DESC LIMIT -1 OFFSET ?4))",
            *(folder, validity, limit, list(spared)),
        )

    def drop_folder(self, folder: str) -> None:
        with self.file.writing("") as sql:
            for table in ("folders", "copies"):
                sql.rows(f"DELETE FROM {table} WHERE account = ? AND folder = ?", self._account, folder)

    def refusals(self) -> dict[str, int]:
        """Return how often the server has refused each task that is still to be done."""
        return dict(self._rows("SELECT task, count FROM refusals WHERE account = ?"))

    def note_refusals(self, counts: Mapping[str, int]) -> None:
        """Save these counts. A count of zero removes the task."""
        with self.file.writing("") as sql:
            sql.many(
                "REPLACE INTO refusals VALUES (?, ?, ?)", [(self._account, *row) for row in counts.items()]
            )
            sql.rows("DELETE FROM refusals WHERE account = ? AND count = 0", self._account)

    def save_swept(self, copies: Sequence[Copy]) -> None:
        """Save copies that a sweep is going to move, and list them for moving back."""
        with self.file.writing("") as sql:
            sql.many(_SAVE, [(self._account, *copy) for copy in copies])
            rows = [(self._account, copy.number, copy.key, copy.id) for copy in copies]
            sql.many("REPLACE INTO swept VALUES (?, ?, ?, ?)", rows)

    def swept(self) -> list[tuple[str, str]]:
        """Return the key and id of each copy that a sweep has moved."""
        return self._rows("SELECT key, id FROM swept WHERE account = ? ORDER BY number")

    def save_unswept(self, copies: Sequence[Copy], ids: Sequence[str]) -> None:
        """Save the copies that are going back to the inbox, and take these ids off the list of swept mail."""
        with self.file.writing("") as sql:
            sql.many(_SAVE, [(self._account, *copy) for copy in copies])
            sql.many("DELETE FROM swept WHERE account = ? AND id = ?", [(self._account, id) for id in ids])

    def request(self, id: str, label: Label) -> None:
        """Ask the watcher to move a message into Junk or out of it, to match this label."""
        with self.file.writing("") as sql:
            sql.rows("REPLACE INTO requests VALUES (?, ?, ?)", self._account, id, label)
            sql.rows(
                "DELETE FROM requests WHERE rowid IN"
                " (SELECT rowid FROM requests WHERE account = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?)",
                *(self._account, MAX_REQUESTS),
            )

    def requests(self) -> list[tuple[str, Label]]:
        return self._rows("SELECT id, label FROM requests WHERE account = ? ORDER BY rowid")

    def drop_request(self, id: str, label: Label) -> None:
        self._write("DELETE FROM requests WHERE account = ? AND id = ? AND label = ?", id, label)

    def _copies(self, index: str, where: str, *parameters: object) -> list[Copy]:
        # The index is named, as without statistics SQLite may prefer one that saves it a sort.
        statement = (
            f"SELECT {_COLUMNS} FROM copies INDEXED BY copies_by_{index} WHERE account = ? AND {where}"
        )
        return list(map(Copy._make, self._rows(statement, *parameters)))

    def _rows(self, statement: str, *parameters: object) -> list[Any]:
        with self.file.reading() as sql:
            return sql.rows(statement, self._account, *parameters)

    def _write(self, statement: str, *parameters: object) -> None:
        with self.file.writing("") as sql:
            sql.rows(statement, self._account, *parameters)
