import pytest
from support.mime import multipart, page, part, tokens, unseen, words

from hamwise import limits


def each(pattern, count):
    return "".join(pattern.format(number) for number in range(count))


def nested(levels):
    raw = part("hello")
    for level in range(levels):
        raw = multipart(raw, boundary=b"%d." % level)
    return raw


def texts(size):
    return multipart(part("hello"), *[part("." * (size // 8))] * 8)


# The token, the limit, and a message of a given size that says hello.
CASES = {
    "header": (
        "header",
        limits.MAX_HEADER_BYTES,
        lambda size: b"To: a\n" + b"Status: a\n" * (size // 10) + b"\nhello",
    ),
    "fields": ("header", 100, lambda size: b"To: a\n" * size + b"\nhello"),
    "field": ("field", limits.MAX_FIELD_BYTES, lambda size: b"To: " + b"a" * size + b"\n\nhello"),
    "depth": ("depth", limits.MAX_DEPTH, nested),
    "parts": ("parts", limits.MAX_PARTS, lambda size: multipart(*[part("hello")] * size)),
    "one text": ("text", limits.MAX_PART_BYTES, lambda size: part("hello " + "." * size)),
    "all text": ("text", limits.MAX_TEXT_BYTES, texts),
    "tags": ("tags", limits.MAX_TAGS, lambda size: page("hello" + "<br>" * size)),
    "styles": ("styles", limits.MAX_STYLE_RULES, lambda size: page(f"<style>{'a{}' * size}</style>hello")),
    "links": ("links", limits.MAX_LINKS, lambda size: part("hello" + each(" http://a.org/{}", size))),
    "images": ("links", limits.MAX_LINKS, lambda size: page("hello" + each("<img src={}>", size))),
    "tokens": ("tokens", limits.MAX_GROUP_TOKENS, lambda size: part("hello" + each(" w{}", size))),
}


@pytest.mark.parametrize("name", CASES)
def test_past_a_limit_a_token_says_so_and_the_text_is_read(name):
    token, limit, write = CASES[name]
    assert not any(found.startswith("limit:") for found in tokens(write(limit * 8 // 10)))
    raw = write(limit * 11 // 10)
    assert tokens(raw) | unseen(raw) >= {"limit:" + token, "hello"}


@pytest.mark.parametrize("shift", range(10))
def test_the_body_is_found_wherever_the_header_limit_falls(shift):
    raw = b"To: " + b"a" * shift + b"\n" + b"Status: a\n" * (limits.MAX_HEADER_BYTES // 9) + b"\nhello"
    assert words(raw) == {"hello"}


def test_searching_large_nested_parts_again_has_a_limit(monkeypatch):
    monkeypatch.setattr(limits, "MAX_SEARCH_AGAIN_BYTES", 0)
    assert tokens(nested(3)) >= {"limit:depth", "hello"}


def test_a_flood_of_numbers_does_not_hide_the_words_behind_it():
    assert "hello" in tokens(part(each("10000000{} ", 20_000) + "hello"))


def test_links_leave_room_for_words():
    links = "".join(
        f" http://a{number}.org/{'a' + chr(97 + number % 26) + chr(97 + number // 26)}"
        for number in range(499)
    )
    assert tokens(page("hello" + links + each("<img src=http://b{}.org>", 499))) >= {"limit:tokens", "hello"}


def test_a_long_token_is_cut():
    assert max(map(len, tokens(b"From: " + b"a" * 500 + b"@b.org\n\n"))) == limits.MAX_TOKEN_CHARS
