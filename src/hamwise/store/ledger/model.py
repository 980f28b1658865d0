"""One model as one transaction sees it: a unit of work that keeps lessons, counts and totals in step."""

from hamwise.store.databases.interface import Transaction
from hamwise.store.ledger import model_row, suspects
from hamwise.store.ledger.histogram import HistogramTable
from hamwise.store.ledger.lessons import COLUMNS, PLACEHOLDERS, Lessons, to_row
from hamwise.store.ledger.model_row import ModelRow
from hamwise.store.ledger.token_table import TokenTable
from hamwise.values import SITE, Histogram, Lesson


class Model:
    """The site's model or a user's layer. Changes reach the store with `save`; see `store.changing`."""

    def __init__(self, transaction: Transaction, name: str) -> None:
        self.sql = transaction
        self.name = name
        self._row = self._saved_row = model_row.read(transaction, name)
        self.tokens = TokenTable(transaction, self._row.id, self._row.slot, self._row.tokens)
        self._histogram = HistogramTable(transaction, self._row.id)

    @property
    def row(self) -> ModelRow:
        return self._row

    @property
    def id(self) -> int:
        """The key of the model's rows in every table, or 0 until it is created."""
        return self._row.id

    @property
    def spam_lessons(self) -> int:
        return self._row.spam

    @property
    def ham_lessons(self) -> int:
        return self._row.ham

    @property
    def size(self) -> int:
        return self._row.spam + self._row.ham

    @property
    def needs_refit(self) -> bool:
        return self._row.fitted < self._row.stale

    @property
    def calibration(self) -> str:
        return self._row.calibration

    @property
    def lessons(self) -> Lessons:
        return Lessons(self.sql, self.id)

    def histogram(self) -> Histogram:
        self._update_histogram()
        return self._histogram.read()

    def commonest(self, limit: int) -> list[tuple[str, int, int]]:
        """Return the tokens whose shares of spam and of ham differ most, with their counts. It is a scan."""
        return self.sql.rows(
            "SELECT token, spam, ham FROM tokens WHERE model = ? AND spam + ham > 1"
            " ORDER BY abs(CAST(spam AS BIGINT) * ? - CAST(ham AS BIGINT) * ?) DESC, token LIMIT ?",
            *(self.id, self.ham_lessons, self.spam_lessons, limit),
        )

    def reuse(self, earlier: "Model | None") -> None:
        """Share what an earlier snapshot has loaded, if the model has not changed since.

        Either both only read, or the earlier one was saved and is used no more.
        """
        if earlier and earlier._saved_row == self._saved_row:
            self.tokens.share(earlier.tokens)
            self._histogram.share(earlier._histogram)

    def create(self) -> None:
        self._row = self._row._replace(id=model_row.insert(self.sql, self.name))

    def next_batch(self) -> int:
        """Use up a batch number, and return it."""
        self._row = self._row._replace(batches=self._row.batches + 1)
        return self._row.batches

    def replace(self, old: Lesson | None, new: Lesson | None) -> None:
        """Put one lesson in another's place, and keep the counts exact. The weights are left alone."""
        row = self._row
        totals = {"spam": row.spam, "ham": row.ham}
        if old:
            self.sql.rows("DELETE FROM lessons WHERE model = ? AND id = ?", row.id, old.id)
            self.tokens.count(old, -1)
            totals[old.label] -= 1
            if not new:
                suspects.remove(self.sql, row.id, old.id)
        if new:
            statement = f"INSERT INTO lessons (model, seq, {COLUMNS}) VALUES (?, ?, {PLACEHOLDERS})"
            self.sql.rows(statement, row.id, row.seq + 1, *to_row(new))
            self.tokens.count(new, 1)
            totals[new.label] += 1
            row = row._replace(learned_at=max(row.learned_at, new.time), turns=max(row.turns, new.turn))
        self._row = row._replace(spam=totals["spam"], ham=totals["ham"], seq=row.seq + 1)

    def forget_turns(self) -> None:
        """Forget in which order single lessons were taught, so that the next refit fits them all together."""
        self.sql.rows(
            "UPDATE lessons SET turn = 0, earlier_turn = NULL WHERE model = ? AND turn > 0", self.id
        )
        self.require_refit()

    def set_calibration(self, calibration: str) -> None:
        self._row = self._row._replace(calibration=calibration)

    def set_level(self, level: str) -> None:
        self._row = self._row._replace(level=level)

    def correct_totals(self, spam: int, ham: int, tokens: int) -> None:
        """Overwrite the totals with those of a recount."""
        self._row = self._row._replace(spam=spam, ham=ham, tokens=tokens)
        self.require_refit()

    def require_refit(self) -> None:
        """Record that the weights no longer follow from the ledger. Only a new refit satisfies this."""
        seq = max(self._row.seq, self._saved_row.seq + 1)
        self._row = self._row._replace(seq=seq, stale=seq)

    def note_site(self, site: "Model") -> None:
        """Record that this layer's weights are being moved while the site has the lessons that it has now."""
        spam, ham = min(self._row.site_spam, site.spam_lessons), min(self._row.site_ham, site.ham_lessons)
        self._row = self._row._replace(site_spam=spam, site_ham=ham)

    def swap_weights(self, fitted: int, calibration: str, site: ModelRow) -> None:
        """Put the spare weights to use. They were fitted at change number `fitted`, and over this `site`."""
        self._row = self._row._replace(site_spam=site.spam, site_ham=site.ham)
        self._row = self._row._replace(slot=1 - self._row.slot, fitted=fitted, calibration=calibration)

    def save(self) -> None:
        if not self.id:
            return
        self._update_histogram()
        self.tokens.save(self.id)
        self._histogram.save(self.id)
        model_row.update(self.sql, self._row)
        self._saved_row = self._row

    def _update_histogram(self) -> None:
        changes = self.tokens.take_count_changes()
        if self.name == SITE:
            self._histogram.move(changes)
        if growth := -changes.get((0, 0), 0):  # the tokens that no lesson has are outside the vocabulary
            self._row = self._row._replace(tokens=self._row.tokens + growth)
