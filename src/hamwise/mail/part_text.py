"""Decode the text of a message's parts, and share the limits on text fairly between them."""

import re

from hamwise import limits
from hamwise.mail.charsets import decode
from hamwise.mail.spans import Span

# A page whose <meta> can be read as ASCII is not UTF-16, whatever that says.
_META_CHARSET = re.compile(rb"<meta[^<>]{0,200}charset\s*=[\s\"']*+(?!utf-16|unicode)([\w-]{1,40})", re.I)
_META_BYTES = 2048  # searched for it; browsers search half as many
_SOFT_BREAK = r" \n(?<!\n-- \n)>*+ ?"  # in flowed text, with the next line's quote marks
# What takes up room and shows nothing: long white space, a comment in HTML, or a picture written as base64.
_BLANKS = r"\s(?<!\s\s)\s{40,}+"
_MARKUP_FILLER = r"<!--(?!-?>)(?:[^-]++|-(?!-!?>))*+(?:--!?>)?|;base64,[\w+/=\s]{200,}+"


def read_texts(spans: list[Span], default_charset: str) -> tuple[list[str], bool]:
    """Return the text of each part, and whether it is too long, so that `cut_to_shares` must follow."""
    sizes = [span.size for span in spans]
    if sum(sizes) <= limits.MAX_TEXT_BYTES and max(sizes, default=0) <= limits.MAX_PART_BYTES:
        return [_text(span, span.decoded(), default_charset) for span in spans], False
    shares = _shares(sizes, [1] * len(sizes), limits.MAX_LONG_TEXT_BYTES)
    return [_long_text(span, share, default_charset) for span, share in zip(spans, shares, strict=True)], True


def cut_to_shares(texts: list[str], weights: list[int]) -> list[str]:
    """Cut texts to fit the limits together. Each keeps both ends, as filler may be at either."""
    sizes = [min(len(text), limits.MAX_PART_BYTES) for text in texts]
    return [
        text if len(text) <= share else text[: share - share // 4] + "\n" + text[len(text) - share // 4 :]
        for text, share in zip(texts, _shares(sizes, weights, limits.MAX_TEXT_BYTES), strict=True)
    ]


def _shares(sizes: list[int], weights: list[int], total: int) -> list[int]:
    """Divide `total` in proportion to the weights. What a small part does not need goes to the others."""
    shares, weight_left = [0] * len(sizes), sum(weights)
    for at in sorted(range(len(sizes)), key=lambda at: sizes[at] / weights[at]):
        shares[at] = min(sizes[at], total * weights[at] // weight_left)
        total -= shares[at]
        weight_left -= weights[at]
    return shares


def _long_text(span: Span, share: int, default_charset: str) -> str:
    """Decode `share` bytes from the two ends of a part, and drop the filler."""
    data = span.decoded(share if span.size <= share else share - share // 4)
    if span.size > share:
        # Base64 can only be decoded from the start of a line.
        tail = span.end - share // 4
        data += span._replace(start=max(tail, span.raw.find(b"\n", tail, tail + limits.KIB))).decoded()
    text = _text(span, data, default_charset)
    if span.content.opens_as == "text/html":
        text = re.sub(_MARKUP_FILLER, "", text)
    return re.sub(_BLANKS, "\n", text)


def _text(span: Span, data: bytes, default_charset: str) -> str:
    content = span.content
    charset = content.charset
    if (
        not charset
        and content.opens_as == "text/html"
        and (meta := _META_CHARSET.search(data, 0, _META_BYTES))
    ):
        charset = meta[1].decode()
    if content.opens_as == "text/calendar":
        data = re.sub(rb"\r?\n[ \t]", b"", data)  # its lines may be folded in the middle of a character
    text = decode(data, charset or default_charset).replace("\r\n", "\n")
    return re.sub(_SOFT_BREAK, "", text) if content.joins_lines else text
