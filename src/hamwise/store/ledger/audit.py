"""Count a model's ledger again, to check or repair the sums that are kept beside it."""

from collections import Counter
from collections.abc import Iterator

from hamwise.store import Database, changing
from hamwise.store.ledger.histogram import buckets
from hamwise.store.ledger.model import Model
from hamwise.values import SITE, every_token

_PAGE = 20_000  # tokens read in one query, which bounds the memory in use


def repair(store: Database, name: str) -> None:
    """Put the counts right. Counting is slow, so writers are held up only if a snapshot shows a fault."""
    with store.reading() as transaction:
        differs = Recount(Model(transaction, name)).differences()
    if differs:
        with changing(store, name) as model:
            Recount(model).write()


class Recount:
    """A model's totals, token counts and histogram, counted again from its lessons."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._lessons: Counter[str] = Counter()
        spam: Counter[str] = Counter()
        ham: Counter[str] = Counter()
        for lesson in model.lessons:
            self._lessons[lesson.label] += 1
            (spam if lesson.label == "spam" else ham).update(every_token(lesson.groups))
        counts = {token: (spam[token], ham[token]) for token in spam.keys() | ham.keys()}
        self._tokens = len(counts)
        self._histogram: Counter[tuple[int, int]] = Counter()
        for pair, tokens in Counter(counts.values() if model.name == SITE else ()).items():
            self._histogram.update(dict.fromkeys(buckets(*pair), tokens))
        self._surplus: list[str] = []
        for token, *stored in self._stored():
            if token not in counts:
                self._surplus.append(token)
            elif counts[token] == tuple(stored):
                del counts[token]
        self._wrong = counts  # with what they should be

    def differences(self) -> list[str]:
        """Name the sums that differ from the ledger's."""
        model = self._model
        wrong = {
            "the number of lessons": (model.spam_lessons, model.ham_lessons)
            != (self._lessons["spam"], self._lessons["ham"]),
            "the tokens' counts": self._wrong or self._surplus,
            "the number of tokens": model.row.tokens != self._tokens,
            "the histogram": dict(model.histogram()) != dict(self._histogram),
        }
        return [what for what, differs in wrong.items() if differs]

    def write(self) -> None:
        """Store the right sums, under the model's lock. Its weights then need a refit."""
        model, sql = self._model, self._model.sql
        sql.many("DELETE FROM tokens WHERE model = ? AND token = ?", ((model.id, t) for t in self._surplus))
        sql.many(
            "INSERT INTO tokens (model, token, spam, ham) VALUES (?, ?, ?, ?)"
            " ON CONFLICT (model, token) DO UPDATE SET spam = excluded.spam, ham = excluded.ham",
            ((model.id, token, *counts) for token, counts in self._wrong.items()),
        )
        sql.rows("DELETE FROM histogram WHERE model = ?", model.id)
        sql.many(
            "INSERT INTO histogram (model, spam, ham, tokens) VALUES (?, ?, ?, ?)",
            ((model.id, *bucket, tokens) for bucket, tokens in self._histogram.items()),
        )
        model.correct_totals(self._lessons["spam"], self._lessons["ham"], self._tokens)

    def _stored(self) -> Iterator[tuple[str, int, int]]:
        statement = "SELECT token, spam, ham FROM tokens WHERE model = ? AND token > ? ORDER BY token LIMIT ?"
        after = ""
        while page := self._model.sql.rows(statement, self._model.id, after, _PAGE):
            yield from page
            after = page[-1][0]
