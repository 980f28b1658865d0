"""Load a new model's first fit while its lessons arrive, and not from the store afterwards.

Loading is over half of the work of a refit. Done here, it runs while other cores are still reading mail.
"""

from collections.abc import Iterable, Iterator

from hamwise.learning.ledger_fit import LedgerFit
from hamwise.learning.refitting import Loaded
from hamwise.settings import Settings
from hamwise.store import Database, Model
from hamwise.values import Lesson


class FirstFit:
    """Follows one batch. It is of use only if the batch turns out to be the model's whole ledger."""

    def __init__(self, store: Database, name: str, settings: Settings) -> None:
        self._store, self._name, self._settings = store, name, settings
        self._fit = LedgerFit(name, settings)
        self._ids: set[str] = set()

    def noting(self, lessons: Iterable[Lesson]) -> Iterator[Lesson]:
        """Pass the lessons on, and add each to the fit if the model is new."""
        is_new = None
        for lesson in lessons:
            if is_new is None:
                with self._store.reading() as transaction:
                    is_new = not Model(transaction, self._name).id
            if is_new and lesson.id not in self._ids and len(self._ids) <= self._settings.max_lessons:
                self._ids.add(lesson.id)
                self._fit.add(lesson)
            yield lesson

    def loaded(self, model: Model, learned: int) -> Loaded | None:
        """Return the fit if the model has had no change but these `learned` lessons, all in bulk."""
        is_whole = model.row.seq == learned == len(self._ids) and not model.row.turns
        return Loaded(self._fit, model.row) if is_whole else None
