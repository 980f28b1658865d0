"""Keep a number of forked workers running, until a signal says to stop."""

import logging
import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from hamwise.filter import cause_of
from hamwise.system import stop_signals

GRACE_SECONDS = 30.0  # to finish the messages under way at a stop; more than the timeout of a verdict
STOP_SIGNALS = stop_signals()

_RESTART_SECONDS = 1.0  # between two starts of a worker, so that one that fails at once does not spin
_EXIT_SECONDS = 5.0  # after the grace, for a worker to exit before it is killed
_POLL_SECONDS = 0.02  # between checks for workers that have exited

log = logging.getLogger("hamwise")


class Supervisor:
    """Forks workers that each call `work(number, stop)`, and replaces any that ends.

    `stop` is a pipe that becomes readable when the supervisor stops or is killed; `work` must then return.
    `work` starts with the stop signals blocked, so that none is lost before it has installed its handlers.
    """

    def __init__(self, work: Callable[[int, int], None]) -> None:
        self._work = work
        self._workers: dict[int, tuple[int, float]] = {}  # by process id: its number, and when it started

    def run(self, count: int, on_ready: Callable[[], None], on_stop: Callable[[], None]) -> None:
        """Keep `count` workers running until a stop signal comes, and then wait for them to exit."""
        awaited = (*STOP_SIGNALS, signal.SIGCHLD)
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, awaited)
        handler = signal.signal(signal.SIGCHLD, lambda *_: None)  # an ignored signal cannot be awaited
        self._stop, self._running = os.pipe()
        try:
            for number in range(count):
                self._start(number)
            on_ready()
            while signal.sigwait(awaited) == signal.SIGCHLD:
                for number, started, status in self._ended():
                    log.error("Worker %d ended %s, and is replaced.", number, _ending(status))
                    time.sleep(max(started + _RESTART_SECONDS - time.monotonic(), 0))
                    self._start(number)
            log.info("Stopping, when the mail in hand is finished.")
        finally:
            os.close(self._running)
            on_stop()
            self._wait_for_workers()
            os.close(self._stop)
            for repeated in signal.sigpending() & {*awaited}:
                signal.sigwait([repeated])
            signal.signal(signal.SIGCHLD, handler)
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def _start(self, number: int) -> None:
        if not (pid := os.fork()):
            self._run_worker(number)
        self._workers[pid] = number, time.monotonic()

    def _run_worker(self, number: int) -> NoReturn:
        status = 1
        try:
            os.close(self._running)
            signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])
            self._work(number, self._stop)
            status = 0
        except BaseException as error:
            log.error("%s", cause_of(error))
        finally:
            os._exit(status)

    def _ended(self) -> list[tuple[int, float, int]]:
        """Collect the workers that have exited. Return each one's number, start time and wait status."""
        found = [os.waitpid(pid, os.WNOHANG) for pid in self._workers]
        return [(*self._workers.pop(pid), status) for pid, status in found if pid]

    def _wait_for_workers(self) -> None:
        deadline = time.monotonic() + GRACE_SECONDS + _EXIT_SECONDS
        while self._workers:
            time.sleep(_POLL_SECONDS)
            self._ended()
            for pid in self._workers if time.monotonic() > deadline else ():
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)


def _ending(status: int) -> str:
    code = os.waitstatus_to_exitcode(status)
    return f"on signal {-code}" if code < 0 else f"with status {code}"
