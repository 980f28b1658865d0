"""The spamd front end: answer the one request that a client, such as spamc or Exim, sends on a connection.

`spamd_wire.py` has the formats of the requests and replies.
"""

import asyncio
import ipaddress
import logging
import os
import socket
import stat
import zlib

from hamwise.errors import InputError, StoreError
from hamwise.filter import Delivery, cause_of
from hamwise.limits import MAX_HEADER_SEARCH_BYTES, MAX_MESSAGE_BYTES
from hamwise.mail.stamp import SENT_SEAL, stamp
from hamwise.serve import spamd_wire as wire
from hamwise.serve.connections import CHUNK_BYTES, Connection, Refusal
from hamwise.serve.dispatcher import Dispatcher
from hamwise.serve.envelope import Envelope
from hamwise.serve.spamd_wire import Request
from hamwise.serve.spool import SMALL_BYTES, Spool
from hamwise.wording import printable

log = logging.getLogger("hamwise")


async def handle_connection(dispatcher: Dispatcher, connection: Connection) -> None:
    """Serve one connection. A request that cannot be served gets an error reply, and is logged."""
    try:
        await _answer(dispatcher, connection)
    except Refusal as refusal:
        log.warning("spamd refused a request: %s", printable(str(refusal)))
        await connection.refuse(wire.refusal_reply(refusal))


async def _answer(dispatcher: Dispatcher, connection: Connection) -> None:
    data = b""
    while not (head := wire.parse_request(data)):
        if not (more := await connection.receive()):
            if data:
                raise Refusal(wire.PROTOCOL, "The request ends too soon.")
            return
        data += more
    request, start = head
    if request.verb == "PING":
        await connection.send(wire.PONG)
    if request.verb in ("PING", "SKIP"):
        return
    connection.has_mail = True
    room = dispatcher.settings.service.max_message_bytes
    with Spool(MAX_MESSAGE_BYTES if request.verb in ("PROCESS", "HEADERS") else room) as message:
        await _receive(connection, request, data[start:], message)
        if request.verb == "TELL":
            await connection.send(
                wire.tell_reply(request, await _tell(dispatcher, connection, request, message))
            )
            return
        if request.user == wire.LOGGED_IN and request.is_from_mail_server:
            sent = await dispatcher.receive("spamd", message, Envelope(login="unnamed", sender=""))
            await connection.send(
                wire.summary_reply(request, sent.verdict, dict(sent.stamps)[SENT_SEAL] or "none")
            )
            return
        # The history replaces an `smtp` verdict with the one that the message gets at delivery.
        source = "smtp" if request.is_from_mail_server else "spamd"
        delivery = await dispatcher.judge("spamd", message, request.user, source=source)
        if request.verb in ("PROCESS", "HEADERS"):
            await _send_stamped(connection, request, message, delivery)
        else:
            await connection.send(wire.summary_reply(request, delivery.verdict, delivery.stamps[0][1] or ""))


async def _receive(connection: Connection, request: Request, data: bytes, message: Spool) -> None:
    """Read the request's message into `message`. `data` is what came together with the request's lines.

    A message of another length than was announced is refused, because the client replaces its copy with
    the reply, and would lose part of it.
    """
    inflater = zlib.decompressobj() if request.compressed else None
    received = 0
    while True:
        if request.length is not None:
            data, surplus = data[: request.length - received], data[request.length - received :]
            if surplus.strip(b"\r\n"):
                raise Refusal(wire.PROTOCOL, "The message is longer than its Content-length.")
        received += len(data)
        if inflater:
            await _inflate(inflater, data, message)
        else:
            message.write(data)
        wire.check_size(max(message.size, received))
        if received == request.length or not (data := await connection.receive()):
            break
    if received < (request.length or 0) or (inflater and not inflater.eof):
        raise Refusal(wire.PROTOCOL, "The message ends too soon.")


async def _inflate(inflater: "zlib._Decompress", data: bytes, message: Spool) -> None:
    """Decompress `data` into `message` in small pieces, so that the size limit stops a zlib bomb early."""
    try:
        while piece := inflater.decompress(data, CHUNK_BYTES):
            message.write(piece)
            wire.check_size(message.size)
            data = inflater.unconsumed_tail
            await asyncio.sleep(0)
    except zlib.error:
        raise Refusal(wire.DATAERR, "The message is not a zlib stream.") from None
    if inflater.unused_data:
        raise Refusal(wire.DATAERR, "The message goes on after its zlib stream.")


async def _send_stamped(connection: Connection, request: Request, message: Spool, delivery: Delivery) -> None:
    """Send the stamped message, or for HEADERS only its header. The body is copied unchanged."""

    def stamped_header() -> tuple[bytes, int]:
        raw = message.read(0, MAX_HEADER_SEARCH_BYTES + CHUNK_BYTES)
        length = wire.header_length(raw)
        if request.verb == "HEADERS" and length == len(raw) < message.size:
            raise Refusal(wire.DATAERR, "The message's header does not end.")
        return stamp(raw[:length], delivery.stamps), length

    header, at = stamped_header() if message.size <= SMALL_BYTES else await asyncio.to_thread(stamped_header)
    end = message.size if request.verb == "PROCESS" else at
    reply = wire.message_reply(request, delivery.verdict, len(header) + end - at) + header
    for start in range(at, end, SMALL_BYTES):
        await connection.send(reply + message.read(start, SMALL_BYTES))
        reply = b""
    if reply:
        await connection.send(reply)


async def _tell(dispatcher: Dispatcher, connection: Connection, request: Request, message: Spool) -> bool:
    """Learn or forget the message, and return whether that changed the ledger."""
    if not _may_teach(connection.socket, dispatcher.settings.spamd.learn_from):
        raise Refusal(
            wire.NOPERM,
            "Lessons are taken only on a Unix socket that is closed to others, or from `spamd.learn_from`.",
        )
    if not (request.label or request.forget):
        return False
    try:
        return await dispatcher.teach("spamd", message, request.label, request.user)
    except Exception as error:
        codes: dict[type, int] = {StoreError: wire.TEMPFAIL, InputError: wire.DATAERR}
        raise Refusal(codes.get(type(error), wire.SOFTWARE), cause_of(error)) from error


def _may_teach(client: socket.socket, learn_from: tuple[str, ...]) -> bool:
    """Whether the client is on a Unix socket that is closed to others, or at an address in `learn_from`.

    The protocol has no authentication, so whoever passes this check can teach in any user's name.
    """
    if client.family == socket.AF_UNIX:
        return not os.stat(client.getsockname()).st_mode & stat.S_IWOTH
    peer = ipaddress.ip_address(client.getpeername()[0])
    return any(peer in ipaddress.ip_network(network, strict=False) for network in learn_from)
