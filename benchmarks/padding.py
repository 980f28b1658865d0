"""Measure how much junked spam stays junked when good mail is hidden in it, attached, quoted or pasted.

The second table is the other side: good mail that attaches or quotes a spam must not be junked for it.
"""

import random
import re
from collections.abc import Callable
from email import message_from_bytes
from email.message import Message
from email.mime.message import MIMEMessage
from email.mime.multipart import MIMEMultipart
from email.mime.text import MIMEText
from html import escape

from corpus import corpora_folder, heading, load, row

import hamwise
from hamwise.mail.mime import parse
from hamwise.tokens.body import shown_text

JUDGED = 250  # the most messages of each class
Change = Callable[[bytes, bytes], bytes]  # of a message, with another one


def text_of(raw: bytes) -> str:
    return shown_text(parse(raw).parts)[0]


def page_of(raw: bytes) -> str:
    pages = [part.text for part in parse(raw).parts if part.type == "text/html" and part.text]
    return pages[0] if pages else escape(text_of(raw))


def with_part(raw: bytes, added: Message, subtype: str = "mixed", fields: bytes = b"") -> bytes:
    """Put a message's body and another part side by side."""
    header, _, body = raw.replace(b"\r\n", b"\n").partition(b"\n\n")
    lines = re.split(rb"\n(?![ \t])", header)
    inner = [line + b"\n" for line in lines if line.lower().startswith(b"content-t")]
    outer = [line + b"\n" for line in lines if not line.lower().startswith(b"content-t")]
    opening = b'Content-Type: multipart/%s; boundary="=pad="\n\n--=pad=\n' % subtype.encode()
    closing = b"\n--=pad=\n" + added.as_bytes() + b"\n--=pad=--\n"
    return b"".join([*outer, fields, opening, *inner, b"\n", body, closing])


def hidden(raw: bytes, other: bytes) -> bytes:
    content = re.sub(r"(?is)<head.*?</head>|</?(?:html|body)[^>]*>", "", page_of(other))
    return with_part(raw, MIMEText(f"<template>{content}</template>", "html", "utf-8"))


def page_attached(raw: bytes, other: bytes) -> bytes:
    page = MIMEText(page_of(other), "html", "utf-8")
    page.add_header("Content-Disposition", "attachment", filename="news.html")
    return with_part(raw, page)


def message_attached(raw: bytes, other: bytes) -> bytes:
    inner = MIMEMultipart(_subparts=[MIMEText(page_of(other), "html", "utf-8")])
    inner["From"] = str(message_from_bytes(other)["From"]).encode("ascii", "replace").decode()
    return with_part(raw, MIMEMessage(inner))


def unreferenced(raw: bytes, other: bytes) -> bytes:
    return with_part(raw, MIMEText(page_of(other), "html", "utf-8"), "related")


def quoted(raw: bytes, other: bytes) -> bytes:
    lines = "\n> ".join(filter(str.strip, text_of(other)[:3000].splitlines()))
    answer = re.sub(rb"(?im)^Subject: *", b"Subject: Re: ", raw, count=1)
    thread = b"In-Reply-To: <1@example.com>\nReferences: <1@example.com>\n"
    return with_part(answer, MIMEText(f"On Monday Robert wrote:\n> {lines}", "plain", "utf-8"), fields=thread)


def pasted(raw: bytes, other: bytes) -> bytes:
    return with_part(raw, MIMEText(" ".join(text_of(other).split()[:500]), "plain", "utf-8"))


CHANGES: list[Change] = [hidden, page_attached, message_attached, unreferenced, quoted, pasted]


def measure(spam_filter: hamwise.Filter, mail: list[bytes], others: list[bytes], *labels: str) -> list[str]:
    """For each change, the per cent of `mail` that then gets each of the labels."""
    cells = []
    for change in CHANGES:
        chance = random.Random(1)
        found = [
            v.label for v in spam_filter.classify_all([change(raw, chance.choice(others)) for raw in mail])
        ]
        cells.append(", ".join(f"{100 * found.count(label) / len(found):.1f}" for label in labels))
    return cells


def main() -> None:
    folder, tables = corpora_folder(__doc__), ([], [])
    for name in ("modern", "spamassassin"):
        mail = [(each.path.read_bytes(), each.label) for each in load(folder / name)][-2000:]
        spam_filter = hamwise.in_memory()
        spam_filter.learn_all(mail[::2])
        judged = list(zip(mail[1::2], spam_filter.classify_all([raw for raw, _ in mail[1::2]]), strict=True))
        junked, spared = (
            [raw for (raw, label), verdict in judged if label == verdict.label == wanted][:JUDGED]
            for wanted in ("spam", "ham")
        )
        long_ham = [raw for raw in spared if len(text_of(raw).split()) >= 300]
        tables[0].append([f"{name}, {len(junked)}", *measure(spam_filter, junked, long_ham, "spam", "ham")])
        tables[1].append([f"{name}, {len(spared)}", *measure(spam_filter, spared, junked, "spam", "unsure")])
    titles = ("Junked spam, with ham: % junked, % ham", "Ham, with spam: % junked, % unsure")
    for title, rows in zip(titles, tables, strict=True):
        heading(title, *[change.__name__.replace("_", " ") for change in CHANGES])
        for cells in rows:
            row(*cells)


if __name__ == "__main__":
    main()
