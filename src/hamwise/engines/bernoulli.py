"""Naive Bayes in which every word of the vocabulary speaks, whether it is present or absent."""

import math

from hamwise.engines.chain import Chain, Evidence
from hamwise.settings import Bernoulli
from hamwise.values import ANY_COUNT, TokenGroups, every_token

ABSENT = "tokens that are absent"


def chain(groups: TokenGroups, site: Evidence, personal: Evidence | None, settings: Bernoulli) -> Chain:
    ratios: dict[str, float] = {}
    # Start as if all of the site's vocabulary were absent, and take back the tokens that are present.
    absent = _all_absent(site, settings)
    for model in filter(None, (site, personal)):
        for token in every_token(groups):
            spam, ham = model.spam.get(token, 0), model.ham.get(token, 0)
            if spam + ham >= settings.min_messages:
                present = _log_share(ham, model.ham_lessons, settings) - _log_share(
                    spam, model.spam_lessons, settings
                )
                ratios[token] = ratios.get(token, 0.0) + present
                if model is site:
                    absent.append(-absent_log_ratio(spam, ham, site, settings))
    return Chain(list(ratios), list(ratios.values()), {ABSENT: math.fsum(absent)})


def absent_log_ratio(spam: int, ham: int, site: Evidence, settings: Bernoulli) -> float:
    """What it says that a token with these counts is missing."""
    without_in_ham = _log_share(site.ham_lessons - ham, site.ham_lessons, settings)
    return without_in_ham - _log_share(site.spam_lessons - spam, site.spam_lessons, settings)


def _all_absent(site: Evidence, settings: Bernoulli) -> list[float]:
    """Tokens with the same counts say the same, so this takes a term for each count, not for each token."""
    terms = []
    for (spam, ham), tokens in site.histogram().items():
        if spam == ANY_COUNT:
            terms.append(tokens * _log_share(site.ham_lessons - ham, site.ham_lessons, settings))
        elif ham == ANY_COUNT:
            terms.append(-tokens * _log_share(site.spam_lessons - spam, site.spam_lessons, settings))
        elif spam + ham >= settings.min_messages:
            terms.append(tokens * absent_log_ratio(spam, ham, site, settings))
    return terms


def _log_share(count: int, lessons: int, settings: Bernoulli) -> float:
    return math.log((count + settings.smoothing) / (lessons + 2 * settings.smoothing))
