"""Tell a store that was lost from one that has yet to be made.

A home gets a marker file once it has a store. From then on a missing or empty store is a failure, because
filtering with an empty one would look healthy. If the whole home is lost, nothing here can tell.
"""

import os
from collections.abc import Callable
from contextlib import closing, suppress

import apsw

from hamwise.errors import LostStoreError

MARKER_FILE = "has-store"
_MARKER_TEXT = b"This home has had a store. While this file is here, hamwise refuses to start an empty one.\n"
# Earlier releases left no marker. But these files, by their tables, get a row only while there is a store.
_WITNESSES = {"history.db": "messages", "watch.db": "copies"}


def mark(home: str) -> None:
    """Record that the home has a store. A home that cannot be written goes without, and still filters."""
    with suppress(OSError):
        descriptor = os.open(os.path.join(home, MARKER_FILE), os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600)
        with open(descriptor, "wb") as file:
            file.write(_MARKER_TEXT)


def check(home: str, name: str, is_empty: Callable[[], bool]) -> None:
    """Raise `LostStoreError` if the named store is missing or empty, although the home has had one."""
    # The store is looked at again last, as another process may have just made both it and the marker.
    if is_empty() and (signs := _signs(home)) and is_empty():
        raise LostStoreError(
            f"{name} is missing or empty, but this home has had a store. Put it back, or restore an export "
            f"with `hamwise import FILE`. To start afresh instead, delete {' and '.join(signs)}."
        )


def _signs(home: str) -> list[str]:
    """Return the paths of the files which show that the home has had a store."""
    names = [name for name, table in _WITNESSES.items() if _has_rows(os.path.join(home, name), table)]
    paths = [os.path.join(home, name) for name in (MARKER_FILE, *names)]
    return list(filter(os.path.exists, paths))


def _has_rows(path: str, table: str) -> bool:
    with suppress(apsw.Error), closing(apsw.Connection(path, flags=apsw.SQLITE_OPEN_READWRITE)) as file:
        return bool(file.execute(f"SELECT 1 FROM {table} LIMIT 1").fetchall())
    return False
