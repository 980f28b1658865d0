"""A model's tokens: a cache of their counts and weights, which loads on demand and writes changes back."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import chain, filterfalse, repeat
from typing import Any

from hamwise.store.databases.interface import Transaction
from hamwise.store.ledger.histogram import Counts
from hamwise.values import Label, Lesson

_MAX_SHARED = 150_000  # cached entries that are kept from one transaction to the next: about 20 MB


class TokenTable:
    """The counts and weights of a model's tokens, as far as they have been loaded.

    Read `spam`, `ham`, `mean` and `variance` after `load`. Report any weight that you change to `moved`.

    Each token has two slots for its weight. Verdicts and lessons use the model's current `slot`, while a
    refit fills the other.
    """

    def __init__(self, sql: Transaction, model: int, slot: int) -> None:
        self.spam: Counter[str] = Counter()
        self.ham: Counter[str] = Counter()
        self.mean: dict[str, float] = defaultdict(float)
        self.variance: dict[str, float] = defaultdict(repeat(1.0).__next__)
        self._sql, self._model, self._slot = sql, model, slot
        self._loaded: set[str] = set()
        self._has_all = not model  # a model that is new has no token in the store that is not here
        self._unsaved: set[str] = set()
        # Groups of tokens by label and step. Counting many lessons at once takes one call to the store.
        self._uncounted: dict[tuple[Label, int], list[tuple[str, ...]]] = defaultdict(list)
        self._counts_before: dict[str, Counts] = {}

    def share(self, other: "TokenTable") -> None:
        """Use what another snapshot of the same version of the model has loaded, unless that is too much."""
        tables = other.spam, other.ham, other.mean, other.variance
        if sum(len(table) for table in tables) + len(other._loaded) < _MAX_SHARED:
            self.spam, self.ham, self.mean, self.variance = tables
            self._loaded, self._has_all = other._loaded, other._has_all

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
        if not self._has_all and (wanted := dict.fromkeys(filterfalse(self.mean.__contains__, tokens), 0.0)):
            wanted.update(self._select(f"mean{self._slot}", wanted))
            self.mean.update(wanted)

    def count(self, lesson: Lesson, step: int) -> None:
        """Add a lesson to its tokens' counts, or with a step of -1 take it away."""
        self._uncounted[lesson.label, step] += lesson.groups

    def moved(self, groups: Iterable[Iterable[str]]) -> None:
        """Note that the weights of these tokens have changed, so that `save` writes them."""
        self._unsaved.update(*groups)

    def take_count_changes(self) -> tuple[Iterable[Counts], Iterable[Counts]]:
        """Return the old and the new counts of the tokens that have been counted since the last call."""
        self._update_counts()
        before, self._counts_before = self._counts_before, {}
        return before.values(), self._counts_of(before)

    def save(self, model: int) -> None:
        """Write the changed tokens, and delete those that no lesson has any more."""
        spam, ham, mean, variance = self.spam.get, self.ham.get, self.mean.get, self.variance.get
        rows = [
            (model, t, spam(t, 0), ham(t, 0), mean(t, 0.0), variance(t, 1.0)) for t in sorted(self._unsaved)
        ]
        columns = ("spam", "ham", f"mean{self._slot}", f"variance{self._slot}")
        self._sql.many(
            f"INSERT INTO tokens (model, token, {', '.join(columns)}) VALUES (?, ?, ?, ?, ?, ?)"
            f" ON CONFLICT (model, token) DO UPDATE SET {', '.join(f'{c} = excluded.{c}' for c in columns)}",
            (row for row in rows if row[2] or row[3]),
        )
        if gone := [row[1] for row in rows if not (row[2] or row[3])]:
            self._sql.rows("DELETE FROM tokens WHERE model = ? AND token IN carray(?)", model, gone)
        self._unsaved = set()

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

    def _counts_of(self, tokens: "dict[str, Counts] | set[str]") -> Iterable[Counts]:
        return zip(map(self.spam.get, tokens, repeat(0)), map(self.ham.get, tokens, repeat(0)), strict=True)

    def _update_counts(self) -> None:
        if not self._uncounted:
            return
        due, self._uncounted = self._uncounted, defaultdict(list)
        tallies = {kind: Counter(chain.from_iterable(groups)) for kind, groups in due.items()}
        fresh = set().union(*tallies.values()).difference(self._counts_before)
        self.load(fresh)
        self._counts_before.update(zip(fresh, self._counts_of(fresh), strict=True))
        self._unsaved |= fresh
        for (label, step), tally in tallies.items():
            table = self.spam if label == "spam" else self.ham
            (table.update if step > 0 else table.subtract)(tally)
        for token in chain.from_iterable(tally for (_, step), tally in tallies.items() if step < 0):
            if not (self.spam[token] or self.ham[token]):  # if it comes back, it must start afresh
                self.mean[token], self.variance[token] = 0.0, 1.0
