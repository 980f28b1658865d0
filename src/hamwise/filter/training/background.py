"""Refits for a service, which must not keep a request waiting for one."""

import logging
import queue
import threading
import time

from hamwise.errors import HamwiseError
from hamwise.filter.training.refitting import refit
from hamwise.store import Database

_RETRY_SECONDS = 5.0


class Refits:
    """One at a time, in a thread that does not hold up the exit: the store remembers what is still due."""

    def __init__(self, store: Database) -> None:
        self._store = store
        self._due: queue.SimpleQueue[str] = queue.SimpleQueue()
        threading.Thread(target=self._work, name="refit", daemon=True).start()

    def request(self, name: str) -> None:
        self._due.put(name)

    def _work(self) -> None:
        while True:
            name = self._due.get()
            try:
                refit(self._store, name, lambda: None)
            except HamwiseError as error:
                logging.getLogger("hamwise").warning("A refit failed, and will be tried again: %s", error)
                time.sleep(_RETRY_SECONDS)
                self._due.put(name)
