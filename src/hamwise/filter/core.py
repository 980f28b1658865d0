"""The one object that every front end uses.

The code for teaching is imported by the methods that need it: a delivery starts a process, and only judges.
"""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Self, TypeVar

from hamwise.engines.calibration import MIN_LESSONS
from hamwise.engines.chain import probability
from hamwise.errors import InputError, StoreError
from hamwise.filter.reading import Message, read
from hamwise.learning.refit_policy import Refits
from hamwise.scope import Scope
from hamwise.settings import Settings, find_home, load_settings
from hamwise.store import Database, Model, Transaction, changing, open_store
from hamwise.store.history.writing import History
from hamwise.text import Text
from hamwise.values import (
    ORIGINS,
    SITE,
    Batch,
    Change,
    Explanation,
    Label,
    Origin,
    Rank,
    Reading,
    Status,
    Verdict,
)
from hamwise.verdict import own_digest
from hamwise.verdict.case import Case, Cases
from hamwise.verdict.judge import Judge, missing_ham
from hamwise.verdict.rules import decide
from hamwise.verdict.sender_counts import own_lessons_from

if TYPE_CHECKING:
    from hamwise.learning.teaching import Teaching

Item = TypeVar("Item")

_LARGEST = 2**62  # fits a database's integer


class Filter(Scope):
    """A model and its ledger. Threads may share one; a new process opens its own.

    Failures raise `HamwiseError`. `docs/library.md` lists the methods that programs may rely on.

    Args:
        home: The folder of the store and settings. By default `HAMWISE_HOME`, or the platform's data folder.
        user: The user whose layer is taught and consulted. By default there is only the site's model.
        settings: A dict that is laid over the home's settings file, or `Settings` to use instead of it.
    """

    def __init__(
        self,
        home: "str | os.PathLike[str] | None" = None,
        user: str | None = None,
        *,
        settings: Settings | Mapping[str, object] | None = None,
    ) -> None:
        self.home = find_home(home)
        self.settings = settings if isinstance(settings, Settings) else load_settings(self.home, settings)
        super().__init__(self.settings, self._open_store(), History(self.home, self.settings), user)
        self.refits = Refits(self.store, self.settings, None if settings else self.home)
        self.on_refit: Callable[[], object] = lambda: None  # called for each lesson that a refit goes over
        self._last_site: list[Model | None] = [None]  # in a list, so that `for_user` shares it

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connections to the store. A `with` block does this for you."""
        self.refits.close()
        self.store.close()
        self.history.close()

    def classify(self, message: Message, *, engine: str | None = None) -> Verdict:
        """Judge a message. This teaches nothing, and is not kept in the history.

        Args:
            message: A whole mail, as bytes or as a string, or a `Text`.
            engine: `tuned`, `bernoulli` or `spamstamp`, instead of the one in the settings.
        """
        return self.classify_all([message], engine=engine)[0]

    def classify_all(self, messages: Iterable[Message], *, engine: str | None = None) -> list[Verdict]:
        """Judge several messages from one snapshot of the store, and return their verdicts in order.

        Args:
            messages: Messages as for `classify`. All of them are read into memory.
            engine: As for `classify`.
        """
        readings = list(map(read, _several(messages)))
        with self._judging(engine) as (transaction, judge):
            cases = Cases(self, transaction, readings)
            judged = zip(readings, judge.verdicts(readings), strict=True)
            return [decide(Case(reading, verdict, cases))[0] for reading, verdict in judged]

    def explain(self, message: Message, *, engine: str | None = None, top: int = 15) -> Explanation:
        """Judge a message, and return the chain of ratios that adds up to the verdict.

        Args:
            message: As for `classify`.
            engine: As for `classify`.
            top: How many of the strongest clues to list. The others are summed.
        """
        return self._explained(read(message), engine, partial(Judge.explanation, top=top))

    def grounds(self, reading: Reading, *, engine: str | None = None) -> Explanation:
        """Judge a delivery, and return what the history keeps of why. This is not for a user's eyes.

        Args:
            reading: The message, as `read` returns it.
            engine: As for `classify`.
        """
        return self._explained(reading, engine, Judge.grounds)

    def _explained(
        self, reading: Reading, engine: str | None, explain: Callable[[Judge, Reading], Explanation]
    ) -> Explanation:
        with self._judging(engine) as (transaction, judge):
            found = explain(judge, reading)
            verdict, notes = decide(Case(reading, found.verdict, Cases(self, transaction, [reading])))
            from_sender = own_lessons_from(self, transaction, reading)
        return found._replace(verdict=verdict, notes=found.notes + notes, from_sender=from_sender)

    def learn(
        self,
        message: Message,
        label: Label,
        *,
        rank: Rank = "stated",
        note: str = "learn",
        origin: Origin = "library",
    ) -> Change:
        """Teach one message as one batch. It is on disk, and counts for the next verdict, when this returns.

        Args:
            message: As for `classify`.
            label: `spam` or `ham`.
            rank: As for `learn_all`.
            note: As for `learn_all`.
            origin: As for `learn_all`.
        """
        return self.learn_all([(message, label)], rank=rank, note=note, origin=origin)

    def learn_all(
        self,
        messages: Iterable[tuple[Message, Label]],
        *,
        rank: Rank = "stated",
        note: str = "learn",
        origin: Origin = "library",
    ) -> Change:
        """Teach any number of messages as one batch. If it is cut short, calling it again finishes the job.

        Every front end teaches through this method.

        Args:
            messages: Pairs of a message and its label. They are streamed.
            rank: How sure the labels are: `stated` by a person, `filed` in a folder, or `assumed`.
                A lower rank never replaces a higher.
            note: What the log shows for the batch.
            origin: The front end that is teaching. Programs leave this as it is.
        """
        from hamwise.learning.teaching import lesson_of
        from hamwise.verdict.correspondents.junking import noting_spam

        teaching = self._teaching(origin, note)
        digests: list[str] = []
        readings = own_digest.set_aside(self.store, ((read(raw), label) for raw, label in messages), digests)
        if rank != "assumed":
            readings = noting_spam(self, readings)
        teaching.learn_all(lesson_of(reading, label, rank) for reading, label in readings)
        self.refits.after_teaching(self.model, teaching, self.on_refit)
        self._share()
        return teaching.change._replace(skipped=teaching.change.skipped + len(digests))

    def forget(self, message: Message, *, note: str = "forget", origin: Origin = "library") -> Change:
        """Take a message out of the ledger and the history.

        Args:
            message: As for `classify`.
            note: As for `learn_all`.
            origin: As for `learn_all`.
        """
        return self.forget_ids([read(message).id], note=note, origin=origin)

    def forget_ids(self, ids: Iterable[str], *, note: str = "forget", origin: Origin = "library") -> Change:
        """Take several messages out of the ledger and the history, as one batch.

        Args:
            ids: Each message's `Verdict.id`.
            note: As for `learn_all`.
            origin: As for `learn_all`.
        """
        teaching, checked = self._teaching(origin, note), [*map(_checked_id, _several(ids))]
        self.history.forget(checked, self.user)
        teaching.forget_all(checked)
        return self._refitted(teaching.change)

    def undo(self, batch: int) -> Change:
        """Take back what a batch did, except where a later batch has changed the same message.

        Args:
            batch: Its number, from `Change.batch` or the log.
        """
        from hamwise.learning import undoing

        return self._refitted(undoing.undo(self.store, self.model, batch))

    def redo(self, batch: int) -> Change:
        """Take back the undo of a batch, except where another batch has changed the same message since.

        Args:
            batch: The number that was given to `undo`.
        """
        from hamwise.learning import undoing

        return self._refitted(undoing.redo(self.store, self.model, batch))

    def undo_all(self, batches: Iterable[int], *, redo: bool = False) -> Change:
        """Undo several batches with one refit, and add up what that did.

        Args:
            batches: Their numbers, in any order.
            redo: Take back their undo instead.
        """
        from hamwise.learning import undoing

        return self._refitted(undoing.reverse_all(self.store, self.model, list(batches), again=redo))

    def rebuild(self) -> None:
        """Repair the counts, and fit the weights anew so that they do not depend on the order of teaching."""
        from hamwise.store.ledger import audit

        audit.repair(self.store, self.model)
        with changing(self.store, self.model) as model:
            model.forget_turns()
        self._refitted(Change())
        self.store.scrub()

    def labels(self, ids: Iterable[str], *, rank: Rank = "assumed") -> dict[str, Label]:
        """Return the labels of those messages that are in this user's ledger, by id.

        Args:
            ids: Each message's `Verdict.id`.
            rank: Leave out the lessons of a lower rank than this.
        """
        from hamwise.learning.teaching import checked_rank

        wanted = list(_several(ids))
        with self.store.reading() as transaction:
            return Model(transaction, self.model).lessons.labels(wanted, checked_rank(rank))

    def log(self, limit: int = 20, *, before: int | None = None) -> list[Batch]:
        """Return the batches that can still be undone, the newest first.

        Args:
            limit: How many at most.
            before: Only those with a lower number, to get the next page.
        """
        from hamwise.store.ledger import batches

        up_to = _LARGEST if before is None else min(max(before - 1, 0), _LARGEST)
        with self.store.reading() as transaction:
            return batches.listed(Model(transaction, self.model), min(max(limit, 0), _LARGEST), up_to)

    def status(self) -> Status:
        """Return what the model knows, and what it still needs."""
        with self._judging(None) as (transaction, judge):
            model = Model(transaction, self.model)
        lessons: dict[Label, int] = dict(zip(("spam", "ham"), judge.lessons, strict=True))
        return Status(
            *(model.spam_lessons, model.ham_lessons, model.row.tokens),
            *(self.store.name, self.model, self.settings.engine),
            missing={label: MIN_LESSONS - count for label, count in lessons.items() if count < MIN_LESSONS},
            cutoff=probability(judge.cutoffs.spam),
            learned_at=model.row.learned_at or None,
            needs_rebuild=model.needs_refit,
            missing_ham=missing_ham(judge.calibration, self.settings),
        )

    def refit_in_background(self) -> None:
        """Leave slow refits to a thread from now on, and resume any that were cut short. For services."""
        self.refits.use_thread()

    def _open_store(self) -> Database:
        return open_store(self.home, self.settings.store)

    @contextmanager
    def _judging(self, engine: str | None) -> Iterator[tuple[Transaction, Judge]]:
        """Open a snapshot to judge from. After an upgrade, the models are first fitted again."""
        with self.store.reading() as transaction:
            if not (judge := self._judge(transaction, engine)).is_outdated:
                yield transaction, judge
                return
        self.refits.finish_upgrade(self.model)
        with self.store.reading() as transaction:
            yield transaction, self._judge(transaction, engine)

    def _judge(self, transaction: Transaction, engine: str | None) -> Judge:
        personal = Model(transaction, self.model) if self.model != SITE else None
        site = Model(transaction, SITE)
        site.reuse(self._last_site[0])
        self._last_site[0] = site
        return Judge(site, personal, self.settings, engine)

    def _teaching(self, origin: Origin, note: str) -> "Teaching":
        from hamwise.learning.teaching import Teaching

        if origin not in ORIGINS:
            raise InputError(f"The origin is one of {', '.join(ORIGINS)}, not {origin!r:.40}.")
        self._upgrade_site()
        return Teaching(self.store, self.model, self.settings, origin, note)

    def _upgrade_site(self) -> None:
        """A layer is fitted to the site's weights, so those must not be an earlier release's."""
        if self.model != SITE:
            self.refits.finish_upgrade(SITE)

    def _refitted(self, change: Change) -> Change:
        self._upgrade_site()
        self.refits.after_change(self.model, change, self.on_refit)
        self._share()
        return change

    def _share(self) -> None:
        """Let the site's shared lessons follow a change. If that fails, the next change makes up for it."""
        if self.model != SITE or self.settings.users.share_reports:
            from hamwise.learning.sharing.reconcile import catch_up

            with suppress(StoreError):
                if catch_up(self.store, self.settings):
                    self.refits.after_change(SITE, Change(), self.on_refit, unless_under_way=True)


def _several(items: Iterable[Item]) -> Iterable[Item]:
    if isinstance(items, str | bytes | Text):  # a string would be taken a character at a time
        raise InputError("This method takes several messages or ids. Put a single one in a list.")
    return items


def _checked_id(id: str) -> str:
    if not re.fullmatch(r"[0-9a-fA-F]{32}", id.strip()):
        raise InputError(f"{id[:80]!r} is not a message's id, which has 32 hexadecimal digits.")
    return id.strip().lower()
