"""The model's own verdicts and explanations, from one snapshot. `verdict/rules.py` may overrule them."""

import heapq
import math
from collections.abc import Iterable
from itertools import compress

from hamwise.engines import cutoffs, engine_named
from hamwise.engines.calibration import MIN_LESSONS
from hamwise.engines.chain import ABSENT, Chain, log_r0, probability
from hamwise.learning.outdated_layers import is_one_sided
from hamwise.settings import Settings
from hamwise.store import Model
from hamwise.values import LEVELS, Clue, Explanation, Label, Level, Reading, Verdict, every_token

_LOADED_AT_ONCE = 100  # messages whose tokens are fetched in one query, which bounds its memory


def level_of(site: Model, personal: Model | None, settings: Settings) -> Level | None:
    """Return the level in force: the user's, else the site's, else the setting. None for fixed cut-offs."""
    if settings.has_fixed_cutoffs:
        return None
    chosen = (personal and personal.row.level) or site.row.level or settings.level
    return next((level for level in LEVELS if level == chosen), "balanced")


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
        scale, level = self._engine.scale(site, self._personal), level_of(site, personal, settings)
        awaits_refit = scale and (
            scale.ham < MIN_LESSONS or (self._personal and is_one_sided(self._personal, site))
        )
        self._is_trained = cutoffs.is_trained(*self.lessons) and not awaits_refit
        self.cutoffs = (
            cutoffs.of_level(scale, level) if scale and level else cutoffs.fixed(*self.lessons, settings)
        )

    def verdicts(self, readings: list[Reading]) -> list[Verdict]:
        for start in range(0, len(readings), _LOADED_AT_ONCE):
            some = readings[start : start + _LOADED_AT_ONCE]
            tokens = set[str]().union(*[group for reading in some for group in reading.groups])
            for model in self._models:
                (model.tokens.load if self._engine.needs_counts else model.tokens.load_means)(tokens)
        return [self._verdict(reading, self._chain(reading)) for reading in readings]

    def explanation(self, reading: Reading, top: int) -> Explanation:
        """Explain a verdict. Each delivery calls this with a `top` of 0, which must cost little more."""
        tokens, needs_counts = every_token(reading.groups), top or self._engine.needs_counts
        for model in self._models:
            (model.tokens.load if needs_counts else model.tokens.load_means)(tokens)
        chain = self._chain(reading)
        ratios = dict(compress(zip(chain.tokens, chain.log_ratios, strict=True), chain.log_ratios))
        clues: list[Clue] = []
        if top:
            present = [Clue(token, True, ratio, *self._counts(token)) for token, ratio in ratios.items()]
            clues = heapq.nlargest(top, [*present, *self._absent(reading)], key=lambda c: abs(c.log_ratio))
        adjustments = dict(chain.adjustments)
        if named_absent := [clue.log_ratio for clue in clues if not clue.present]:
            adjustments[ABSENT] -= math.fsum(named_absent)
        verdict, prior = self._verdict(reading, chain), log_r0(self._settings.prior)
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
            (),
            log_ratios=ratios,
            lessons=self.lessons,
        )

    def _chain(self, reading: Reading) -> Chain:
        chain = self._engine.chain(reading.groups, self._site, self._personal)
        if not reading.unseen:
            return chain
        for model in self._models:
            model.tokens.load_means(reading.unseen)
        return self._engine.with_unseen(chain, reading, self._models)

    def _verdict(self, reading: Reading, chain: Chain) -> Verdict:
        log_odds, is_trained = chain.log_odds(self._settings.prior), self._is_trained
        return Verdict(
            label=self.cutoffs.outcome(log_odds) if is_trained else "unsure",
            probability=probability(log_odds),
            log_odds=log_odds,
            reason="model" if is_trained else "untrained",
            engine=self._engine_name,
            id=reading.id,
            cutoff=self.cutoffs.spam,
            ham_cutoff=self.cutoffs.ham,
        )

    def _counts(self, token: str) -> tuple[int, int]:
        models = self._models
        return sum(model.tokens.spam[token] for model in models), sum(
            model.tokens.ham[token] for model in models
        )

    def _absent(self, reading: Reading) -> Iterable[Clue]:
        # A user may not read the site's vocabulary, which is other people's mail, beyond the words in hand.
        return self._engine.absent_clues(reading.groups, self._site) if self._sees_site else ()

    def _learned(self, reading: Reading) -> Label | None:
        labels = (model.lessons.labels([reading.id]).get(reading.id) for model in self._models)
        return next(filter(None, labels), None)
