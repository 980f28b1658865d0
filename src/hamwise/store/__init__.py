"""Where lessons, counts and weights are kept. Stores hold no formulas and know nothing of mail."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from hamwise.errors import missing_extra
from hamwise.store.databases.interface import Database, Transaction
from hamwise.store.ledger.model import Model
from hamwise.store.ledger.schema import LEDGER

__all__ = ["STORE_FILE", "Database", "Model", "Transaction", "changing", "is_locked", "open_store"]

STORE_FILE = "hamwise.db"


def open_store(home: str, url: str = "", *, read_only: bool = False, restoring: bool = False) -> Database:
    """Return the ledger's database. Nothing is touched until it is first used.

    With `read_only` it is never created, upgraded or written. If the home has had a store, a missing one
    is created only when `restoring`.
    """
    guarded = "" if restoring else home
    if url:
        try:
            from hamwise.store.databases.postgres import PostgreSQL
        except ImportError as error:
            raise missing_extra("A PostgreSQL store", "postgres") from error
        return PostgreSQL(url, LEDGER, read_only=read_only, home=guarded)
    from hamwise.store.databases.sqlite import SQLite

    return SQLite(os.path.join(home, STORE_FILE), LEDGER, read_only=read_only, home=guarded)


@contextmanager
def changing(store: Database, name: str) -> Iterator[Model]:
    """Lock a model and yield it. What is done to it is saved whole, or not at all."""
    with store.writing(name) as transaction:
        model = Model(transaction, name)
        yield model
        model.save()


def is_locked(store: Database, name: str) -> bool:
    """Say whether a change to this model would have to wait now, while other models can be changed."""
    with store.reading() as transaction:
        return transaction.is_locked(name)
