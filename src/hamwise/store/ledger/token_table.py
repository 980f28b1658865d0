"""A model's tokens: a cache of their counts and weights, which loads on demand and writes changes back."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import chain, filterfalse, repeat
from operator import add, sub
from typing import Any

from hamwise.store.databases.interface import Transaction
from hamwise.store.ledger.histogram import Counts
from hamwise.values import Label, Lesson

_MAX_SHARED = 150_000  # cached entries that are kept from one transaction to the next: about 20 MB
# Reading every mean in order takes about as long as looking up a fifth of them, so that is done once so many
# have been looked up. One message has fewer tokens than the least, and never waits for it.
_SCAN_AFTER_SHARE, _SCAN_AFTER_LEAST = 0.2, 5000


class TokenTable:
    """The counts and weights of a model's tokens, as far as they have been loaded.

    Read `spam`, `ham`, `mean` and `variance` after `load`. Report any weight that you change to `moved`.

    Each token has two slots for its weight. Verdicts and lessons use the model's current `slot`, while a
    refit fills the other.
    """

    def __init__(self, sql: Transaction, model: int, slot: int, size: int) -> None:
        self.spam: Counter[str] = Counter()
        self.ham: Counter[str] = Counter()
        self.mean: dict[str, float] = defaultdict(float)
        self.variance: dict[str, float] = defaultdict(repeat(1.0).__next__)
        self._sql, self._model, self._slot, self._size = sql, model, slot, size
        self._loaded: set[str] = set()
        self._has_all = not model  # a model that is new has no token in the store that is not here
        self._has_all_means = False
        self._counted: set[str] = set()  # tokens whose counts are not saved
        self._moved: set[str] = set()  # tokens whose weights are not saved
        # Groups of tokens by label and step. Counting many lessons at once takes one call to the store.
        self._uncounted: dict[tuple[Label, int], list[tuple[str, ...]]] = defaultdict(list)
        self._count_changes: dict[Counts, int] = defaultdict(int)

    def share(self, other: "TokenTable") -> None:
        """Use what another snapshot of the same version of the model has loaded, unless that is too much."""
        tables = other.spam, other.ham, other.mean, other.variance
        if sum(len(table) for table in tables) + len(other._loaded) < _MAX_SHARED:
            self.spam, self.ham, self.mean, self.variance = tables
            self._loaded, self._has_all = other._loaded, other._has_all
            self._has_all_means = other._has_all_means

    def load(self, tokens: Iterable[str]) -> None:
        """Fetch, in one call, the counts and weights of whichever of these tokens are not yet here."""
        self._update_counts()
        if self._has_all or not (wanted := set(tokens).difference(self._loaded)):
            return
        if rows := self._select(f"spam, ham, mean{self._slot}, variance{self._slot}", wanted):
            found, *columns = zip(*rows, strict=True)
            tables: tuple[dict[str, Any], ...] = (self.spam, self.ham, self.mean, self.variance)
            for table, column in zip(tables, columns, strict=True):
                dict.update(table, zip(found, column, strict=True))
        self._loaded |= wanted  # last, as another thread may share these tables

    def load_all(self) -> None:
        """Fetch the whole vocabulary, after which nothing more has to be asked of the store."""
        self.load(
            token for (token,) in self._sql.rows("SELECT token FROM tokens WHERE model = ?", self._model)
        )
        self._has_all = True

    def load_means(self, tokens: Iterable[str]) -> None:
        """Fetch only the means, at half the cost. They are all that a `tuned` verdict needs."""
        if self._has_all or self._has_all_means:
            return
        if max(_SCAN_AFTER_LEAST, _SCAN_AFTER_SHARE * self._size) < len(self.mean) < _MAX_SHARED - self._size:
            statement = (
                f"SELECT token, mean{self._slot} FROM tokens WHERE model = ? AND mean{self._slot} <> 0"
            )
            self.mean.update(dict(self._sql.rows(statement, self._model)) | self.mean)
            self._has_all_means = True
        elif wanted := dict.fromkeys(filterfalse(self.mean.__contains__, tokens), 0.0):
            wanted.update(self._select(f"mean{self._slot}", wanted))
            self.mean.update(wanted)

    def count(self, lesson: Lesson, step: int) -> None:
        """Add a lesson to its tokens' counts, or with a step of -1 take it away."""
        self._uncounted[lesson.label, step] += lesson.groups

    def moved(self, groups: Iterable[Iterable[str]]) -> None:
        """Note that the weights of these tokens have changed, so that `save` writes them."""
        self._moved.update(*groups)

    def take_count_changes(self) -> dict[Counts, int]:
        """Return how many more tokens have each pair of counts than at the last call."""
        self._update_counts()
        changes, self._count_changes = self._count_changes, defaultdict(int)
        return changes

    def save(self, model: int) -> None:
        """Write the changed tokens, and delete those that no lesson has any more."""
        gone = {token for token in self._moved if not (self.spam[token] or self.ham[token])}
        counts = {"spam": (self.spam, 0), "ham": (self.ham, 0)}
        weights = {f"mean{self._slot}": (self.mean, 0.0), f"variance{self._slot}": (self.variance, 1.0)}
        self._write(model, self._counted - self._moved, counts)
        self._write(model, self._moved - gone, counts | weights)
        if gone:
            self._sql.rows("DELETE FROM tokens WHERE model = ? AND token IN carray(?)", model, sorted(gone))
        self._counted, self._moved = set(), set()

    def with_spare_weights(self) -> list[str]:
        """Return the tokens whose weights in the spare slot are not those of a new token. It is a scan."""
        spare = 1 - self._slot
        statement = f"SELECT token FROM tokens WHERE model = ? AND (mean{spare} <> 0 OR variance{spare} <> 1)"
        return [token for (token,) in self._sql.rows(statement, self._model)]

    def write_spare_weights(self, weights: Iterable[tuple[str, float, float]]) -> None:
        """Write tokens' means and variances to the slot that verdicts do not read."""
        spare = 1 - self._slot
        self._sql.many(
            f"UPDATE tokens SET mean{spare} = ?, variance{spare} = ? WHERE model = ? AND token = ?",
            ((mean, variance, self._model, token) for token, mean, variance in weights),
        )

    def _select(self, columns: str, tokens: Iterable[str]) -> list[Any]:
        statement = f"SELECT token, {columns} FROM tokens WHERE model = ? AND token IN carray(?)"
        return self._sql.rows(statement, self._model, list(tokens))

    def _write(
        self, model: int, tokens: set[str], columns: Mapping[str, tuple[Mapping[str, float], float]]
    ) -> None:
        """Store some columns of these tokens. Each column is given as its values and their default."""
        ordered = sorted(tokens)  # the order of the index, in which the store writes fastest
        values = [map(table.get, ordered, repeat(default)) for table, default in columns.values()]
        self._sql.many(
            f"INSERT INTO tokens (model, token, {', '.join(columns)}) VALUES (?, ?{', ?' * len(columns)})"
            f" ON CONFLICT (model, token) DO UPDATE SET {', '.join(f'{c} = excluded.{c}' for c in columns)}",
            zip(repeat(model), ordered, *values),
        )

    def _update_counts(self) -> None:
        if not self._uncounted:
            return
        due, self._uncounted = self._uncounted, defaultdict(list)
        # Additions come first, so that a count reaches zero only if it stays there.
        for label, step in sorted(due, key=lambda kind: -kind[1]):
            tally = Counter(chain.from_iterable(due[label, step]))
            self.load(tally)
            self._add(tally, label, step)

    def _add(self, tally: Counter[str], label: Label, step: int) -> None:
        """Change the counts under one label. `map` and `zip` keep the work for each token out of Python."""
        own, other = (self.spam, self.ham) if label == "spam" else (self.ham, self.spam)
        before = list(map(own.get, tally, repeat(0)))
        after = list(map(add if step > 0 else sub, before, tally.values()))
        dict.update(own, zip(tally, after, strict=True))
        self._counted.update(tally)
        changes = Counter(zip(before, after, map(other.get, tally, repeat(0)), strict=True))
        for (old, new, rest), tokens in changes.items():
            self._count_changes[(old, rest) if label == "spam" else (rest, old)] -= tokens
            self._count_changes[(new, rest) if label == "spam" else (rest, new)] += tokens
        if step < 0:
            for token in tally:
                if not (own[token] or other[token]):  # if it comes back, it must start afresh
                    self.mean[token], self.variance[token] = 0.0, 1.0
                    self._moved.add(token)
