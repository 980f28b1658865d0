"""Spread work on many messages over all cores, in order, with only a few in memory."""

import gc
import os
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import TypeVar

from hamwise import system
from hamwise.errors import HamwiseError
from hamwise.filter.reading import read
from hamwise.limits import MIB
from hamwise.text import Text
from hamwise.values import Reading

Tag = TypeVar("Tag")
Result = TypeVar("Result")

# A chunk is about a tenth of a second of work. With larger ones a core stands idle at the end.
_CHUNK_MESSAGES, _CHUNK_BYTES = 100, MIB // 2
_CHUNKS_AHEAD = 15  # for each worker: enough to keep it busy while a group of lessons is written
_BYTES_AHEAD = 32 * MIB
_MAX_WORKERS = 16  # the one process that reads the mailbox cannot feed more
_NICENESS = 10  # of a worker: all wait for the parent, so it must not wait for a core
# New objects between two runs of a worker's garbage collector, which would mostly search the reader's caches.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def read_all(messages: Iterable[tuple[bytes | Text, Tag]]) -> Iterator[tuple[Reading, Tag]]:
    """Read messages on all cores, and yield each reading with the tag that its message came with."""
    return in_parallel(_read_chunk, messages)


def in_parallel(
    work: Callable[[list[bytes | Text]], list[Result]], messages: Iterable[tuple[bytes | Text, Tag]]
) -> Iterator[tuple[Result, Tag]]:
    """Apply `work` to chunks of messages in worker processes, and yield each result with its tag.

    `work` must be picklable. If it opens the store, the caller must not: SQLite cannot be forked.
    """
    stopped: list[HamwiseError] = []

    def until_error() -> Iterator[tuple[bytes | Text, Tag]]:
        try:
            yield from messages
        except HamwiseError as error:
            stopped.append(error)

    yield from _results(work, _chunks(until_error()))
    if stopped:  # what was read before it has its results
        raise stopped[0]


def _results(
    work: Callable[[list[bytes | Text]], list[Result]], chunks: Iterator[tuple[list[bytes | Text], list[Tag]]]
) -> Iterator[tuple[Result, Tag]]:
    first = list(islice(chunks, 2))
    cores = system.usable_cores()
    # Wine 8 mishandles the empty messages with which a process pool wakes itself, and any pool hangs.
    if len(first) < 2 or cores == 1 or system.under_wine():
        for raws, tags in chain(first, chunks):
            yield from zip(work(raws), tags, strict=True)
        return

    from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor

    workers = min(cores, _MAX_WORKERS)
    pool = ProcessPoolExecutor(workers, initializer=_follow_parent)
    pending: deque[tuple[Future[list[Result]], list[Tag], int]] = deque()
    try:
        for raws, tags in chain(first, chunks):
            pending.append((pool.submit(work, raws), tags, sum(map(len, raws))))
            while len(pending) > workers * _CHUNKS_AHEAD or sum(size for *_, size in pending) > _BYTES_AHEAD:
                done, done_tags, _ = pending.popleft()
                yield from zip(done.result(), done_tags, strict=True)
        for done, done_tags, _ in pending:
            yield from zip(done.result(), done_tags, strict=True)
    except BrokenExecutor as error:
        raise HamwiseError(
            "A worker process was killed, perhaps for lack of memory. Run the command again."
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


def _read_chunk(raws: list[bytes | Text]) -> list[Reading]:
    """Read messages in a worker. Equal tokens become one object, so that the parent hashes each once."""
    shared: dict[str, str] = {}
    return [
        reading._replace(
            groups=tuple(tuple(map(shared.setdefault, group, group)) for group in reading.groups)
        )
        for reading in map(read, raws)
    ]


def _chunks(messages: Iterable[tuple[bytes | Text, Tag]]) -> Iterator[tuple[list[bytes | Text], list[Tag]]]:
    raws: list[bytes | Text] = []
    tags: list[Tag] = []
    size = 0
    for raw, tag in messages:
        raws.append(raw)
        tags.append(tag)
        size += len(raw)
        if len(raws) == _CHUNK_MESSAGES or size >= _CHUNK_BYTES:
            yield raws, tags
            raws, tags, size = [], [], 0
    if raws:
        yield raws, tags


def _follow_parent() -> None:
    """Set up a worker: it ignores Ctrl-C, yields the processor to its parent, and exits if that dies."""
    import multiprocessing
    import threading

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    threading.Thread(target=wait, daemon=True).start()
