"""The front end for rspamd's protocol: answer the one HTTP request that a client sends on a connection.

`rspamd_wire.py` has what the requests and answers mean.
"""

import json
import logging
import os
import re
from hmac import compare_digest
from http import HTTPStatus

import h11

from hamwise.errors import InputError, SettingsError, StoreError
from hamwise.filter import cause_of
from hamwise.limits import KIB, MAX_MESSAGE_BYTES, MIB
from hamwise.serve import rspamd_wire as wire
from hamwise.serve.connections import Connection, Refusal
from hamwise.serve.dispatcher import Dispatcher
from hamwise.serve.spool import Spool
from hamwise.settings.service import Rspamd
from hamwise.values import Label
from hamwise.wording import printable

MAX_HEAD_BYTES = 256 * KIB  # a request's headers; room for a thousand recipients
MAX_PASSWORD_BYTES = KIB

_LESSONS: dict[bytes, Label] = {b"/learnspam": "spam", b"/learnham": "ham"}
_OWN_RECEIVED_BYTES = KIB  # a Received line that the mail server has already added names the client this soon
# `rspamc -P FILE` sends the file's line end with the password, which would end the headers too soon.
_STRAY_LINE_END = re.compile(rb"\A((?:.+\r\n)+?Password: [^\r\n]*)\n(?=\r\n)")

log = logging.getLogger("hamwise")


def read_password(home: str, settings: Rspamd) -> bytes:
    """Read the password for lessons. Without a `password_file` it is b"", and nobody can teach."""
    if not settings.password_file:
        return b""
    path = os.path.join(home, os.path.expanduser(settings.password_file))
    try:
        with open(path, encoding="utf-8-sig") as file:
            password = file.read(MAX_PASSWORD_BYTES + 1).strip()
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", "it is not UTF-8")
        raise SettingsError(f"Cannot read `rspamd.password_file` {path}: {cause}.") from None
    if not (password.isprintable() and 0 < len(password.encode()) < MAX_PASSWORD_BYTES):
        raise SettingsError(f"`rspamd.password_file` {path} must hold one line: a password of under 1 KiB.")
    return password.encode()


class _Exchange:
    """One request and its answer."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._http = h11.Connection(h11.SERVER, MAX_HEAD_BYTES)

    async def next_event(self) -> object:
        try:
            while (event := self._http.next_event()) is h11.NEED_DATA:
                if self._http.they_are_waiting_for_100_continue:
                    go_on = h11.InformationalResponse(status_code=100, headers=[], reason=b"Continue")
                    await self._connection.send(self._http.send(go_on))
                data, is_head = await self._connection.receive(), self._http.their_state is h11.IDLE
                self._http.receive_data(_STRAY_LINE_END.sub(rb"\1", data) if is_head else data)
        except h11.RemoteProtocolError as error:  # its text quotes the request, which may hold the password
            cause = f"It is cut short, is not HTTP, or has over {MAX_HEAD_BYTES // KIB} KiB of headers."
            raise Refusal(error.error_status_hint, cause) from None
        return event

    async def read_body(self, message: Spool, headers: wire.Headers) -> None:
        """Read the message, and put the mail server's Received line in front unless it has done so itself."""
        if any(wire.header(headers, name) for name in (b"compression", b"content-encoding", b"key", b"file")):
            raise Refusal(415, "Send the message itself as the body, with no compression or encryption.")
        self._connection.has_mail = True
        start, client = b"", wire.client(headers)
        while len(start) < _OWN_RECEIVED_BYTES and (data := await self._next_data()):
            start += data
        if start and client.address not in start[:_OWN_RECEIVED_BYTES]:
            message.write(client.received_line())
        message.write(start)
        while data := await self._next_data():
            message.write(data)
            if message.size > MAX_MESSAGE_BYTES:
                raise Refusal(413, f"A message may have {MAX_MESSAGE_BYTES // MIB} MiB.")
        if self._http.trailing_data[0]:
            raise Refusal(
                400, "The body is longer than its Content-Length, or a header has a line end in it."
            )

    async def _next_data(self) -> bytes:
        event = await self.next_event() if self._http.their_state is h11.SEND_BODY else None
        return bytes(event.data) if isinstance(event, h11.Data) else b""


async def handle_connection(dispatcher: Dispatcher, password: bytes, connection: Connection) -> None:
    """Serve one connection. A request that cannot be served gets an error, and is logged."""
    exchange = _Exchange(connection)
    try:
        if isinstance(request := await exchange.next_event(), h11.Request):
            await connection.send(_response(200, await _answer(dispatcher, password, exchange, request)))
    except Refusal as refusal:
        log.warning("rspamd refused a request: %s", printable(str(refusal)))
        await connection.refuse(_response(refusal.code, {"error": str(refusal)}))


async def _answer(
    dispatcher: Dispatcher, password: bytes, exchange: _Exchange, request: h11.Request
) -> object:
    path, headers = request.target.partition(b"?")[0], list(request.headers)
    if path == b"/ping":
        return b"pong\r\n"
    if path not in (b"/checkv2", *_LESSONS):
        raise Refusal(404, "The only addresses are /checkv2, /learnspam, /learnham and /ping.")
    if request.method != b"POST":
        raise Refusal(405, "Send the message by POST.")
    if label := _LESSONS.get(path):
        _check_password(wire.header(headers, b"password"), password)
    envelope = wire.envelope(headers)
    with Spool(dispatcher.settings.service.max_message_bytes) as message:
        await exchange.read_body(message, headers)
        if not label:
            delivery = await dispatcher.receive("rspamd", message, envelope)
            return wire.check_answer(delivery, dispatcher.settings.rspamd)
        try:
            # A lesson has no sender who logged in, so `rspamc -u` can only mean whose it is.
            await dispatcher.teach("rspamd", message, label, envelope.user or envelope.login)
        except Exception as error:
            codes: dict[type, int] = {StoreError: 503, InputError: 400}
            raise Refusal(codes.get(type(error), 500), cause_of(error)) from error
        return {"success": True}


def _check_password(given: bytes, password: bytes) -> None:
    if not password:
        raise Refusal(403, "Lessons need a password, and the service has no `rspamd.password_file`.")
    if not compare_digest(given, password):
        raise Refusal(401, "Lessons need the right password in the header `Password`.")


def _response(status: int, answer: object) -> bytes:
    is_text = isinstance(answer, bytes)
    body = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
    return (
        f"HTTP/1.1 {status} {HTTPStatus(status).phrase}\r\nConnection: close\r\n"
        f"Content-Length: {len(body)}\r\n"
        f"Content-Type: {'text/plain' if is_text else 'application/json'}\r\n\r\n"
    ).encode() + body
