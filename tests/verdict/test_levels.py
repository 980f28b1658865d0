import pytest
from support.made_up_mail import lessons, share, unseen

import hamwise
from hamwise import InputError
from hamwise.engines.chain import log_r0
from hamwise.values import LEVELS
from hamwise.verdict import levels

FIRST_WEEK = lessons("ham", 200) + lessons("spam", 15)


def taught(**settings):
    spam_filter = hamwise.in_memory(settings=settings)
    spam_filter.learn_all(FIRST_WEEK)
    return spam_filter


def cutoff(spam_filter):
    return spam_filter.classify("hello").cutoff


def test_a_full_inbox_and_fifteen_spam_junk_spam_and_no_ham():
    spam_filter = taught()
    assert share(spam_filter, unseen("spam"), "spam") > 0.15
    assert share(spam_filter, unseen("spam"), "ham") < 0.2
    assert share(spam_filter, unseen("ham", 300), "spam") == 0
    assert share(spam_filter, unseen("ham", 300), "ham") > 0.85


def test_each_level_junks_more_than_the_last_and_about_what_was_forecast():
    spam_filter, junked = taught(), []
    for forecast in levels.outlook(spam_filter).forecasts:
        levels.set_level(spam_filter, forecast.level)
        assert spam_filter.status().cutoff == forecast.spam_cutoff
        junked.append(share(spam_filter, unseen("spam"), "spam"))
        assert forecast.spam_junked.low <= junked[-1] <= forecast.spam_junked.high
    assert len(junked) == len(LEVELS)
    assert junked[0] < junked[1] < junked[2]


def test_a_user_follows_the_site_until_choosing_a_level_and_the_site_follows_its_settings():
    site = taught(level="bold")
    ann, bold = site.for_user("ann"), cutoff(site)
    levels.set_level(site, "cautious")
    assert cutoff(ann) == cutoff(site) > bold
    levels.set_level(ann, "bold")
    assert (cutoff(ann), levels.outlook(site.for_user("bob")).level) == (bold, "cautious")
    for each in (ann, site):
        levels.set_level(each, None)
    assert cutoff(ann) == cutoff(site) == bold


def test_a_written_ham_cutoff_leaves_the_level_in_force():
    written, level = (
        taught(level="cautious", **more).classify("hello") for more in ({"ham_cutoff": 0.1}, {})
    )
    assert written.cutoff == level.cutoff > cutoff(taught())
    assert written.ham_cutoff == pytest.approx(-log_r0(0.1))


def test_a_written_spam_cutoff_holds_exactly_and_leaves_the_ham_cutoff():
    spam_filter = taught(spam_cutoff=0.9)
    [verdict] = spam_filter.classify_all(unseen("spam", 1))
    assert verdict.cutoff == pytest.approx(-log_r0(0.9))
    assert verdict.ham_cutoff == taught().classify("hello").ham_cutoff
    assert levels.outlook(spam_filter).in_force.spam_cutoff == pytest.approx(0.9)
    with pytest.raises(InputError, match="settings fix the spam cut-off"):
        levels.set_level(spam_filter, "bold")


def test_the_counting_engines_have_fixed_cutoffs():
    verdict = taught(level="bold").classify("hello", engine="bernoulli")
    assert (verdict.ham_cutoff, verdict.cutoff) == pytest.approx((-log_r0(0.2), -log_r0(0.99)))


def test_near_copies_count_once():
    original, spam_filter = unseen("spam", 1)[0], taught()
    copies = [
        other._replace(groups=(other.groups[0], (*original.groups[1], f"code{number}"), *other.groups[2:]))
        for number, (other, _) in enumerate(lessons("spam", 100, 2000))
    ]
    spam_filter.learn_all((copy, "spam") for copy in copies)
    assert levels.outlook(spam_filter).held_out_spam <= 18
    assert share(spam_filter, unseen("spam"), "spam") >= 0.8 * share(taught(), unseen("spam"), "spam")


def test_a_user_with_an_empty_site_is_calibrated_like_a_site():
    ann = hamwise.in_memory().for_user("ann")
    ann.learn_all(FIRST_WEEK)
    assert cutoff(ann) == pytest.approx(cutoff(taught()), abs=0.1)
    assert share(ann, unseen("spam"), "spam") > 0.15


def test_a_user_who_reports_only_spam_junks_more_of_it_and_hardly_more_ham():
    """The measure is a site that is taught the same reports itself."""
    ann, site = taught().for_user("ann"), taught()
    for lesson in lessons("spam", 45, 100):
        ann.learn(*lesson)
        site.learn(*lesson)
    assert share(ann, unseen("ham", 300), "spam") <= share(site, unseen("ham", 300), "spam") + 0.005 < 0.02
    assert share(ann, unseen("spam"), "spam") > share(taught(), unseen("spam"), "spam")


def test_one_prolific_sender_does_not_decide_the_cutoff():
    """Held out, a feed that reads like spam would fill the whole tail of the ham's scores."""
    feed = [message for message, _ in lessons("spam", 60, 900)]
    sender = feed[0].groups[0][:2]
    spam_filter = taught()
    spam_filter.learn_all((m._replace(groups=(sender + m.groups[0][2:], *m.groups[1:])), "ham") for m in feed)
    assert levels.outlook(spam_filter).held_out_ham == 203


def test_spam_that_all_comes_from_one_provider_is_calibrated_like_any_other():
    def at_one_provider(message):
        address, _, *others = message.groups[0]
        return message._replace(groups=((address, "from:domain:free.example", *others), *message.groups[1:]))

    spam_filter = hamwise.in_memory()
    spam_filter.learn_all(
        lessons("ham", 200) + [(at_one_provider(m), "spam") for m, _ in lessons("spam", 40)]
    )
    assert levels.outlook(spam_filter).in_force.spam_junked.likely > 0.3
