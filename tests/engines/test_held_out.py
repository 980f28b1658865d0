import random

import pytest

from hamwise.engines import arow, held_out
from hamwise.engines.calibration import SIGN, Calibration, lean
from hamwise.engines.held_out import Case
from hamwise.values import Traits

TOKENS = 2000


def case(number, is_spam, tokens=None, **more):
    """A lesson from a sender of its own. Its tokens are mostly those of its class, unless they are given."""
    chance = random.Random(number)
    tokens = tokens or (
        *chance.sample(range(50 * is_spam, 50 + 50 * is_spam), 8),
        *chance.sample(range(100, 200), 8),
    )
    example = arow.example(f"{chance.getrandbits(64):016x}", is_spam, ((), tuple(tokens), ()))
    return Case(example, f"domain{number}", f"address{number}", is_stated=False)._replace(**more)


def ledger(spam=30, ham=60):
    return [case(number, number < spam) for number in range(spam + ham)]


def examine(cases, borrowed=()):
    in_order = sorted(cases, key=lambda case: case.example.id)
    return held_out.examine(held_out.distinct(in_order), borrowed, TOKENS, None, lambda: None)


def test_classes_that_differ_are_scored_apart_and_nothing_is_suspect():
    found, suspects, _ = examine(ledger())
    assert (found.spam, found.ham, len(found.spam_scores)) == (30, 60, 30)
    assert found.tail_start < 0 < min(found.spam_scores)
    assert not suspects


def test_too_little_ham_is_counted_but_not_scored():
    assert examine(ledger(30, 9)).calibration == Calibration(30, 9, 30, 9)


def test_a_senders_other_mail_does_not_vouch_for_a_message():
    """Each spam has only its sender's own tokens, so a stranger's would have none that is known."""

    def scores(domain_of):
        spam = [
            case(n, True, range(500 + n // 3 * 10, 510 + n // 3 * 10), domain=domain_of(n)) for n in range(60)
        ]
        return examine(spam + ledger(0, 160)[100:]).calibration.spam_scores

    assert max(scores(lambda n: f"d{n // 3}")) == pytest.approx(lean(48, 48, 0))
    assert scores(lambda n: f"d{n}")[10] > 0.5


def test_a_near_copy_is_not_counted_and_is_held_out_with_its_original():
    copies = [case(500 + n, True, range(900, 920), copy_keys=[n, n + 1, "shared"]) for n in range(40)]
    found = examine(ledger() + copies).calibration
    assert (found.fitted_spam, found.spam) == (70, 31)
    assert min(found.spam_scores) < 0.2


def test_a_prolific_address_counts_three_times():
    feed = [case(500 + n, False, address="feed", domain="feeds") for n in range(40)]
    assert examine(ledger() + feed).calibration.ham == 63


@pytest.mark.parametrize(
    ("marks", "is_named", "is_set_aside"),
    [({}, True, True), ({"is_stated": True}, True, False), ({"is_settled": True}, False, False)],
)
def test_a_wrong_label_is_named_unless_settled_and_set_aside_unless_stated(marks, is_named, is_set_aside):
    wrong = case(500, False, case(500, True).example.groups[1], **marks)
    _, suspects, set_aside = examine([*ledger(), wrong])
    assert (wrong.example.id in suspects, wrong.example.id in set_aside) == (is_named, is_set_aside)


def test_a_sign_adds_to_the_score_of_ham_and_so_to_the_tail():
    traits = Traits("letter", True, "example.org", ("a sign",))
    signed = [it._replace(traits=traits) if it.example.sign < 0 else it for it in ledger()]
    assert examine(signed).calibration.tail_start == pytest.approx(
        examine(ledger()).calibration.tail_start + SIGN
    )


def test_borrowed_ham_gives_no_weight_to_tokens_that_only_held_out_lessons_have():
    ham = [case(n, False, range(500 + 10 * n, 510 + 10 * n)) for n in range(30)]
    borrowed = [it.example._replace(id="b" + it.example.id, borrowed=True) for it in ham]
    found = examine(ham, borrowed).calibration
    assert found.tail_start == pytest.approx(lean(0, 24, len(borrowed)))
