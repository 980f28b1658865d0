"""The ledger's format. To change it, append a migration: the ones here have run on users' stores."""

from hamwise.store.databases.interface import Schema, Step
from hamwise.store.ledger.reports import drop_shared_lessons

_FORMAT_1 = (
    # `store/ledger/model_row.py` and `store/ledger/refit_claim.py` describe the columns.
    """CREATE TABLE models (
        id {serial}, name {text} NOT NULL UNIQUE,
        spam BIGINT NOT NULL DEFAULT 0, ham BIGINT NOT NULL DEFAULT 0, tokens BIGINT NOT NULL DEFAULT 0,
        seq BIGINT NOT NULL DEFAULT 0, batches BIGINT NOT NULL DEFAULT 0,
        learned_at DOUBLE PRECISION NOT NULL DEFAULT 0,
        stale BIGINT NOT NULL DEFAULT 0, fitted BIGINT NOT NULL DEFAULT 0, slot INTEGER NOT NULL DEFAULT 0,
        claim {text} NOT NULL DEFAULT '', claimed_at DOUBLE PRECISION NOT NULL DEFAULT 0)""",
    """CREATE TABLE tokens (
        model INTEGER NOT NULL, token {text} NOT NULL, spam INTEGER NOT NULL, ham INTEGER NOT NULL,
        mean0 DOUBLE PRECISION NOT NULL DEFAULT 0, variance0 DOUBLE PRECISION NOT NULL DEFAULT 1,
        mean1 DOUBLE PRECISION NOT NULL DEFAULT 0, variance1 DOUBLE PRECISION NOT NULL DEFAULT 1,
        PRIMARY KEY (model, token)) {clustered}""",
    """CREATE TABLE histogram (
        model INTEGER NOT NULL, spam INTEGER NOT NULL, ham INTEGER NOT NULL, tokens BIGINT NOT NULL,
        PRIMARY KEY (model, spam, ham)) {clustered}""",
    """CREATE TABLE lessons (
        model INTEGER NOT NULL, seq BIGINT NOT NULL, id {text} NOT NULL, label {text} NOT NULL,
        rank {text} NOT NULL, time DOUBLE PRECISION NOT NULL, correction INTEGER NOT NULL,
        digest_version INTEGER NOT NULL, tokenizer_version INTEGER NOT NULL, fields {blob} NOT NULL,
        PRIMARY KEY (model, id))""",
    "CREATE INDEX lessons_by_seq ON lessons (model, seq)",
    "CREATE INDEX lessons_to_rehearse ON lessons (model, label, id)",
    "CREATE INDEX lessons_to_evict ON lessons (model, label, correction, time, seq)",
    """CREATE TABLE batches (
        model INTEGER NOT NULL, number BIGINT NOT NULL, time DOUBLE PRECISION NOT NULL, note {text} NOT NULL,
        spam BIGINT NOT NULL DEFAULT 0, ham BIGINT NOT NULL DEFAULT 0, forgotten BIGINT NOT NULL DEFAULT 0,
        undone INTEGER NOT NULL DEFAULT 0, seq BIGINT NOT NULL DEFAULT 0,
        PRIMARY KEY (model, number)) {clustered}""",
    # The lesson as it was before the change; NULL where there was none.
    """CREATE TABLE changes (
        model INTEGER NOT NULL, batch BIGINT NOT NULL, seq BIGINT NOT NULL, id {text} NOT NULL,
        label {text}, rank {text}, time DOUBLE PRECISION, correction INTEGER,
        digest_version INTEGER, tokenizer_version INTEGER, fields {blob},
        PRIMARY KEY (model, id, seq))""",
    "CREATE INDEX changes_by_batch ON changes (model, batch, seq)",
    # An `owner` is a user, or the site for an administrator.
    """CREATE TABLE access_tokens (
        digest {text} PRIMARY KEY, owner {text} NOT NULL, note {text} NOT NULL,
        time DOUBLE PRECISION NOT NULL) {clustered}""",
    """CREATE TABLE senders (
        owner {text} NOT NULL, entry {text} NOT NULL, kind {text} NOT NULL, unverified INTEGER NOT NULL,
        time DOUBLE PRECISION NOT NULL, PRIMARY KEY (owner, entry)) {clustered}""",
    # A browser's session or single-use code counts only while its `token` is in `access_tokens`.
    """CREATE TABLE sessions (
        digest {text} PRIMARY KEY, token {text} NOT NULL, kind {text} NOT NULL,
        expires DOUBLE PRECISION NOT NULL) {clustered}""",
    "CREATE TABLE own_moves (id {text} PRIMARY KEY, expires DOUBLE PRECISION NOT NULL) {clustered}",
)

_FORMAT_2 = (
    "ALTER TABLE batches ADD COLUMN origin {text} NOT NULL DEFAULT ''",
    "CREATE INDEX batches_by_time ON batches (time)",
    # The lesson as it was before its batch was undone; NULL where there was none.
    """CREATE TABLE undone_changes (
        model INTEGER NOT NULL, batch BIGINT NOT NULL, seq BIGINT NOT NULL, id {text} NOT NULL,
        label {text}, rank {text}, time DOUBLE PRECISION, correction INTEGER,
        digest_version INTEGER, tokenizer_version INTEGER, fields {blob},
        PRIMARY KEY (model, batch, seq))""",
    *(
        f"ALTER TABLE {table} ADD COLUMN {column}"
        for table in ("lessons", "changes", "undone_changes")
        for column in ("turn BIGINT DEFAULT 0", "earlier_turn BIGINT", "confirmed INTEGER DEFAULT 0")
    ),
    "ALTER TABLE models ADD COLUMN turns BIGINT NOT NULL DEFAULT 0",
    "ALTER TABLE models ADD COLUMN calibration {text} NOT NULL DEFAULT ''",
    "ALTER TABLE models ADD COLUMN level {text} NOT NULL DEFAULT ''",
    *(f"ALTER TABLE models ADD COLUMN site_{label} BIGINT NOT NULL DEFAULT 0" for label in ("spam", "ham")),
    """UPDATE models SET site_spam = coalesce((SELECT spam FROM models WHERE name = ''), 0),
        site_ham = coalesce((SELECT ham FROM models WHERE name = ''), 0)""",
    """CREATE TABLE suspects (
        model INTEGER NOT NULL, id {text} NOT NULL, score DOUBLE PRECISION NOT NULL,
        set_aside INTEGER NOT NULL, PRIMARY KEY (model, id)) {clustered}""",
    # `store/ledger/correspondents.py` and `store/ledger/reports.py` describe the columns.
    """CREATE TABLE correspondents (
        entry {text} NOT NULL, owner {text} NOT NULL, sent_as {text} NOT NULL, time DOUBLE PRECISION NOT NULL,
        PRIMARY KEY (entry, owner, sent_as)) {clustered}""",
    "CREATE INDEX correspondents_by_time ON correspondents (owner, time)",
    """CREATE TABLE reporters (
        owner {text} PRIMARY KEY, seq BIGINT NOT NULL, sharing INTEGER NOT NULL,
        barred INTEGER NOT NULL) {clustered}""",
    """CREATE TABLE reports (
        owner {text} NOT NULL, id {text} NOT NULL, label {text} NOT NULL, rank {text} NOT NULL,
        time DOUBLE PRECISION NOT NULL, sender {text} NOT NULL, doubt {text} NOT NULL, state {text} NOT NULL,
        PRIMARY KEY (owner, id)) {clustered}""",
    "CREATE INDEX reports_by_sender ON reports (sender, label)",
    "CREATE INDEX reports_shared ON reports (id) WHERE state = 'shared'",
    "CREATE INDEX lessons_shared ON lessons (model, time, id) WHERE rank = 'shared'",
    "CREATE TABLE secret_keys (name {text} PRIMARY KEY, secret {blob} NOT NULL) {clustered}",
)

_FORMAT_3: tuple[Step, ...] = (
    # Reports are shared by other rules. They are worked out again from the users' ledgers.
    drop_shared_lessons,
    *(
        f"UPDATE {table} SET label = NULL, rank = NULL, fields = NULL WHERE rank = 'shared'"
        for table in ("changes", "undone_changes")
    ),
    "UPDATE reporters SET seq = -1, sharing = -1",
    "DROP TABLE reports",
    """CREATE TABLE reports (
        owner {text} NOT NULL, id {text} NOT NULL, time DOUBLE PRECISION NOT NULL, sender {text} NOT NULL,
        hashes {blob} NOT NULL, PRIMARY KEY (owner, id))""",
    "CREATE INDEX reports_by_time ON reports (time, owner, id)",
    """CREATE TABLE report_keys (
        owner {text} NOT NULL, id {text} NOT NULL, key {text} NOT NULL,
        PRIMARY KEY (owner, id, key)) {clustered}""",
    "CREATE INDEX report_keys_by_key ON report_keys (key)",
    """CREATE INDEX tokens_of_kept_senders ON tokens (token)
        WHERE token > 'from:address:' AND token < 'from:address;' AND ham > 0""",
    "CREATE TABLE revoked_keys (digest {text} PRIMARY KEY) {clustered}",
    # `store/ledger/sign_in_tries.py` describes the columns.
    """CREATE TABLE sign_in_tries (
        name {text} NOT NULL, client {text} NOT NULL, time DOUBLE PRECISION NOT NULL)""",
    *(
        f"ALTER TABLE {table} ADD COLUMN {column} {{text}} DEFAULT ''"
        for table in ("lessons", "changes", "undone_changes")
        for column in ("sender", "subject")
    ),
    *(
        f"ALTER TABLE correspondents ADD COLUMN {column} {{text}} NOT NULL DEFAULT ''"
        for column in ("recipients", "junked")
    ),
    "DELETE FROM histogram WHERE model IN (SELECT id FROM models WHERE name <> '')",  # layers keep none
    # The engine has changed. `Refits.finish_upgrade` fits each model again before its first verdict.
    "UPDATE models SET calibration = 'outdated', seq = seq + 1, stale = seq + 1 WHERE spam + ham > 0",
    "UPDATE models SET calibration = '' WHERE spam + ham = 0",
)

LEDGER = Schema("ledger", int.from_bytes(b"hamw"), (_FORMAT_1, _FORMAT_2, _FORMAT_3))
