"""Run the verdicts and lessons that the mail protocols ask for, and count and log each.

Whatever may take long runs in a thread, so that the event loop stays free for other clients.
"""

import asyncio
import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from weakref import WeakValueDictionary

from hamwise.errors import InputError, StoreError
from hamwise.filter import Delivery, Filter, deliver, failure, read
from hamwise.limits import KIB
from hamwise.mail.stamp import SENT_SEAL, STAMP, Stamp
from hamwise.serve.counters import Counters, FrontEnd
from hamwise.serve.envelope import Envelope
from hamwise.serve.outgoing import Recorder
from hamwise.serve.spool import SMALL_BYTES, Spool
from hamwise.values import Label
from hamwise.verdict import colleagues

# Seconds after which a message passes, stamped `error`. It is shorter than the timeouts of Exim and of the
# shipped spamc and SpamAssassin snippets, so that they still get an answer.
VERDICT_TIMEOUT = 25.0
# Threads for a PostgreSQL store, where their waits overlap. Each holds a connection while it works, so they
# are few. SQLite gets one of each, as a second would only contend with the first.
_VERDICT_THREADS, _LESSON_THREADS = 4, 8
# Handing a message to a thread adds a fifth to its cost. So on SQLite, where a verdict never waits for a
# lesson, the event loop itself judges messages up to this size, while the last one took less than this time.
_INLINE_BYTES, _INLINE_SECONDS = 64 * KIB, 0.25

log = logging.getLogger("hamwise")


class Dispatcher:
    """Keeps separate threads for ordinary verdicts, large messages and lessons, so that none delays another.

    Lessons for one model take turns, so a model that stays locked ties up only one thread.
    """

    def __init__(self, spam_filter: Filter, counters: Counters | None) -> None:
        self.settings = spam_filter.settings
        self._outgoing = Recorder(spam_filter)
        self._filter = spam_filter
        self._counters = counters
        self._small = ThreadPoolExecutor(_VERDICT_THREADS if self.settings.store else 1, "verdict")
        self._large = ThreadPoolExecutor(1, "large")
        self._lessons = ThreadPoolExecutor(_LESSON_THREADS if self.settings.store else 1, "lesson")
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()  # by model
        self._judges_inline = False

    async def judge(
        self, front_end: FrontEnd, message: Spool, user: str, *, source: str, queue_id: str = ""
    ) -> Delivery:
        """Judge a message for `user`, by its first part if it is over the limit. This never raises.

        `front_end` names the protocol in the log and the metrics, and `source` goes to the history.
        """
        started, size = time.monotonic(), message.size
        if self._judges_inline and size <= _INLINE_BYTES:
            delivery = self._deliver(source, message, user)
        else:
            delivery = await self._in_thread(message, partial(self._deliver, source, message, user))
        verdict, seconds = delivery.verdict, time.monotonic() - started
        if size <= _INLINE_BYTES:
            self._judges_inline = seconds < _INLINE_SECONDS and not (delivery.cause or self.settings.store)
        if self._counters:
            self._counters.verdict(front_end, verdict.label, seconds)
        _log_message(
            front_end,
            verdict=verdict.label,
            probability="" if delivery.cause else f"{verdict.probability:.4f}",
            reason=verdict.reason,
            id=verdict.id,
            bytes=size,
            ms=f"{seconds * 1000:.1f}",
            queue_id=queue_id,
            user=user,
            cause=delivery.cause,
        )
        return delivery

    async def receive(self, front_end: FrontEnd, message: Spool, envelope: Envelope) -> Delivery:
        """Answer a mail server that is receiving a message: judge it, or seal it if its sender logged in."""
        if not envelope.login:
            # The history replaces a verdict from these sources with the one given at delivery.
            source = "milter" if front_end == "milter" else "smtp"
            return await self.judge(
                front_end, message, envelope.user, source=source, queue_id=envelope.queue_id
            )
        await self._outgoing.record(envelope, message)
        delivery = await self._in_thread(message, partial(self._seal, message, envelope.user))
        _log_message(front_end, sent_by=envelope.login, queue_id=envelope.queue_id, cause=delivery.cause)
        return delivery._replace(stamps=_sealed_with(None)) if delivery.cause else delivery

    async def teach(self, front_end: FrontEnd, message: Spool, label: Label | None, user: str) -> bool:
        """Learn a message, or forget it if `label` is None. Return whether that changed the ledger.

        The change is on disk when this returns.
        """
        if not 0 < message.size <= self.settings.service.max_message_bytes:
            raise InputError("The message is empty, or larger than `service.max_message_bytes`.")
        async with self._turns.setdefault(self._filter.for_user(user).model, asyncio.Lock()):
            lesson = self._lessons.submit(self._teach, front_end, message, label, user)
            changed = await asyncio.wrap_future(lesson)
        if changed and label and self._counters:
            self._counters.lesson(front_end, label)
        return changed

    async def _in_thread(self, message: Spool, work: Callable[[], Delivery]) -> Delivery:
        threads = self._small if message.size <= SMALL_BYTES else self._large
        try:
            async with asyncio.timeout(VERDICT_TIMEOUT):
                return await asyncio.wrap_future(threads.submit(work))
        except Exception as error:
            late = StoreError(f"{self._filter.store.name} gave no verdict in {VERDICT_TIMEOUT:.0f} seconds.")
            cause = late if isinstance(error, TimeoutError) else error
            return failure(cause, self.settings)

    def _deliver(self, source: str, message: Spool, user: str) -> Delivery:
        return deliver(self._filter, self._first_part(message), user, source=source)

    def _seal(self, message: Spool, user: str) -> Delivery:
        """Seal a user's own message, or stamp it as spam if its one recipient has blocked the sender.

        The recipient may be outside the site, so no history is kept and the site's block list is left out.
        """
        raw = self._first_part(message)
        theirs = deliver(self._filter, raw, user, source=None)
        if theirs.verdict.reason == "block" and self._filter.classify(raw).reason != "block":
            return theirs
        verdict = theirs.verdict._replace(label="ham", reason="colleague")
        return Delivery(verdict, _sealed_with(colleagues.seal(self._filter.store, raw)))

    def _teach(self, front_end: FrontEnd, message: Spool, label: Label | None, user: str) -> bool:
        # To the ledger, both protocols are one origin: a mail server's rule that saw a user move a message.
        spam_filter, reading = self._filter.for_user(user), read(self._first_part(message))
        if label:
            change = spam_filter.learn(reading, label, note=front_end, origin="spamd")
        else:
            change = spam_filter.forget(reading, note=front_end, origin="spamd")
        _log_message(front_end, lesson=label or "forget", id=reading.id, batch=change.batch, user=user)
        return bool(change.learned or change.relabelled or change.forgotten)

    def _first_part(self, message: Spool) -> bytes:
        return message.read(0, self.settings.service.max_message_bytes)


def _sealed_with(seal: str | None) -> list[Stamp]:
    """Return the fields for a user's own message. It loses any old stamp, which would void the seal."""
    return [(STAMP, None), (SENT_SEAL, seal)]


def _log_message(front_end: FrontEnd, **facts: object) -> None:
    """Log one line of `name=value` pairs, leaving out those that are empty."""
    words = (f"{name}={_quoted(str(value))}" for name, value in facts.items() if value)
    log.info("%s %s", front_end, " ".join(words))


def _quoted(text: str) -> str:
    """Quote a value if it could otherwise pass for another pair or another line. Clients choose some."""
    return text if text.isprintable() and " " not in text and "'" not in text else repr(text[:400])
