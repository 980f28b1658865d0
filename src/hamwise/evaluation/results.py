"""Work out one engine's error rates from a replay, with a cut-off to advise and the suspect labels."""

import heapq
import math
from collections import Counter
from collections.abc import Sequence
from decimal import ROUND_DOWN, Context, Decimal
from typing import NamedTuple

from hamwise.engines.chain import log_r0, probability
from hamwise.evaluation.measures import Estimate, Rate, one_minus_roca_estimate
from hamwise.evaluation.trial import Judged
from hamwise.settings import Settings
from hamwise.values import Label

MAX_SUSPECTS = 20  # nobody checks more than this by hand
_SUSPECT_LOG_ODDS = math.log(99)  # a label is suspect at odds of 99 to 1 against it
_LOWEST_CUTOFF = 0.5  # the lowest that is advised, so that mail that is more likely ham is never junked
_LEAST_GAP = Decimal("1e-14")  # no cut-off nearer to 1 than this is advised, as a float cannot hold it
_TWO_DIGITS = Context(prec=2, rounding=ROUND_DOWN)


class Suspect(NamedTuple):
    """A message whose label looks wrong."""

    source: str
    subject: str
    label: Label
    log_odds: float


class Advice(NamedTuple):
    """A value for `spam_cutoff`, and what the replay would have given with it."""

    spam_cutoff: float
    ham_lost: Rate
    spam_caught: Rate


class Result(NamedTuple):
    """How one engine did in a replay."""

    engine: str
    scores: list[tuple[Label, float]]  # log-odds, in the order of the replay
    one_minus_roca: Estimate
    ham_lost: Rate  # called spam
    spam_missed: Rate  # called ham
    ham_unsure: Rate
    spam_unsure: Rate
    untrained: int  # unsure because they came before the model had enough lessons
    repeats: int
    ham_loss_percent: Decimal  # the goal
    advice: Advice | None  # None if no cut-off meets the goal
    suspects: list[Suspect]  # the likeliest first
    last_cutoffs: tuple[float, float]  # for ham and for spam, as log-odds, at the end of the replay


def result_of(judged: Sequence[Judged], column: int, settings: Settings, ham_loss_percent: Decimal) -> Result:
    """Measure one engine. `column` is its place in each message's verdicts."""
    pairs = [(message.label, message.verdicts[column]) for message in judged]
    spam = [verdict for label, verdict in pairs if label == "spam"]
    ham = [verdict for label, verdict in pairs if label == "ham"]
    called = Counter((label, verdict.label) for label, verdict in pairs)
    return Result(
        engine=spam[0].engine,
        scores=[(label, verdict.log_odds) for label, verdict in pairs],
        one_minus_roca=one_minus_roca_estimate([it.log_odds for it in spam], [it.log_odds for it in ham]),
        ham_lost=Rate(called["ham", "spam"], len(ham)),
        spam_missed=Rate(called["spam", "ham"], len(spam)),
        ham_unsure=Rate(called["ham", "unsure"], len(ham)),
        spam_unsure=Rate(called["spam", "unsure"], len(spam)),
        untrained=sum(verdict.reason == "untrained" for _, verdict in pairs),
        repeats=sum(message.repeat for message in judged),
        ham_loss_percent=ham_loss_percent,
        advice=_advice(judged, column, settings, ham_loss_percent),
        suspects=_suspects(judged, column),
        last_cutoffs=(pairs[-1][1].ham_cutoff, pairs[-1][1].cutoff),
    )


def _junked_up_to(message: Judged, column: int) -> float:
    """Return the highest `spam_cutoff`, as log-odds, under which this message would be spam."""
    verdict = message.verdicts[column]
    return -math.inf if verdict.reason == "untrained" else verdict.log_odds


def _advice(judged: Sequence[Judged], column: int, settings: Settings, percent: Decimal) -> Advice | None:
    """Return the lowest spam cut-off that would have lost at most `percent` of the ham."""
    spam_limits, ham_limits = (
        [_junked_up_to(message, column) for message in judged if message.label == label]
        for label in ("spam", "ham")
    )
    first_kept = sorted(ham_limits, reverse=True)[int(percent * len(ham_limits) / 100)]
    # The gap is 1 minus the cut-off. Rounding it down gives a short cut-off just above that message.
    gap = _TWO_DIGITS.create_decimal(probability(-first_kept) * 0.99)
    if gap < _LEAST_GAP:
        return None
    cutoff = max(float(1 - gap), _LOWEST_CUTOFF, settings.ham_cutoff or 0.0)
    bar = -log_r0(cutoff)
    lost, caught = (Rate(sum(at >= bar for at in group), len(group)) for group in (ham_limits, spam_limits))
    return Advice(cutoff, lost, caught)


def _suspects(judged: Sequence[Judged], column: int) -> list[Suspect]:
    """Return the messages whose verdicts contradict their labels most strongly."""

    def against(message: Judged) -> float:
        verdict = message.verdicts[column]
        if message.label == "ham" or verdict.reason == "untrained":
            return _junked_up_to(message, column)
        return -verdict.log_odds

    return [
        Suspect(message.source, message.subject, message.label, message.verdicts[column].log_odds)
        for message in heapq.nlargest(MAX_SUSPECTS, judged, key=against)
        if against(message) >= _SUSPECT_LOG_ODDS
    ]


def record_of(result: Result) -> dict[str, object]:
    """Return a result for `--json`. A value is a count of messages unless its key says percent."""
    record: dict[str, object] = {
        "engine": result.engine,
        "spam": result.spam_missed.total,
        "ham": result.ham_lost.total,
        **_percent("one_minus_roca", result.one_minus_roca),
    }
    for name in ("ham_lost", "spam_missed", "ham_unsure", "spam_unsure"):
        record |= _count_and_percent(name, getattr(result, name))
    advice = result.advice
    return record | {
        "untrained": result.untrained,
        "repeats": result.repeats,
        "advice": advice
        and {
            "spam_cutoff": advice.spam_cutoff,
            **_count_and_percent("ham_lost", advice.ham_lost),
            **_count_and_percent("spam_caught", advice.spam_caught),
        },
        "suspects": [suspect._asdict() for suspect in result.suspects],
    }


def _count_and_percent(name: str, rate: Rate) -> dict[str, object]:
    return {name: rate.number, **_percent(name, rate.estimate)}


def _percent(name: str, estimate: Estimate) -> dict[str, object]:
    share, *interval = (100 * value for value in estimate)
    return {f"{name}_percent": share, f"{name}_percent_interval": interval}
