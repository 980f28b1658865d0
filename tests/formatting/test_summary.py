"""The sentences that open an explanation are plain, and follow from its chain."""

import re

import pytest
from support import mail
from support.stores import configure

import hamwise
from hamwise.formatting.explanation_steps import is_against_shares, shares, steps
from hamwise.formatting.summary import summary
from hamwise.values import ENGINES, Clue, Explanation, Sign, Verdict
from hamwise.verdict.sender_lists import lists

OFFER = mail.message("Solar grant: homeowners qualify for rooftop panels.", sender="desk@solar.example")


def explained(label, log_ratios, **more):
    verdict = Verdict(label, 0.5, 0.0, "model", "tuned", "", 4.0)
    return Explanation(verdict, 0.0, (), 0.0, 0, {}, None, (), log_ratios=log_ratios)._replace(**more)


@pytest.mark.parametrize("engine", ENGINES)
def test_every_message_gets_two_or_three_sentences_without_jargon(trained, empty, engine):
    for spam_filter in (trained, empty):
        for raw in [*mail.sample("new"), b"\n", hamwise.Text("Win a prize")]:
            sentences = summary(spam_filter.explain(raw, engine=engine, top=0))
            assert len(sentences) in (2, 3)
            assert not re.search(r"\b(ham|token|ratio|prior|odds|dkim|model)\b|[=<>]", " ".join(sentences))


def test_a_sign_comes_first_and_only_what_is_on_the_verdicts_side_is_told():
    sign = Sign("throwaway sender", "Its domain is not well known.", -1.0)
    ratios = {
        "prize": -2.0,
        "subject:claim": -1.0,
        "the": -1.5,
        "subject:letters:disguised": -2.0,
        "minutes": 0.5,
        "link:a.example": 2.0,
    }
    why = explained("spam", ratios, signs=(sign,), adjustments={sign.name: -1.0})
    assert summary(why) == [
        "Its domain is not well known.",
        "Its wording is typical of spam, with words such as “prize” and “claim”.",
        "All in all, that is enough to call it spam.",
    ]
    assert [step.meaning for step in steps(why, 0) if step.name == sign.name] == [sign.sentence]


def test_an_unsure_verdict_tells_both_sides():
    assert summary(explained("unsure", {"auth:dkim=fail": -2.0, "minutes": 2.0}))[:2] == [
        "Its sender is typical of spam: for one thing, a server says that its signature failed a check.",
        "Its wording is typical of good mail, with the word “minutes”.",
    ]


def test_the_reason_for_sparing_a_message_is_told_last():
    notes = ("It was not junked, because of this.", "Your allow list has it, but that did not decide: no.")
    assert summary(explained("unsure", {"prize": -5.0}, notes=notes))[1:] == [notes[0]]


def test_a_rule_that_decided_is_told_in_place_of_the_clues(trained):
    lists.add(trained, "block", ["solar.example"])
    assert summary(trained.explain(OFFER)) == [
        "The site's block list has solar.example.",
        "So it counts as spam, and its clues did not decide.",
    ]


@pytest.mark.parametrize("setting", ["users.share_reports = true", "users.layers = false"])
def test_the_count_of_a_senders_messages_is_never_that_of_other_users(home, setting):
    with hamwise.open(configure(home, setting)) as site:
        for number in range(6):
            site.for_user("ann").learn(mail.numbered(OFFER, number), "spam")
        told = {user: " ".join(summary(site.for_user(user).explain(OFFER))) for user in ("ann", "bob", "")}
    assert ("You have taught 6 messages from this sender as spam." in told["ann"]) == ("share" in setting)
    assert "taught" not in told["bob"]
    assert "taught" not in told[""] or "layers" in setting


def test_a_clue_is_shown_by_its_shares_and_flagged_where_it_speaks_against_them():
    clue = Clue("offer", True, -0.3, 22, 34)
    assert (shares(clue, (40, 400)), is_against_shares(clue, (40, 400))) == (("55%", "8%"), False)
    assert is_against_shares(clue, (400, 400))
