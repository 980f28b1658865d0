"""Accept the clients of one protocol, with limits on their number and on how long they may stall."""

import asyncio
import logging
import socket
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

from hamwise.filter import cause_of
from hamwise.limits import KIB
from hamwise.settings.service import Service

Result = TypeVar("Result")

CHUNK_BYTES = 64 * KIB  # read from a client at a time
# When the worker is full or stopping, a client that has kept it waiting for this many seconds is dropped.
# A working client on the same network never pauses for so long.
_STALL_SECONDS = 2.0
_POLL_SECONDS = 0.05  # seconds between checks for a free place, or for the last client to finish

log = logging.getLogger("hamwise")


class Refusal(Exception):
    """A request cannot be served. The client is sent the protocol's code and the text."""

    def __init__(self, code: int, text: str) -> None:
        super().__init__(text)
        self.code = code


class Connection:
    """A client's socket. `receive` and `send` raise TimeoutError once their waits add up to `time_limit`.

    The limit is on the sum, so that a client cannot hold its place by sending a byte now and then.
    """

    def __init__(self, client: socket.socket, time_limit: float) -> None:
        self.socket = client
        self.time_limit = time_limit
        self.has_mail = False  # a message is under way, so a service that is stopping waits for it
        self._waited = 0.0
        self._waiting: tuple[asyncio.Timeout, float] | None = None  # the current wait, and its start

    async def receive(self) -> bytes:
        try:
            data = self.socket.recv(CHUNK_BYTES)
        except BlockingIOError:
            data = await self._wait(asyncio.get_running_loop().sock_recv(self.socket, CHUNK_BYTES))
        if len(data) > CHUNK_BYTES // 4:
            await asyncio.sleep(0)  # let other clients run, as this one may never have to wait
        return data

    async def send(self, data: bytes) -> None:
        try:
            sent = self.socket.send(data)
        except BlockingIOError:
            sent = 0
        if sent < len(data):
            await self._wait(asyncio.get_running_loop().sock_sendall(self.socket, memoryview(data)[sent:]))

    async def refuse(self, reply: bytes) -> None:
        """Send an error, and read on for a moment: closing on unread bytes would hide it from the client."""
        with suppress(OSError):
            self.has_mail = False
            self.start_over(_STALL_SECONDS)
            await self.send(reply)
            self.socket.shutdown(socket.SHUT_WR)
            async with asyncio.timeout(_STALL_SECONDS):
                while await self.receive():
                    pass

    def start_over(self, time_limit: float) -> None:
        """Forget the time waited so far, and set a new limit."""
        self.time_limit, self._waited = time_limit, 0.0

    def overdue(self) -> float:
        """Return by how many seconds the client has stalled too long, or 0 while it is waiting for us."""
        if not self._waiting or self._waiting[0].expired():
            return 0.0
        return max(self._waited + time.monotonic() - self._waiting[1] - _STALL_SECONDS, 0.0)

    def drop_if_overdue(self) -> None:
        """End the current wait with a TimeoutError, if the client has stalled too long."""
        if self._waiting and self.overdue():
            self._waiting[0].reschedule(0)

    async def _wait(self, client: Awaitable[Result]) -> Result:
        since = time.monotonic()
        try:
            async with asyncio.timeout(self.time_limit - self._waited) as timeout:
                self._waiting = timeout, since
                return await client
        finally:
            self._waiting = None
            self._waited += time.monotonic() - since


class Listener:
    """Accepts one protocol's clients in one worker, and runs `handle` for each.

    Clients past `max_connections` wait in the kernel's queue.
    """

    def __init__(
        self,
        name: str,
        sockets: list[socket.socket],
        handle: Callable[[Connection], Awaitable[None]],
        limits: Service,
    ) -> None:
        self._name = name
        self._sockets = list(sockets)
        self._handle = handle
        self._limits = limits
        self._loop = asyncio.get_running_loop()
        self._open: dict[Connection, asyncio.Task[None]] = {}
        self._paused: asyncio.TimerHandle | None = None

    async def serve(self, stopping: asyncio.Event) -> None:
        """Serve clients until `stopping` is set, and then finish the messages that are under way."""
        self._resume()
        await stopping.wait()
        for listener in self._sockets:
            while self._accept(listener):  # clients in the kernel's queue are served too
                pass
        self._pause(0)
        while self._sockets:
            self._sockets.pop().close()
        while self._open:
            for connection in self._open:
                if not connection.has_mail:
                    connection.drop_if_overdue()
            await asyncio.sleep(_POLL_SECONDS)

    def _accept(self, listener: socket.socket) -> bool:
        """Accept one client, if possible. Taking only one leaves the next to whichever worker is free."""
        if len(self._open) >= self._limits.max_connections:
            max(self._open, key=Connection.overdue).drop_if_overdue()
            self._pause(_POLL_SECONDS)
            return False
        try:
            client = listener.accept()[0]
        except (BlockingIOError, ConnectionAbortedError):
            return False
        except OSError as error:
            log.warning("%s cannot accept a client: %s.", self._name, error.strerror)
            self._pause(_STALL_SECONDS)
            return False
        client.setblocking(False)
        connection = Connection(client, self._limits.idle_seconds)
        self._open[connection] = self._loop.create_task(self._serve_client(connection))
        return True

    async def _serve_client(self, connection: Connection) -> None:
        try:
            if connection.socket.family != socket.AF_UNIX:
                with suppress(OSError):
                    connection.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            await self._handle(connection)
        except TimeoutError:
            log.info("%s dropped a client that kept it waiting.", self._name)
        except OSError as error:
            log.info("%s lost a client: %s.", self._name, error.strerror)
        except Exception as error:
            log.error("%s dropped a client. %s", self._name, cause_of(error))
        finally:
            connection.socket.close()
            del self._open[connection]
            if self._paused:
                self._resume()

    def _pause(self, seconds: float) -> None:
        """Accept no clients for this long, or until one finishes."""
        if self._paused:
            self._paused.cancel()
        for listener in self._sockets:
            self._loop.remove_reader(listener)
        self._paused = self._loop.call_later(seconds, self._resume)

    def _resume(self) -> None:
        if self._paused:
            self._paused.cancel()
            self._paused = None
        for listener in self._sockets:
            self._loop.add_reader(listener, self._accept, listener)
