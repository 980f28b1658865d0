"""A worker process, which serves all the protocols on one event loop, with a `Filter` of its own."""

import asyncio
import logging
import signal
import socket
import sys
from collections.abc import Awaitable, Callable, Mapping
from functools import partial

from hamwise.filter import Filter
from hamwise.serve import milter, rspamd, spamd
from hamwise.serve.connections import Connection, Listener
from hamwise.serve.counters import Counters, FrontEnd
from hamwise.serve.dispatcher import Dispatcher
from hamwise.serve.supervisor import GRACE_SECONDS, STOP_SIGNALS
from hamwise.serve.web import serve_http
from hamwise.settings import Settings
from hamwise.verdict.history import remembering_in_background

Sockets = Mapping[FrontEnd, list[socket.socket]]

# How soon a thread must hand over Python's global lock. A verdict releases the lock at every call to the
# store, and while a lesson or refit is computing it would wait the default 5 ms to get it back each time.
_SWITCH_SECONDS = 0.0002

log = logging.getLogger("hamwise")


def work(
    home: str, settings: Settings, password: bytes, sockets: Sockets, metrics: str, number: int, stop: int
) -> None:
    """Serve until a stop signal comes, or the file descriptor `stop` becomes readable.

    `password` is for lessons over rspamd's protocol. `metrics` is the folder for the workers' counts, or ""
    if no HTTP is served and so nobody could read them.
    """
    counters = Counters(metrics, number) if metrics else None
    sys.setswitchinterval(_SWITCH_SECONDS)
    with Filter(home, settings=settings) as spam_filter, remembering_in_background(spam_filter):
        spam_filter.refit_in_background()
        # Not `asyncio.run`, which would wait at the end for threads that are still stuck in the store.
        asyncio.new_event_loop().run_until_complete(_serve(spam_filter, password, sockets, counters, stop))


async def _serve(
    spam_filter: Filter, password: bytes, sockets: Sockets, counters: Counters | None, stop: int
) -> None:
    """Run every front end. After a stop they get `GRACE_SECONDS` to finish the messages under way."""
    loop, stopping = asyncio.get_running_loop(), asyncio.Event()
    grace = asyncio.timeout(None)

    def begin_stopping() -> None:
        if loop.remove_reader(stop):
            grace.reschedule(loop.time() + GRACE_SECONDS)
            stopping.set()

    loop.add_reader(stop, begin_stopping)
    for number in STOP_SIGNALS:
        loop.add_signal_handler(number, begin_stopping)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)

    dispatcher = Dispatcher(spam_filter, counters)
    handlers: dict[FrontEnd, Callable[[Connection], Awaitable[None]]] = {
        "spamd": partial(spamd.handle_connection, dispatcher),
        "milter": partial(milter.handle_connection, dispatcher, stopping),
        "rspamd": partial(rspamd.handle_connection, dispatcher, password),
    }
    front_ends = [
        Listener(name, sockets[name], handle, spam_filter.settings.service).serve(stopping)
        for name, handle in handlers.items()
        if name in sockets
    ]
    if counters:
        front_ends.append(serve_http(spam_filter, sockets["http"], counters, stopping))
    try:
        async with grace:
            await asyncio.gather(*front_ends)
    except TimeoutError:
        log.warning("Some clients had not finished after %.0f seconds, and were dropped.", GRACE_SECONDS)
