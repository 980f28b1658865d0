"""Copy a SQLite file before it is migrated, so that there is a way back to the earlier release.

A copy keeps mail that is later forgotten in the store itself, so it is deleted after `KEPT_DAYS`.
"""

import os
import time
from contextlib import closing, suppress

import apsw

from hamwise.errors import StoreError
from hamwise.limits import DAY

KEPT_DAYS = 30  # long enough to see whether a release suits, and within the default `undo_days`


def make(path: str, version: int) -> None:
    """Copy the file, which has this format. The caller holds its write lock, and has changed nothing yet.

    The copy gets its name only once it is whole. A process that is killed leaves a part for the next to
    replace, and no other can be writing that part, because of the lock.
    """
    copy = _path_of(path, version)
    partial = copy + ".partial"
    try:
        with suppress(FileNotFoundError):
            os.remove(partial)
        os.close(os.open(partial, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
        with closing(apsw.Connection(path)) as source, closing(apsw.Connection(partial)) as target:
            target.pragma("journal_mode", "off")
            with target.backup("main", source, "main") as backup:
                backup.step()
        os.replace(partial, copy)
    except (OSError, apsw.FullError, apsw.IOError) as error:
        with suppress(OSError):
            os.remove(partial)
        cause = error.strerror if isinstance(error, OSError) else error
        raise StoreError(
            f"{path} was not upgraded, as it cannot be copied to {copy} first: {cause}. "
            "Check that its folder is writable and has room."
        ) from error


def kept(path: str, version: int) -> dict[str, float]:
    """Return the copies of a file that now has this format, each with the time at which it expires."""
    found = {}
    for copy in (_path_of(path, earlier) for earlier in range(1, version)):
        with suppress(OSError):
            found[copy] = os.path.getmtime(copy) + KEPT_DAYS * DAY
    return found


def delete_expired(path: str, version: int) -> None:
    for copy, expires in kept(path, version).items():
        if expires < time.time():
            with suppress(OSError):
                os.remove(copy)


def _path_of(path: str, version: int) -> str:
    return f"{path}.format-{version}"
