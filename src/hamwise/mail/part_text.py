"""Read the text of a message's parts, and share the limits on text fairly between them."""

import re

from hamwise import limits
from hamwise.mail.charsets import decode, keeps_ascii
from hamwise.mail.content import Content
from hamwise.mail.spans import Span

_META_CHARSET = re.compile(rb"<meta[^<>]{0,200}charset\s*=[\s\"']*+([\w-]{1,40})", re.I)
_META_BYTES = 2048  # searched for it; browsers search half as many
_SOFT_BREAK = r" \n(?<!\n-- \n)>*+ ?"  # in flowed text, with the next line's quote marks
# What takes up room and shows nothing: long white space, a comment in HTML, or a picture written as base64.
_BLANKS = rb"\s(?<!\s\s)\s{40,}+"
_MARKUP_FILLER = rb"<!--(?!-?>)(?>[^-]++|-(?!-!?>))*+(?:--!?>)?|;base64,[\w+/=\s]{200,}+"


def read_bodies(spans: list[Span]) -> tuple[list[bytes], bool]:
    """Undo each part's transfer encoding, and say whether `cut_to_shares` must follow."""
    sizes = [span.size for span in spans]
    if sum(sizes) <= limits.MAX_TEXT_BYTES and max(sizes, default=0) <= limits.MAX_PART_BYTES:
        return [span.decoded() for span in spans], False
    shares = _shares(sizes, [1] * len(sizes), limits.MAX_LONG_TEXT_BYTES)
    # Only parts longer than an equal share are searched for filler.
    safe = min(limits.MAX_PART_BYTES, limits.MAX_TEXT_BYTES // len(spans))
    return [
        span.decoded() if span.size <= safe else _without_filler(span, share)
        for span, share in zip(spans, shares, strict=True)
    ], True


def cut_to_shares(bodies: list[bytes], weights: list[int]) -> list[bytes]:
    """Cut bodies to fit the limits together. Each keeps both ends, as filler may be at either."""
    sizes = [min(len(body), limits.MAX_PART_BYTES) for body in bodies]
    return list(map(_both_ends, bodies, _shares(sizes, weights, limits.MAX_TEXT_BYTES)))


def text_of(body: bytes, content: Content) -> str:
    """Decode a part's body by its charset, and join the lines that were broken for transport."""
    charset = content.charset
    if (
        not charset
        and content.opens_as == "text/html"
        and (meta := _META_CHARSET.search(body, 0, _META_BYTES))
    ):
        label = meta[1].decode().lower()
        charset = label if keeps_ascii(label) else ""  # mail programs ignore one that would garble ASCII
    if content.opens_as == "text/calendar":
        body = re.sub(rb"\r?\n[ \t]", b"", body)  # its lines may be folded in the middle of a character
    text = decode(body, charset)
    if "\r" in text:  # one character is found much faster than two
        text = text.replace("\r\n", "\n")
    return re.sub(_SOFT_BREAK, "", text) if content.joins_lines else text


def _shares(sizes: list[int], weights: list[int], total: int) -> list[int]:
    """Divide `total` in proportion to the weights. What a small part does not need goes to the others."""
    shares, weight_left = [0] * len(sizes), sum(weights)
    for at in sorted(range(len(sizes)), key=lambda at: sizes[at] / weights[at]):
        shares[at] = min(sizes[at], total * weights[at] // weight_left)
        total -= shares[at]
        weight_left -= weights[at]
    return shares


def _without_filler(span: Span, share: int) -> bytes:
    """Read `share` bytes from the two ends of a part, and drop the filler."""
    body = span.decoded(share if span.size <= share else share - share // 4)
    if span.size > share:
        # Base64 can only be decoded from the start of a line.
        tail = span.end - share // 4
        body += span._replace(start=max(tail, span.raw.find(b"\n", tail, tail + limits.KIB))).decoded()
    if span.content.opens_as == "text/html":
        body = re.sub(_MARKUP_FILLER, b"", body)
    return re.sub(_BLANKS, b"\n", body)


def _both_ends(body: bytes, share: int) -> bytes:
    """Keep three quarters of `share` from the start, and the rest from the end."""
    quarter = share // 8 * 2  # even, for UTF-16
    return body if len(body) <= share else body[: 3 * quarter] + b"  " + body[len(body) - quarter :]
