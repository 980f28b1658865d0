"""Write a store, or one user's part of it, from one snapshot."""

import os
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import IO, NamedTuple

from hamwise.admin.backup import lines
from hamwise.admin.backup.records import Record, Taught
from hamwise.errors import InputError
from hamwise.filter.core import Filter
from hamwise.store import Model, Transaction, access_keys, owners, senders
from hamwise.values import SITE, Listed


class Exported(NamedTuple):
    lessons: int
    entries: int  # of the sender lists
    access_tokens: int


def export(spam_filter: Filter, file: IO[bytes], tick: Callable[[], object] = lambda: None) -> Exported:
    counts: Counter[type] = Counter()

    def counted(records: Iterator[Record]) -> Iterator[Record]:
        for record in records:
            counts[type(record)] += 1
            tick()
            yield record

    with spam_filter.store.reading() as transaction:
        users = [owner.user for owner in owners.listed(transaction) if spam_filter.user in (SITE, owner.user)]
        if not users:  # or a backup made with the wrong home would replace a good one
            whose = f" of {spam_filter.user}" if spam_filter.user else ""
            raise InputError(f"{spam_filter.store.name} holds nothing{whose}. Check --home and --user.")
        lines.write(file, counted(_records(transaction, users)))
    return Exported(counts[Taught], counts[Listed], counts[access_keys.AccessKey])


@contextmanager
def replacing(path: str) -> Iterator[IO[bytes]]:
    """A file, private to its owner, that takes the place of `path` once it is whole and on disk."""
    try:
        target = _checked_target(path)
        folder = os.path.dirname(target)
        descriptor, partial = tempfile.mkstemp(".partial", "hamwise-export-", folder)
        try:
            with open(descriptor, "wb") as file:
                yield file
                file.flush()
                os.fsync(descriptor)
            os.replace(partial, target)
        finally:
            with suppress(FileNotFoundError):
                os.remove(partial)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another place.") from error


def _checked_target(path: str) -> str:
    """A slip of the hand must not replace a mailbox, or the store itself."""
    if not os.path.basename(path) or (os.path.exists(path) and not os.path.isfile(path)):
        raise InputError(f"{path!r} is not a file. Name one, or - for standard output.")
    if os.path.exists(path) and os.path.getsize(path):
        with open(path, "rb") as file:
            if not lines.is_export(file):
                raise InputError(f"{path} exists and is not an export. Choose another name.")
    return os.path.realpath(path)


def _records(transaction: Transaction, users: list[str]) -> Iterator[Record]:
    for user in users:
        yield from (Taught(user, lesson) for lesson in Model(transaction, user).lessons)
        yield from senders.owned(transaction, user)
    wanted = set(users)
    yield from (token for token in access_keys.every(transaction) if token.owner in wanted)
