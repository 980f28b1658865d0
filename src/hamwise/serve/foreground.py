"""Serve HTTP from this one process, with no workers. `review` does so, and `serve` does on Windows."""

import asyncio
import signal
import socket
from collections.abc import Callable

from hamwise.filter import Filter
from hamwise.serve.counters import Counters
from hamwise.serve.web import serve_http
from hamwise.system import stop_signals


def serve_until_stopped(
    spam_filter: Filter, sockets: list[socket.socket], on_ready: Callable[[], object]
) -> None:
    """Answer on these listening sockets until Ctrl+C or another stop signal. Call it from the main thread.

    `on_ready` is called once such a signal would end the service cleanly.
    """

    async def serve() -> None:
        loop, stopping = asyncio.get_running_loop(), asyncio.Event()
        # The event loop's own `add_signal_handler` does not exist on Windows.
        earlier = {
            number: signal.signal(number, lambda *_: loop.call_soon_threadsafe(stopping.set))
            for number in stop_signals()
        }
        try:
            on_ready()
            await serve_http(spam_filter, sockets, Counters(), stopping)
        finally:
            for number, handler in earlier.items():
                signal.signal(number, handler)

    asyncio.run(serve())
