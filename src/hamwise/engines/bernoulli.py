"""Naive Bayes in which every word of the vocabulary speaks, whether it is present or absent."""

import math
from collections.abc import Iterable

from hamwise.engines.chain import ABSENT, Chain
from hamwise.engines.interface import Engine, Evidence
from hamwise.errors import DamagedError
from hamwise.settings import Bernoulli
from hamwise.values import ANY_COUNT, Clue, TokenGroups, every_token

_ABSENT_CANDIDATES = 500  # the commonest tokens, among which an explanation looks for telling absences


class BernoulliEngine(Engine):
    needs_counts = True

    def __init__(self, settings: Bernoulli) -> None:
        self._smoothing, self._min_messages = settings.smoothing, settings.min_messages

    def chain(self, groups: TokenGroups, site: Evidence, personal: Evidence | None) -> Chain:
        ratios: dict[str, float] = {}
        # Start as if all of the site's vocabulary were absent, and take back the tokens that are present.
        absent = self._all_absent(site)
        for model in filter(None, (site, personal)):
            spam_counts, ham_counts = model.tokens.spam, model.tokens.ham
            spam_lessons, ham_lessons = model.spam_lessons, model.ham_lessons
            for token in every_token(groups):
                spam, ham = spam_counts.get(token, 0), ham_counts.get(token, 0)
                if spam + ham >= self._min_messages:
                    present = self._log_share(ham, ham_lessons) - self._log_share(spam, spam_lessons)
                    ratios[token] = ratios.get(token, 0.0) + present
                    if model is site:
                        absent.append(-self._absent_log_ratio(spam, ham, site))
        return Chain(list(ratios), list(ratios.values()), {ABSENT: math.fsum(absent)})

    def absent_clues(self, groups: TokenGroups, site: Evidence) -> Iterable[Clue]:
        present = set(every_token(groups))
        return (
            Clue(token, False, self._absent_log_ratio(spam, ham, site), spam, ham)
            for token, spam, ham in site.commonest(_ABSENT_CANDIDATES)
            if token not in present and spam + ham >= self._min_messages
        )

    def _absent_log_ratio(self, spam: int, ham: int, site: Evidence) -> float:
        """Return the log-ratio for the absence of a token with these counts."""
        spam_lessons, ham_lessons = site.spam_lessons, site.ham_lessons
        return self._log_share(ham_lessons - ham, ham_lessons) - self._log_share(
            spam_lessons - spam, spam_lessons
        )

    def _all_absent(self, site: Evidence) -> list[float]:
        """Return the log-ratios for a message with no tokens: one term for each row of the histogram."""
        terms = []
        for (spam, ham), tokens in site.histogram().items():
            if spam == ANY_COUNT:
                terms.append(tokens * self._log_share(site.ham_lessons - ham, site.ham_lessons))
            elif ham == ANY_COUNT:
                terms.append(-tokens * self._log_share(site.spam_lessons - spam, site.spam_lessons))
            elif spam + ham >= self._min_messages:
                terms.append(tokens * self._absent_log_ratio(spam, ham, site))
        return terms

    def _log_share(self, count: int, lessons: int) -> float:
        if not 0 <= count <= lessons:
            raise DamagedError("The store is damaged: a count does not fit the number of lessons.")
        return math.log((count + self._smoothing) / (lessons + 2 * self._smoothing))
