"""The default engine's verdict: each token's log-ratio is a weight that `engines.arow` has learned."""

from collections.abc import Sequence
from itertools import chain, repeat
from operator import add, mul

from hamwise.engines.arow import inputs
from hamwise.engines.calibration import SIGN, SLOPE, from_text, layer_lean, own_ham_share
from hamwise.engines.chain import Chain
from hamwise.engines.interface import Engine, Evidence
from hamwise.engines.margin import Margin, layer_correction, margin_of
from hamwise.engines.unseen_words import UNSEEN, unseen_margin
from hamwise.values import Reading, TokenGroups, every_token

# The names of the adjustments.
BALANCE = "balance of the lessons"
CLUE_LIMIT = "limit on any one clue"
GOOD_WORDS_LIMIT = "limit on good words"
LAYER = "your lessons beside the site's"


class TunedEngine(Engine):
    needs_counts = False

    def chain(self, groups: TokenGroups, site: Evidence, personal: Evidence | None) -> Chain:
        of_site = from_text(site.calibration)
        log_ratios, margin = _weigh(groups, site)
        adjustments = {
            BALANCE: of_site.lean,
            CLUE_LIMIT: margin.clue_limit,
            GOOD_WORDS_LIMIT: margin.good_words_limit,
        }
        if personal:
            of_user = from_text(personal.calibration)
            own_ratios, own = _weigh(groups, personal)
            log_ratios = list(map(add, log_ratios, own_ratios))
            adjustments[BALANCE] = layer_lean(of_site, of_user)
            adjustments[CLUE_LIMIT] += own.clue_limit
            adjustments[GOOD_WORDS_LIMIT] += own.good_words_limit
            adjustments[LAYER] = layer_correction(
                sum(margin) + of_site.lean, sum(own), own_ham_share(of_site, of_user)
            )
        named = {what: -SLOPE * amount for what, amount in adjustments.items() if amount}
        return Chain(every_token(groups), log_ratios, named)


def with_signs(found: Chain, signs: Sequence[str]) -> Chain:
    """Return the chain with a link for each of these signs."""
    return found._replace(adjustments={**found.adjustments, **dict.fromkeys(signs, -SLOPE * SIGN)})


def with_unseen(found: Chain, reading: Reading, models: Sequence[Evidence]) -> Chain:
    """Return the chain with what `reading.unseen` says for spam."""
    means = [sum([model.tokens.mean.get(word, 0.0) for model in models]) for word in reading.unseen]
    if not (added := unseen_margin(means, reading, found.log_odds(0.5) / SLOPE)):
        return found
    return found._replace(adjustments={**found.adjustments, UNSEEN: -SLOPE * added})


def _weigh(groups: TokenGroups, model: Evidence) -> tuple[list[float], Margin]:
    """Return each token's log-ratio, and the margin, by one model's weights."""
    mean_of, ks = model.tokens.mean.get, inputs(groups)
    means = [list(map(mean_of, group, repeat(0.0))) for group in groups]
    scaled = (map(mul, group, repeat(-SLOPE * k)) for group, k in zip(means, ks, strict=True))
    return list(chain.from_iterable(scaled)), margin_of(means, ks)
