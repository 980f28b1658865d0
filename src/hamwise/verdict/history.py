"""Record verdicts in the history, for the review page. This never fails or holds up a delivery."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from hamwise.errors import cause_of
from hamwise.scope import Scope
from hamwise.store.history.writing import GROUP, History, Row, to_row
from hamwise.tokens import TOKENIZER_VERSION
from hamwise.values import Explanation, Reading

# A row's `doubt` is how far its score lay inside the unsure band, and orders the review page. This value puts
# last the verdicts that the model did not decide, such as those of a sender list.
_NO_DOUBT = -1e9
_MAX_WAITING = 5000  # ten seconds of a busy worker's mail; past it the oldest go unrecorded
_GATHER_SECONDS = 0.1  # between a service's writes, so that one write takes many verdicts
_EXPIRE_EVERY = 600  # rounds of gathering: a minute


def remember(scope: Scope, reading: Reading, why: Explanation, source: str) -> None:
    """Record a verdict, or silently fail to. `source` names the front end: `milter`, `watch:ACCOUNT`."""
    history, verdict = scope.history, why.verdict
    with suppress(Exception):
        if not history.days:
            history.expire()
            return
        if verdict.reason == "digest":  # or each digest would list the one before
            return
        doubt = _NO_DOUBT
        if verdict.reason in ("model", "untrained"):
            doubt = min(verdict.cutoff - verdict.log_odds, verdict.log_odds - verdict.ham_cutoff)
        row = to_row(reading, why, scope.user, source, doubt, TOKENIZER_VERSION)
        if history.waiting is None:
            history.add_at_once(row)
        else:
            history.waiting.append(row)


@contextmanager
def remembering_in_background(scope: Scope) -> Iterator[None]:
    """Queue the verdicts of a service, and write them several at a time in a thread."""
    import logging
    import threading

    history, stopping = scope.history, threading.Event()
    waiting = history.waiting = deque(maxlen=_MAX_WAITING)

    def work() -> None:
        rounds, reported, last = 0, "", False
        while not last:
            last = stopping.wait(_GATHER_SECONDS)
            try:
                _write(history, waiting)
                if rounds % _EXPIRE_EVERY == 0:
                    reported = ""
                    history.expire()
            except Exception as error:
                if reported != cause_of(error):
                    reported = cause_of(error)
                    logging.getLogger("hamwise").warning("Verdicts are not being remembered: %s", reported)
            rounds += 1

    thread = threading.Thread(target=work, name="history", daemon=True)
    thread.start()
    try:
        yield
    finally:
        history.waiting = None
        stopping.set()
        thread.join(10 * _GATHER_SECONDS)  # a locked file must not hold up the exit


def _write(history: History, waiting: deque[Row]) -> None:
    while waiting:
        history.add([waiting.popleft() for _ in range(min(len(waiting), GROUP))])
