"""Only the most significant words speak. The method is SpamStamp's, and the numbers are Paul Graham's."""

import heapq
import math

from hamwise.engines.chain import Chain
from hamwise.engines.interface import Engine, Evidence
from hamwise.settings import Spamstamp
from hamwise.values import TokenGroups, every_token

KNOWN_FROM = 5  # a word is unknown until bias * ham + spam reaches this
MOST_SURE = 99  # no word is surer than 99 to 1, either way


class SpamstampEngine(Engine):
    needs_counts = True

    def __init__(self, settings: Spamstamp) -> None:
        self._settings = settings

    def chain(self, groups: TokenGroups, site: Evidence, personal: Evidence | None) -> Chain:
        tokens = every_token(groups)
        ratios = dict(_most_significant(tokens, site, self._settings))
        if personal:
            # A token that the user never taught is left out, not taken as unknown: the site may know it.
            known = [token for token in tokens if _is_known(token, personal, self._settings)]
            for token, ratio in _most_significant(known, personal, self._settings):
                ratios[token] = ratios.get(token, 0.0) + ratio
        return Chain(list(ratios), list(ratios.values()), {})


def _is_known(token: str, model: Evidence, settings: Spamstamp) -> bool:
    return settings.bias * model.tokens.ham.get(token, 0) + model.tokens.spam.get(token, 0) >= KNOWN_FROM


def _most_significant(tokens: list[str], model: Evidence, settings: Spamstamp) -> list[tuple[str, float]]:
    """Return the tokens whose ratios are furthest from 1, each with its log-ratio."""
    from fractions import Fraction  # slow to import, and only this engine needs it

    unknown = 1 / Fraction(str(settings.unknown)) - 1
    ranked = []
    for token in tokens:
        spam, ham = model.tokens.spam.get(token, 0), model.tokens.ham.get(token, 0)
        for_ham: float = unknown.numerator
        for_spam: float = unknown.denominator
        if _is_known(token, model, settings):
            # The two shares over a common denominator: one division makes equal ratios equal floats.
            for_ham = min(settings.bias * ham, model.ham_lessons) * max(model.spam_lessons, 1)
            for_spam = spam * max(model.ham_lessons, 1)
        weaker, stronger = sorted((for_ham, for_spam))
        strength = min(stronger / weaker, MOST_SURE) if weaker else MOST_SURE
        ranked.append((-strength, -(spam + ham), for_ham < for_spam, token))
    return [
        (token, -math.log(-strength) if for_spam else math.log(-strength))
        for strength, _, for_spam, token in heapq.nsmallest(settings.words, ranked)
    ]
