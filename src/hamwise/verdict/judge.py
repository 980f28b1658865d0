"""The model's own verdicts and explanations, from one snapshot. `verdict/rules.py` may overrule them."""

import heapq
import itertools
import math
from collections.abc import Iterable

from hamwise.engines import cutoffs, engine_named, tuned
from hamwise.engines.calibration import MIN_LESSONS, OUTDATED, Calibration, combined, from_text
from hamwise.engines.chain import ABSENT, WITHHELD, Chain, log_r0, probability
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
from hamwise.world.kinds import PLURALS
from hamwise.world.signs import sentence_for
from hamwise.world.traits import signs_that_count, traits_of

_LOADED_AT_ONCE = 100  # messages whose tokens are fetched in one query, which bounds its memory
# A user's explanation does not name a token of the site's ham that is this rare, or that names a sender.
_PRIVATE_BELOW = 3
_NAMES_SENDER = ("from:address:", "from:name:", "from:user:")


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
        self._sees_site = personal is None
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

    def explanation(self, reading: Reading, top: int) -> Explanation:
        """Explain a verdict. Each delivery calls this with a `top` of 0, which must cost little more."""
        tokens, needs_counts = every_token(reading.groups), top or self._engine.needs_counts
        for model in self._models:
            (model.tokens.load if needs_counts else model.tokens.load_means)(tokens)
        verdict, chain, traits = self._judged(reading)
        ratios = dict(itertools.compress(zip(chain.tokens, chain.log_ratios, strict=True), chain.log_ratios))
        clues: list[Clue] = []
        adjustments = dict(chain.adjustments)
        if top:
            if private := [
                token for token in ratios if self._is_private(token) and not any(self._counts(token))
            ]:
                adjustments[WITHHELD] = math.fsum(map(ratios.pop, private))
            present = [Clue(token, True, ratio, *self._counts(token)) for token, ratio in ratios.items()]
            clues = heapq.nlargest(top, [*present, *self._absent(reading)], key=lambda c: abs(c.log_ratio))
        if named_absent := [clue.log_ratio for clue in clues if not clue.present]:
            adjustments[ABSENT] -= math.fsum(named_absent)
        prior = log_r0(self._settings.prior)
        rest = 0.0 - math.fsum((verdict.log_odds, prior, *(clue.log_ratio for clue in clues)))
        weaker = len(ratios) + len(named_absent) - len(clues)
        return Explanation(
            verdict,
            prior,
            tuple(clues),
            rest,
            weaker,
            adjustments,
            self._learned(reading),
            self._notes(verdict, traits),
            tuple(
                Sign(name, sentence_for(name, traits.site, reading), adjustments[name])
                for name in traits.signs
            )
            if traits
            else (),
            log_ratios=ratios,
            lessons=self.lessons,
        )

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
        is_trained = self._knows_ham and (traits is not None or self.lessons[0] >= MIN_LESSONS)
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
        models = self._models[:-1] if self._is_private(token) else self._models
        return sum(it.tokens.spam[token] for it in models), sum(it.tokens.ham[token] for it in models)

    def _is_private(self, token: str) -> bool:
        """Say whether to keep from a user that the site's ham, which is other people's mail, has a token."""
        ham = 0 if self._sees_site else self._site.tokens.ham[token]
        return ham > 0 and (ham < _PRIVATE_BELOW or token.startswith(_NAMES_SENDER))

    def _absent(self, reading: Reading) -> Iterable[Clue]:
        # A user may not read the site's vocabulary, which is other people's mail, beyond the words in hand.
        return self._engine.absent_clues(reading.groups, self._site) if self._sees_site else ()

    def _learned(self, reading: Reading) -> Label | None:
        labels = (model.lessons.labels([reading.id]).get(reading.id) for model in self._models)
        return next(filter(None, labels), None)
