import math
from pathlib import Path

import pytest
from support.mail import clear_ham, clear_spam, sample
from support.models import configured, learned, outward

from hamwise import Change, InputError
from hamwise.filter import deliver
from hamwise.formatting.explanation_steps import odds, percent, ratio


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda f: f.learn("x", "junk"), '"spam" or "ham"'),
        (lambda f: f.learn("spam", clear_spam()), '"spam" or "ham"'),
        (lambda f: f.learn("x", "ham", rank="high"), "rank"),
        (lambda f: f.classify(Path("m.eml")), "bytes, a str or a Text"),
        (lambda f: f.classify("x", engine="fast"), "no engine 'fast'"),
        (lambda f: f.classify_all("one message"), "several"),
        (lambda f: f.forget_ids([f.classify(sample("ham")[0]).id, "12"]), "32 hexadecimal"),
        (lambda f: f.forget_ids(f.classify("x").id), "several"),
        (lambda f: f.undo(2), "no batch 2"),
        (lambda f: f.undo(10**30), "no batch"),
        (lambda f: f.undo(None), "no batch None"),
        (lambda f: f.for_user("ann\nbob"), "printable"),
    ],
)
def test_a_wrong_argument_is_named_and_changes_nothing(trained, call, cause):
    before = trained.status()
    with pytest.raises(InputError, match=cause) as caught:
        call(trained)
    assert len(str(caught.value)) < 200
    assert trained.status() == before


def test_bytes_buffers_and_text_are_the_same_message(trained):
    raw = "Subject: Grüße\n\nYou have won a prize, señor.\n".encode()
    assert len(set(trained.classify_all([raw, bytearray(raw), memoryview(raw), raw.decode()]))) == 1


def test_nothing_to_do_leaves_no_batch(empty):
    assert (empty.learn_all([]), empty.forget_ids([]), empty.classify_all([])) == (Change(), Change(), [])
    empty.rebuild()
    assert (empty.log(), empty.status().needs_rebuild, empty.status().learned_at) == ([], False, None)


def test_a_verdict_follows_the_cut_offs(home):
    with configured(home, "spam_cutoff = 0.9\nham_cutoff = 0.3") as spam_filter:
        verdicts = spam_filter.classify_all([*sample("new"), "", "hello", "prize", "claim your cash prize"])
    assert {verdict.label for verdict in verdicts} == {"spam", "unsure", "ham"}
    for label, chance, *_ in verdicts:
        assert label == ("spam" if chance >= 0.9 else "ham" if chance <= 0.3 else "unsure")


def test_the_less_ham_there_is_the_higher_the_spam_cut_off(trained):
    usual = trained.status().cutoff
    trained.forget_ids(verdict.id for verdict in trained.classify_all(sample("ham")[:25]))
    assert 0.5 < usual < trained.status().cutoff < 1


def test_a_user_s_lessons_and_batches_are_that_user_s_alone(trained):
    site, ann = outward(trained), trained.for_user("Ann+shop@Example.org")
    assert ann.learn(clear_spam(), "ham").batch == 1
    assert trained.for_user("ann@example.org").classify(clear_spam()).label == "ham"
    assert trained.for_user("bob").classify(clear_spam()) == trained.classify(clear_spam())
    assert ann.forget(sample("ham")[0]) == Change(skipped=1)
    assert ann.undo(1) == Change(forgotten=1)
    assert outward(ann.for_user(None)) == site
    assert learned(ann, sample("ham")[0]) == "ham"


def test_a_fault_in_delivery_is_stamped_and_does_not_quote_the_message(trained, monkeypatch):
    def faulty(*arguments, **options):
        raise KeyError("private words")

    monkeypatch.setattr(type(trained.store), "reading", faulty)
    delivery = deliver(trained, clear_ham())
    assert delivery.stamps == [("X-Hamwise", "error; code=internal"), ("X-Hamwise-Sent", None)]
    assert "KeyError" in delivery.cause
    assert "private" not in delivery.cause


@pytest.mark.parametrize(
    ("value", "text"),
    [(1, "1"), (0.5, "0.5"), (99.96, "100"), (12345.6, "12,346"), (2.5e6, "2.5e6"), (3e-9, "3.0e-9")],
)
def test_a_ratio_is_written_briefly(value, text):
    assert ratio(math.log(value)) == text


def test_overwhelming_odds_are_written_without_claiming_certainty():
    assert (odds(-1e5), percent(-1e5), percent(1e5)) == ("1 : 2.8e43429", "under 0.01%", "over 99.99%")
