"""Put the mail of several mailboxes in the order in which it arrived."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from email.utils import mktime_tz, parsedate_tz
from typing import IO, NamedTuple

from hamwise.errors import HamwiseError
from hamwise.evaluation.trial import Case, require_both_labels
from hamwise.filter.parallel import read_all
from hamwise.mail.header import split_message
from hamwise.text import Text
from hamwise.values import Label, Reading


class _Place(NamedTuple):
    """A message's place in the order. Ties go by its id, a hash that says nothing of label or folder."""

    arrived: int | None
    id: str
    offset: int  # of its tokens in the temporary file
    label: Label


class Timeline(NamedTuple):
    """The messages in order, how many there are, and how many of them have no date."""

    messages: Iterator[tuple[Reading, Case]]
    total: int
    undated: int


def arrival_time(raw: bytes | Text) -> int | None:
    """Return when a message arrived, in seconds since 1970, or None if it has no date.

    The topmost Received field with a date counts, since the user's own server wrote it. The Date field is the
    last resort, as spam often forges it.
    """
    if isinstance(raw, Text):
        return None
    header = split_message(raw, 0, len(raw))[0]
    for text in (*(hop.rpartition(b";")[2] for hop in header.every(b"received")), header.raw(b"date")):
        with suppress(ValueError, OverflowError):
            if parts := parsedate_tz(text.decode("latin-1")):
                return mktime_tz(parts)
    return None


@contextmanager
def in_date_order(messages: Iterable[tuple[bytes | Text, Case]]) -> Iterator[Timeline]:
    """Read the messages and sort them by arrival. Their tokens wait in a temporary file, not in memory."""
    with tempfile.TemporaryFile(prefix="hamwise-") as spool:
        places = []
        for reading, (case, arrived) in read_all((raw, (case, arrival_time(raw))) for raw, case in messages):
            places.append(_Place(arrived, reading.id, spool.tell(), case.label))
            try:
                pickle.dump((reading, case), spool)
                spool.flush()
            except OSError as error:
                raise HamwiseError(
                    f"Cannot write in {tempfile.gettempdir()}: {error.strerror}. Set TMPDIR elsewhere."
                ) from error
        require_both_labels((place.label for place in places), "the mail that was given")
        dated = sorted(place for place in places if place.arrived is not None)
        undated = sorted(place for place in places if place.arrived is None)
        yield Timeline(_unspooled(spool, _interleaved(dated, undated)), len(places), len(undated))


def _interleaved(*runs: list[_Place]) -> list[_Place]:
    """Merge the lists so that each keeps its order and is spread evenly over the result."""
    spread = [((at + 0.5) / len(run), place) for run in runs for at, place in enumerate(run)]
    return [place for _, place in sorted(spread, key=lambda pair: pair[0])]


def _unspooled(spool: IO[bytes], places: list[_Place]) -> Iterator[tuple[Reading, Case]]:
    for place in places:
        spool.seek(place.offset)
        yield pickle.load(spool)
