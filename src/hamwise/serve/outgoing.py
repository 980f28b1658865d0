"""Record whom users write to after logging in, so that the answers are known."""

import asyncio
import logging
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

from hamwise.errors import InputError, cause_of
from hamwise.filter import Filter
from hamwise.limits import MAX_HEADER_BYTES
from hamwise.mail.outgoing import read_letter
from hamwise.serve.envelope import Envelope
from hamwise.serve.spool import Spool
from hamwise.values import SITE
from hamwise.verdict.correspondents.recording import answered_message, record_letters

# The mail waits this many seconds for its record, so that an instant answer finds it.
_RECORD_TIMEOUT = 1.0
_MAX_WAITING = 200  # messages, while the store is locked or out of reach; each holds its header in memory

log = logging.getLogger("hamwise")


class Recorder:
    """Writes the records in a thread of its own, so that a locked store holds up no mail for long."""

    def __init__(self, spam_filter: Filter) -> None:
        self._filter = spam_filter
        self._thread = ThreadPoolExecutor(1, "outgoing")
        self._waiting: set[Future[None]] = set()

    async def record(self, mail: Envelope, message: Spool) -> None:
        """Record a message, or log why that failed. This never raises."""
        if not (mail.sender and self._filter.settings.correspondents.enabled):
            return  # automatic replies have no sender
        if len(self._waiting) >= _MAX_WAITING:
            log.warning("A sent message was not recorded, because the store is behind.")
            return
        future = self._thread.submit(self._record, mail, message.read(0, MAX_HEADER_BYTES))
        self._waiting.add(future)
        future.add_done_callback(self._waiting.discard)
        await asyncio.wait([asyncio.wrap_future(future)], timeout=_RECORD_TIMEOUT)

    def _record(self, mail: Envelope, start: bytes) -> None:
        try:
            sent_as = SITE
            with suppress(InputError):
                sent_as = self._filter.for_user(mail.sender).user
            writer = self._filter.for_user(mail.login)
            letter = read_letter(start, mail.recipients)
            if not (letter and record_letters(writer, [letter], sent_as=sent_as)):
                return
            if writer.settings.users.share_reports and (answered := answered_message(writer, letter)):
                writer.learn(answered, "ham", rank="filed", note="answered")
        except Exception as error:
            log.warning("A sent message was not recorded: %s", cause_of(error))
