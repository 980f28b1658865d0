"""What holds for every engine."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.mail import clear_ham, clear_spam, sample
from support.models import configured, lessons, tokens

import hamwise
from hamwise.filter import read
from hamwise.formatting.explanation_steps import steps
from hamwise.values import ENGINES

pytestmark = pytest.mark.parametrize("engine", ENGINES)

WORDS = sorted({token for raw, _ in lessons(10) for token in tokens(raw) if token.isalpha()})


def test_clear_mail_gets_the_right_verdict(trained, engine):
    spam, ham = trained.classify_all([clear_spam(), clear_ham()], engine=engine)
    assert (spam.label, ham.label) == ("spam", "ham")
    assert (spam.reason, spam.engine) == ("model", engine)


def test_no_ham_that_was_taught_is_spam(trained, engine):
    assert "spam" not in {verdict.label for verdict in trained.classify_all(sample("ham"), engine=engine)}


@pytest.mark.parametrize("taught", [[], lessons()[:40], lessons()[40:], lessons(2)], ids=len)
def test_without_enough_of_both_classes_or_knowledge_of_the_world_all_is_unsure(engine, taught):
    empty = hamwise.in_memory(settings={"world_knowledge": False})
    empty.learn_all(taught)
    for verdict in empty.classify_all([clear_spam(), clear_ham(), b""], engine=engine):
        assert (verdict.label, verdict.reason) == ("unsure", "untrained")
        assert math.isfinite(verdict.log_odds)


def test_the_setting_chooses_the_engine_and_the_prior_is_one_more_ratio(home, trained, engine):
    even = trained.classify(clear_ham(), engine=engine)
    with configured(home, f'engine = "{engine}"\nprior = 0.2') as spam_filter:
        assert spam_filter.classify(clear_ham()).log_odds == pytest.approx(even.log_odds - math.log(4))


def test_a_verdict_is_the_same_alone_in_company_and_explained(trained, engine):
    together = trained.classify_all(sample("new"), engine=engine)
    assert together == [trained.classify(raw, engine=engine) for raw in sample("new")]
    assert together == [trained.explain(raw, engine=engine).verdict for raw in sample("new")]


@pytest.mark.parametrize("user", [None, "ann"])
def test_an_explanation_adds_up_to_its_verdict(home, engine, user):
    spam_filter = configured(home, f'engine = "{engine}"\nprior = 0.3', user)
    spam_filter.learn_all((raw, "spam") for raw in sample("ham")[:6])
    headers = st.sampled_from([b"", *(raw.partition(b"\n\n")[0] + b"\n\n" for raw, _ in lessons(2))])

    @settings(max_examples=25)
    @given(headers, st.lists(st.sampled_from(WORDS), max_size=60), st.integers(0, 30))
    def check(header, words, top):
        message = header + " ".join(words).encode()
        short, whole = spam_filter.explain(message, top=top), spam_filter.explain(message, top=10**6)
        log_odds = pytest.approx(spam_filter.classify(message).log_odds, abs=1e-9)
        assert -(short.log_r0 + sum(clue.log_ratio for clue in short.clues) + short.log_rest) == log_odds
        assert steps(whole, top)[-1].log_odds == log_odds
        # With every clue named, the rest may hide nothing.
        assert whole.log_rest == pytest.approx(sum(whole.adjustments.values()), abs=1e-9)
        assert short.clues == whole.clues[:top]
        strengths = [abs(clue.log_ratio) for clue in whole.clues]
        assert strengths == sorted(strengths, reverse=True)
        ratios = [math.exp(step.log_ratio) for step in steps(whole, len(whole.clues))[1:]]
        assert hamwise.posterior(0.3, ratios) == pytest.approx(short.verdict.probability, abs=1e-9)

    with spam_filter:
        check()


def test_a_clue_s_counts_are_the_lessons_that_have_it(trained, engine):
    taught = [(set(tokens(raw)), label) for raw, label in lessons()]
    clues = trained.explain(clear_spam(), engine=engine).clues
    assert len(clues) == 15
    for clue in clues:
        labels = [label for found, label in taught if clue.token in found]
        assert (clue.spam, clue.ham) == (labels.count("spam"), labels.count("ham"))
        assert clue.present == (clue.token in tokens(clear_spam()))


@pytest.fixture(scope="module")
def wordy(tmp_path_factory):
    """A model and a message of 100,000 spam words, which is more than the tokenizer lets through."""

    def reading(name, words):
        plain = read(name)
        return plain._replace(groups=tuple(words if name in group else group for group in plain.groups))

    many = tuple(f"w{number}" for number in range(100_000))
    settings = "[bernoulli]\nmin_messages = 1\n[spamstamp]\nwords = 100000"
    with configured(tmp_path_factory.mktemp("wordy"), settings) as spam_filter:
        spam_filter.learn_all([(reading("lottery", many), "spam"), ("minutes", "ham")])
        yield spam_filter, reading("other", many)


def test_100_000_clues_neither_overflow_nor_underflow(wordy, engine):
    spam_filter, message = wordy
    explanation = spam_filter.explain(message, engine=engine)
    assert len(explanation.clues) + explanation.rest >= 100_000
    assert math.isfinite(explanation.verdict.log_odds)
    # To spamstamp a word seen once is unknown, which leans to ham.
    assert round(explanation.verdict.probability) == (engine != "spamstamp")
