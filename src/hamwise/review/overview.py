"""The figures of the overview. None of them takes longer with more mail or a larger vocabulary."""

import heapq
from collections import Counter
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from hamwise.filter.core import Filter
from hamwise.review.messages import recent
from hamwise.store import Model
from hamwise.values import LABELS, Label, every_token, opposite

_DAYS = 14
_SAMPLE = 100  # lessons of each class; their order of identity is as good as random
_CANDIDATES = 200  # tokens of each class whose true counts are looked up
_SMOOTHING = 0.5


class Day(NamedTuple):
    date: date
    ham: int
    unsure: int
    spam: int
    corrections: int

    @property
    def mail(self) -> int:
        return self.ham + self.unsure + self.spam


class Telling(NamedTuple):
    """A token, and the lessons of each class that have it."""

    token: str
    spam: int
    ham: int


def days(spam_filter: Filter) -> list[Day]:
    """Up to today, in the service's time zone."""
    dates = [date.today() - timedelta(ago) for ago in reversed(range(_DAYS))]
    mail = {}
    if spam_filter.history.days:
        with recent(spam_filter) as history:
            mail = history.per_day(dates[0].isoformat())
    with spam_filter.store.reading() as transaction:
        lessons = Model(transaction, spam_filter.model).lessons
        times = lessons.correction_times(datetime.combine(dates[0], time.min).timestamp())
    corrections = Counter(map(date.fromtimestamp, times))
    return [
        Day(
            day,
            ham=mail.get((day.isoformat(), "ham"), 0),
            unsure=mail.get((day.isoformat(), "unsure"), 0),
            spam=mail.get((day.isoformat(), "spam"), 0),
            corrections=corrections[day],
        )
        for day in dates
    ]


def strongest(spam_filter: Filter, limit: int) -> dict[Label, list[Telling]]:
    """The tokens of the caller's own model that are common in one class and rare in the other.

    A token that is common shows in a sample of the lessons, so the vocabulary is not scanned.
    """
    with spam_filter.store.reading() as transaction:
        model = Model(transaction, spam_filter.model)
        sampled: dict[Label, Counter[str]] = {label: Counter() for label in LABELS}
        for label in LABELS:
            for lesson in next(model.lessons.following("", label, _SAMPLE), []):
                sampled[label].update(every_token(lesson.groups))
        candidates = {
            label: _most_lopsided(list(sampled[label]), sampled, label, _CANDIDATES) for label in LABELS
        }
        model.tokens.load([*candidates["ham"], *candidates["spam"]])
    counts: dict[Label, Counter[str]] = {"spam": model.tokens.spam, "ham": model.tokens.ham}
    sizes = {"spam": max(model.spam_lessons, 1), "ham": max(model.ham_lessons, 1)}
    return {
        label: [
            Telling(token, model.tokens.spam[token], model.tokens.ham[token])
            for token in _most_lopsided(candidates[label], counts, label, limit)
            if counts[label][token] / sizes[label] > counts[opposite(label)][token] / sizes[opposite(label)]
        ]
        for label in LABELS
    }


def _most_lopsided(
    tokens: list[str], counts: dict[Label, Counter[str]], label: Label, limit: int
) -> list[str]:
    own, other = counts[label], counts[opposite(label)]
    return heapq.nlargest(limit, tokens, key=lambda token: own[token] / (other.get(token, 0) + _SMOOTHING))
