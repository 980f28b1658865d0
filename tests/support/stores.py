"""Look into a home's store, and reach behind hamwise's back."""

from contextlib import closing

import hamwise
from hamwise.settings import load_settings
from hamwise.store import Model, open_store
from hamwise.store.ledger import access_keys, owners, senders

PUT = "INSERT INTO histogram (model, spam, ham, tokens) VALUES (?, 0, 0, ?)"
GET = "SELECT model, tokens FROM histogram ORDER BY model"


def configure(home, text):
    """Add to the settings. Top-level keys must come before any [section]."""
    home.mkdir(mode=0o700, exist_ok=True)
    with open(home / "hamwise.toml", "a", encoding="utf-8") as settings:
        settings.write(text + "\n")
    return home


def contents(home):
    """All that an export carries: each user's lessons and list entries, and the access tokens."""
    with hamwise.open(home) as spam_filter, spam_filter.store.reading() as sql:
        users = [owner.user for owner in owners.listed(sql)]
        return {
            "lessons": [(user, lesson) for user in users for lesson in Model(sql, user).lessons],
            "senders": [listed for user in users for listed in senders.owned(sql, user)],
            "access": access_keys.every(sql),
        }


def tamper(home, statement):
    with hamwise.open(home) as spam_filter, spam_filter.store.writing("") as sql:
        return sql.rows(statement)


def connect(home, **options):
    return closing(open_store(str(home), load_settings(home).store, **options))


def read(store, statement=GET):
    with store.reading() as sql:
        return sql.rows(statement)


def write(store, *row):
    with store.writing("") as sql:
        sql.rows(PUT, *row)
