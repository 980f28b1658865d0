"""Record the mail that users send through the milter after logging in. It is never judged or changed."""

import asyncio
import logging
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

from hamwise.errors import InputError, cause_of
from hamwise.filter import Filter
from hamwise.limits import MAX_HEADER_BYTES
from hamwise.mail.outgoing import MAX_RECIPIENTS, read_letter
from hamwise.values import SITE
from hamwise.verdict.correspondents.recording import answered_message, record_letters

# The mail waits this many seconds for its record, so that an instant answer finds it. A judgement.
_RECORD_TIMEOUT = 1.0
_MAX_WAITING = 200  # messages, while the store is locked or out of reach; a judgement

log = logging.getLogger("hamwise")


class Outgoing:
    """The envelope and the header of one message from a user who has logged in."""

    def __init__(self, login: str, sender: str) -> None:
        self.login, self.sender = login, sender
        self.recipients: list[str] = []
        self.header = bytearray()

    def add_recipient(self, address: str) -> None:
        if len(self.recipients) < MAX_RECIPIENTS:
            self.recipients.append(address)

    def add_field(self, name: bytes, line: bytes) -> None:
        if len(self.header) + len(line) < MAX_HEADER_BYTES:
            self.header += line


class Recorder:
    """Writes the records in a thread of its own, so that a locked store holds up no mail for long."""

    def __init__(self, spam_filter: Filter) -> None:
        self._filter = spam_filter
        self._thread = ThreadPoolExecutor(1, "outgoing")
        self._waiting: set[Future[None]] = set()

    async def record(self, mail: Outgoing) -> None:
        """Record a message, or log why that failed. This never raises."""
        if len(self._waiting) >= _MAX_WAITING:
            log.warning("A sent message was not recorded, because the store is behind.")
            return
        future = self._thread.submit(self._record, mail)
        self._waiting.add(future)
        future.add_done_callback(self._waiting.discard)
        await asyncio.wait([asyncio.wrap_future(future)], timeout=_RECORD_TIMEOUT)

    def _record(self, mail: Outgoing) -> None:
        try:
            sent_as = SITE
            with suppress(InputError):
                sent_as = self._filter.for_user(mail.sender).user
            writer = self._filter.for_user(mail.login)
            letter = read_letter(bytes(mail.header), mail.recipients)
            if not (letter and record_letters(writer, [letter], sent_as=sent_as)):
                return
            if writer.settings.users.share_reports and (answered := answered_message(writer, letter)):
                writer.learn(answered, "ham", rank="filed", note="answered")
        except Exception as error:
            log.warning("A sent message was not recorded: %s", cause_of(error))
