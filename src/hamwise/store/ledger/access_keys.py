"""The tables of access keys and their sessions. Of each secret only a hash is stored.

The stored format calls a hash `digest`, and a key a `token`.
"""

import hashlib
import secrets
from collections.abc import Iterable
from typing import Literal, NamedTuple

from hamwise.store.databases.interface import Database, Transaction

Kind = Literal["code", "session"]

_LOCK = "\naccess"  # no model can have this name
_PREFIX = "hamwise_"  # tells a secret scanner, or whoever finds one, what it is
_ID_CHARS = 12  # of a key's hash, which are shown as its id
MAX_SESSIONS = 100  # of one key; the oldest end first


class AccessKey(NamedTuple):
    """An access key without its secret. If the owner is the site, it is an administrator's."""

    hash: str
    owner: str
    note: str
    time: float

    @property
    def id(self) -> str:
        return self.hash[:_ID_CHARS]


_INSERT = "INSERT INTO access_tokens (digest, owner, note, time) VALUES (?, ?, ?, ?)"
_SELECT = "SELECT a.digest, a.owner, a.note, a.time FROM access_tokens a"


def create(store: Database, owner: str, note: str) -> tuple[str, AccessKey]:
    """Store a new key, and return it with its secret, which cannot be had again."""
    secret = _PREFIX + secrets.token_hex(24)
    with store.writing(_LOCK) as sql:
        key = AccessKey(_hash(secret), owner, note, sql.now())
        sql.rows(_INSERT, *key)
    return secret, key


def every(sql: Transaction) -> list[AccessKey]:
    return list(map(AccessKey._make, sql.rows(f"{_SELECT} ORDER BY time, digest")))


def restore(store: Database, keys: list[AccessKey], revoked_hashes: Iterable[str] = ()) -> list[AccessKey]:
    """Put in the keys of an export, and return the new ones. One that either side has revoked stays so."""
    with store.writing(_LOCK) as sql:
        erase(sql, revoked_hashes)
        dead = set(revoked(sql))
        keys = [key for key in keys if key.hash not in dead]
        return [row for row in keys if sql.rows(f"{_INSERT} ON CONFLICT DO NOTHING RETURNING 1", *row)]


def revoke(store: Database, key: AccessKey) -> None:
    with store.writing(_LOCK) as sql:
        erase(sql, [key.hash])


def erase(sql: Transaction, hashes: Iterable[str]) -> None:
    """Delete keys and their sessions. Their hashes are kept, so that no import brings them back."""
    rows = [(hashed,) for hashed in hashes]
    sql.many("DELETE FROM sessions WHERE token = ?", rows)
    sql.many("DELETE FROM access_tokens WHERE digest = ?", rows)
    sql.many("INSERT INTO revoked_keys (digest) VALUES (?) ON CONFLICT DO NOTHING", rows)


def revoked(sql: Transaction) -> list[str]:
    return [hashed for (hashed,) in sql.rows("SELECT digest FROM revoked_keys ORDER BY digest")]


def with_secret(store: Database, secret: str) -> AccessKey | None:
    with store.reading() as sql:
        return next(map(AccessKey._make, sql.rows(f"{_SELECT} WHERE digest = ?", _hash(secret))), None)


def issue(store: Database, key: AccessKey, kind: Kind, seconds: float) -> str:
    """Make a code or a session: a secret that stands for the key until it expires or the key is revoked."""
    secret = secrets.token_urlsafe(32)
    with store.writing(_LOCK) as sql:
        now = sql.now()
        sql.rows(
            "INSERT INTO sessions (digest, token, kind, expires) VALUES (?, ?, ?, ?)",
            *(_hash(secret), key.hash, kind, now + seconds),
        )
        sql.rows(
            "DELETE FROM sessions WHERE expires < ? OR token = ? AND digest NOT IN"
            " (SELECT digest FROM sessions WHERE token = ? ORDER BY expires DESC LIMIT ?)",
            *(now, key.hash, key.hash, MAX_SESSIONS),
        )
    return secret


def of_session(store: Database, secret: str) -> AccessKey | None:
    with store.reading() as sql:
        return _issued(sql, secret, "session")


def spend(store: Database, secret: str, kind: Kind) -> AccessKey | None:
    """End a code or a session, and return its key. Of all who try at once, only one gets it."""
    with store.reading() as sql:
        if not _issued(sql, secret, kind):
            return None  # a guess must not take the writers' lock
    with store.writing(_LOCK) as sql:
        key = _issued(sql, secret, kind)
        sql.rows("DELETE FROM sessions WHERE digest = ?", _hash(secret))
    return key


def _issued(sql: Transaction, secret: str, kind: Kind) -> AccessKey | None:
    join = "JOIN sessions s ON s.token = a.digest WHERE s.digest = ? AND s.kind = ? AND s.expires > ?"
    return next(map(AccessKey._make, sql.rows(f"{_SELECT} {join}", _hash(secret), kind, sql.now())), None)


def _hash(secret: str) -> str:
    """Hash a secret. They are random and long, so a slow or salted hash would add nothing."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
