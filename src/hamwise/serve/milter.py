"""The milter front end: judge each message of an SMTP session, and have the mail server stamp it.

The mail server opens one connection for each SMTP session. `milter_wire.py` has the packets' formats.
"""

import asyncio
import logging
from collections import Counter

from hamwise.mail.stamp import SPAM_FLAG, STAMP
from hamwise.serve import milter_wire as wire
from hamwise.serve.connections import Connection
from hamwise.serve.dispatcher import Dispatcher
from hamwise.serve.outgoing import Outgoing
from hamwise.serve.spool import Spool
from hamwise.settings.service import Milter
from hamwise.values import Verdict

# Seconds that the mail server may stay silent within a session. It is silent while a sender uploads, and a
# message passes unjudged once the milter hangs up, so this is far longer than any upload (a judgement).
SESSION_TIMEOUT = 7200.0

_OUR_FIELDS = (STAMP.lower().encode(), SPAM_FLAG.lower().encode())

log = logging.getLogger("hamwise")


class _Mail:
    """Collects one message from its packets, in the form in which it will be delivered."""

    def __init__(self, client: wire.Client, room: int) -> None:
        self.spool = Spool(room)
        self.recipients: set[str] = set()
        self.forged: Counter[bytes] = Counter()  # how many incoming fields have the names of our stamps
        self._in_header = True
        if client.address:
            self.spool.write(wire.received_line(client))

    def add_recipient(self, address: str) -> None:
        if len(self.recipients) < 2:  # all that matters is whether there is a second
            self.recipients.add(address.lower())

    def add_field(self, name: bytes, line: bytes) -> None:
        if name in _OUR_FIELDS:
            self.forged[name] += 1  # and left out, so that a flood of them cannot crowd out the real header
        else:
            self.spool.write(line)

    def add_body(self, data: bytes) -> None:
        self.spool.write(b"\r\n" + data if self._in_header else data)
        self._in_header = False

    @property
    def user(self) -> str:
        """The only recipient, whose model judges the message. With several it is the site's model."""
        return next(iter(self.recipients)) if len(self.recipients) == 1 else ""


class _Session:
    """The state of one connection from the mail server."""

    def __init__(self, dispatcher: Dispatcher) -> None:
        self.mail: _Mail | Outgoing | None = None
        self._dispatcher = dispatcher
        self._answered: frozenset[bytes] | None = None  # the events that need a reply, once agreed
        self._client = wire.Client()
        self._macros: dict[bytes, bytes] = {}  # they are sent just before the event that they describe

    async def reply(self, command: bytes, data: bytes) -> bytes:
        """Handle one packet, and return the reply to send, which may be empty."""
        if command == b"O":
            quarantine = bool(self._dispatcher.settings.milter.quarantine_cutoff)
            options, self._answered = wire.negotiate(data, quarantine=quarantine)
            return options
        if self._answered is None:
            raise wire.MilterError("it did not begin with an offer")
        macros, self._macros = self._macros, {}
        match command, self.mail:
            case b"D", _:  # macros
                self._macros = wire.macros(data)
            case b"C", _:  # connect
                self._client = wire.client(data)
            case b"H", _:  # HELO
                self._client = self._client._replace(helo=wire.first_string(data))
            case b"M", _:  # MAIL FROM
                self.end_mail()
                self.mail = self._new_mail(macros.get(b"{auth_authen}", b""), wire.recipient(data))
                if not self.mail:
                    return wire.ACCEPT
            case b"R", (_Mail() | Outgoing()) as mail:  # RCPT TO
                mail.add_recipient(wire.recipient(data))
            case b"L", (_Mail() | Outgoing()) as mail:  # a header field
                mail.add_field(*wire.field(data))
            case b"B", _Mail() as mail:  # a piece of the body
                mail.add_body(data)
            case b"E", _Mail() as mail:  # the end of the message
                mail.add_body(data)
                return await self._finish(mail, macros.get(b"i", b"").decode(errors="replace"))
            case b"E", Outgoing() as mail:
                await self._dispatcher.outgoing.record(mail)
                self.end_mail()
                return wire.ACCEPT
            case b"E", None:
                return wire.ACCEPT
            case b"A" | b"K", _:  # the message or the session is given up
                self.end_mail()
        return wire.CONTINUE if command in self._answered else b""

    def end_mail(self) -> None:
        if isinstance(self.mail, _Mail):
            self.mail.spool.close()
        self.mail = None

    def _new_mail(self, login: bytes, sender: str) -> _Mail | Outgoing | None:
        """Start to collect a message. Return None for a user's own mail that there is no need to record."""
        settings = self._dispatcher.settings
        if not login:
            return _Mail(self._client, settings.service.max_message_bytes)
        if sender and settings.correspondents.enabled:  # automatic replies have no sender
            return Outgoing(login.decode(errors="replace"), sender)
        return None

    async def _finish(self, mail: _Mail, queue_id: str) -> bytes:
        delivery = await self._dispatcher.judge(
            "milter", mail.spool, mail.user, source="milter", queue_id=queue_id
        )
        self.end_mail()
        return wire.restamp(delivery.stamps, mail.forged) + action(
            delivery.verdict, self._dispatcher.settings.milter
        )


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
