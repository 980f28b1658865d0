"""The one object that every front end uses."""

import copy
import os
import re
from collections.abc import Callable, Iterable
from typing import Self, TypeVar

from hamwise.engines.chain import probability
from hamwise.engines.cutoffs import MIN_LESSONS
from hamwise.errors import InputError
from hamwise.filter.judging import Judge
from hamwise.filter.reading import Message, read
from hamwise.filter.training import teaching
from hamwise.filter.training.refitting import HeadStart, refit
from hamwise.filter.training.teaching import Teaching
from hamwise.filter.user_names import Names
from hamwise.settings import Settings, find_home, load_settings
from hamwise.store import Model, Transaction, audit, batches, changing, open_store
from hamwise.store.history import History
from hamwise.values import SITE, Batch, Change, Explanation, Label, Rank, Status, Verdict

Item = TypeVar("Item")

_QUICK_REFIT = 500  # lessons; a service refits a model this small at once, in well under a second
_LARGEST = 2**62


class Filter:
    """A model and its ledger. Threads may share one; a new process opens its own.

    Failures raise `HamwiseError`. `docs/library.md` lists the methods that programs may rely on.
    """

    def __init__(
        self,
        home: "str | os.PathLike[str] | None" = None,
        user: str | None = None,
        *,
        settings: Settings | None = None,
    ) -> None:
        self.home = find_home(home)
        self.settings = settings or load_settings(self.home)
        self.store = open_store(self.home, self.settings.store)
        self.history = History(self.home, self.settings)
        self._names = Names(self.settings)
        self.user = self._names.user(user)
        self.on_refit: Callable[[], object] = lambda: None  # called for each lesson that a refit goes over
        self._refit_later: Callable[[str], None] | None = None
        self._last_site: list[Model | None] = [None]  # in a list, so that `for_user` shares it

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self.store.close()
        self.history.close()

    def for_user(self, user: str | None) -> Self:
        """The same store as another user sees it, or with None the site. It needs no closing."""
        other = copy.copy(self)
        other.user = self._names.user(user)
        return other

    @property
    def model(self) -> str:
        """The name of the model that this user's lessons change."""
        return self.user if self.settings.users.layers else SITE

    def classify(self, message: Message, *, engine: str | None = None) -> Verdict:
        return self.classify_all([message], engine=engine)[0]

    def classify_all(self, messages: Iterable[Message], *, engine: str | None = None) -> list[Verdict]:
        """All from one snapshot of the store."""
        readings = list(map(read, _several(messages)))
        with self.store.reading() as transaction:
            return self._judge(transaction, engine).verdicts(readings)

    def explain(self, message: Message, *, engine: str | None = None, top: int = 15) -> Explanation:
        reading = read(message)
        with self.store.reading() as transaction:
            return self._judge(transaction, engine).explanation(reading, top)

    def learn(self, message: Message, label: Label, *, rank: Rank = "stated", note: str = "learn") -> Change:
        """One message as one batch. It is on disk, and counts for the next verdict, when this returns."""
        lesson = teaching.lesson_of(read(message), label, rank)
        return teaching.learn_all(self.store, self.model, Teaching(self.settings, note), [lesson])

    def learn_all(
        self, messages: Iterable[tuple[Message, Label]], *, rank: Rank = "stated", note: str = "learn"
    ) -> Change:
        """Any number as one batch, streamed. If it is cut short, doing it again finishes the job."""
        lessons = (teaching.lesson_of(read(message), label, rank) for message, label in messages)
        ahead = HeadStart()
        batch = Teaching(self.settings, note, ahead)
        return self._refitted(teaching.learn_all(self.store, self.model, batch, lessons), ahead)

    def forget(self, message: Message, *, note: str = "forget") -> Change:
        return self.forget_ids([read(message).id], note=note)

    def forget_ids(self, ids: Iterable[str], *, note: str = "forget") -> Change:
        batch, checked = Teaching(self.settings, note), [*map(_checked_id, _several(ids))]
        self.history.forget(checked, self.user)
        return self._refitted(teaching.forget_all(self.store, self.model, batch, checked))

    def undo(self, batch: int) -> Change:
        """Take back what a batch did, except where a later batch has changed the same message."""
        return self._refitted(teaching.undo(self.store, self.model, batch))

    def rebuild(self) -> None:
        """Fit the weights anew, which makes them independent of the order of teaching.

        Counts that differ from the ledger's are put right first.
        """
        audit.repair(self.store, self.model)
        more = True
        while more:
            with changing(self.store, self.model) as model:
                model.stale = model.seq = model.seq + 1
                more = teaching.expire(model, self.settings)
        self._refitted(Change())
        self.store.scrub()

    def log(self, limit: int = 20, *, before: int | None = None) -> list[Batch]:
        """The newest batches, or the newest with a number below `before`."""
        up_to = _LARGEST if before is None else min(max(before - 1, 0), _LARGEST)
        with self.store.reading() as transaction:
            return batches.listed(Model(transaction, self.model), min(max(limit, 0), _LARGEST), up_to)

    def status(self) -> Status:
        with self.store.reading() as transaction:
            model, judge = Model(transaction, self.model), self._judge(transaction, None)
        lessons: dict[Label, int] = dict(zip(("spam", "ham"), judge.lessons, strict=True))
        return Status(
            *(model.spam_lessons, model.ham_lessons, model.tokens),
            *(self.store.name, self.model, self.settings.engine),
            missing={label: MIN_LESSONS - count for label, count in lessons.items() if count < MIN_LESSONS},
            cutoff=probability(judge.cutoff),
            learned_at=model.learned_at or None,
            needs_rebuild=model.needs_refit,
        )

    def refit_in_background(self) -> None:
        """For a service: from now on a large model is refitted in a thread, after the call has returned."""
        from hamwise.filter.training.background import Refits

        self._refit_later = Refits(self.store).request

    def _judge(self, transaction: Transaction, engine: str | None) -> Judge:
        personal = Model(transaction, self.model) if self.model != SITE else None
        site = Model(transaction, SITE)
        site.reuse(self._last_site[0])
        self._last_site[0] = site
        return Judge(site, personal, self.settings, engine, lists_of=self.user)

    def _refitted(self, change: Change, ahead: HeadStart | None = None) -> Change:
        if self._refit_later:
            with self.store.reading() as transaction:
                large = Model(transaction, self.model).size > _QUICK_REFIT
            if large:
                self._refit_later(self.model)
                return change
        refit(self.store, self.model, self.on_refit, ahead)
        return change


def _several(items: Iterable[Item]) -> Iterable[Item]:
    if isinstance(items, str | bytes):  # which would be taken a character at a time
        raise InputError("This method takes several messages or ids. Put a single one in a list.")
    return items


def _checked_id(id: str) -> str:
    if not re.fullmatch(r"[0-9a-fA-F]{32}", id.strip()):
        raise InputError(f"{id[:80]!r} is not a message's id, which has 32 hexadecimal digits.")
    return id.strip().lower()
