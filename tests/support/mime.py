"""Write small messages, and read their tokens."""

from hamwise.mail.mime import parse
from hamwise.tokens import tokens_of
from hamwise.values import UNSEEN_BREAK

HEADER = (
    b"Received: from mx.example.org (mx.example.org [203.0.113.5])\n"
    b"\tby mail.example.net; Mon, 1 Jan 2024 10:00:01 +0000\n"
    b"From: Ann Lee <ann@example.org>\n"
    b"To: bob@example.net\n"
    b"Subject: Re: invoice\n"
    b"Date: Mon, 1 Jan 2024 10:00:00 +0000\n"
    b"Message-ID: <1@example.org>\n"
)
LETTER = HEADER + b"\nThe invoice is paid.\nFrom here on it is easy.\n"


def part(body, kind="text/plain; charset=utf-8", encoding="8bit"):
    data = body.encode() if isinstance(body, str) else body
    return f"Content-Type: {kind}\nContent-Transfer-Encoding: {encoding}\n\n".encode() + data


def page(html):
    return part(html, "text/html; charset=utf-8")


def multipart(*parts, kind="mixed", boundary=b"b"):
    opening = b'Content-Type: multipart/%s; boundary="%s"\n\n' % (kind.encode(), boundary)
    return opening + b"".join(b"--%s\n%s\n" % (boundary, each) for each in parts) + b"--%s--\n" % boundary


def token_groups(raw):
    return tokens_of(parse(raw))[0]


def tokens(raw):
    return {token for group in token_groups(raw) for token in group}


def unseen(raw):
    """The tokens of what is hidden, attached or quoted."""
    return set(tokens_of(parse(raw))[1]) - {UNSEEN_BREAK}


def words_read(raw):
    return words(raw) | {token for token in unseen(raw) if ":" not in token}


def words(raw):
    return {token for token in token_groups(raw)[1] if ":" not in token}
