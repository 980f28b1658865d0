"""Explain a message that hamwise has seen before: as it was judged on delivery, and as it would be today."""

import heapq
import math
from typing import NamedTuple

from hamwise.errors import InputError
from hamwise.filter import Filter
from hamwise.review import messages
from hamwise.review.messages import Entry
from hamwise.review.suspects import reading_of
from hamwise.store import Model
from hamwise.store.ledger import activity
from hamwise.values import SITE, Clue, Explanation, Lesson, Reading
from hamwise.verdict import privacy


class Recalled(NamedTuple):
    """What is kept of a message, in the history or else in the ledger."""

    judge: Filter  # that of the user whose message it is
    reading: Reading
    entry: Entry | None = None
    then: Explanation | None = None  # on delivery. It names no clue; see `with_clues`


def of_entry(spam_filter: Filter, entry: Entry) -> Recalled:
    with messages.recent(spam_filter) as history:
        if not history.get(entry.seq):
            raise InputError("This message has just left the history.")
        reading = history.reading(entry)
        then = history.grounds(entry, reading)
    judge = messages.judge_of(spam_filter, entry)
    if then and judge.model != SITE:
        with judge.store.reading() as sql:
            then = privacy.for_user(then, Model(sql, SITE), Model(sql, judge.model))
    return Recalled(judge, reading, entry, then)


def of_id(spam_filter: Filter, prefix: str) -> Recalled:
    """Find a message by its id, or the start of it. A user finds only that user's own."""
    entries: list[Entry] = []
    if spam_filter.history.days:
        with messages.recent(spam_filter) as history:
            entries = history.starting_with(prefix)
    with spam_filter.store.reading() as sql:
        taught = activity.starting_with(sql, spam_filter.model if spam_filter.user else None, prefix)
        if len({*(entry.id for entry in entries), *(id for _, id in taught)}) > 1:
            raise InputError(f"The ids of several messages start with {prefix}. Give more of the id.")
        if not entries and taught and (lesson := Model(sql, taught[0][0]).lessons.get(taught[0][1])):
            reading = reading_of(lesson)._replace(sender_name=_name_in(lesson))
            return Recalled(spam_filter.for_user(spam_filter.user or taught[0][0]), reading)
    if not entries:
        raise InputError(
            f"{prefix} is no file, and no message in the history or the ledger has that id. "
            "Check --home and --user, or save the message and name its file."
        )
    return of_entry(spam_filter, max(entries, key=lambda entry: entry.time))


def _name_in(lesson: Lesson) -> str:
    """Piece the sender's name together from tokens. A sign's sentence would otherwise say there is none."""
    parts = (token.rpartition(":") for token in lesson.groups[0])
    return " ".join(word for kind, _, word in parts if kind == "from:name")


def with_clues(then: Explanation, today: Explanation, top: int) -> Explanation:
    """Name the `top` strongest clues of a past verdict. Their counts of lessons are taken from `today`."""
    counts = {clue.token: (clue.spam, clue.ham) for clue in today.clues}
    strongest = heapq.nlargest(top, then.log_ratios.items(), key=lambda pair: abs(pair[1]))
    clues = tuple(Clue(token, True, ratio, *counts.get(token, (0, 0))) for token, ratio in strongest)
    log_rest = then.log_rest - math.fsum(clue.log_ratio for clue in clues)
    return then._replace(clues=clues, log_rest=log_rest, rest=then.rest - len(clues))
