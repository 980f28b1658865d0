import pytest
from support.mail import message
from support.mime import multipart, part

from hamwise.engines.unseen_words import UNSEEN, groups_to_learn, unseen_margin
from hamwise.filter.reading import read
from hamwise.values import Reading

SPAM_WORDS = "jackpot voucher claim prize winner casino bonus lottery"
HAM_WORDS = "agenda minutes kernel patch rehearsal review budget draft"
DOUBTFUL = '<div style="clip-path:circle(90%)">{}</div>'
HIDDEN = '<div style="display:none">{}</div>'


def html(body, id="1"):
    return message(body, id=id, headers="Content-Type: text/html\n")


@pytest.fixture
def taught(empty):
    for number in range(12):
        empty.learn(html(f"<p>{SPAM_WORDS} spam{number}", f"s{number}"), "spam")
        empty.learn(html(f"<p>{HAM_WORDS} ham{number}", f"h{number}"), "ham")
    return empty


@pytest.mark.parametrize("style", [DOUBTFUL, HIDDEN])
def test_unseen_good_words_do_not_pad_spam(taught, style):
    padded = taught.classify(html(SPAM_WORDS + style.format(HAM_WORDS)))
    assert padded.log_odds == taught.classify(html(SPAM_WORDS + style.format("unknown words"))).log_odds


@pytest.mark.parametrize("style", [DOUBTFUL, HIDDEN])
def test_unseen_spam_words_still_count(taught, style):
    shown = taught.classify(html(SPAM_WORDS))
    unseen = taught.explain(html(style.format(SPAM_WORDS)))
    assert unseen.verdict.log_odds > 0.7 * shown.log_odds > 0
    assert unseen.adjustments[UNSEEN] < 0


def test_unseen_words_are_no_tokens():
    reading = read(html("shown" + DOUBTFUL.format("shown perhaps")))
    assert reading.unseen == ("perhaps",)
    assert not any("perhaps" in group for group in reading.groups)


@pytest.mark.parametrize("engine", ["bernoulli", "spamstamp"])
def test_the_other_engines_leave_unseen_words_out(taught, engine):
    spam, other = (html("hello" + HIDDEN.format(text)) for text in (SPAM_WORDS, "unknown words"))
    assert taught.classify(spam, engine=engine).log_odds == taught.classify(other, engine=engine).log_odds


def test_spam_words_among_more_good_ones_bring_a_message_to_even_odds_and_no_further():
    means = [1.0] * 20 + [-1.0] * 40
    reading = Reading("", ((), (), ()), unseen=("word",) * 60)
    assert unseen_margin(means, reading, margin=-0.5) == 0.5
    assert unseen_margin(means, reading, margin=0.2) == 0


LONG_NOTE = f"{HAM_WORDS} is this one real"


def attaching(text, attached, kind="text/plain; name=a.txt"):
    return b"From: ann@example.org\n" + multipart(part(text), part(attached, kind))


def test_a_lure_that_is_only_attached_or_quoted_counts(taught):
    neutral = taught.classify(attaching("", "unknown words")).log_odds
    assert taught.classify(attaching("", SPAM_WORDS)).log_odds > neutral + 2
    assert taught.classify(attaching("", HAM_WORDS)).log_odds == neutral
    assert taught.classify(attaching(f"> {SPAM_WORDS}", HAM_WORDS)).log_odds > neutral + 2


def test_an_honest_forward_or_answer_is_not_junked_for_its_spam(taught):
    forward = attaching(LONG_NOTE, f"Subject: x\n\n{SPAM_WORDS}", "message/rfc822")
    answer = attaching(f"{LONG_NOTE}\n> {SPAM_WORDS}", "")
    for explanation in map(taught.explain, (forward, answer)):
        assert explanation.verdict.label != "spam"
        assert explanation.adjustments.get(UNSEEN, 0) > -0.1


def test_only_a_spam_with_few_words_of_its_own_is_learned_with_what_it_encloses():
    bare, note = (
        read(attaching("see this", "lure")),
        read(attaching(" ".join(f"w{n}" for n in range(40)), "lure")),
    )
    assert "lure" in groups_to_learn(bare, "spam")[1]
    assert groups_to_learn(bare, "ham") == bare.groups
    assert groups_to_learn(note, "spam") == note.groups
    hiding = read(html(HIDDEN.format("agenda")))
    assert groups_to_learn(hiding, "spam") == hiding.groups
