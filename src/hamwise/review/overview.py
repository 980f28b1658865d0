"""The figures of the overview: the mail of each day, and the strongest clues."""

import heapq
from collections import Counter
from datetime import date, timedelta
from typing import NamedTuple

from hamwise.filter.core import Filter
from hamwise.review.messages import recent, span_of
from hamwise.store import Model
from hamwise.store.history.recent import Recent
from hamwise.values import LABELS, Label, every_token, opposite

_MOST_DAYS = 21  # columns that can be read on a phone
_SAMPLE = 100  # lessons of each class; their order of identity is as good as random
_CANDIDATES = 200  # tokens of each class whose true counts are looked up
_SMOOTHING = 0.5  # stands for a count of zero when counts are divided


class Day(NamedTuple):
    """The mail that was delivered on one day, by its verdict, and what has been taught of it since."""

    date: date
    ham: int = 0
    unsure: int = 0
    spam: int = 0
    corrections: int = 0  # lessons that still stand, and differ from the verdict
    missed: int = 0  # called ham or unsure, and taught as spam
    rescued: int = 0  # called spam, and taught as ham
    junked: int = 0  # called spam, and nobody has said otherwise

    @property
    def mail(self) -> int:
        return self.ham + self.unsure + self.spam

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
    """Count the mail of each of the last days, up to today in the time zone of this process."""
    shown = min(spam_filter.history.days, _MOST_DAYS)
    if not shown:
        return [Day(date.today())]
    with recent(spam_filter) as history:
        dates = [date.today() - timedelta(ago) for ago in reversed(range(shown))]
        counts = [(day, history.count(*span_of(day))) for day in dates]
    return [Day(day, *(counted[kind] for kind in Day._fields[1:])) for day, counted in counts]


def is_history_full(spam_filter: Filter) -> bool:
    """Say whether `history.max_messages` has been reached, so that the first days may be counted short."""
    if not spam_filter.history.days:
        return False
    with spam_filter.history.using() as transaction:
        return Recent(transaction, spam_filter.user).span() >= spam_filter.settings.history.max_messages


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
