from pathlib import Path

import pytest
from support import mail

from hamwise.filter import read
from hamwise.formatting.token_kinds import UNKNOWN, describe
from hamwise.values import every_token

FAULTY_MAIL = sorted((Path(__file__).parents[1] / "fixtures").rglob("*.eml"))


def test_every_kind_of_token_in_the_sample_and_the_faulty_mail_is_described():
    raws = [
        *mail.sample("ham"),
        *mail.sample("spam"),
        *mail.sample("new"),
        *map(Path.read_bytes, FAULTY_MAIL),
    ]
    tokens = {token for raw in raws for token in every_token(read(raw).groups)}
    assert len(FAULTY_MAIL) > 10
    assert sorted(token for token in tokens if describe(token).text == UNKNOWN) == []


@pytest.mark.parametrize(
    ("token", "topic", "text"),
    [
        ("prize", "words", "the word “prize”"),
        ("subject:word:number", "words", "a long number, in the subject"),
        ("link:to-other", "links", "the link leads to another site than the sender's"),
        ("link:{a}.example", "links", "a link leads to {a}.example"),
        ("link:of-a-later-kind", "links", UNKNOWN),
        ("from:name:", "sender", "the sender gives no name"),
        ("from:of-a-later-kind", "sender", UNKNOWN),
        ("later:kind", "layout", UNKNOWN),
    ],
)
def test_a_token_is_described_by_the_longest_entry_that_fits(token, topic, text):
    assert describe(token) == (topic, text)
