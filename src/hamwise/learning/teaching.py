"""Reconcile what is taught with what the ledger holds. Front ends only say "this is spam".

A batch is written in groups, each in one transaction, so that other writers get a turn between them.
"""

import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice

from hamwise.engines import arow
from hamwise.engines.calibration import OUTDATED, from_text
from hamwise.engines.suspects import REGULAR_SENDER
from hamwise.engines.unseen_words import groups_to_learn
from hamwise.errors import InputError
from hamwise.learning.examples import Rehearsal, example_of, traits_to_learn
from hamwise.learning.first_fit import FirstFit
from hamwise.learning.ledger_fit import is_outgrown
from hamwise.learning.refitting import GAP_SECONDS, Loaded
from hamwise.mail.identity import DIGEST_VERSION
from hamwise.settings import Settings
from hamwise.store import Database, Model, changing
from hamwise.store.ledger import batches, model_row, own_moves, suspects
from hamwise.store.ledger.batches import Effect
from hamwise.tokens import TOKENIZER_VERSION, sender_token
from hamwise.values import (
    LABELS,
    RANKS,
    SITE,
    Change,
    Label,
    Lesson,
    Origin,
    Rank,
    Reading,
    every_token,
    opposite,
)
from hamwise.wording import one_line

GROUP_LESSONS, GROUP_TOKENS = 1000, 300_000  # written in one transaction, which takes under a second
_LARGE_SHARE = 20  # a batch that adds a twentieth to the model is quicker to refit than to rehearse
_LEAST_UNDO = 10_000  # changes that can be undone, however small `max_lessons` is
_EXPIRE_AT_ONCE = 8  # old batches that a new one may erase, so that it clears more than it adds
_MAX_NOTE_CHARS = 2000  # of a batch's note, which names all the folders of a `train`
# A mail server's rule for mail that enters or leaves Junk can teach through these. It fires on the watcher's
# own moves as well as on a person's.
_RULE_ORIGINS: tuple[Origin, ...] = ("spamd", "pipe", "bogofilter")


class Teaching:
    """One batch. It gets its number from its first change, so teaching what is known leaves no trace."""

    def __init__(self, store: Database, name: str, settings: Settings, origin: Origin, note: str) -> None:
        self._store, self._name, self._settings = store, name, settings
        self._origin = origin
        self._note = "".join(filter(str.isprintable, note))[:_MAX_NOTE_CHARS]
        self._batch: int | None = None
        self._counts: Counter[str] = Counter()
        self._waits_for_refit = False
        self._last_model: Model | None = None
        self.loaded: Loaded | None = None  # for the refit that follows

    @property
    def change(self) -> Change:
        """What the batch has done so far."""
        return Change(self._batch, **self._counts)

    @property
    def is_in_force(self) -> bool:
        """Whether the batch has changed something, and the weights have followed without a refit."""
        return self._batch is not None and not self._waits_for_refit

    def learn_all(self, lessons: Iterable[Lesson]) -> None:
        """Teach new lessons. A message that comes under both labels is learned as neither, and is skipped."""
        seen: dict[str, tuple[Label | None, list[Effect]]] = {}  # a message's label, and each copy's effect
        first_fit = FirstFit(self._store, self._name, self._settings)
        for group in _in_groups(first_fit.noting(lessons)):
            with self._writing() as model:
                if len(group) == 1 and not seen and self._is_echo(model, group[0]):
                    self._counts["known"] += 1
                    continue
                new = len(group) - len(model.lessons.labels([lesson.id for lesson in group]))
                # If a refit is due anyway, as when a batch is taken up again, it may as well fit these.
                defer = _is_large(self._counts["learned"] + new, model) or (
                    len(group) > 1 and model.needs_refit
                )
                now = model.sql.now()
                for lesson in group:
                    label, effects = seen.setdefault(lesson.id, (lesson.label, []))
                    if label == lesson.label:
                        effects.append(self.learn(model, lesson._replace(time=now), defer=defer))
                    elif label:
                        self._withdraw(model, lesson.id, effects)
                        seen[lesson.id] = None, []
                    defer = defer or _is_large(self._counts["relabelled"], model)
        if self._last_model and self._origin != "suspects":  # those lessons are stored as confirmed
            self.loaded = first_fit.loaded(self._last_model, self._counts["learned"])

    def merge_all(self, lessons: Iterable[Lesson]) -> None:
        """Teach the lessons of an export, which keep their own times."""
        for group in _in_groups(lessons):
            with self._writing() as model:
                labels = model.lessons.labels([lesson.id for lesson in group])
                for lesson in group:
                    differs = labels.get(lesson.id, lesson.label) != lesson.label
                    old = model.lessons.get(lesson.id) if differs else None
                    # Within a rank the later word stands, so an old backup does not take back a correction.
                    if old and old.rank == lesson.rank and old.time >= lesson.time:
                        self._counts["known"] += 1
                    else:
                        self.learn(model, lesson, defer=True)

    def forget_all(self, ids: Iterable[str]) -> None:
        """Take these messages out of the ledger."""
        remaining = iter(ids)
        while group := list(islice(remaining, GROUP_LESSONS)):
            with self._writing() as model:
                for old in map(model.lessons.get, group):
                    if old:
                        self._forget(model, old)
                        self._defer(model)
                    else:
                        self._counts["skipped"] += 1
                batches.erase_subjects(model, group)

    def learn(self, model: Model, lesson: Lesson, *, defer: bool = False) -> Effect:
        """Teach one lesson within the caller's transaction. With `defer` the weights are left for a refit."""
        old = model.lessons.get(lesson.id)
        if old and RANKS.index(lesson.rank) < RANKS.index(old.rank):
            lesson = lesson._replace(label=old.label, rank=old.rank)
        effect = batches.effect_of(old, lesson)
        self._counts[effect] += 1
        suspect = suspects.get(model.sql, model.id, old.id) if old else None
        is_settled = lesson.rank == "stated" and (
            self._origin == "suspects" or bool(suspect and (suspect.set_aside or effect == "relabelled"))
        )
        if suspect and (is_settled or effect == "relabelled"):
            suspects.remove(model.sql, model.id, lesson.id)
        lesson = lesson._replace(confirmed=lesson.confirmed or is_settled)
        if old and effect == "known":
            self._confirm(model, old, lesson, was_set_aside=bool(suspect and suspect.set_aside))
        elif defer:
            self._change(model, old, lesson._replace(correction=lesson.correction or bool(old)))
            self._defer(model)
        else:
            self._learn_singly(model, old, lesson, was_set_aside=bool(suspect and suspect.set_aside))
        return effect

    def make_room(self, model: Model) -> None:
        """Forget up to a group of the lessons that are over `max_lessons`: the oldest of the larger class."""
        surplus = model.size - self._settings.max_lessons
        for _ in range(min(surplus, GROUP_LESSONS)):
            larger: Label = "spam" if model.spam_lessons >= model.ham_lessons else "ham"
            self._forget(model, model.lessons.first_to_go(larger))
        if _is_large(surplus, model):
            self._defer(model)

    @contextmanager
    def _writing(self) -> Iterator[Model]:
        """Open one transaction of the batch, and then as many as it takes to get within `max_lessons`."""
        with self._transaction() as model:
            yield model
        while model.size > self._settings.max_lessons and self._batch:
            time.sleep(GAP_SECONDS)
            with self._transaction() as model:
                pass

    @contextmanager
    def _transaction(self) -> Iterator[Model]:
        with changing(self._store, self._name) as model:
            if self._batch and self._last_model and self._last_model.id != model.id:
                raise InputError(f"{self._name} was removed meanwhile, so nothing of this batch is kept.")
            model.reuse(self._last_model)
            self._last_model = model
            yield model
            if self._batch:
                self.make_room(model)

    def _confirm(self, model: Model, old: Lesson, lesson: Lesson, *, was_set_aside: bool) -> None:
        """Take from a lesson that is known what is new: a higher rank, a person's word, or fresher tokens."""
        new = old._replace(rank=lesson.rank, confirmed=old.confirmed or lesson.confirmed)
        is_fresher = lesson.tokenizer_version > old.tokenizer_version or old.rank == "shared" != lesson.rank
        if is_fresher:
            new = new._replace(groups=lesson.groups, tokenizer_version=lesson.tokenizer_version)
        if new != old:
            self._change(model, old, new)
        if is_fresher or (was_set_aside and new.confirmed):
            self._defer(model)

    def _learn_singly(self, model: Model, old: Lesson | None, lesson: Lesson, *, was_set_aside: bool) -> None:
        """Move the weights for one lesson at once, and record what a refit needs to do the same again."""
        traits = traits_to_learn(lesson.groups, self._settings)
        example = example_of(lesson, traits)
        model.tokens.load(every_token(lesson.groups))
        lesson = lesson._replace(
            correction=lesson.correction
            or bool(old)
            or (lesson.rank == "stated" and _is_misjudged(model, example)),
            turn=model.row.turns + 1,
            earlier_turn=old.turn if old and not was_set_aside else None,
        )
        self._change(model, old, lesson)
        if model.name != SITE:
            model.note_site(Model(model.sql, SITE))
        weights = arow.Weights(model.tokens.mean, model.tokens.variance)
        rehearsal = Rehearsal(model, lesson, self._settings)
        for moved in arow.learn(weights, example, rehearsal.earlier(), rehearsal.rivals(traits)):
            model.tokens.moved(moved.groups)
        is_new_evidence = model.tokens.ham[sender_token(lesson.groups) or ""] <= REGULAR_SENDER
        if traits and lesson.label == "ham" and is_new_evidence and model.calibration != OUTDATED:
            model.set_calibration(from_text(model.calibration).with_ham(traits).to_text())
        # A refit would not repeat these cases exactly, so it is better made now than at some later undo.
        fitted, now = from_text(model.calibration)[:2], (model.spam_lessons, model.ham_lessons)
        is_unrepeatable = old and (
            was_set_aside or old.earlier_turn is not None or old.groups != lesson.groups
        )
        if not model.needs_refit and (is_unrepeatable or is_outgrown(model.name, fitted, now)):
            model.require_refit()

    def _defer(self, model: Model) -> None:
        model.require_refit()
        self._waits_for_refit = True

    def _is_echo(self, model: Model, lesson: Lesson) -> bool:
        """Say whether this is the watcher's own move, sent back by a server's rule."""
        return (
            self._origin in _RULE_ORIGINS
            and lesson.rank == "stated"
            and own_moves.take(model.sql, lesson.id, lesson.label, model.name)
        )

    def _withdraw(self, model: Model, id: str, effects: list[Effect]) -> None:
        if self._batch:
            batches.withdraw(model, self._batch, id)
            self._waits_for_refit = True
        self._counts.subtract(effects)
        self._counts["skipped"] += 1

    def _forget(self, model: Model, lesson: Lesson) -> None:
        self._change(model, lesson, None)
        self._counts["forgotten"] += 1

    def _change(self, model: Model, old: Lesson | None, new: Lesson | None) -> None:
        if not model.id:
            create_model(model, self._settings)
        if self._batch is None:
            batches.expire_by_count(model, max(self._settings.max_lessons, _LEAST_UNDO), _EXPIRE_AT_ONCE)
            self._batch = batches.begin(model, self._origin, self._note)
        batches.change(model, self._batch, old, new)


def lesson_of(reading: Reading, label: Label, rank: Rank) -> Lesson:
    """Make a lesson of a message, after checking the label and rank that a caller gave."""
    if label not in LABELS:
        raise InputError(f'The label is "spam" or "ham", not {label!r:.40}.')
    checked_rank(rank)
    correction = reading.delivered_as == opposite(label)  # the model may have moved on since that verdict
    version = reading.tokenizer_version or TOKENIZER_VERSION
    groups = groups_to_learn(reading, label)
    lesson = Lesson(reading.id, label, rank, 0.0, correction, DIGEST_VERSION, version, groups)
    return lesson._replace(sender=one_line("".join(reading.senders[:1])), subject=one_line(reading.subject))


def checked_rank(rank: Rank) -> Rank:
    if rank not in RANKS[1:]:  # only hamwise itself makes a `shared` lesson
        raise InputError(f"The rank is one of {', '.join(RANKS[1:])}, not {rank!r:.40}.")
    return rank


def _is_large(lessons: int, model: Model) -> bool:
    return lessons > max(1, model.size // _LARGE_SHARE)


def _is_misjudged(model: Model, example: arow.Example) -> bool:
    """Say whether the weights put this lesson on the wrong side. A user's are added to the site's."""
    if model.name == SITE:
        return arow.is_misjudged(example, model.tokens.mean)
    site = Model(model.sql, SITE)
    site.tokens.load_means(every_token(example.groups))
    return arow.is_misjudged(example, model.tokens.mean, site.tokens.mean)


def create_model(model: Model, settings: Settings) -> None:
    """Give a model its row in the store, if there is room for another layer."""
    if model.name != SITE and model_row.count_layers(model.sql) >= settings.users.max_layers:
        raise InputError(
            f"There is no room for a layer for {model.name}: `users.max_layers` is "
            f"{settings.users.max_layers:,}. Raise it, or remove some with `hamwise users remove`."
        )
    model.create()


def _in_groups(lessons: Iterable[Lesson]) -> Iterator[list[Lesson]]:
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
