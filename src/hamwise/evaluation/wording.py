"""Put the results into words, which the terminal and the report share."""

from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from hamwise.engines.chain import probability
from hamwise.evaluation.measures import Estimate, Rate
from hamwise.evaluation.results import Result
from hamwise.settings import Settings


class Measure(NamedTuple):
    """One row of the table of results, as text."""

    name: str
    value: str
    interval: str
    detail: str


def percent(share: float) -> str:
    """Format a share as a percentage with three significant digits, and never an exponent."""
    return f"{Decimal(f'{100 * share:.3g}'):f}%"


def heading(result: Result, settings: Settings) -> str:
    how = f"at the {settings.level} level" if result.engine == "tuned" else "at the engine's own cut-offs"
    if settings.spam_cutoff:
        how = f"with spam_cutoff = {settings.spam_cutoff}"
    return f"Judged {result.ham_lost.total:,} ham and {result.spam_missed.total:,} spam, {how}."


def notes(result: Result) -> list[str]:
    """Return the remarks that apply to the results of every engine."""
    lines = []
    if result.untrained:
        lines.append(
            f"The first {result.untrained:,} count as unsure: there were too few lessons to judge by."
        )
    if result.repeats:
        lines.append(f"Copies of mail already learned, which are easy to judge: {result.repeats:,}.")
    return lines


def measures(result: Result) -> list[Measure]:
    return [
        _measure("1-ROCA", result.one_minus_roca, "of spam-ham pairs ranked wrongly"),
        _rate("Ham lost", result.ham_lost, "called spam"),
        _rate("Spam missed", result.spam_missed, "called ham"),
        _rate("Ham unsure", result.ham_unsure, "called unsure"),
        _rate("Spam unsure", result.spam_unsure, "called unsure"),
    ]


def advice(result: Result, settings: Settings) -> tuple[str, Sequence[str], str]:
    """Return the advice, the settings to paste, and a sentence on the effect that they would have had."""
    goal = f"{result.ham_loss_percent:f}%"
    if not (found := result.advice):
        return f"No cut-off keeps the ham lost to {goal}: this engine is certain of its mistakes.", (), ""
    engine = [] if result.engine == settings.engine else [f'engine = "{result.engine}"']
    lost = found.ham_lost
    action = f"To lose at most {goal} of this ham, put at the top of hamwise.toml:"
    if (
        found.spam_cutoff < probability(result.last_cutoffs[1])
        and 0 < result.ham_loss_percent * lost.total < 100
    ):
        action = (
            f"This is too little ham to show a loss of {goal}, so it is safer not to lower the cut-off to:"
        )
    has_level = result.engine == "tuned" and not settings.spam_cutoff
    return (
        action,
        [*engine, f"spam_cutoff = {found.spam_cutoff}"],
        f"That catches {percent(found.spam_caught.estimate.share)} of the spam and loses {lost.number:,} of "
        f"{lost.total:,} ham; on new mail the loss may reach {percent(lost.estimate.high)}."
        + (" It takes the place of the level." if has_level else ""),
    )


def _rate(name: str, rate: Rate, called: str) -> Measure:
    return _measure(name, rate.estimate, f"{rate.number:,} of {rate.total:,} {called}")


def _measure(name: str, estimate: Estimate, detail: str) -> Measure:
    share, low, high = map(percent, estimate)
    return Measure(name, share, f"{low} to {high}", detail)
