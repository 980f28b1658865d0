import pickle

import pytest

import hamwise
from hamwise import Text

LIKE_A_HEADER = "Date: tonight? cheap pills"


def clues(spam_filter, message):
    return {clue.token for clue in spam_filter.explain(message, top=1000).clues}


def test_a_text_that_begins_like_a_header_keeps_its_words_and_a_string_is_still_mail(empty):
    empty.learn(Text("cheap pills tonight"), "spam")
    assert {"cheap", "pills", "tonight"} <= clues(empty, Text(LIKE_A_HEADER))
    assert empty.classify(LIKE_A_HEADER) == empty.classify(LIKE_A_HEADER.encode())
    assert "pills" not in clues(empty, LIKE_A_HEADER)


def test_what_mail_taught_counts_for_the_words_of_a_text(empty):
    empty.learn(b"Subject: offer\n\ncheap pills", "spam")
    assert {"cheap", "pills"} <= clues(empty, Text(LIKE_A_HEADER))


def test_a_text_can_be_learned_corrected_and_forgotten(empty):
    text = Text(LIKE_A_HEADER)
    assert empty.learn_all([(text, "ham"), (Text("lunch?"), "ham")]).learned == 2
    assert empty.learn(text, "spam").relabelled == 1
    assert empty.classify_all([text])[0].probability > 0.5
    assert empty.forget(text).forgotten == 1
    assert empty.explain(text).learned is None


def test_only_white_space_may_differ_between_copies_of_a_text(empty):
    def identity(message):
        return empty.classify(message).id

    assert identity(Text("see you\nat 5")) == identity(Text(" see you\r\nat 5\n"))
    others = [
        Text("see you at 5"),
        Text("see you at 6"),
        Text("See you at 5"),
        "see you at 5",
        Text("\ud800"),
    ]
    assert len(set(map(identity, others))) == len(others)


@pytest.mark.parametrize("text", ["", " \n", "\0", "\ud800 lone surrogate"])
def test_any_text_can_be_judged_and_learned(trained, text):
    assert 0 < trained.classify(Text(text)).probability < 1
    assert trained.learn(Text(text), "ham").learned == 1


@pytest.mark.parametrize("wrong", [b"bytes", None, 3.5])
def test_only_a_string_makes_a_text(wrong):
    with pytest.raises(hamwise.InputError, match=f"not {type(wrong).__name__}"):
        Text(wrong)


def test_one_text_in_place_of_a_list_is_refused(empty):
    with pytest.raises(hamwise.InputError, match="in a list"):
        empty.classify_all(Text("hello"))


def test_a_text_is_a_value_that_differs_from_its_string():
    text = Text("hello")
    assert {pickle.loads(pickle.dumps(text)), Text("hello")} == {text}
    assert text != "hello" and str(text) == "hello"
