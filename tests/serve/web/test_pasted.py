"""The Why page for pasted text and dropped files."""

import re

import pytest
from support import mail

from hamwise.filter import read
from hamwise.formatting.explanation_steps import percent
from hamwise.serve.web import why


def typed(charset, body):
    return f"From: a@example.org\nSubject: {body}\nContent-Type: text/plain;\n charset={charset}\n\n{body}\n"


@pytest.mark.parametrize(
    ("charset", "body"),
    [
        ("koi8-r", "Счёт готов"),
        ("ISO-8859-1", "Grüße aus Köln"),
        ('"gb2312"', "恭喜获得大奖"),
        ("utf-8", "Việt"),
    ],
)
def test_pasted_text_is_the_same_message_as_its_file(site, charset, body):
    raw = typed(charset, body).encode(charset.strip('"'))
    site.filter.learn(raw, "spam")
    shown = site.person().post("/why/text", {"message": typed(charset, body).replace("\n", "\r\n")})
    assert body in re.sub("<[^>]*>", "", shown.text)
    assert "It has been learned as spam" in shown.words
    assert percent(site.filter.classify(raw).log_odds) in shown.words


def test_each_pasted_part_keeps_its_own_charset_even_one_that_lacks_its_letters(shared_site):
    parts = {"koi8-r": "счёт", "iso-8859-1": "grüße", "us-ascii": "大奖", "utf-16": "việt"}
    text = "From: a@example.org\nContent-Type: multipart/mixed; boundary=b\n\n"
    text += "".join(f"--b\nContent-Type: text/plain; charset={c}\n\n{word}\n" for c, word in parts.items())
    shown = shared_site.person().post("/why/text", {"message": f"{text}--b--\n"}).words
    assert [word for word in parts.values() if word not in shown] == []


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "The file is not mail"),
        ((mail.SAMPLE / "new.mbox").read_bytes(), "mailbox with several messages"),
    ],
    ids=["picture", "mbox"],
)
def test_a_file_that_is_not_one_message_is_refused_with_the_cause(shared_site, content, cause):
    answer = shared_site.person().post("/why/file", content)
    assert answer.status == 400
    assert cause in answer.cause


def test_chinese_is_marked_character_by_character(trained):
    for number in range(5):
        trained.learn(mail.message("恭喜大奖", id=number), "spam")
        trained.learn(mail.message("明天开会", id=number), "ham")
    raw = mail.message("明天开会的人恭喜大奖")
    ratios = {
        p.text: p.log_ratio for p in why.laid_out(trained.explain(raw), read(raw), raw).passages["Text"]
    }
    assert ratios["开"] > 0 == ratios["的"] > ratios["喜"]
