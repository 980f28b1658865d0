"""Random keys that every host of one store shares. They are never shown or exported."""

import os

from hamwise.store.databases.interface import Database, Transaction

_LOCK = "\nsecret keys"  # no model can have this name
_BYTES = 32  # of a key


def get(sql: Transaction, name: str) -> bytes | None:
    return next(
        (bytes(key) for (key,) in sql.rows("SELECT secret FROM secret_keys WHERE name = ?", name)), None
    )


def get_or_make(store: Database, name: str) -> bytes:
    with store.writing(_LOCK) as sql:
        if not (key := get(sql, name)):
            key = os.urandom(_BYTES)
            sql.rows("INSERT INTO secret_keys (name, secret) VALUES (?, ?)", name, key)
    return key
