"""The default engine's verdict: each token's log-ratio is a weight that `engines.arow` has learned."""

from collections.abc import Sequence
from itertools import chain, repeat
from operator import add, mul

from hamwise.engines.arow import inputs
from hamwise.engines.calibration import SLOPE, Scale, own_ham_share, scale_of, weighed_lessons
from hamwise.engines.chain import Chain
from hamwise.engines.interface import Engine, Evidence
from hamwise.engines.margin import Margin, discount, margin_of, overruling
from hamwise.engines.unseen_words import UNSEEN, unseen_margin
from hamwise.values import Reading, TokenGroups, every_token

# The names of the adjustments.
BALANCE = "balance of the lessons"
CLUE_LIMIT = "limit on any one clue"
GOOD_WORDS_LIMIT = "bound on the body's say for ham"
DISCOUNT = "discount on weak signs from your own spam reports"
OVERRULING = "your lessons overrule the site's"


class TunedEngine(Engine):
    needs_counts = False

    def chain(self, groups: TokenGroups, site: Evidence, personal: Evidence | None) -> Chain:
        offset = scale_of(site, personal).offset
        # Where a margin of zero means ham, padded spam must still be lifted to even odds, which is unsure.
        log_ratios, margin = _weigh(groups, site, ceiling=max(0.0, -offset))
        adjustments = {
            BALANCE: offset,
            CLUE_LIMIT: margin.clue_limit,
            GOOD_WORDS_LIMIT: margin.good_words_limit,
        }
        if personal:
            own_ratios, own = _weigh(groups, personal)
            log_ratios = list(map(add, log_ratios, own_ratios))
            adjustments[CLUE_LIMIT] += own.clue_limit
            limited = own.tokens + own.clue_limit
            own_share = own_ham_share(weighed_lessons(site)[1], weighed_lessons(personal)[1])
            adjustments[DISCOUNT] = discount(limited, own_share)
            adjustments[OVERRULING] = overruling(sum(margin), limited + adjustments[DISCOUNT])
        named = {what: -SLOPE * amount for what, amount in adjustments.items() if amount}
        return Chain(every_token(groups), log_ratios, named)

    def with_unseen(self, chain: Chain, reading: Reading, models: Sequence[Evidence]) -> Chain:
        means = [sum([model.tokens.mean.get(word, 0.0) for model in models]) for word in reading.unseen]
        if not (added := unseen_margin(means, reading, chain.log_odds(0.5) / SLOPE)):
            return chain
        return chain._replace(adjustments={**chain.adjustments, UNSEEN: -SLOPE * added})

    def scale(self, site: Evidence, personal: Evidence | None) -> Scale:
        return scale_of(site, personal)


def _weigh(groups: TokenGroups, model: Evidence, ceiling: float = 0.0) -> tuple[list[float], Margin]:
    """Return each token's log-ratio, and the margin, by one model's weights."""
    mean_of, ks = model.tokens.mean.get, inputs(groups)
    means = [list(map(mean_of, group, repeat(0.0))) for group in groups]
    scaled = (map(mul, group, repeat(-SLOPE * k)) for group, k in zip(means, ks, strict=True))
    return list(chain.from_iterable(scaled)), margin_of(means, ks, ceiling)
