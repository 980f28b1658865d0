import pytest
from hypothesis import given
from hypothesis import strategies as st

from hamwise.limits import MAX_GROUP_TOKENS, MAX_TEXT_BYTES, MAX_TOKEN_CHARS
from hamwise.tokens.plain_text import text_tokens
from hamwise.values import every_token


def tokens(text):
    return set(every_token(text_tokens(text)))


def test_a_text_gives_its_words_and_form_then_its_runs_of_characters_then_its_pairs():
    words, runs, pairs = filter(None, text_tokens("WIN £500!"))
    assert set(words) == {
        *("length:about:11", "length:8+", *(f"length:under:{step}" for step in (16, 32, 64, 128, 256, 512))),
        *("digits:1+", "digits:2+", "capitals:10%+", "capitals:30%+", "capitals:70%+"),
        *("shape:A", "shape:£999!", "number:###", "number:5##", "number:50#", "number:500"),
        *("win", "£", "500", "mark:!"),
    }
    assert runs[:3] == ("chars:_win", "chars:win_", "chars:in_£") and runs[-1] == "chars:00!_"
    assert pairs == ("starts:win", "pair:win_500")


def test_a_link_gives_the_tokens_that_it_gives_in_mail():
    assert {"text:link", "link:pills.example"} <= tokens("see (https://shop.pills.example/buy).")
    assert "text:link" not in tokens("see you")


@pytest.mark.parametrize("disguised", ["ｆｒｅｅ gift", "fr\u200bee gift", "𝐟𝐫𝐞𝐞 \n gift\ufeff"])
def test_styled_letters_and_invisible_characters_hide_no_word_run_or_pair(disguised):
    assert {"free", "chars:free", "chars:ee_g", "pair:free_gift"} <= tokens(disguised)


@pytest.mark.parametrize("blank", [" ", "\n", "\u200b", "\u200b "])
def test_a_long_blank_start_hides_nothing(blank):
    assert {"chars:free", "pair:free_gift"} <= tokens(blank * 5000 + "free gift")


def test_a_vowel_sign_does_not_split_a_word():
    assert {"pair:नमस्ते_दुनिया", "shape:a"} <= tokens("नमस्ते दुनिया")


def test_words_are_read_far_into_a_long_text():
    assert "pills" in tokens("la la " * 20_000 + "pills")


def test_a_text_past_a_limit_says_so():
    assert "limit:text" in tokens("a " * MAX_TEXT_BYTES)
    crowded = text_tokens(" ".join(f"w{number}" for number in range(2 * MAX_GROUP_TOKENS)))[0]
    assert len(crowded) == MAX_GROUP_TOKENS and "limit:tokens" in crowded


@given(st.text(st.characters(codec=None) | st.sampled_from("aA9 _:\n\ud800\ufdfa"), max_size=200))
def test_any_text_gives_tokens_that_are_short_printable_and_each_in_one_place(text):
    found = every_token(text_tokens(text))
    assert len(found) == len(set(found))
    assert all(token.isprintable() and 0 < len(token) <= MAX_TOKEN_CHARS for token in found)
