"""A letter to a supplier, and answers to it that the model junks."""

import re

from support import mail

SUPPLIER = "sales@supplier.example"
ANSWER = "In-Reply-To: <order.1@example.org>\n"
VOUCHED = "Authentication-Results: mx.example.org; dmarc=pass header.from=supplier.example\n"


def letter(to=SUPPLIER, headers="", id="order.1", subject="Our order", year=2026):
    return (
        f"{headers}From: Ann <ann@example.org>\nTo: {to}\nSubject: {subject}\n"
        f"Date: 5 Jan {year} 10:00:00 +0000\nMessage-ID: <{id}@example.org>\n\n"
    ).encode()


def spammy(headers="", sender=SUPPLIER):
    """Mail that the model junks."""
    return headers.encode() + re.sub(rb"(?m)^From: .*", b"From: " + sender.encode(), mail.clear_spam())


def reasons(spam_filter, *raws):
    return [verdict.reason for verdict in spam_filter.classify_all(raws)]
