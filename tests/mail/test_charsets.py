import pytest

from hamwise.mail.charsets import decode


@pytest.mark.parametrize(
    ("text", "charset"),
    [
        ("Grüße aus Köln, 你好", "utf-8"),
        ("“It’s £5”\xa0– © 2002", "cp1252"),
        ("明日の会議は十時に始まります。資料をご確認ください。", "iso-2022-jp"),
        ("«Завтра совещание начнётся в десять часов» – пожалуйста, не опаздывайте.", "cp1251"),
    ],
)
@pytest.mark.parametrize("label", ["", "default"])
def test_text_without_a_known_label_is_read_in_its_own_charset(text, charset, label):
    assert decode(text.encode(charset), label) == text
