"""Compute the points of the report's plots."""

from bisect import bisect, bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from hamwise.engines.chain import probability
from hamwise.evaluation.measures import Rate, one_minus_roca
from hamwise.values import Label

Scores = Sequence[tuple[Label, float]]

_CHECKPOINTS = 25  # points on the learning curve; few, as each costs a sort
# The bounds of the calibration plot's bands. They are narrow at the ends, where most mail is.
_CALIBRATION_EDGES = (0.01, 0.05, 0.2, 0.5, 0.8, 0.95, 0.99)


class Band(NamedTuple):
    """The messages whose probabilities fall in one range."""

    promised: float  # their mean probability
    spam: Rate


def by_label(scores: Scores) -> tuple[list[float], list[float]]:
    """Return the scores of the spam, and the scores of the ham."""
    spam, ham = ([score for label, score in scores if label == wanted] for wanted in ("spam", "ham"))
    return spam, ham


def roc(scores: Scores) -> list[tuple[float, float]]:
    """Return the ROC curve: the shares of ham lost and of spam caught, with each score as the cut-off."""
    spam, ham = map(sorted, by_label(scores))
    return [(0.0, 0.0)] + [
        (1 - bisect_left(ham, cutoff) / len(ham), 1 - bisect_left(spam, cutoff) / len(spam))
        for cutoff in sorted({*spam, *ham}, reverse=True)
    ]


def learning(scores: Scores) -> list[tuple[int, float]]:
    """Return the learning curve: 1-ROCA over the first N messages, once both labels have been seen."""
    ends = sorted({len(scores) * step // _CHECKPOINTS for step in range(1, _CHECKPOINTS + 1)})
    return [(end, one_minus_roca(*groups)) for end in ends if all(groups := by_label(scores[:end]))]


def calibration(scores: Scores) -> list[Band]:
    """Group the messages by their probability of spam, and count the spam in each group."""
    bands: dict[int, list[tuple[float, bool]]] = {}
    for label, log_odds in scores:
        promised = probability(log_odds)
        bands.setdefault(bisect(_CALIBRATION_EDGES, promised), []).append((promised, label == "spam"))
    return [
        Band(
            sum(promised for promised, _ in band) / len(band), Rate(sum(spam for _, spam in band), len(band))
        )
        for _, band in sorted(bands.items())
    ]
