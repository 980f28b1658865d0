"""The site's histogram: how many tokens have each pair of counts.

The `bernoulli` engine needs a term for every token that a message lacks. Tokens with the same counts
give the same term, so it reads this table and not the whole vocabulary. It counts only the site's
tokens as absent, so users' layers keep no histogram.
"""

from collections import Counter
from collections.abc import Mapping

from hamwise.store.databases.interface import Transaction
from hamwise.values import ANY_COUNT, RARE_BELOW, Histogram

Counts = tuple[int, int]  # the spam and the ham lessons that have a token


def buckets(spam: int, ham: int) -> tuple[Counts, ...]:
    """Return the rows of the histogram that count a token with these counts."""
    if spam + ham >= RARE_BELOW:
        return (spam, ANY_COUNT), (ANY_COUNT, ham)
    return ((spam, ham),) if spam or ham else ()


class HistogramTable:
    """The stored histogram, read when first needed, and the changes to it that are not yet saved."""

    def __init__(self, sql: Transaction, model: int) -> None:
        self._sql = sql
        self._model = model
        self._stored: Counter[Counts] | None = None
        self._unsaved: Counter[Counts] = Counter()

    def share(self, other: "HistogramTable") -> None:
        """Use what another snapshot of the same version of the model has read."""
        self._stored = other._stored

    def read(self) -> Histogram:
        if self._stored is None:
            rows = self._sql.rows("SELECT spam, ham, tokens FROM histogram WHERE model = ?", self._model)
            self._stored = Counter({(spam, ham): tokens for spam, ham, tokens in rows})
        return self._stored + self._unsaved if self._unsaved else self._stored

    def move(self, changes: Mapping[Counts, int]) -> None:
        """Record how many more tokens have each pair of counts."""
        for counts, tokens in changes.items():
            if tokens:
                for bucket in buckets(*counts):
                    self._unsaved[bucket] = self._unsaved.get(bucket, 0) + tokens

    def save(self, model: int) -> None:
        changes = [(model, *bucket, change) for bucket, change in sorted(self._unsaved.items()) if change]
        self._sql.many(
            "INSERT INTO histogram (model, spam, ham, tokens) VALUES (?, ?, ?, ?)"
            " ON CONFLICT (model, spam, ham) DO UPDATE SET tokens = histogram.tokens + excluded.tokens",
            changes,
        )
        if changes:
            self._sql.rows("DELETE FROM histogram WHERE model = ? AND tokens = 0", model)
        self._stored, self._unsaved = None, Counter()
