import math
import random

import pytest

from hamwise.engines import cutoffs
from hamwise.engines.calibration import (
    OUTDATED,
    SIGN,
    SLOPE,
    Calibration,
    combined,
    from_text,
    with_spam_scores,
    with_tail,
)
from hamwise.engines.forecast import ham_above
from hamwise.values import LEVELS, Traits

LETTER = Traits("letter", True, "example.org", ())


def scores(centre, count):
    chance = random.Random(1)
    return sorted(centre + chance.expovariate(1 / 0.2) for _ in range(count))


def calibrated(centre, ham, spam=100):
    return with_spam_scores(
        with_tail(Calibration(spam, ham, spam, ham), scores(centre, ham)), scores(0.5, spam)
    )


def test_a_calibration_comes_back_from_its_text_exactly():
    found = calibrated(-0.8, 50).with_ham(LETTER)
    assert from_text(found.to_text()) == found
    assert from_text("") == from_text(OUTDATED) == from_text(Calibration().to_text()) == Calibration()


def test_the_tail_of_exponential_scores_forecasts_the_share_above_any_cutoff():
    lost = ham_above(calibrated(-0.8, 20_000), SLOPE * 0.5)
    assert lost.low < lost.likely < lost.high
    assert lost.likely == pytest.approx(math.exp(-1.3 / 0.2), rel=0.25)


@pytest.mark.parametrize("found", [Calibration(), calibrated(-3, 500, 15), calibrated(1, 20, 500)])
def test_the_levels_are_in_order_and_never_junk_what_is_likelier_ham(found):
    cautious, balanced, bold = (cutoffs.of_level(found, level) for level in LEVELS)
    assert cautious.spam > balanced.spam > bold.spam > max(0, bold.ham)


def test_ham_that_scores_higher_raises_the_cutoff_and_so_does_far_more_spam():
    ledgers = calibrated(-0.6, 500), calibrated(-0.2, 500), calibrated(-0.2, 500, 5000)
    low, higher, highest = (cutoffs.of_level(found, "balanced").spam for found in ledgers)
    assert low < higher < highest


@pytest.mark.parametrize("level", LEVELS)
def test_one_sign_never_reaches_the_cutoff(level):
    usual = cutoffs.of_level(calibrated(-3, 500), level).spam
    assert cutoffs.for_message(usual, 1, 1.0) > SLOPE * SIGN


def test_old_ham_earns_no_trust_against_recent_mail_but_recent_ham_does_against_old():
    old, recent = Calibration(), Calibration()
    for _ in range(10):
        old, recent = old.with_ham(LETTER._replace(is_recent=False)), recent.with_ham(LETTER)
    assert (
        cutoffs.trust(old, 100, LETTER) == cutoffs.trust(recent, 100, LETTER._replace(kind="bounce")) == 0.1
    )
    assert cutoffs.trust(recent, 100, LETTER._replace(is_recent=False)) == 1


def test_a_users_tail_is_used_once_the_user_has_enough_ham():
    site = calibrated(-0.8, 500)
    assert combined(site, calibrated(-0.2, 20)).tail_start == site.tail_start
    assert combined(site, own := calibrated(-0.2, 100)).tail_start == own.tail_start
