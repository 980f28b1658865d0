"""The process that refits a large model after `hamwise-bogofilter` has returned."""

import fcntl
import os
import sys

from hamwise.cli.bogofilter.lessons import stale_lessons
from hamwise.filter import Filter
from hamwise.filter.training.refitting import refit

LOCK_FILE = "refit.lock"


def catch_up(home: str) -> None:
    """One process does the work for any number of calls; the others leave at once."""
    with Filter(home) as spam_filter:
        # Asked after the lock is given up, so a call that found it held is never left waiting.
        while stale_lessons(spam_filter) is not None:
            with open(os.path.join(home, LOCK_FILE), "a") as lock:
                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    return
                refit(spam_filter.store, spam_filter.model, spam_filter.on_refit)


if __name__ == "__main__":
    catch_up(sys.argv[1])
