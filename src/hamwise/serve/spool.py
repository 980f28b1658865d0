"""Buffer an incoming message. A large one goes to a temporary file, so memory stays bounded."""

import threading
from tempfile import SpooledTemporaryFile
from typing import Self

from hamwise.limits import MIB

SMALL_BYTES = 1 * MIB  # a message up to this size stays in memory; nearly all mail is smaller


class Spool:
    """Keeps the first `room` bytes written to it, while `size` counts them all. Threads may share `read`."""

    def __init__(self, room: int) -> None:
        self.size = 0
        self._room = room
        self._file = SpooledTemporaryFile(SMALL_BYTES)  # noqa: SIM115 - `close` does it
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def write(self, data: bytes) -> None:
        if self.size < self._room:
            self._file.write(data[: self._room - self.size])
        self.size += len(data)

    def read(self, start: int, most: int) -> bytes:
        with self._lock:
            self._file.seek(start)
            return self._file.read(min(most, self.size))

    def close(self) -> None:
        self._file.close()
