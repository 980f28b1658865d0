import math

import numpy as np
import pytest
from support.mail import sample
from support.models import tokens

from hamwise.engines import arow
from hamwise.engines.fit import Fit
from hamwise.engines.margin import GOOD_WORDS_ALLOWANCE, STRONGEST_CLUE, margin_of
from hamwise.engines.tuned import GOOD_WORDS_LIMIT


def paper_update(mu, sigma, x, y, goal, r):
    """The update of Crammer, Kulesza and Dredze (2009) for a margin of `goal`, kept diagonal in 1/Sigma."""
    beta = 1 / (x @ sigma @ x + r)
    alpha = max(0, goal - y * (mu @ x)) * beta
    precision = np.linalg.inv(sigma) + np.outer(x, x) / r
    return mu + alpha * y * (sigma @ x), np.diag(1 / np.diag(precision))


def test_updates_are_those_of_the_paper():
    """The groups are too short for views of their own."""
    taught = [(True, ((0,), (1, 2), ())), (False, ((3,), (1, 4, 5), (6,))), (True, ((), (4, 2), (6,)))]
    weights, mu, sigma = arow.Weights([0.0] * 7, [1.0] * 7), np.zeros(7), np.eye(7)
    for is_spam, groups in taught:
        x = np.zeros(7)
        for share, group in zip((0.38, 0.48, 0.14), groups, strict=True):
            x[list(group)] = math.sqrt(share / (len(group) + 2))
        mu, sigma = paper_update(mu, sigma, x, 1 if is_spam else -1, 1.2 if is_spam else 0.8, r=0.15)
        assert arow.teach(weights, arow.example("id", is_spam, groups))[1]
        assert weights.mean == pytest.approx(mu.tolist())
        assert weights.variance == pytest.approx(np.diag(sigma).tolist())


def test_a_lesson_that_holds_moves_nothing():
    weights = arow.Weights([4.0] * 12, [1.0] * 12)
    assert arow.learn(weights, arow.example("id", True, ((), tuple(range(12)), ())), [], []) == []
    assert weights == ([4.0] * 12, [1.0] * 12)


def test_a_fit_does_not_depend_on_the_order_of_its_examples():
    examples = [arow.example(f"{n:02}", n % 3 == 0, ((), (f"a{n % 5}", f"b{n % 7}"), ())) for n in range(30)]

    def weights(given):
        fit = Fit()
        fit.fit_together(map(fit.numbered, given), lambda: None)
        return list(fit.of(sorted(fit.numbers)))

    assert weights(examples) == weights(examples[::-1])
    assert any(mean for _, mean, _ in weights(examples))


def test_no_one_clue_adds_more_than_the_limit_for_spam():
    assert sum(margin_of([[], [5.0, 0.1], []], [1, 1, 1])) == pytest.approx(STRONGEST_CLUE + 0.1)
    assert sum(margin_of([[], [-5.0, 0.1], []], [1, 1, 1])) == pytest.approx(-4.9)


@pytest.mark.parametrize(("word", "says"), [(-0.1, -GOOD_WORDS_ALLOWANCE), (-0.002, -0.1), (0.1, 5.0)])
def test_the_body_counts_in_full_towards_spam_and_only_so_far_towards_ham(word, says):
    assert sum(margin_of([[0.05] * 20, [word] * 50, []], [1, 1, 1])) == pytest.approx(1 + says)


def test_padding_leaves_most_spam_with_a_telling_header_out_of_the_ham(trained):
    words = {token for raw in sample("ham") for token in tokens(raw) if token.isalpha()}
    good = " ".join(sorted(words.difference(*map(tokens, sample("spam"))))).encode()
    found = [trained.explain(raw + good) for raw in sample("spam")]
    limited = [why.verdict for why in found if GOOD_WORDS_LIMIT in why.adjustments]
    assert sum(verdict.label != "ham" for verdict in limited) > 0.8 * len(found)


def test_a_rival_keeps_the_weight_off_what_it_shares_with_the_lesson():
    def margin_of_the_shared_tokens(rivals):
        weights = arow.Weights([0.0] * 50, [1.0] * 50)
        arow.learn(weights, arow.example("spam", True, ((), tuple(range(40)), ())), [], rivals)
        return sum(weights.mean[:30]) * arow.inputs(((), range(40)))[1]

    rival = arow.example("ham", False, ((), (*range(30), *range(40, 50)), ()))
    assert margin_of_the_shared_tokens([rival]) < 0.5 * margin_of_the_shared_tokens([])


def test_a_spam_just_under_the_cut_off_is_taught_to_hold_without_its_header():
    lesson = arow.example("id", True, (tuple(range(20)), tuple(range(20, 32)), ()))
    weights = arow.Weights([0.9 / (20 * lesson.inputs[0])] * 20 + [0.0] * 12, [1.0] * 32)
    arow.learn(weights, lesson, [], [])
    assert lesson.inputs[1] * sum(weights.mean[20:]) > 0.8
