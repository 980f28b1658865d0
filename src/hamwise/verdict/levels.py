"""The trade-off between spam junked and good mail lost: what each level would do, and which is in force."""

from typing import NamedTuple

from hamwise.engines import cutoffs
from hamwise.engines.calibration import MIN_LESSONS, Calibration
from hamwise.engines.chain import log_r0, probability
from hamwise.engines.forecast import Share, ham_above, spam_above
from hamwise.errors import InputError
from hamwise.learning.teaching import create_model
from hamwise.scope import Scope
from hamwise.store import Model, changing
from hamwise.store.ledger import suspects
from hamwise.values import LEVELS, SITE, Level
from hamwise.verdict.judge import as_written, calibration_of, level_of, missing_ham

TO_USE_A_LEVEL = "For a level, remove `spam_cutoff` from hamwise.toml."
_ENOUGH_HAM, _ENOUGH_SPAM = 500, 120  # beyond these, more lessons gain little; see docs/benchmarks.md


class Forecast(NamedTuple):
    """What one pair of cut-offs would do to new mail."""

    level: str  # one of `LEVELS`, or `fixed` for the `spam_cutoff` of the settings
    spam_cutoff: float  # as a probability
    spam_junked: Share
    ham_lost: Share
    spam_unsure: float
    ham_unsure: float


class Outlook(NamedTuple):
    """What a user, or the site, can expect."""

    level: str  # the one in force
    spam: int  # the lessons behind a verdict
    ham: int
    held_out_spam: int  # those of them behind the forecasts
    held_out_ham: int
    forecasts: list[Forecast]  # for each level, and last for fixed cut-offs if in force. Empty if unknown
    suspects: int
    engine: str
    missing_ham: tuple[str, ...]  # as in `Status`

    @property
    def in_force(self) -> Forecast | None:
        return next((forecast for forecast in self.forecasts if forecast.level == self.level), None)

    @property
    def is_trained(self) -> bool:
        return min(self.spam, self.ham) >= MIN_LESSONS

    @property
    def best_step(self) -> str:
        """What would help most: `ham`, `spam`, `suspects` or `corrections`."""
        if self.spam < MIN_LESSONS <= self.ham:
            return "spam"
        if self.missing_ham or self.ham < max(MIN_LESSONS, min(_ENOUGH_HAM, 3 * self.spam)):
            return "ham"
        return "suspects" if self.suspects else "spam" if self.spam < _ENOUGH_SPAM else "corrections"


def outlook(spam_filter: Scope) -> Outlook:
    """Forecast each level from the last refit's held-out lessons. It takes no longer with a larger ledger."""
    settings = spam_filter.settings
    with spam_filter.store.reading() as transaction:
        site = Model(transaction, SITE)
        own = Model(transaction, spam_filter.model)
        personal = own if own.name != SITE else None
        found, level = calibration_of(site, personal), level_of(site, personal, settings)
        suspect_count = len(suspects.listed(transaction, own.id))
    models = [site, personal] if personal else [site]
    lessons = sum(model.spam_lessons for model in models), sum(model.ham_lessons for model in models)
    pairs: dict[str, cutoffs.Cutoffs] = {name: cutoffs.of_level(found, name) for name in LEVELS}
    if settings.spam_cutoff:
        pairs["fixed"] = as_written(pairs[level], settings)
    forecasts = []
    if settings.engine == "tuned" and min(len(found.spam_scores), found.ham) >= MIN_LESSONS:
        forecasts = [_forecast(name, pair, found, settings.prior) for name, pair in pairs.items()]
    name = "fixed" if settings.spam_cutoff or settings.engine != "tuned" else level
    counts = (*lessons, found.spam, found.ham)
    return Outlook(name, *counts, forecasts, suspect_count, settings.engine, missing_ham(found, settings))


def set_level(spam_filter: Scope, level: Level | None) -> None:
    """Choose this user's level, or the site's. With None a user follows the site, and it the settings."""
    settings = spam_filter.settings
    if level is not None and level not in LEVELS:
        raise InputError(f"The level is one of {', '.join(LEVELS)}, not {level!r:.40}.")
    if level and settings.engine != "tuned":
        raise InputError(f"Only the `tuned` engine has levels, and `engine` is {settings.engine}.")
    if level and settings.spam_cutoff:
        raise InputError(f"The settings fix the spam cut-off, so no level would apply. {TO_USE_A_LEVEL}")
    if spam_filter.user and spam_filter.model == SITE:
        raise InputError("A user cannot have a level while `users.layers` is false. Set the site's instead.")
    with changing(spam_filter.store, spam_filter.model) as model:
        if level and not model.id:
            create_model(model, settings)
        model.set_level(level or "")


def _forecast(level: str, pair: cutoffs.Cutoffs, found: Calibration, prior: float) -> Forecast:
    ham, spam = (cutoff + log_r0(prior) for cutoff in pair)
    junked, lost = spam_above(found, spam), ham_above(found, spam)
    unsure = spam_above(found, ham).likely - junked.likely, ham_above(found, ham).likely - lost.likely
    return Forecast(level, probability(pair.spam), junked, lost, *unsure)
