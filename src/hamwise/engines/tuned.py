"""The default engine's verdict: each token's log-ratio is a weight that `engines.arow` has learned."""

from collections.abc import Sequence
from itertools import repeat
from operator import add, mul

from hamwise.engines.arow import BODY, HEADER, SOLO_TOKENS, inputs
from hamwise.engines.chain import Chain
from hamwise.engines.interface import Engine, Evidence
from hamwise.engines.unseen_words import UNSEEN, unseen_margin
from hamwise.values import Reading, TokenGroups, every_token

SLOPE = 7.0  # log-odds for each unit of margin, fitted on real mail
# With few lessons of a class, its new mail looks like the other class. This leans back towards it.
BALANCE = 0.5
# Pasting in good words may make a message unsure, but cannot take it further than this below what its
# header says. It never pushes a message past even odds, so it cannot junk one.
BODY_ALLOWANCE = 0.3
# A user's own margin between these makes the site's fade out where the two disagree. Lessons reach
# 0.9, so they keep holding whatever the site learns later.
USER_SPEAKS, USER_DECIDES = 0.5, 0.85


class TunedEngine(Engine):
    needs_counts = False

    def chain(self, groups: TokenGroups, site: Evidence, personal: Evidence | None) -> Chain:
        log_ratios, margins = _weigh(groups, site)
        margin = sum(margins)
        balance = BALANCE * ((site.spam_lessons + 1) ** -0.5 - (site.ham_lessons + 1) ** -0.5)
        adjustments = {"balance of the lessons": balance}
        if len(groups[HEADER]) >= SOLO_TOKENS:
            floor = min(0.0, margin - margins[BODY] - BODY_ALLOWANCE)
            adjustments["bound on the body's say for ham"] = max(0.0, floor - margin)
        if personal:
            margin += sum(adjustments.values())
            own_ratios, own_margins = _weigh(groups, personal)
            log_ratios, own = list(map(add, log_ratios, own_ratios)), sum(own_margins)
            if own * margin < 0:
                say = (abs(own) - USER_SPEAKS) / (USER_DECIDES - USER_SPEAKS)
                adjustments["your lessons overrule the site's"] = -margin * min(1.0, max(0.0, say))
        named = {what: -SLOPE * amount for what, amount in adjustments.items() if amount}
        return Chain(every_token(groups), log_ratios, named)

    def with_unseen(self, chain: Chain, reading: Reading, models: Sequence[Evidence]) -> Chain:
        means = [sum([model.tokens.mean.get(word, 0.0) for model in models]) for word in reading.unseen]
        if not (added := unseen_margin(means, reading.groups, chain.log_odds(0.5) / SLOPE)):
            return chain
        return chain._replace(adjustments={**chain.adjustments, UNSEEN: -SLOPE * added})


def _weigh(groups: TokenGroups, model: Evidence) -> tuple[list[float], list[float]]:
    """Each token's log-ratio, and each group's share of the margin."""
    log_ratios: list[float] = []
    margins = []
    for group, k in zip(groups, inputs(groups), strict=True):
        means = list(map(model.tokens.mean.get, group, repeat(0.0)))
        log_ratios += map(mul, means, repeat(-SLOPE * k))
        margins.append(k * sum(means))
    return log_ratios, margins
