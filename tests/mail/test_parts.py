"""The sender cannot keep what a reader sees from being read."""

from base64 import encodebytes

import pytest
from support.mime import multipart, page, part, tokens, words, words_read

from hamwise import limits

HTML = b"<p>jackpot voucher</p>"
ENCODED = encodebytes(HTML)
LURE = part(ENCODED, "text/html", "base64")
GOOD = "agenda minutes "
MANY = 2 * limits.MAX_PARTS
FILLER_FIELDS = b"X-Pad: x\n" * (limits.MAX_HEADER_BYTES // 8)


def nested(raw, levels, kind="mixed"):
    for level in range(levels):
        raw = multipart(part("."), raw, part("."), kind=kind, boundary=b"%d." % level)
    return raw


def inner(*parts, kind="mixed"):
    return multipart(*parts, kind=kind, boundary=b"inner")


HIDING = {
    "empty parts around it": lambda: multipart(*[b"\n"] * MANY, LURE, *[b"\n"] * MANY),
    "a flood of parts before it": lambda: multipart(*[b"\n"] * 210_000, LURE),
    "many parts in an earlier branch": lambda: multipart(inner(*[part("x")] * MANY), inner(LURE)),
    "many branches before it": lambda: multipart(*[inner(part("x"))] * MANY, inner(part(GOOD * 50), LURE)),
    "lines like boundaries": lambda: multipart(part("--bx\n" * MANY), LURE),
    "deep multiparts": lambda: nested(LURE, 100),
    "deep messages": lambda: b"Content-Type: message/rfc822\n\n" * 100 + LURE,
    "long attachments": lambda: multipart(*[part("x " * 300_000, "text/csv; name=a.csv")] * 20, LURE),
    "a long unseen alternative": lambda: multipart(*[part(GOOD * 40_000)] * 20, LURE, kind="alternative"),
    "blanks around it": lambda: part(b" \n" * 400_000 + HTML + b" \n" * 400_000),
    "comments around it": lambda: page(HTML.join([b"<!--" + b"x " * 400_000 + b"-->"] * 2)),
    "a long attribute": lambda: part(
        encodebytes(b'<a b="' + b"x" * 6_000_000 + b'">' + HTML), "text/html", "base64"
    ),
    "a long header": lambda: FILLER_FIELDS + LURE,
    "a long header in each part": lambda: multipart(FILLER_FIELDS + part("x"), FILLER_FIELDS + LURE),
    "a long parameter": lambda: multipart(LURE).replace(b"; b", b'; a="' + b"x" * 9000 + b'"; b', 1),
    "a long subject": lambda: b"Subject: " + b"=?utf-8?q??= " * 900 + b"jackpot voucher\n\n",
    "a second subject": lambda: b"Subject: hello\nSubject: jackpot voucher\n\n",
    "another type first": lambda: b"Content-Type: image/png\n" + LURE,
    "another type last": lambda: LURE.replace(b"\n\n", b"\nContent-Type: image/png\n\n"),
    "another encoding first": lambda: b"Content-Transfer-Encoding: 7bit\n" + LURE,
    "another boundary first": lambda: multipart(LURE).replace(b"; b", b"; boundary=x; b", 1),
    "a boundary in sections": lambda: inner(LURE).replace(b'y="inner"', b"y*1=ner; boundary*0*=''%69n"),
    "comments in the fields": lambda: part(ENCODED, "(a) text / html", "(b) base64"),
    "a comment after the boundary": lambda: inner(LURE).replace(b'"inner"', b"inner(a)"),
    "boundaries in comments": lambda: inner(LURE).replace(
        b'boundary="inner"', b'(boundary=x ) boundary="inner" (boundary=x )'
    ),
    "boundaries in quoted strings": lambda: inner(LURE).replace(
        b'boundary="inner"', rb'a="\"; boundary=x; "; boundary="inner"; b="\"; boundary=x; "'
    ),
    "boundaries in longer names": lambda: inner(LURE).replace(
        b'boundary="inner"', b'a.boundary=x; boundary="inner"; b.boundary=x'
    ),
    "an escape in the boundary": lambda: inner(LURE).replace(b'"inner"', rb'"in\ner"'),
    "a folded boundary": lambda: multipart(LURE, boundary=b"a b").replace(b'"a b"', b'"a\n b"'),
    "a boundary that starts with a space": lambda: multipart(LURE, boundary=b" a"),
    "a quote in a file name": lambda: part(ENCODED, r'application/x-a; name="a\".html"', "base64"),
    "a space in a bare file name": lambda: part(ENCODED, "application/x-a; name=a b.html", "base64"),
    "a second, encoded file name": lambda: (
        b"Content-Disposition: attachment; filename=a.bin; filename*=utf-8''a.html\n"
        + part(ENCODED, "application/x-a", "base64")
    ),
    "a message as a file": lambda: part(encodebytes(LURE), "application/x-a; name=a.eml", "base64"),
    "a web archive": lambda: part(encodebytes(LURE), "application/x-a; name=a.mht", "base64"),
    "a type without a subtype": lambda: part(HTML, "a/"),
    "bytes that are not base64": lambda: part(b"\xff" * 2000 + b"\n" + ENCODED, "text/html", "base64"),
    "blanks after a soft line break": lambda: part(
        b"jack= \npot vou=\t\r\ncher", encoding="quoted-printable"
    ),
    "a lone CR after an equals sign": lambda: part(b"a =\rjackpot voucher\n", encoding="quoted-printable"),
    "a subject in UTF-16": lambda: "Subject: =?utf-16le?b?aABpAA==?=\n\njackpot voucher à".encode(),
    "UTF-7 in a meta tag": lambda: part(b"<meta charset=utf-7>+ADwAIQAtAC0-" + HTML, "text/html"),
    "a stray escape sequence": lambda: page(b"<i title='\x1b$B'></i>" + HTML),
    "a nameless attachment as the last alternative": lambda: multipart(
        LURE, b"Content-Disposition: attachment\n" + page(GOOD), kind="alternative"
    ),
    "text after a boundary": lambda: inner(part(b"x", "image/png") + b"\n--inner x\n" + LURE),
    "text after every boundary": lambda: inner(part(ENCODED, "text/html", "base64")).replace(
        b"--inner\n", b"--inner x\n"
    ),
    "a message in one fragment": lambda: part(part(ENCODED, "text/html", "base64"), "message/partial"),
    "enriched text as the last alternative": lambda: multipart(
        part(GOOD), part(b"jackpot voucher", "text/enriched"), kind="alternative"
    ),
    "a last alternative whose first part cannot be shown": lambda: multipart(
        LURE,
        multipart(part(b"x", "application/x-a"), page(GOOD), kind="related", boundary=b"inner"),
        kind="alternative",
    ),
    "plain text after the HTML": lambda: multipart(page(GOOD), part(HTML), kind="alternative"),
    "an attachment as the HTML alternative": lambda: multipart(
        part(HTML), part(GOOD, "text/html; name=a.html"), kind="alternative"
    ),
    "HTML with a name": lambda: multipart(part(HTML, "text/html; name=a"), part(GOOD), kind="alternative"),
    "a message as the last alternative": lambda: multipart(
        LURE, part(page(GOOD), "message/rfc822"), kind="alternative"
    ),
    "a false comment and a long attachment": lambda: multipart(
        page(b'<a b="<!--">' + HTML), part("x " * 300_000)
    ),
    "an invitation before the HTML": lambda: multipart(
        part("SUMMARY:jackpot voucher", "text/calendar"), page(GOOD), kind="alternative"
    ),
}


@pytest.mark.parametrize("how", HIDING)
def test_what_a_mail_program_shows_is_read(how):
    assert words_read(b"From: a@example.org\n" + HIDING[how]()) >= {"jackpot", "voucher"}


def test_a_nested_boundary_may_begin_with_its_parents():
    nested = multipart(part(GOOD), LURE, kind="alternative", boundary=b"outer-2")
    assert words(multipart(nested, boundary=b"outer")) == words(multipart(nested, boundary=b"other"))


def test_a_nested_multipart_may_reuse_its_parents_boundary():
    nested = multipart(part(GOOD), LURE, kind="alternative")
    assert words(multipart(nested, part("after"))) == {"jackpot", "voucher", "after"}


def test_a_bracket_in_a_quoted_local_part_does_not_hide_the_domain():
    assert "from:domain:offers.example" in tokens(b'From: Sale <"a>b"@offers.example>\n\nhello')


@pytest.mark.parametrize(
    "unseen", [(part(GOOD), LURE), (page(GOOD), LURE), (LURE, part(GOOD, "text/x-other"))]
)
def test_an_alternative_that_is_not_shown_is_not_read(unseen):
    assert words(multipart(*unseen, kind="alternative")) == {"jackpot", "voucher"}
