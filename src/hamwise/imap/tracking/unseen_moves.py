"""Infer the moves of mail that came and went between two looks, as while the computer slept.

A folder numbers its messages as they come, so each that has left again leaves a gap in the UIDs. A gap does
not say which message it was. Dates narrow that down: deliveries come in order, and a move keeps the date.

This cannot see a message that is uploaded from a mailbox that is not watched, as that leaves no gap.
Nor do gaps say anything on a server that numbers all of an account's mail in one series.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from hamwise.store.watcher.state import Copy, WatchState

# So many of an account's highest UIDs are looked at, and must change folder so often, to be one series.
_SAMPLE, _LEAST_CHANGES = 200, 5


class _Gap(NamedTuple):
    """Messages that came to the inbox between two dates, and have left it again."""

    earliest: float
    latest: float
    messages: int


def numbers_each_folder(state: WatchState) -> bool:
    """Return False if the UIDs of different folders interleave and never coincide."""
    pairs = list(pairwise(state.highest_uids(_SAMPLE)))
    changes = [(one, other) for (one, here), (other, there) in pairs if here != there]
    return len(changes) < _LEAST_CHANGES or any(one == other for one, other in changes)


def out_of_order(listed: Sequence[Copy]) -> set[Copy]:
    """Return the copies that follow one with a later date. They were moved here, and not delivered."""
    found, latest = set(), -math.inf
    for copy in listed:
        if copy.arrived < latest:
            found.add(copy)
        latest = max(latest, copy.arrived)
    return found


def dragged_to_junk(inbox: Sequence[Copy], uids: range, elsewhere: Collection[Copy]) -> list[Copy]:
    """Return the new mail in Junk that must have passed through the inbox.

    `inbox` is what is left of the inbox's new `uids`, and `elsewhere` is all mail that is new to the watcher
    in other folders. If more of that fits a gap than the gap has room for, some was delivered straight to
    its folder, and nothing is concluded.
    """
    gaps, dates = list(_gaps(inbox, uids)), sorted(copy.arrived for copy in elsewhere)

    def is_accounted_for(copy: Copy) -> bool:
        fitting = [gap for gap in gaps if gap.earliest <= copy.arrived <= gap.latest]
        if not fitting:
            return False
        rivals = bisect_right(dates, fitting[-1].latest) - bisect_left(dates, fitting[0].earliest)
        return rivals <= sum(gap.messages for gap in fitting)

    return [copy for copy in elsewhere if copy.side == "junk" and is_accounted_for(copy)]


def _gaps(listed: Sequence[Copy], uids: range) -> Iterator[_Gap]:
    moved_in = out_of_order(listed)
    earliest, expected = -math.inf, uids.start
    for copy in listed:
        if copy in moved_in:  # it fills a UID, but its date says nothing of when
            expected += 1
            continue
        if copy.uid > expected:
            yield _Gap(earliest, copy.arrived, copy.uid - expected)
        earliest, expected = copy.arrived, copy.uid + 1
    if uids.stop > expected:
        yield _Gap(earliest, math.inf, uids.stop - expected)
