"""The milter front end: judge each message of an SMTP session, and have the mail server stamp it.

The mail server opens one connection for each SMTP session. `milter_wire.py` has the packets' formats.
"""

import asyncio
import logging
from collections import Counter

from hamwise.mail.stamp import SENT_SEAL, SPAM_FLAG, STAMP
from hamwise.serve import milter_wire as wire
from hamwise.serve.connections import Connection
from hamwise.serve.dispatcher import Dispatcher
from hamwise.serve.envelope import Client, Envelope
from hamwise.serve.spool import Spool
from hamwise.settings.service import Milter
from hamwise.values import Verdict

# Seconds that the mail server may stay silent within a session. It is silent while a sender uploads, and a
# message passes unjudged once the milter hangs up, so this is far longer than any upload.
SESSION_TIMEOUT = 7200.0

_OUR_FIELDS = tuple(name.lower().encode() for name in (STAMP, SPAM_FLAG, SENT_SEAL))

log = logging.getLogger("hamwise")


class _Mail:
    """Collects one message from its packets, in the form in which it will be delivered."""

    def __init__(self, envelope: Envelope, client: Client, room: int) -> None:
        self.envelope = envelope
        self.spool = Spool(room)
        self.forged: Counter[bytes] = Counter()  # how many incoming fields have the names of our stamps
        self._in_header = True
        if client.address:
            self.spool.write(client.received_line())

    def add_field(self, name: bytes, line: bytes) -> None:
        if name in _OUR_FIELDS:
            self.forged[name] += 1  # and left out, so that a flood of them cannot crowd out the real header
        else:
            self.spool.write(line)

    def add_body(self, data: bytes) -> None:
        self.spool.write(b"\r\n" + data if self._in_header else data)
        self._in_header = False


class _Session:
    """The state of one connection from the mail server."""

    def __init__(self, dispatcher: Dispatcher) -> None:
        self.mail: _Mail | None = None
        self._dispatcher = dispatcher
        self._agreed: wire.Agreement | None = None
        self._client = Client()
        self._macros: dict[bytes, bytes] = {}  # they are sent just before the event that they describe

    async def reply(self, command: bytes, data: bytes) -> bytes:
        """Handle one packet, and return the reply to send, which may be empty."""
        settings = self._dispatcher.settings
        if command == b"O":
            options, self._agreed = wire.negotiate(data, quarantine=bool(settings.milter.quarantine_cutoff))
            return options
        if self._agreed is None:
            raise wire.MilterError("it did not begin with an offer")
        macros, self._macros = self._macros, {}
        queue_id = macros.get(b"i", b"").decode(errors="replace")  # maddy sends it first, and Postfix last
        match command, self.mail:
            case b"D", _:  # macros
                self._macros = wire.macros(data)
            case b"C", _:  # connect
                self._client = wire.client(data)
            case b"H", _:  # HELO
                self._client = self._client._replace(helo=wire.first_string(data))
            case b"M", _:  # MAIL FROM
                self.end_mail()
                login = macros.get(b"auth_authen", b"").decode(errors="replace")
                envelope = Envelope(login, wire.mail_address(data), queue_id)
                self.mail = _Mail(envelope, self._client, settings.service.max_message_bytes)
            case b"R", _Mail() as mail:  # RCPT TO
                mail.envelope.add_recipient(wire.mail_address(data))
            case b"L", _Mail() as mail:  # a header field
                mail.add_field(*wire.field(data))
            case b"B", _Mail() as mail:  # a piece of the body
                mail.add_body(data)
            case b"E", _Mail() as mail:  # the end of the message
                mail.add_body(data)
                mail.envelope.queue_id = queue_id or mail.envelope.queue_id
                delivery = await self._dispatcher.receive("milter", mail.spool, mail.envelope)
                self.end_mail()
                edits = wire.restamp(delivery.stamps, mail.forged if self._agreed.may_delete else {})
                return edits + action(delivery.verdict, settings.milter)
            case b"E", None:
                return wire.ACCEPT
            case b"A" | b"K", _:  # the message or the session is given up
                self.end_mail()
        return wire.CONTINUE if command in self._agreed.answered else b""

    def end_mail(self) -> None:
        if self.mail:
            self.mail.spool.close()
        self.mail = None


def action(verdict: Verdict, settings: Milter) -> bytes:
    """Tell the mail server to pass, hold or reject the message. Only spam is ever held or rejected."""
    if verdict.label == "spam":
        if 0 < settings.reject_cutoff <= verdict.probability:
            return wire.REJECT
        if 0 < settings.quarantine_cutoff <= verdict.probability:
            return wire.QUARANTINE + wire.CONTINUE
    return wire.CONTINUE


async def handle_connection(dispatcher: Dispatcher, stopping: asyncio.Event, connection: Connection) -> None:
    """Serve one connection until the mail server ends it, or the service stops between two messages."""
    session, pending = _Session(dispatcher), bytearray()
    try:
        while data := await connection.receive():
            pending += data
            while packet := wire.first_packet(pending):
                command, data, length = packet
                del pending[:length]
                if command == b"Q":
                    return
                if reply := await session.reply(command, data):
                    await connection.send(reply)
                    connection.start_over(SESSION_TIMEOUT)
                if command == b"E":
                    if stopping.is_set():
                        return
                    await asyncio.sleep(0)  # other clients have their turn between two messages
            connection.has_mail = session.mail is not None
    except wire.MilterError as error:
        log.warning("milter dropped a client: %s.", error)
    finally:
        session.end_mail()
