from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.evaluation import judged

from hamwise.engines.chain import log_r0
from hamwise.evaluation import wording
from hamwise.evaluation.results import record_of, result_of
from hamwise.settings import Settings, parse_settings


def result(ham, spam=(9,), more=(), percent="0"):
    messages = [*(judged("ham", score) for score in ham), *(judged("spam", score) for score in spam), *more]
    return result_of(messages, 0, Settings(), Decimal(percent))


def test_each_error_is_given_as_a_count_and_as_a_percentage_of_its_class():
    record = record_of(result(ham=[-9, -9, 0, 0, 9], spam=[-9, -9, -9, 0, 9, 9, 9, 9, 9, 9]))
    names = ("ham_lost", "spam_missed", "ham_unsure", "spam_unsure")
    assert [record[name] for name in ("ham", "spam", *names)] == [5, 10, 1, 3, 2, 1]
    assert [record[f"{name}_percent"] for name in names] == pytest.approx([20, 30, 40, 10])


@given(st.lists(st.floats(-30, 30), min_size=1, max_size=40), st.integers(0, 99))
def test_the_line_to_paste_is_a_valid_setting_that_meets_the_rate(ham, percent):
    found = result(ham, percent=percent)
    [line] = wording.advice(found, Settings())[1]
    cutoff = -log_r0(parse_settings(line).spam_cutoff)
    assert found.advice.ham_lost.number == sum(score >= cutoff for score in ham) <= percent * len(ham) / 100


def test_the_cut_off_is_no_higher_than_it_must_be():
    advice = result(ham=[-5] * 98 + [3, 8], spam=[2.9, 3.1, 7], percent="1").advice
    assert advice == (0.954, (1, 100), (2, 3))


def test_the_cut_off_allows_for_mail_that_had_no_verdict():
    more = [judged("ham", 3), judged("ham", 20, trained=False)]
    assert result(ham=[-5], more=more).advice.spam_cutoff == 0.954


def test_mail_that_is_more_likely_ham_is_never_to_be_junked():
    assert result(ham=[-5, -6]).advice.spam_cutoff == 0.5


@pytest.mark.parametrize(("ham", "warned"), [([-5] * 99, True), ([-5] * 100, False), ([-5, 9], False)])
def test_lowering_the_cut_off_on_too_little_ham_comes_with_a_warning(ham, warned):
    assert ("too little ham" in wording.advice(result(ham, percent=1), Settings())[0]) == warned


def test_no_cut_off_is_offered_where_none_would_do():
    found = result(ham=[-5, 400])
    assert record_of(found)["advice"] is None
    assert wording.advice(found, Settings())[0].startswith("No cut-off")


def test_suspects_are_the_labels_most_firmly_contradicted_by_a_trained_model():
    more = [judged("spam", -30, trained=False), judged("ham", 3)]
    found = result(ham=[-9, 2, 7], spam=[9, -2, -8, -6], more=more)
    assert [(it.label, it.log_odds) for it in found.suspects] == [("spam", -8), ("ham", 7), ("spam", -6)]
