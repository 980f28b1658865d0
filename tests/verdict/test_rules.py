"""One table decides every verdict: the user's own acts, then the exemptions, then the model."""

import pytest
from support import mail
from support.letters import ANSWER, SUPPLIER, letter, spammy

import hamwise
from hamwise.filter import deliver, read
from hamwise.verdict.correspondents.recording import record_sent
from hamwise.verdict.rules import RULES, may_be_assumed
from hamwise.verdict.sender_lists import lists


@pytest.fixture
def ann(home):
    with hamwise.open(home, "ann") as spam_filter:
        assert spam_filter.classify(spammy()).label == "spam"
        yield spam_filter


def outcome(spam_filter, message):
    verdict = spam_filter.classify(message)
    assert verdict == spam_filter.explain(message).verdict == deliver(spam_filter, message).verdict
    return verdict.label, verdict.reason


def test_each_rule_gives_way_to_those_above_it(ann):
    raw = spammy(ANSWER)
    assert outcome(ann, raw) == ("spam", "model")
    record_sent(ann, [letter()])
    assert outcome(ann, raw) == ("ham", "correspondent")
    lists.add(ann, "allow", [SUPPLIER], unverified=True)
    assert outcome(ann, raw) == ("ham", "allow")
    ann.learn(raw, "spam")
    assert outcome(ann, raw) == outcome(ann, read(raw)._replace(flagged=True)) == ("spam", "marked-spam")
    ann.forget(raw)
    lists.add(ann, "block", [SUPPLIER])
    assert outcome(ann, raw) == ("spam", "block")
    assert outcome(ann, read(raw)._replace(flagged=True)) == ("ham", "flagged")
    ann.learn(raw, "ham")
    assert outcome(ann, raw) == ("ham", "marked-ham")
    assert ann.explain(raw).notes[0].startswith("This very message was marked as ham. That decided")


def test_only_the_users_own_stated_label_decides(ann):
    lists.add(ann, "block", [SUPPLIER])
    ann.learn(spammy(), "ham", rank="filed")
    ann.for_user("bob").learn(spammy(), "ham")
    assert outcome(ann, spammy()) == ("spam", "block")


def test_a_label_that_the_model_agrees_with_leaves_the_verdict_to_the_model(ann):
    ann.learn(mail.clear_ham(), "ham")
    assert outcome(ann, mail.clear_ham()) == ("ham", "model")


def test_a_filter_with_too_few_lessons_is_unsure_even_of_those():
    spam_filter = hamwise.in_memory()
    spam_filter.learn(spammy(), "spam")
    assert spam_filter.classify(spammy()).reason == "untrained"


def test_only_what_the_model_decided_may_become_an_assumed_lesson():
    assert [name for name in ("store", *(rule.name for rule in RULES)) if may_be_assumed(name)] == ["model"]
