"""A user who reports spam before the site has been taught loses no good mail once it has been."""

import pytest
from support.made_up_mail import lessons, share, unseen
from support.programs import eventually

import hamwise
from hamwise.learning import refit_policy

REPORTS = lessons("spam", 15, 500)
OF_THE_SITE = lessons("ham", 60) + lessons("spam", 30)


def report(spam_filter, batch_size):
    for start in range(0, len(REPORTS), batch_size):
        spam_filter.for_user("ann").learn_all(REPORTS[start : start + batch_size])


def scores(spam_filter):
    return [verdict.log_odds for verdict in spam_filter.for_user("ann").classify_all(unseen("ham"))]


@pytest.mark.parametrize("batch_size", [1, len(REPORTS)])
def test_a_layer_that_was_taught_before_the_site_ends_as_if_it_was_taught_after(any_home, batch_size):
    site_first = hamwise.in_memory()
    site_first.learn_all(OF_THE_SITE)
    report(site_first, batch_size)
    with hamwise.open(any_home) as site:
        report(site, batch_size)
        site.learn_all(OF_THE_SITE)
        assert scores(site) == pytest.approx(scores(site_first))
        refitted = []
        site.on_refit = lambda: refitted.append(1)
        site.learn(*lessons("ham", 1, 900)[0])
        assert not refitted


def test_until_that_refit_nothing_is_junked_and_a_service_makes_it(empty, monkeypatch):
    ann = empty.for_user("ann")
    ann.learn_all(REPORTS)
    monkeypatch.setattr(refit_policy, "require_refits", lambda store: [])  # as if `train` were killed here
    empty.learn_all(OF_THE_SITE)
    assert share(ann, unseen("ham"), "unsure") == 1
    empty.refit_in_background()
    eventually(lambda: share(ann, unseen("ham"), "ham") > 0.8)
