"""A user's explanation names no sender or rare word of the site's ham, however it is asked for."""

import json
import math

import pytest
from support import mail
from support.commands import call

import hamwise
from hamwise.filter import deliver, read
from hamwise.review import explaining

DOCTOR = "doctor@clinic.example"
LETTERS = [
    mail.message(f"Buy cheap pills now, click here. {'Xylograph.' * (n == 0)}", sender=DOCTOR, id=n)
    for n in range(4)
]
PROBE = mail.message("Xylograph", sender=DOCTOR, id="probe")
SECRETS = {"xylograph", f"from:address:{DOCTOR}", "from:domain:clinic.example"}


@pytest.fixture
def site(tmp_path):
    with hamwise.open(tmp_path) as site:
        site.learn_all((raw, label) for label in ("spam", "ham") for raw in mail.sample(label))
        site.learn_all((letter, "ham") for letter in LETTERS)
        assert site.explain(PROBE, top=0).log_ratios.keys() >= SECRETS
        yield site


def test_asking_for_no_clues_reveals_none_through_the_summary(site):
    assert SECRETS.isdisjoint(site.for_user("ann").explain(PROBE, top=0).log_ratios)


@pytest.mark.parametrize("is_erased", [False, True])
def test_the_reasons_kept_at_delivery_are_withheld_too_and_still_add_up(site, is_erased):
    verdict = deliver(site, PROBE, "ann").verdict
    if is_erased:
        site.forget_ids([read(letter).id for letter in LETTERS])
    then = explaining.of_id(site.for_user("ann"), verdict.id).then
    assert then.log_ratios
    assert SECRETS.isdisjoint(then.log_ratios)
    total = math.fsum([then.log_r0, *then.log_ratios.values(), *then.adjustments.values()])
    assert total == pytest.approx(-verdict.log_odds, abs=1e-4)
    printed = call(site.home, "--user", "ann", "--json", "explain", verdict.id, "--top", "999").stdout
    assert SECRETS.isdisjoint(clue["token"] for clue in json.loads(printed)["clues"])
