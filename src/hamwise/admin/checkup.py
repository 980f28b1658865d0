"""Check a home and its store for `hamwise doctor`. Nothing here creates or changes either."""

import os
import re
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Literal, NamedTuple

from hamwise.admin import server_names
from hamwise.engines.calibration import OUTDATED
from hamwise.errors import OlderFormatError, StoreError
from hamwise.filter.core import Filter
from hamwise.limits import DAY
from hamwise.settings import SETTINGS_FILE, Settings
from hamwise.store import STORE_FILE, Database, Model, Transaction, open_store
from hamwise.store.databases import upgrade_copies
from hamwise.store.databases.sqlite import HAS_SAFE_WAL, SQLite
from hamwise.store.history import writing as history
from hamwise.store.ledger import owners, senders
from hamwise.store.ledger.audit import Recount
from hamwise.store.ledger.schema import LEDGER
from hamwise.system import WINDOWS, shell_quote
from hamwise.values import SITE, Status
from hamwise.verdict.sender_lists import lists
from hamwise.wording import local_time, too_little_ham

Level = Literal["ok", "warning", "failure"]
Command = Callable[[str, str], str]  # spells out the line to type, given a command's words and its user

QUIET_DAYS = 30  # without a lesson, before a warning: few mailboxes go a month without a mistake
LOPSIDED = 5  # warn if one class has this many times the other's lessons: a folder was likely missed


class Finding(NamedTuple):
    """The result of one check."""

    check: str
    level: Level
    message: str  # unless all is well, it says what to do


def make_read_only(spam_filter: Filter) -> None:
    """Keep a filter that has not been used yet from creating, upgrading or writing to its store."""
    spam_filter.store = open_store(spam_filter.home, spam_filter.settings.store, read_only=True)


def findings(spam_filter: Filter, command: Command) -> Iterator[Finding]:
    """Check the home and the store. Call `make_read_only` first."""
    yield from _permissions(spam_filter.home, spam_filter.settings)
    try:
        status = spam_filter.status()
        yield _store(spam_filter)
        with spam_filter.store.reading() as transaction:
            models = [Model(transaction, name) for name in owners.model_names(transaction)]
            yield from _counts(models, command)
            yield from _weights(models, command)
            yield _balance(status, command)
            yield _last_lesson(max((model.row.learned_at for model in models), default=0), transaction.now())
            yield from _layers(sum(model.name != SITE for model in models), spam_filter.settings)
            yield from _lists(transaction, spam_filter.settings, spam_filter.history.path)
    except OlderFormatError as error:
        advice = f"It is upgraded at its next use, and can be checked then. Run: {command('status', SITE)}"
        yield Finding("store", "warning", f"{error} {advice}")
    except StoreError as error:
        yield Finding("store", "failure", str(error))
    for notice in copy_notices(spam_filter.home):
        yield Finding("upgrade", "ok", notice)
    yield from _history(spam_filter.history.path)
    yield from _sqlite_version()


def copy_notices(home: str) -> list[str]:
    """Return a sentence on each copy of the store that an upgrade has left."""
    copies = upgrade_copies.kept(os.path.join(home, STORE_FILE), len(LEDGER.migrations))
    return [
        f"{path} is the store as it was before its upgrade, with all that was erased since. "
        f"It is deleted after {local_time(expires)}, or you can delete it now."
        for path, expires in copies.items()
    ]


def _permissions(home: str, settings: Settings) -> list[Finding]:
    """Check that the home and its files can be written by their owner, and read by nobody else."""
    if not os.path.isdir(home):
        return []
    if not os.access(home, os.R_OK | os.X_OK):
        return [Finding("permissions", "failure", f"You may not read {home}. Run hamwise as its owner.")]
    paths = [entry.path for entry in os.scandir(home) if entry.name.endswith(".db") and entry.is_file()]
    if WINDOWS:
        return _windows_permissions(home, sorted(paths))
    store, toml = os.path.join(home, STORE_FILE), os.path.join(home, SETTINGS_FILE)
    found: list[tuple[Level, str]] = []
    for path in [home, *sorted(paths)]:
        quoted, facts = shell_quote(path), os.stat(path)
        if not os.access(path, os.W_OK):
            level: Level = "failure" if path in (home, store) and not settings.store else "warning"
            found.append((level, f"You cannot write to {path}. As its owner, run: chmod u+w {quoted}"))
        if facts.st_mode & (stat.S_IRWXG | stat.S_IRWXO):
            found.append(("warning", f"{path} is open to other accounts. Run: chmod go= {quoted}"))
        if facts.st_uid != (owner := os.stat(home).st_uid):
            found.append(
                ("warning", f"{path} has another owner than its folder. Run: chown {owner} {quoted}")
            )
    # Whoever may change the settings chooses the commands that the watcher runs.
    unsafe = 0o066 if re.search(r"//[^/]*:[^/]*@|password=", settings.store) else 0o022
    if os.path.exists(toml) and os.stat(toml).st_mode & unsafe:
        found.append(("warning", f"{toml} is open to other accounts. Run: chmod go= {shell_quote(toml)}"))
    return [Finding("permissions", *item) for item in found or [("ok", f"{home} is private to its owner.")]]


def _windows_permissions(home: str, databases: list[str]) -> list[Finding]:
    """Check the home on Windows, which has no mode bits. A user's profile is private to that user."""
    found: list[tuple[Level, str]] = [
        ("failure", f"{path} is read-only. Run: attrib -r {shell_quote(path)}")
        for path in databases
        if not os.access(path, os.W_OK)
    ]
    if not Path(home).resolve().is_relative_to(profile := Path.home().resolve()):
        found.append(("warning", f"{home} is outside {profile}. Check that other accounts cannot open it."))
    return [Finding("permissions", *item) for item in found or [("ok", f"{home} is in your own profile.")]]


def _store(spam_filter: Filter) -> Finding:
    """Check that SQLite's file is sound, or that PostgreSQL accepts writes."""
    name = spam_filter.store.name
    if not spam_filter.settings.store:
        _check_integrity(spam_filter.store)
        return Finding("store", "ok", f"{name} passes SQLite's integrity check.")
    with spam_filter.store.reading() as transaction:
        [(writable,)] = transaction.rows(
            "SELECT has_table_privilege('lessons', 'INSERT') AND NOT pg_is_in_recovery()"
            " AND current_setting('default_transaction_read_only') = 'off'"
        )
    if writable:
        return Finding("store", "ok", f"{name} answers, and takes lessons.")
    return Finding("store", "failure", f"{name} is read-only. Use the primary server, as the tables' owner.")


def _check_integrity(database: Database) -> None:
    with database.reading() as transaction:
        verdict = transaction.rows("PRAGMA integrity_check(1)")
    if verdict != [("ok",)]:
        raise StoreError(
            f"{database.name} is damaged: it fails SQLite's integrity check. Move it away; import a backup."
        )


def _history(path: str) -> Iterator[Finding]:
    if os.path.exists(path) and os.path.getsize(path):
        try:
            with closing(SQLite(path, history.SCHEMA, read_only=True)) as database:
                _check_integrity(database)
        except OlderFormatError:
            pass  # the next delivery upgrades it
        except StoreError:
            yield Finding("history", "warning", f"{path} cannot be used. Delete it: it holds no lessons.")


def _sqlite_version() -> Iterator[Finding]:
    if not HAS_SAFE_WAL:
        yield Finding(
            "sqlite",
            "warning",
            "This SQLite is older than 3.51.3, so write-ahead logging is off and verdicts wait for lessons. "
            "Install apsw's own wheel, which has a newer one: pip install --force-reinstall apsw",
        )


def _counts(models: list[Model], command: Command) -> list[Finding]:
    """Count each ledger again, and compare that with the stored counts."""
    return [
        Finding("counts", "failure", f"Not as the ledger has it: {wrong}. Run: {command('rebuild', m.name)}")
        for m in models
        if (wrong := ", ".join(Recount(m).differences()))
    ] or [Finding("counts", "ok", f"They agree with the ledger's {sum(m.size for m in models):,} lessons.")]


def _weights(models: list[Model], command: Command) -> list[Finding]:
    advice = "Out of date. Unless a refit is under way, run:"
    is_upgraded = any(model.calibration == OUTDATED for model in models)
    sound = "Those of an earlier release are fitted again when first used." if is_upgraded else "Up to date."
    return [
        Finding("weights", "warning", f"{advice} {command('rebuild', model.name)}")
        for model in models
        if model.needs_refit and model.calibration != OUTDATED
    ] or [Finding("weights", "ok", sound)]


def _balance(status: Status, command: Command) -> Finding:
    """Check that there are enough lessons of each class."""
    train = command("train", status.user)
    has = f"{status.spam:,} spam and {status.ham:,} ham"
    if status.missing:
        flags = " ".join(f"--{label} PATH" for label in status.missing)
        return Finding("balance", "warning", f"{has}: too few to judge by. Run: {train} {flags}")
    if status.missing_ham:
        return Finding(
            "balance", "warning", f"{has}. {too_little_ham(status.missing_ham)} Run: {train} --ham PATH"
        )
    # A user's layer is lopsided by design, and borrows the site's lessons.
    if not status.user and max(status.spam, status.ham) > LOPSIDED * min(status.spam, status.ham):
        scarce = "ham" if status.ham < status.spam else "spam"
        return Finding("balance", "warning", f"{has}: lopsided. Run: {train} --{scarce} PATH")
    return Finding("balance", "ok", f"{has}.")


def _last_lesson(learned_at: float, now: float) -> Finding:
    advice = "Teach it recent mail, and check that corrections reach it."
    if not learned_at:
        return Finding("learning", "warning", "It has never learned. Start with `hamwise train`.")
    when = time.strftime("%Y-%m-%d", time.localtime(learned_at))
    if now - learned_at > QUIET_DAYS * DAY:
        return Finding("learning", "warning", f"The last lesson was on {when}. {advice}")
    return Finding("learning", "ok", f"The last lesson was on {when}.")


def _layers(layers: int, settings: Settings) -> Iterator[Finding]:
    if settings.users.layers and layers >= settings.users.max_layers:
        advice = "Raise `users.max_layers`, or remove some with `hamwise users remove`."
        yield Finding("users", "warning", f"There is no room for a new user's layer. {advice}")


def _lists(transaction: Transaction, settings: Settings, history_path: str) -> Iterator[Finding]:
    """Check that allow entries can count, and suggest the server's name if recent mail shows it."""
    waiting = senders.needing_server(transaction)
    if waiting and not lists.has_server(settings):
        advice = "Set `lists.authserv_id`, or add them again with --unverified."
        yield Finding("lists", "warning", f"Allow entries that no server vouches for: {waiting:,}. {advice}")
    for advice in server_names.suggestions(history_path, settings):
        yield Finding("lists", "warning" if waiting else "ok", advice)
