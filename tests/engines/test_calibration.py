import math
import random

import pytest

from hamwise.engines.calibration import SLOPE, Calibration, Scale, calibrated, from_text
from hamwise.engines.forecast import ham_above
from hamwise.values import LEVELS


def scores(centre, count, seed=1):
    chance = random.Random(seed)
    return [centre + chance.expovariate(1 / 0.2) for _ in range(count)]


def test_a_calibration_comes_back_from_its_text_exactly():
    found = calibrated(scores(0.3, 500), scores(-0.8, 50), 0.1)._replace(weighs_build=True, fitted_ham=50)
    assert from_text(found.to_text()) == found
    assert from_text("") == Calibration()


def test_the_tail_of_exponential_scores_forecasts_the_share_above_any_cutoff():
    scale = Scale(calibrated(scores(0.5, 100), scores(-0.8, 20_000), 0.0), 100, 20_000, 0.0)
    lost = ham_above(scale.calibration, SLOPE * (0.5 - scale.calibration.even))
    assert lost.low < lost.likely < lost.high
    assert lost.likely == pytest.approx(math.exp(-1.3 / 0.2), rel=0.25)


def test_even_odds_lie_midway_between_classes_that_mirror_each_other():
    ham = scores(-0.4, 2000)
    assert calibrated([1.0 - score for score in ham], ham, 0.0).even == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize("found", [Calibration(), calibrated(scores(-2, 50), scores(1, 50), 0.0)])
@pytest.mark.parametrize("lessons", [(0, 0), (15, 500), (500, 20), (10**6, 10**6)])
def test_the_levels_are_in_order_and_never_junk_what_is_likelier_ham(found, lessons):
    scale = Scale(found, *lessons, 0.0)
    cautious, balanced, bold = map(scale.spam_cutoff, LEVELS)
    assert cautious >= balanced >= bold >= 0 >= scale.ham_cutoff()


def test_ham_that_scores_higher_raises_the_cutoff_and_so_does_having_little_of_it():
    def margin_for_spam(centre, ham):
        scale = Scale(calibrated(scores(0.5, 100), scores(centre, 500), 0.0), ham, ham, 0.0)
        return scale.spam_cutoff("balanced") / SLOPE - scale.offset

    assert margin_for_spam(-0.6, 500) < margin_for_spam(-0.2, 500) < margin_for_spam(-0.2, 30)
