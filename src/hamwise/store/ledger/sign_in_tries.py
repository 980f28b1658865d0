"""Recent tries to sign in with a mail password, which all workers and hosts count together.

A row has the time, and short hashes of the name that was typed and of the client's address. They are too
short to give away a password that was typed in place of the name.
"""

import hashlib

from hamwise.store.databases.interface import Database, Transaction

_LOCK = "\nsign-in tries"  # no model can have this name
WINDOW_SECONDS = 15 * 60
# Within that time. A person who mistypes has enough, and a guesser gets under 500 tries a day for a name.
MAX_FOR_NAME = 5
MAX_FOR_CLIENT = 50  # against one password tried on many names; more, as an office shares one address


def take(store: Database, name: str, client: str) -> bool:
    """Count a try before it is made, so that tries made at once count too. Return False if none is left."""
    with store.reading() as sql:
        if not _has_tries_left(sql, name, client):
            return False  # a guesser must not keep taking the writers' lock
    with store.writing(_LOCK) as sql:
        if not _has_tries_left(sql, name, client):
            return False
        now = sql.now()
        sql.rows("DELETE FROM sign_in_tries WHERE time < ?", now - WINDOW_SECONDS)
        sql.rows(
            "INSERT INTO sign_in_tries (name, client, time) VALUES (?, ?, ?)", _hash(name), _hash(client), now
        )
    return True


def give_back(store: Database, name: str, client: str) -> None:
    """Take the newest try off the count, because it was no wrong guess. Earlier wrong ones still count."""
    ours, values = "name = ? AND client = ?", (_hash(name), _hash(client))
    with store.writing(_LOCK) as sql:
        newest = f"SELECT max(time) FROM sign_in_tries WHERE {ours}"
        sql.rows(f"DELETE FROM sign_in_tries WHERE {ours} AND time = ({newest})", *values, *values)


def _has_tries_left(sql: Transaction, name: str, client: str) -> bool:
    tries = sql.rows("SELECT name, client FROM sign_in_tries WHERE time >= ?", sql.now() - WINDOW_SECONDS)
    names, clients = [row[0] for row in tries], [row[1] for row in tries]
    return names.count(_hash(name)) < MAX_FOR_NAME and clients.count(_hash(client)) < MAX_FOR_CLIENT


def _hash(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=3).hexdigest()
