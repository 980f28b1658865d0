"""Access tokens, and the sessions that they open. Of each secret only a digest is stored."""

import hashlib
import secrets
from typing import Literal, NamedTuple

from hamwise.store.database import Database, Transaction

Kind = Literal["code", "session"]

_LOCK = "\naccess"  # no model can have this name
_PREFIX = "hamwise_"  # tells a secret scanner, or whoever finds one, what it is
_ID_CHARS = 12
LIFETIMES: dict[Kind, int] = {"code": 300, "session": 7 * 86_400}  # seconds
MAX_SESSIONS = 100  # of one token; the oldest end first


class Access(NamedTuple):
    """What a token allows. The site's name for an owner makes it an administrator's."""

    digest: str
    owner: str
    note: str
    time: float

    @property
    def id(self) -> str:
        return self.digest[:_ID_CHARS]


_INSERT = "INSERT INTO access_tokens (digest, owner, note, time) VALUES (?, ?, ?, ?)"
_SELECT = f"SELECT {', '.join(f'a.{column}' for column in Access._fields)} FROM access_tokens a"


def create(store: Database, owner: str, note: str) -> tuple[str, Access]:
    """The secret, which cannot be had again, and its row."""
    secret = _PREFIX + secrets.token_hex(24)
    with store.writing(_LOCK) as sql:
        access = Access(_digest(secret), owner, note, sql.now())
        sql.rows(_INSERT, *access)
    return secret, access


def listed(store: Database) -> list[Access]:
    with store.reading() as sql:
        return every(sql)


def every(sql: Transaction) -> list[Access]:
    return list(map(Access._make, sql.rows(f"{_SELECT} ORDER BY time, digest")))


def restore(store: Database, tokens: list[Access]) -> list[Access]:
    """Put in the rows of an export. Returns those that were new."""
    with store.writing(_LOCK) as sql:
        return [row for row in tokens if sql.rows(f"{_INSERT} ON CONFLICT DO NOTHING RETURNING 1", *row)]


def revoke(store: Database, access: Access) -> None:
    with store.writing(_LOCK) as sql:
        sql.rows("DELETE FROM sessions WHERE token = ?", access.digest)
        sql.rows("DELETE FROM access_tokens WHERE digest = ?", access.digest)


def of_token(store: Database, secret: str) -> Access | None:
    with store.reading() as sql:
        return next(map(Access._make, sql.rows(f"{_SELECT} WHERE digest = ?", _digest(secret))), None)


def issue(store: Database, access: Access, kind: Kind) -> str:
    """A new secret that stands for the token for a while, and never for longer than the token lasts."""
    secret = secrets.token_urlsafe(32)
    with store.writing(_LOCK) as sql:
        now = sql.now()
        sql.rows(
            "INSERT INTO sessions (digest, token, kind, expires) VALUES (?, ?, ?, ?)",
            *(_digest(secret), access.digest, kind, now + LIFETIMES[kind]),
        )
        sql.rows(
            "DELETE FROM sessions WHERE expires < ? OR token = ? AND digest NOT IN"
            " (SELECT digest FROM sessions WHERE token = ? ORDER BY expires DESC LIMIT ?)",
            *(now, access.digest, access.digest, MAX_SESSIONS),
        )
    return secret


def of_session(store: Database, secret: str) -> Access | None:
    with store.reading() as sql:
        return _issued(sql, secret, "session")


def spend(store: Database, secret: str, kind: Kind) -> Access | None:
    """End a code or a session. Of all who try at once, one gets what it stood for."""
    with store.reading() as sql:
        if not _issued(sql, secret, kind):
            return None  # a guess must not take the writers' lock
    with store.writing(_LOCK) as sql:
        access = _issued(sql, secret, kind)
        sql.rows("DELETE FROM sessions WHERE digest = ?", _digest(secret))
    return access


def _issued(sql: Transaction, secret: str, kind: Kind) -> Access | None:
    join = "JOIN sessions s ON s.token = a.digest WHERE s.digest = ? AND s.kind = ? AND s.expires > ?"
    return next(map(Access._make, sql.rows(f"{_SELECT} {join}", _digest(secret), kind, sql.now())), None)


def _digest(secret: str) -> str:
    """The secrets are random and long, so a slow or salted hash would add nothing."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
