"""One model as one transaction sees it: a working copy that loads tokens on demand, and writes them back."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import chain, filterfalse, repeat
from typing import Any

from hamwise.store.database import Transaction
from hamwise.store.lessons import COLUMNS, Lessons, to_row
from hamwise.values import ANY_COUNT, RARE_BELOW, SITE, Histogram, Lesson, every_token

_STATE = (
    "spam",
    "ham",
    "tokens",
    "seq",
    "batches",
    "learned_at",
    "stale",
    "fitted",
    "slot",
    "claim",
    "claimed_at",
)
_MAX_REUSED = 150_000  # entries kept between verdicts: about 20 MB


def buckets(spam: int, ham: int) -> tuple[tuple[int, int], ...]:
    """Where a token with these counts stands in the histogram."""
    if spam + ham >= RARE_BELOW:
        return (spam, ANY_COUNT), (ANY_COUNT, ham)
    return ((spam, ham),) if spam or ham else ()


class Model:
    """`store/schema.py` says what the numbers mean. A model that has no row yet is empty, and its id is 0."""

    def __init__(self, transaction: Transaction, name: str) -> None:
        self.sql = transaction
        self.name = name
        rows = transaction.rows(f"SELECT id, {', '.join(_STATE)} FROM models WHERE name = ?", name)
        row = rows[0] if rows else (0, 0, 0, 0, 0, 0, 0.0, 0, 0, 0, "", 0.0)
        self.id: int = row[0]
        self.spam_lessons: int = row[1]
        self.ham_lessons: int = row[2]
        self.tokens: int = row[3]
        self.seq: int = row[4]
        self.batches: int = row[5]
        self.learned_at: float = row[6]
        self.stale: int = row[7]
        self.fitted: int = row[8]
        self.slot: int = row[9]
        self.claim: str = row[10]
        self.claimed_at: float = row[11]
        self._version = self._row()

        self.spam: Counter[str] = Counter()
        self.ham: Counter[str] = Counter()
        self.mean: dict[str, float] = defaultdict(float)
        self.variance: dict[str, float] = defaultdict(repeat(1.0).__next__)
        self.changed: set[str] = set()  # tokens to write back; whoever moves a weight adds to it
        self._loaded: set[str] = set()
        self._is_new = not self.id  # so the store has no token that is not here
        # TokenGroups by label and step: counting many at once takes one call to the store.
        self._uncounted: dict[tuple[str, int], list[tuple[str, ...]]] = defaultdict(list)
        self._before: dict[str, tuple[int, int]] = {}  # counts that the histogram still goes by
        self._histogram: Counter[tuple[int, int]] | None = None
        self._shifts: Counter[tuple[int, int]] = Counter()

    @property
    def lessons(self) -> Lessons:
        return Lessons(self.sql, self.id)

    @property
    def size(self) -> int:
        return self.spam_lessons + self.ham_lessons

    @property
    def needs_refit(self) -> bool:
        return self.fitted < self.stale

    @staticmethod
    def count_users(transaction: Transaction) -> int:
        """For a writer. No other adds a user until it ends."""
        transaction.lock("\nusers")  # no model has this name
        return int(transaction.rows("SELECT count(*) FROM models WHERE name <> ?", SITE)[0][0])

    def create(self) -> None:
        [(self.id,)] = self.sql.rows("INSERT INTO models (name) VALUES (?) RETURNING id", self.name)

    def load(self, tokens: Iterable[str]) -> None:
        """Fetch, in one call, the counts and weights of whichever of these tokens are not yet here."""
        self._count()
        if self._is_new or not (wanted := set(tokens).difference(self._loaded)):
            return
        statement = f"SELECT token, spam, ham, mean{self.slot}, variance{self.slot} FROM tokens"
        if rows := self.sql.rows(
            statement + " WHERE model = ? AND token IN carray(?)", self.id, list(wanted)
        ):
            found, *columns = zip(*rows, strict=True)
            tables: tuple[dict[str, Any], ...] = (self.spam, self.ham, self.mean, self.variance)
            for table, column in zip(tables, columns, strict=True):
                dict.update(table, zip(found, column, strict=True))
        self._loaded |= wanted  # last, as another thread may share these tables

    def load_means(self, tokens: Iterable[str]) -> None:
        """Like `load`, but only what the tuned engine needs for a verdict, at half the cost."""
        if not self._is_new and (wanted := dict.fromkeys(filterfalse(self.mean.__contains__, tokens), 0.0)):
            statement = f"SELECT token, mean{self.slot} FROM tokens WHERE model = ? AND token IN carray(?)"
            wanted.update(self.sql.rows(statement, self.id, list(wanted)))
            self.mean.update(wanted)

    def reuse(self, earlier: "Model | None") -> None:
        """Share what an earlier snapshot has loaded, if nothing has changed since.

        Either both only read, or the earlier one was saved and is used no more.
        """
        if not earlier or earlier._version != self._version:
            return
        tables = earlier.spam, earlier.ham, earlier.mean, earlier.variance
        if sum(len(table) for table in tables) + len(earlier._loaded) < _MAX_REUSED:
            self.spam, self.ham, self.mean, self.variance = tables
            self._loaded, self._histogram = earlier._loaded, earlier._histogram
            self._is_new = earlier._is_new

    def commonest(self, limit: int) -> list[tuple[str, int, int]]:
        """The tokens whose shares of spam and of ham differ most, with their counts. Scans the vocabulary."""
        return self.sql.rows(
            "SELECT token, spam, ham FROM tokens WHERE model = ? AND spam + ham > 1"
            " ORDER BY abs(CAST(spam AS BIGINT) * ? - CAST(ham AS BIGINT) * ?) DESC, token LIMIT ?",
            *(self.id, self.ham_lessons, self.spam_lessons, limit),
        )

    def histogram(self) -> Histogram:
        if self._histogram is None:
            rows = self.sql.rows("SELECT spam, ham, tokens FROM histogram WHERE model = ?", self.id)
            self._histogram = Counter({(spam, ham): tokens for spam, ham, tokens in rows})
        self._shift_histogram()
        return self._histogram + self._shifts if self._shifts else self._histogram

    def replace(self, old: Lesson | None, new: Lesson | None) -> None:
        """Put one lesson in another's place, and keep the counts exact. The weights are left alone."""
        self.seq += 1
        if old:
            self.sql.rows("DELETE FROM lessons WHERE model = ? AND id = ?", self.id, old.id)
            self._enter(old, -1)
        if new:
            statement = f"INSERT INTO lessons (model, seq, {COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
            self.sql.rows(statement, self.id, self.seq, *to_row(new))
            self._enter(new, 1)
            self.learned_at = max(self.learned_at, new.time)
        if old:
            self._count()
            for token in every_token(old.groups):
                if not (self.spam[token] or self.ham[token]):
                    self.mean[token], self.variance[token] = 0.0, 1.0

    def write_spare_weights(self, weights: Iterable[tuple[str, float, float]]) -> None:
        """Fill the slot that verdicts do not read."""
        spare = 1 - self.slot
        self.sql.many(
            f"UPDATE tokens SET mean{spare} = ?, variance{spare} = ? WHERE model = ? AND token = ?",
            ((mean, variance, self.id, token) for token, mean, variance in weights),
        )

    def save(self) -> None:
        if not self.id:
            return
        self._shift_histogram()
        self._save_tokens()
        self._save_histogram()
        self._version = self._row()
        columns = ", ".join(f"{column} = ?" for column in _STATE)
        self.sql.rows(f"UPDATE models SET {columns} WHERE id = ?", *self._version)

    def _row(self) -> tuple[object, ...]:
        return (
            *(self.spam_lessons, self.ham_lessons, self.tokens, self.seq, self.batches, self.learned_at),
            *(self.stale, self.fitted, self.slot, self.claim, self.claimed_at, self.id),
        )

    def _enter(self, lesson: Lesson, step: int) -> None:
        if lesson.label == "spam":
            self.spam_lessons += step
        else:
            self.ham_lessons += step
        self._uncounted[lesson.label, step] += lesson.groups

    def _count(self) -> None:
        if not self._uncounted:
            return
        due, self._uncounted = self._uncounted, defaultdict(list)
        tallies = {kind: Counter(chain.from_iterable(groups)) for kind, groups in due.items()}
        fresh = set().union(*tallies.values()).difference(self._before)
        self.load(fresh)
        counts = zip(map(self.spam.get, fresh, repeat(0)), map(self.ham.get, fresh, repeat(0)), strict=True)
        self._before.update(zip(fresh, counts, strict=True))
        self.changed |= fresh
        for (label, step), tally in tallies.items():
            table = self.spam if label == "spam" else self.ham
            (table.update if step > 0 else table.subtract)(tally)

    def _shift_histogram(self) -> None:
        self._count()
        tokens = self._before
        after = zip(map(self.spam.get, tokens, repeat(0)), map(self.ham.get, tokens, repeat(0)), strict=True)
        for step, pairs in ((-1, tokens.values()), (1, after)):
            for counts, number in Counter(pairs).items():
                self.tokens += step * number * any(counts)
                for bucket in buckets(*counts):
                    self._shifts[bucket] += step * number
        self._before = {}

    def _save_tokens(self) -> None:
        spam, ham, mean, variance = self.spam.get, self.ham.get, self.mean.get, self.variance.get
        rows = [
            (self.id, t, spam(t, 0), ham(t, 0), mean(t, 0.0), variance(t, 1.0)) for t in sorted(self.changed)
        ]
        columns = ("spam", "ham", f"mean{self.slot}", f"variance{self.slot}")
        self.sql.many(
            f"INSERT INTO tokens (model, token, {', '.join(columns)}) VALUES (?, ?, ?, ?, ?, ?)"
            f" ON CONFLICT (model, token) DO UPDATE SET {', '.join(f'{c} = excluded.{c}' for c in columns)}",
            (row for row in rows if row[2] or row[3]),
        )
        if gone := [row[1] for row in rows if not (row[2] or row[3])]:
            self.sql.rows("DELETE FROM tokens WHERE model = ? AND token IN carray(?)", self.id, gone)
        self.changed = set()

    def _save_histogram(self) -> None:
        shifts = [(self.id, *bucket, shift) for bucket, shift in sorted(self._shifts.items()) if shift]
        self.sql.many(
            "INSERT INTO histogram (model, spam, ham, tokens) VALUES (?, ?, ?, ?)"
            " ON CONFLICT (model, spam, ham) DO UPDATE SET tokens = histogram.tokens + excluded.tokens",
            shifts,
        )
        self.sql.many(
            "DELETE FROM histogram WHERE model = ? AND spam = ? AND ham = ? AND tokens = 0",
            (shift[:3] for shift in shifts if shift[3] < 0),
        )
        self._histogram, self._shifts = None, Counter()
