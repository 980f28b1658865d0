"""Write an export of a store, or of one user's part of it, from one snapshot."""

import os
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import IO, NamedTuple

from hamwise.admin.backup import lines
from hamwise.admin.backup.records import Barred, ChosenLevel, Record, Revoked, Taught
from hamwise.errors import InputError
from hamwise.filter.core import Filter
from hamwise.store import Model, Transaction
from hamwise.store.ledger import access_keys, correspondents, owners, reports, senders
from hamwise.values import SITE, Listed
from hamwise.wording import counted


class Exported(NamedTuple):
    """How many of each thing an export holds."""

    lessons: int
    entries: int  # of the sender lists
    access_tokens: int
    correspondents: int  # addresses, and ids of sent mail


def export(spam_filter: Filter, file: IO[bytes], tick: Callable[[], object] = lambda: None) -> Exported:
    """Write everything, or for a user's filter that user's part. `tick` is called for each record."""
    counts: Counter[type] = Counter()

    def tallied(records: Iterator[Record]) -> Iterator[Record]:
        for record in records:
            counts[type(record)] += 1
            tick()
            yield record

    with spam_filter.store.reading() as transaction:
        users = [owner.user for owner in owners.listed(transaction) if spam_filter.user in (SITE, owner.user)]
        if not users:  # so that a backup made with the wrong home cannot replace a good one
            whose = f" of {spam_filter.user}" if spam_filter.user else ""
            raise InputError(f"{spam_filter.store.name} holds nothing{whose}. Check --home and --user.")
        lines.write(file, tallied(_records(transaction, users, is_whole=spam_filter.user == SITE)))
    return Exported(
        counts[Taught], counts[Listed], counts[access_keys.AccessKey], counts[correspondents.Correspondent]
    )


def export_to(spam_filter: Filter, path: str, tick: Callable[[], object] = lambda: None) -> Exported:
    """Export to a private temporary file, which replaces `path` once it is complete and on disk."""
    try:
        target = _checked_target(path)
        folder = os.path.dirname(target)
        descriptor, partial = tempfile.mkstemp(".partial", "hamwise-export-", folder)
        try:
            with open(descriptor, "wb") as file:
                done = export(spam_filter, file, tick)
                file.flush()
                os.fsync(descriptor)
            _check_not_far_smaller(done, target)
            os.replace(partial, target)
        finally:
            with suppress(FileNotFoundError):
                os.remove(partial)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another place.") from error
    return done


def _check_not_far_smaller(done: Exported, path: str) -> None:
    """Refuse to replace an export that has over twice the lessons: it may be all that is left of them."""
    with suppress(FileNotFoundError), open(path, "rb") as file:
        if (earlier := lines.count_lessons(file)) > 2 * done.lessons:
            raise InputError(
                f"{path} holds {counted(earlier, 'lesson')}, and this export only {done.lessons:,}, so it "
                "was not replaced. If lessons were lost, import it. If not, delete it or choose another name."
            )


def _checked_target(path: str) -> str:
    """Return the real path to write to. Refuse an existing file that is no export, such as a mailbox."""
    if not os.path.basename(path) or (os.path.exists(path) and not os.path.isfile(path)):
        raise InputError(f"{path!r} is not a file. Name one, or - for standard output.")
    if os.path.exists(path) and os.path.getsize(path):
        with open(path, "rb") as file:
            if not lines.is_export(file):
                raise InputError(f"{path} exists and is not an export. Choose another name.")
    return os.path.realpath(path)


def _records(transaction: Transaction, users: list[str], *, is_whole: bool) -> Iterator[Record]:
    """Yield the records. Shared lessons are left out, as they follow from the users' own."""
    for user in users:
        model = Model(transaction, user)
        yield from (Taught(user, lesson) for lesson in model.lessons if lesson.rank != "shared")
        if model.row.level:
            yield ChosenLevel(user, model.row.level)
        yield from senders.owned(transaction, user)
        yield from correspondents.owned(transaction, user)
    wanted = set(users)
    yield from (Barred(user) for user in reports.barred(transaction) if user in wanted)
    yield from (key for key in access_keys.every(transaction) if key.owner in wanted)
    if is_whole:
        yield from (Revoked(SITE, hashed) for hashed in access_keys.revoked(transaction))
