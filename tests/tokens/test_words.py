import pytest
from support.mime import part, tokens, words

DISGUISED = "text:disguised"


def test_a_body_word_is_itself_in_lower_case():
    assert words(part("Don’t PAY the Café, 2024!")) == {"don't", "pay", "the", "café", "2024"}


@pytest.mark.parametrize(
    ("one", "other", "shared"),
    [
        ("我们代开发票", "请问发票到了吗", "发票"),
        ("請求書です", "ご請求の件", "請求"),
        ("ราคาถูก", "ลดราคา", "คา"),
    ],
)
def test_sentences_without_spaces_share_the_tokens_of_a_word(one, other, shared):
    assert shared in words(part(one)) & words(part(other))


def test_words_right_after_a_link_are_read():
    raw = part("请看http://example.com/a代开发票")
    assert tokens(raw) >= {"link:example.com", "请看", "发票"}


@pytest.mark.parametrize(
    "word",
    [
        *("𝐯𝐞𝐫𝐢𝐟𝐲", "ｖｅｒｉｆｙ", "ᴠᴇʀɪꜰʏ", "Vᴇʀɪғʏ", "🆅🅴🆁🅸🅵🆈", "🅥🅔🅡🅘🅕🅨", "⒱⒠⒭⒤⒡⒴", "ᵛᵉʳⁱᶠʸ"),
        *("v\u0435r\u0456f\u0443", "V\u0395RIFY", "ve\u200bri\u200dfy", "ver\u00adify"),
        *(
            "\u0332".join("verify "),
            "\u0336".join("verify "),
            "\u20de".join("verify "),
            "\u0324\u0351".join("verify "),
        ),
        *("\u202eyfirev\u202c", "v\u202efire\u202cy"),
    ],
)
def test_a_disguised_word_is_itself_and_says_so(word):
    raw = f"Subject: {word}\n".encode() + part(word)
    assert words(raw) == {"verify"}
    assert tokens(raw) >= {DISGUISED, "subject:verify"}


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("Привет, как сор и роса", "роса"),
        ("می\u200cخواهم", "میخواهم"),
        ("family 👨\u200d👩\u200d👧", "family"),
        ("100\u202fkm bonjour\u202f!", "bonjour"),
        ("cafe\u0301", "café"),
        ("le 1ᵉʳ mai", "1er"),
        ("r\u030ci\u0301s\u030ci\u0301", "říší"),
        ("o\u0323\u0300ro\u0323\u0300", "ọ\u0300rọ\u0300"),
        ("\u202eשלום\u202c", "שלום"),
        ("新しいＵＳＢです", "usb"),
    ],
)
def test_honest_writing_is_not_a_disguise(text, word):
    assert word in words(part(text))
    assert DISGUISED not in tokens(part(text))
