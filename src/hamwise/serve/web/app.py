"""Run the routes under uvicorn, on a worker's own event loop."""

import asyncio
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import uvicorn
from anyio.to_thread import current_default_thread_limiter
from starlette.routing import Router
from uvicorn.protocols.http.h11_impl import H11Protocol

from hamwise.filter import Filter
from hamwise.serve.counters import Counters
from hamwise.serve.web import api, ledger, monitoring, overview, pasted, review, senders, sessions, suspects
from hamwise.serve.web.guard import MAX_HEAD_BYTES, Guard

ROUTES = [
    route
    for module in (sessions, review, pasted, overview, ledger, suspects, senders, api, monitoring)
    for route in module.ROUTES
]
_GRACE_SECONDS = 10  # for the requests in hand, once the service is told to stop
_THREADS = 8  # requests worked on at once; few, so that mail still finds a free database connection


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # leave the signals to the worker, which has other listeners to stop


def _protocol(idle_seconds: float) -> type[asyncio.Protocol]:
    class Protocol(H11Protocol):
        def connection_made(self, transport: Any) -> None:
            super().connection_made(transport)
            # asyncio leaves this off for sockets that it did not make, and each answer then waits 40 ms.
            with suppress(OSError):
                transport.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._watch()

        def connection_lost(self, exc: Exception | None) -> None:
            self._watchdog.cancel()
            super().connection_lost(exc)

        def send_400_response(self, msg: str) -> None:
            super().send_400_response(
                f"The request is not well-formed HTTP, or its headers are over {MAX_HEAD_BYTES:,} bytes.\n"
            )

        def _watch(self) -> None:
            """Close the connection if it stays idle. uvicorn waits for ever for a half-sent request."""
            answered = self.cycle if self.cycle and self.cycle.response_complete else None
            self._watchdog = self.loop.call_later(
                idle_seconds, lambda: self.transport.close() if self.cycle is answered else self._watch()
            )

    return Protocol


async def serve(
    spam_filter: Filter, sockets: list[socket.socket], counters: Counters, stopping: asyncio.Event
) -> None:
    limits = spam_filter.settings.service
    current_default_thread_limiter().total_tokens = _THREADS
    config = uvicorn.Config(
        Guard(Router(ROUTES, redirect_slashes=False), spam_filter, counters),
        http=_protocol(limits.idle_seconds),
        limit_concurrency=limits.max_connections + 1,  # uvicorn refuses the one that reaches its limit
        ws="none",
        lifespan="off",
        log_config=None,
        log_level="error",
        access_log=False,  # addresses hold searches and single-use codes
        proxy_headers=False,
        server_header=False,
        h11_max_incomplete_event_size=MAX_HEAD_BYTES,
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    server = _Server(config)
    stop = asyncio.create_task(stopping.wait())
    stop.add_done_callback(lambda _: setattr(server, "should_exit", True))
    try:
        await server.serve(sockets)
    finally:
        stop.cancel()
