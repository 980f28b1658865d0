"""Reconcile what is taught with what the ledger holds. Front ends only say "this is spam"."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

from hamwise.engines import arow
from hamwise.errors import InputError
from hamwise.filter.training import rehearsal
from hamwise.filter.training.refitting import HeadStart
from hamwise.mail.identity import DIGEST_VERSION
from hamwise.settings import Settings
from hamwise.store import Database, Model, batches, changing, own_moves
from hamwise.tokens import TOKENIZER_VERSION
from hamwise.values import LABELS, RANKS, SITE, Change, Label, Lesson, Rank, Reading, every_token

GROUP_LESSONS, GROUP_TOKENS = 1000, 300_000  # written under one hold of the lock: under a second's work
_LARGE_SHARE = 20  # a batch that adds a twentieth to the model is quicker to refit than to rehearse
_LEAST_UNDO = 10_000  # changes that can be undone, however small `max_lessons` is
_MAX_NOTE_CHARS = 200
_NEVER_RULES = ("review", "watch")  # the notes of front ends that know that a person is teaching


class Teaching:
    """One batch. It gets its number from its first change, so teaching what is known leaves no trace."""

    def __init__(self, settings: Settings, note: str, ahead: HeadStart | None = None) -> None:
        self.batch: int | None = None
        self._ahead = ahead
        self._settings = settings
        self._note = "".join(filter(str.isprintable, note))[:_MAX_NOTE_CHARS]

    def learn(self, model: Model, lesson: Lesson, *, defer: bool = False) -> str:
        """Returns the field of `Change` that counts it. With `defer` the weights are left for a refit."""
        old = model.lessons.get(lesson.id)
        outcome = "learned" if not old else "known" if old.label == lesson.label else "relabelled"
        if old and RANKS.index(lesson.rank) < RANKS.index(old.rank):
            outcome, lesson = "known", lesson._replace(label=old.label, rank=old.rank)
        if old and outcome == "known":
            if lesson.tokenizer_version <= old.tokenizer_version:
                if lesson.rank == old.rank:
                    return outcome
                self._change(model, old, old._replace(rank=lesson.rank))
                return outcome
            lesson = lesson._replace(time=old.time, correction=old.correction)

        example = arow.example(lesson)
        if not defer:
            model.load(every_token(lesson.groups))
        if outcome == "relabelled" or (
            not defer and lesson.rank == "stated" and _is_misjudged(model, example)
        ):
            lesson = lesson._replace(correction=True)
        self._change(model, old, lesson)
        if defer:
            model.stale = model.seq
            if self._ahead and not old:
                self._ahead.add(model, example)
        else:
            weights = arow.Weights(model.mean, model.variance)
            for moved in arow.learn(weights, example, rehearsal.earlier(model, lesson)):
                model.changed.update(*moved.groups)
        while model.size > self._settings.max_lessons:
            larger: Label = "spam" if model.spam_lessons >= model.ham_lessons else "ham"
            self._change(model, model.lessons.first_to_go(larger), None)
        return outcome

    def is_echo(self, model: Model, lesson: Lesson) -> bool:
        """Whether it is the watcher's own verdict, sent back by a server's rule for mail copied to Junk."""
        if (lesson.label, lesson.rank) != ("spam", "stated") or self._note.startswith(_NEVER_RULES):
            return False
        return own_moves.take(model.sql, lesson.id)

    def forget(self, model: Model, id: str) -> str:
        if not (old := model.lessons.get(id)):
            return "skipped"
        self._change(model, old, None)
        model.stale = model.seq
        return "forgotten"

    def _change(self, model: Model, old: Lesson | None, new: Lesson | None) -> None:
        if not model.id:
            _create(model, self._settings)
        if self.batch is None:
            expire(model, self._settings)
            self.batch = batches.begin(model, self._note)
        batches.change(model, self.batch, old, new)


def lesson_of(reading: Reading, label: Label, rank: Rank) -> Lesson:
    if label not in LABELS:
        raise InputError(f'The label is "spam" or "ham", not {label!r:.40}.')
    if rank not in RANKS:
        raise InputError(f"The rank is one of {', '.join(RANKS)}, not {rank!r}.")
    return Lesson(
        reading.id, label, rank, time.time(), False, DIGEST_VERSION, TOKENIZER_VERSION, reading.groups
    )


def learn_all(store: Database, name: str, teaching: Teaching, lessons: Iterable[Lesson]) -> Change:
    """A message that is given under both labels is learned as neither, and counts as skipped."""
    counts: Counter[str] = Counter()
    seen: dict[str, tuple[Label | None, str, int]] = {}  # its label, first outcome and further copies
    earlier = None
    for group in groups(lessons):
        with changing(store, name) as model:
            model.reuse(earlier)
            earlier = model
            if len(group) == 1 and not seen and teaching.is_echo(model, group[0]):
                counts["known"] += 1
                continue
            new = len(group) - len(model.lessons.labels([lesson.id for lesson in group]))
            defer = counts["learned"] + new > max(1, model.size // _LARGE_SHARE)
            for lesson in group:
                label, outcome, copies = seen.get(lesson.id, (lesson.label, "", -1))
                if label == lesson.label:
                    counts[result := teaching.learn(model, lesson, defer=defer)] += 1
                    seen[lesson.id] = label, outcome or result, copies + 1
                elif label:
                    if teaching.batch:
                        batches.revert(model, teaching.batch, GROUP_LESSONS, only=lesson.id)
                    counts[outcome] -= 1
                    counts.update(known=-copies, skipped=1)
                    seen[lesson.id] = None, "skipped", 0
                defer = defer or counts["relabelled"] > max(1, model.size // _LARGE_SHARE)
    return Change(teaching.batch, **counts)


def forget_all(store: Database, name: str, teaching: Teaching, ids: Iterable[str]) -> Change:
    counts: Counter[str] = Counter()
    remaining = iter(ids)
    while group := list(islice(remaining, GROUP_LESSONS)):
        with changing(store, name) as model:
            counts.update([teaching.forget(model, id) for id in group])
    return Change(teaching.batch, **counts)


def undo(store: Database, name: str, batch: int) -> Change:
    counts: Counter[str] = Counter()
    while True:
        with changing(store, name) as model:
            if not isinstance(batch, int) or not 0 < batch <= model.batches:
                raise InputError(f"There is no batch {batch!r}. `hamwise log` lists them.")
            if batch not in [found.number for found in batches.listed(model, 1, batch)]:
                raise InputError(f"Batch {batch} is too old to undo. Use `hamwise forget` on its messages.")
            counts.update(filter(None, outcomes := batches.revert(model, batch, GROUP_LESSONS)))
            if len(outcomes) < GROUP_LESSONS:
                batches.mark_undone(model, batch)
                return Change(None, **counts)


def expire(model: Model, settings: Settings) -> bool:
    return batches.expire(model, settings.undo_days, max(settings.max_lessons, _LEAST_UNDO))


def _is_misjudged(model: Model, example: arow.Example) -> bool:
    """A user's verdicts come from the site's weights as well."""
    if model.name == SITE:
        return arow.is_misjudged(example, model.mean)
    site = Model(model.sql, SITE)
    site.load_means(every_token(example.groups))
    return arow.is_misjudged(example, model.mean, site.mean)


def _create(model: Model, settings: Settings) -> None:
    if model.name != SITE and Model.count_users(model.sql) >= settings.users.max_layers:
        raise InputError(
            f"There is no room for a layer for {model.name}: `users.max_layers` is "
            f"{settings.users.max_layers:,}. Raise it, or remove some with `hamwise users remove`."
        )
    model.create()


def groups(lessons: Iterable[Lesson]) -> Iterator[list[Lesson]]:
    group: list[Lesson] = []
    tokens = 0
    for lesson in lessons:
        group.append(lesson)
        tokens += sum(map(len, lesson.groups))
        if len(group) == GROUP_LESSONS or tokens >= GROUP_TOKENS:
            yield group
            group, tokens = [], 0
    if group:
        yield group
