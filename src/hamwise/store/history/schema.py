"""The history's format. To change it, append a migration: the ones here have run on users' files."""

from hamwise.store.databases.interface import Schema
from hamwise.store.history.search_words import indexed_words
from hamwise.wording import one_line

# The sources of verdicts that are given while a server receives a message, before it knows the mailbox.
PRELIMINARY = "('milter', 'smtp')"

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


def _count(row: str, step: int) -> str:
    """A statement for a trigger, which adds a row to its user's and the site's counts, or takes it out."""
    return f"""INSERT INTO days
        SELECT user, date({row}.time, 'unixepoch', 'localtime'), {row}.label, {row}.learned, {step}
        FROM (SELECT '' AS user UNION SELECT {row}.user) WHERE true
        ON CONFLICT DO UPDATE SET messages = messages + excluded.messages;"""


_INDEX = "INSERT INTO search (rowid, words, user) VALUES (new.seq, new.words, hex(new.user));"
_UNINDEX = (
    "INSERT INTO search (search, rowid, words, user) VALUES ('delete', old.seq, old.words, hex(old.user));"
)

_FORMAT_2 = (
    *(f"DROP TRIGGER {name}" for name in ("added", "removed")),
    *(f"DROP TABLE {name}" for name in ("search", "marks")),
    *(f"DROP INDEX {name}" for name in ("by_time", "by_place", "users_by_time", "users_by_place")),
    *(f"ALTER TABLE {name} RENAME TO old_{name}" for name in ("messages", "days")),
    # One row for each message and user, however many front ends judged it.
    # `doubt` is how far the score lay inside the unsure band: negative for ham and spam.
    # `learned` is the message's label in the ledger, or ''. `place` orders the review, highest first.
    # `accounts` names the IMAP accounts in which the watcher saw it, each followed by a line end.
    # `refs` holds a reading's `references` and `returned_to`, and `unseen` its `unseen`, parted by spaces.
    # `name` is the sender's display name. Format 3 fills it in for the rows of format 1.
    """CREATE TABLE messages (
        seq {serial}, id TEXT NOT NULL, user TEXT NOT NULL, source TEXT NOT NULL, accounts TEXT NOT NULL,
        time REAL NOT NULL, label TEXT NOT NULL, reason TEXT NOT NULL, log_odds REAL NOT NULL,
        doubt REAL NOT NULL, learned TEXT NOT NULL DEFAULT '',
        place REAL AS (iif(learned = '', doubt, -1e18)),
        name TEXT, senders TEXT NOT NULL, subject TEXT NOT NULL, words TEXT NOT NULL,
        tokenizer_version INTEGER NOT NULL, authentication BLOB NOT NULL, from_fields BLOB NOT NULL,
        tokens BLOB NOT NULL, refs TEXT NOT NULL DEFAULT '', list_address TEXT NOT NULL DEFAULT '',
        message_id TEXT NOT NULL DEFAULT '', unseen TEXT NOT NULL DEFAULT '', UNIQUE (id, user))""",
    # `seq` makes the order total, and the columns after it narrow a list without reading its rows.
    "CREATE INDEX by_time ON messages (time, seq, label)",
    "CREATE INDEX by_place ON messages (place, seq, label, time)",
    "CREATE INDEX users_by_time ON messages (user, time, seq, label) WHERE user <> ''",
    "CREATE INDEX users_by_place ON messages (user, place, seq, label, time) WHERE user <> ''",
    "CREATE INDEX taught ON messages (user, id, learned) WHERE learned <> ''",
    "CREATE INDEX by_list ON messages (list_address) WHERE list_address <> ''",
    "CREATE INDEX nameless ON messages (seq) WHERE name IS NULL",
    "CREATE VIRTUAL TABLE search USING fts5 (words, user, content='', columnsize=0)",
    "INSERT INTO search (search, rank) VALUES ('secure-delete', 1)",
    # The site's rows count everyone's mail. A message stays counted when it expires or is forgotten.
    """CREATE TABLE days (
        user TEXT NOT NULL, day TEXT NOT NULL, label TEXT NOT NULL, learned TEXT NOT NULL,
        messages INTEGER NOT NULL, PRIMARY KEY (user, day, label, learned)) {clustered}""",
    # How far `learned` has been brought up to date: each model's last change, and the last message.
    "CREATE TABLE followed (model TEXT PRIMARY KEY, change INTEGER NOT NULL) {clustered}",
    "CREATE TABLE checked (seq INTEGER NOT NULL)",
    "INSERT INTO checked VALUES (0)",
    # Format 1 had a row for each front end. Keep the last, or the last final one if there is any.
    f"""INSERT INTO messages (
            seq, id, user, source, accounts, time, label, reason, log_odds, doubt, senders, subject, words,
            tokenizer_version, authentication, from_fields, tokens)
        SELECT seq, id, user, source,
            (SELECT coalesce(group_concat(substr(source, 7) || char(10), ''), '') FROM old_messages
                WHERE id = m.id AND user = m.user AND source GLOB 'watch:*'),
            time, label, reason, log_odds, doubt, substr(senders, 1, 1000), subject, substr(words, -1000),
            tokenizer_version, authentication, from_fields, fields
        FROM old_messages m WHERE NOT EXISTS (
            SELECT 1 FROM old_messages other WHERE id = m.id AND iif(m.source IN {PRELIMINARY},
                source NOT IN {PRELIMINARY},
                source NOT IN {PRELIMINARY} AND user = m.user AND seq > m.seq))""",
    "INSERT INTO search (rowid, words, user) SELECT seq, words, hex(user) FROM messages",
    "INSERT INTO days SELECT user, day, label, '', messages FROM old_days",
    """INSERT INTO days
        SELECT iif(site, '', user), date(time, 'unixepoch', 'localtime'), label, '', -1
        FROM old_messages, (SELECT true AS site UNION SELECT false)
        WHERE seq NOT IN (SELECT seq FROM messages) AND (site OR user <> '')
        ON CONFLICT DO UPDATE SET messages = messages - 1""",
    *(f"DROP TABLE old_{name}" for name in ("messages", "days")),
    f"CREATE TRIGGER added AFTER INSERT ON messages BEGIN {_INDEX} {_count('new', 1)} END",
    f"CREATE TRIGGER removed AFTER DELETE ON messages BEGIN {_UNINDEX} END",
    f"CREATE TRIGGER renamed AFTER UPDATE OF words ON messages BEGIN {_UNINDEX} {_INDEX} END",
    f"""CREATE TRIGGER changed AFTER UPDATE OF time, label, learned ON messages BEGIN
        {_count("old", -1)} {_count("new", 1)} END""",
    f"""CREATE TRIGGER superseded AFTER DELETE ON messages WHEN old.source IN {PRELIMINARY}
        AND EXISTS (SELECT 1 FROM messages WHERE id = old.id AND source NOT IN {PRELIMINARY})
        BEGIN {_count("old", -1)} END""",
)

_FORMAT_3 = (
    # Counts and searches now read the messages' own indexes, so they always agree with the lists.
    *(f"DROP TRIGGER {name}" for name in ("added", "removed", "renamed", "changed", "superseded")),
    *(f"DROP TABLE {name}" for name in ("search", "days")),
    *(f"DROP INDEX {name}" for name in ("by_time", "users_by_time", "nameless")),
    # `grounds.py` describes these two. They are empty for a verdict of an earlier format.
    "ALTER TABLE messages ADD COLUMN grounds TEXT NOT NULL DEFAULT ''",
    "ALTER TABLE messages ADD COLUMN ratios BLOB NOT NULL DEFAULT x''",
    "UPDATE messages SET name = display_name(from_fields) WHERE name IS NULL",
    "UPDATE messages SET words = indexed_words(name, senders, subject)",
    "CREATE INDEX by_time ON messages (time, seq, label, learned, words)",
    "CREATE INDEX users_by_time ON messages (user, time, seq, label, learned, words) WHERE user <> ''",
)


def _display_name(from_fields: bytes) -> str:
    """Read the sender's name from the From field, which is all that format 1 kept of it."""
    from email.policy import default

    field = b" ".join(from_fields.partition(b"\n\n")[0].split()).decode(errors="replace")
    try:
        return one_line(default.header_factory("from", field).addresses[0].display_name, 100)
    except Exception:  # the library raises many kinds of error on a malformed field
        return ""


SCHEMA = Schema(
    "history",
    int.from_bytes(b"hamh"),
    (_FORMAT_1, _FORMAT_2, _FORMAT_3),
    functions={"display_name": _display_name, "indexed_words": indexed_words},
)
