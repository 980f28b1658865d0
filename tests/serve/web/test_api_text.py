"""With `text=true` the API reads the body as the library reads a `Text`."""

import pytest

from hamwise import Text
from hamwise.filter import read

BODY = "Date: tonight? cheap pills at the café"


@pytest.mark.parametrize("route", ["classify", "explain"])
def test_the_body_is_mail_unless_it_is_said_to_be_text(shared_site, route):
    program = shared_site.program()
    ids = [
        program.post(f"/v1/{route}{query}", BODY.encode()).json["id"]
        for query in ("?text=true", "?text=false", "")
    ]
    assert ids == [read(Text(BODY)).id, read(BODY).id, read(BODY).id]


def test_a_text_can_be_learned_and_forgotten(site):
    program = site.program()
    assert program.post("/v1/learn?text=true&label=spam", BODY.encode()).json["learned"] == 1
    assert program.post("/v1/explain?text=true", BODY.encode()).json["learned"] == "spam"
    assert program.post("/v1/forget?text=true", BODY.encode()).json["forgotten"] == 1


@pytest.mark.parametrize(
    ("value", "encoding", "cause"), [("true", "latin-1", "UTF-8"), ("maybe", "utf-8", "`text`")]
)
def test_another_encoding_or_value_is_refused_with_the_cause(shared_site, value, encoding, cause):
    answer = shared_site.program().post(f"/v1/classify?text={value}", BODY.encode(encoding))
    assert answer.status == 400 and cause in answer.json["error"]
