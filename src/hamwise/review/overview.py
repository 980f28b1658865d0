"""The figures of the overview. None of them takes longer with more mail or a larger vocabulary."""

import heapq
from collections import Counter, defaultdict
from datetime import date, timedelta
from typing import NamedTuple

from hamwise.filter.core import Filter
from hamwise.review.messages import recent
from hamwise.store import Model
from hamwise.values import LABELS, Label, every_token, opposite

_MOST_DAYS = 21  # columns that can be read on a phone
_SAMPLE = 100  # lessons of each class; their order of identity is as good as random
_CANDIDATES = 200  # tokens of each class whose true counts are looked up
_SMOOTHING = 0.5  # stands for a count of zero when counts are divided


class Day(NamedTuple):
    """The mail that was delivered on one day, by its verdict, and what has been taught of it since."""

    date: date
    ham: int
    unsure: int
    spam: int
    corrections: int  # lessons that still stand, and differ from the verdict
    missed: int  # called ham or unsure, and taught as spam
    rescued: int  # called spam, and taught as ham

    @property
    def mail(self) -> int:
        return self.ham + self.unsure + self.spam

    @property
    def junked(self) -> int:
        """Called spam, and nobody has said otherwise."""
        return self.spam - self.rescued

    @property
    def cleared(self) -> int:
        """Called unsure, and taught as ham."""
        return self.corrections - self.missed - self.rescued


class TokenCounts(NamedTuple):
    """A token, and how many lessons of each class have it."""

    token: str
    spam: int
    ham: int


def days(spam_filter: Filter) -> list[Day]:
    """Count the mail of each of the last days, up to today in the service's time zone."""
    shown = min(spam_filter.history.days, _MOST_DAYS)
    dates = [date.today() - timedelta(ago) for ago in reversed(range(max(shown, 1)))]
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    if shown:
        with recent(spam_filter) as history:
            for day, label, learned, messages in history.per_day(dates[0].isoformat()):
                counts[day][label] += messages
                if learned and learned != label:
                    counts[day]["corrections"] += messages
                    counts[day]["missed"] += messages * (learned == "spam")
                    counts[day]["rescued"] += messages * (label == "spam")
    return [Day(day, *(counts[day.isoformat()][name] for name in Day._fields[1:])) for day in dates]


def strongest(spam_filter: Filter, limit: int) -> dict[Label, list[TokenCounts]]:
    """Find the tokens of the caller's own model that are common in one class and rare in the other.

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
            TokenCounts(token, model.tokens.spam[token], model.tokens.ham[token])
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
