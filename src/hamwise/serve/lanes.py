"""Judge and teach, with whatever may take long in threads and off the event loop. Count and log each."""

import asyncio
import logging
import time
from concurrent.futures import ThreadPoolExecutor

from hamwise.errors import StoreError
from hamwise.filter import Delivery, Filter, deliver, failure, read
from hamwise.limits import KIB
from hamwise.serve.counters import Counters, FrontEnd
from hamwise.serve.spool import SMALL_BYTES, Spool
from hamwise.values import Label

VERDICT_PATIENCE = 25.0  # seconds; the mail then passes, before the shipped snippets or Exim give up
_SERVER_THREADS = 4  # waits for a database server overlap; on SQLite a second thread only adds contention
# Handing a message to a thread adds a fifth to its cost. So while SQLite answers promptly, which it does
# even during a lesson, the event loop itself judges those that take only milliseconds.
_BRISK_BYTES, _BRISK_SECONDS = 64 * KIB, 0.25

log = logging.getLogger("hamwise")


class Lanes:
    """Lessons and large messages each have a thread, so an ordinary verdict queues behind neither."""

    def __init__(self, spam_filter: Filter, counters: Counters) -> None:
        self.settings = spam_filter.settings
        self._filter = spam_filter
        self._counters = counters
        self._small = ThreadPoolExecutor(_SERVER_THREADS if self.settings.store else 1, "verdict")
        self._large = ThreadPoolExecutor(1, "large")
        self._lessons = ThreadPoolExecutor(1, "lesson")
        self._is_brisk = False

    async def judge(self, front_end: FrontEnd, message: Spool, user: str, queue_id: str = "") -> Delivery:
        """Never raises. A message over the limit is judged by its first part."""
        started, size = time.monotonic(), message.size
        if self._is_brisk and size <= _BRISK_BYTES:
            delivery = self._deliver(front_end, message, user)
        else:
            delivery = await self._deliver_in_thread(front_end, message, user)
        verdict, seconds = delivery.verdict, time.monotonic() - started
        if size <= _BRISK_BYTES:
            self._is_brisk = seconds < _BRISK_SECONDS and not (delivery.cause or self.settings.store)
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

    async def teach(self, message: Spool, label: Label | None, user: str) -> bool:
        """Whether it changed the ledger, which is on disk by then. Without a label it is forgotten."""
        changed = await asyncio.wrap_future(self._lessons.submit(self._teach, message, label, user))
        if changed and label:
            self._counters.lesson("spamd", label)
        return changed

    async def _deliver_in_thread(self, front_end: FrontEnd, message: Spool, user: str) -> Delivery:
        lane = self._small if message.size <= SMALL_BYTES else self._large
        try:
            async with asyncio.timeout(VERDICT_PATIENCE):
                return await asyncio.wrap_future(lane.submit(self._deliver, front_end, message, user))
        except Exception as error:
            late = StoreError(f"{self._filter.store.name} gave no verdict in {VERDICT_PATIENCE:.0f} seconds.")
            cause = late if isinstance(error, TimeoutError) else error
            return failure(cause, spam_flag=self.settings.spam_flag)

    def _deliver(self, front_end: FrontEnd, message: Spool, user: str) -> Delivery:
        return deliver(self._filter, self._first_part(message), user, source=front_end)

    def _teach(self, message: Spool, label: Label | None, user: str) -> bool:
        spam_filter, reading = self._filter.for_user(user), read(self._first_part(message))
        if label:
            change = spam_filter.learn(reading, label, note="spamd", origin="spamd")
        else:
            change = spam_filter.forget(reading, note="spamd", origin="spamd")
        _log_message("spamd", lesson=label or "forget", id=reading.id, batch=change.batch, user=user)
        return bool(change.learned or change.relabelled or change.forgotten)

    def _first_part(self, message: Spool) -> bytes:
        return message.read(0, self.settings.service.max_message_bytes)


def _log_message(front_end: FrontEnd, **facts: object) -> None:
    """A client's words are quoted where they could pass for another fact, or another line."""
    words = (f"{name}={_quoted(str(value))}" for name, value in facts.items() if value)
    log.info("%s %s", front_end, " ".join(words))


def _quoted(text: str) -> str:
    return text if text.isprintable() and " " not in text and "'" not in text else repr(text[:400])
