"""The model's own verdicts and explanations, from one snapshot. `verdict/rules.py` may overrule them."""

import heapq
import itertools
import math
from collections.abc import Iterable

from hamwise.engines import cutoffs, engine_named, tuned
from hamwise.engines.calibration import MIN_LESSONS, OUTDATED, Calibration, combined, from_text
from hamwise.engines.chain import ABSENT, Chain, log_r0, probability
from hamwise.engines.cutoffs import Cutoffs
from hamwise.learning.outdated_layers import is_one_sided
from hamwise.settings import Settings
from hamwise.store import Model
from hamwise.values import (
    KINDS,
    LEVELS,
    Clue,
    Explanation,
    Label,
    Level,
    Reading,
    Sign,
    Traits,
    Verdict,
    every_token,
)
from hamwise.verdict import privacy
from hamwise.world.kinds import PLURALS
from hamwise.world.signs import sentence_for
from hamwise.world.traits import signs_that_count, traits_of

_LOADED_AT_ONCE = 100  # messages whose tokens are fetched in one query, which bounds its memory


def level_of(site: Model, personal: Model | None, settings: Settings) -> Level:
    """Return the level in force: the user's, else the site's, else the setting."""
    chosen = (personal and personal.row.level) or site.row.level
    return next((level for level in LEVELS if level == chosen), settings.level)


def calibration_of(site: Model, personal: Model | None) -> Calibration:
    of_site = from_text(site.calibration)
    return combined(of_site, from_text(personal.calibration)) if personal else of_site


def missing_ham(found: Calibration, settings: Settings) -> tuple[str, ...]:
    """Name the everyday kinds of good mail of which a ledger has little, and less than of spam."""
    if sum(found.ham_by_kind) < MIN_LESSONS or not settings.world_knowledge:
        return ()
    is_recent = 2 * found.recent_spam > found.spam
    return tuple(
        ("recent " if is_recent and not found.is_ham_recent else "") + PLURALS[kind]
        for kind in ("letter", "newsletter")
        if found.ham_of(kind, is_recent=is_recent) < min(MIN_LESSONS, found.spam_by_kind[KINDS.index(kind)])
    )


def as_written(own: Cutoffs, settings: Settings) -> Cutoffs:
    """Put each cut-off that the settings give in the place of the engine's own."""
    spam = -log_r0(settings.spam_cutoff) if settings.spam_cutoff else own.spam
    return Cutoffs(min(spam, -log_r0(settings.ham_cutoff) if settings.ham_cutoff else own.ham), spam)


class Judge:
    """Judges with the site's model and, if `personal` is given, a user's layer over it."""

    def __init__(
        self,
        site: Model,
        personal: Model | None,
        settings: Settings,
        engine: str | None = None,
    ) -> None:
        self._site = site
        self._layer = personal  # even an empty one shows that a user is asking
        self._personal = personal if personal and personal.size else None
        self._models = [model for model in (self._personal, site) if model]
        self._settings = settings
        self._engine_name = engine or settings.engine
        self._engine = engine_named(self._engine_name, settings)
        # The spam and the ham lessons that stand behind a verdict.
        self.lessons = sum(m.spam_lessons for m in self._models), sum(m.ham_lessons for m in self._models)
        self._is_tuned = self._engine_name == "tuned"
        self.calibration = calibration_of(site, self._personal)
        self.is_outdated = self._is_tuned and any(model.calibration == OUTDATED for model in self._models)
        # While a refit is due, as during `train`, the ledger may have ham that the weights have not seen.
        awaits_refit = self._is_tuned and (
            self.is_outdated
            or self.calibration.fitted_ham < MIN_LESSONS
            or (self._personal and is_one_sided(self._personal, site))
        )
        self._knows_ham = self.lessons[1] >= MIN_LESSONS and not awaits_refit
        self.cutoffs = as_written(
            cutoffs.of_level(self.calibration, level_of(site, personal, settings))
            if self._is_tuned
            else cutoffs.of_counting_engine(*self.lessons),
            settings,
        )

    def verdicts(self, readings: list[Reading]) -> list[Verdict]:
        for start in range(0, len(readings), _LOADED_AT_ONCE):
            some = readings[start : start + _LOADED_AT_ONCE]
            groups = [group for reading in some for group in (*reading.groups, reading.unseen)]
            for model in self._models:
                tokens = itertools.chain.from_iterable(groups)
                (model.tokens.load if self._engine.needs_counts else model.tokens.load_means)(tokens)
        return [self._judged(reading)[0] for reading in readings]

    def grounds(self, reading: Reading) -> Explanation:
        """Explain a verdict for the history, at little more than its cost. Nothing is withheld yet."""
        tokens = every_token(reading.groups)
        for model in self._models:
            (model.tokens.load if self._engine.needs_counts else model.tokens.load_means)(tokens)
        verdict, chain, traits = self._judged(reading)
        ratios = dict(itertools.compress(zip(chain.tokens, chain.log_ratios, strict=True), chain.log_ratios))
        prior = log_r0(self._settings.prior)
        return Explanation(
            verdict,
            prior,
            (),
            0.0 - (verdict.log_odds + prior),
            len(ratios),
            dict(chain.adjustments),
            self._learned(reading),
            self._notes(verdict, traits),
            tuple(
                Sign(name, sentence_for(name, traits.site, reading), chain.adjustments[name])
                for name in traits.signs
            )
            if traits
            else (),
            log_ratios=ratios,
            lessons=self.lessons,
        )

    def explanation(self, reading: Reading, top: int) -> Explanation:
        """Explain a verdict to a person, and name its `top` strongest clues."""
        for model in self._models:
            model.tokens.load(every_token(reading.groups))
        found = self.grounds(reading)
        if self._layer:
            found = privacy.for_user(found, self._site, self._layer)
        if not top:
            return found
        present = [Clue(token, True, it, *self._counts(token)) for token, it in found.log_ratios.items()]
        clues = heapq.nlargest(top, [*present, *self._absent(reading)], key=lambda c: abs(c.log_ratio))
        adjustments = dict(found.adjustments)
        if named_absent := [clue.log_ratio for clue in clues if not clue.present]:
            adjustments[ABSENT] -= math.fsum(named_absent)
        rest = 0.0 - math.fsum((found.verdict.log_odds, found.log_r0, *(clue.log_ratio for clue in clues)))
        weaker = found.rest + len(named_absent) - len(clues)
        return found._replace(clues=tuple(clues), log_rest=rest, rest=weaker, adjustments=adjustments)

    def _judged(self, reading: Reading) -> tuple[Verdict, Chain, Traits | None]:
        chain, bounds = self._engine.chain(reading.groups, self._site, self._personal), self.cutoffs
        traits = traits_of(reading.groups) if self._is_tuned and self._settings.world_knowledge else None
        if traits and traits.signs:
            signs = signs_that_count(traits, is_ham_recent=self.calibration.is_ham_recent)
            traits, chain = traits._replace(signs=signs), tuned.with_signs(chain, signs)
        if traits and not self._settings.spam_cutoff:
            trust = cutoffs.trust(self.calibration, self.lessons[0], traits)
            bounds = Cutoffs(bounds.ham, cutoffs.for_message(bounds.spam, len(traits.signs), trust))
        if reading.unseen and self._is_tuned:
            for model in self._models:
                model.tokens.load_means(reading.unseen)
            chain = tuned.with_unseen(chain, reading, self._models)
        log_odds = chain.log_odds(self._settings.prior)
        # A cut-off from the settings is not raised for a lack of lessons, so it needs them.
        is_guarded = traits is not None and not self._settings.spam_cutoff
        is_trained = self._knows_ham and (is_guarded or self.lessons[0] >= MIN_LESSONS)
        verdict = Verdict(
            label=bounds.outcome(log_odds) if is_trained else "unsure",
            probability=probability(log_odds),
            log_odds=log_odds,
            reason="model" if is_trained else "untrained",
            engine=self._engine_name,
            id=reading.id,
            cutoff=bounds.spam,
            ham_cutoff=bounds.ham,
        )
        return verdict, chain, traits

    def _notes(self, verdict: Verdict, traits: Traits | None) -> tuple[str, ...]:
        """Say why a message was spared, if it would have reached the usual cut-off."""
        if not (
            traits and verdict.reason == "model" and self.cutoffs.spam <= verdict.log_odds < verdict.cutoff
        ):
            return ()
        known = self.calibration.ham_of(traits.kind, is_recent=traits.is_recent)
        lacking = f"good mail of this kind ({PLURALS[traits.kind]})" if known < MIN_LESSONS else "spam"
        if min(known, self.lessons[0]) < MIN_LESSONS:
            return (f"It was not junked, because hamwise has been taught too little {lacking} to be sure.",)
        return ("It was not junked, because one sign alone never junks a message.",)

    def _counts(self, token: str) -> tuple[int, int]:
        models = self._models[:-1] if self._layer and privacy.is_private(token, self._site) else self._models
        return sum(it.tokens.spam[token] for it in models), sum(it.tokens.ham[token] for it in models)

    def _absent(self, reading: Reading) -> Iterable[Clue]:
        # A user may not read the site's vocabulary, which is other people's mail, beyond the words in hand.
        return () if self._layer else self._engine.absent_clues(reading.groups, self._site)

    def _learned(self, reading: Reading) -> Label | None:
        labels = (model.lessons.labels([reading.id]).get(reading.id) for model in self._models)
        return next(filter(None, labels), None)
