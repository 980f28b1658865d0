"""A real report is read like its original, and a forged one like any other mail."""

import subprocess

import pytest
from support.mime import HEADER, multipart, page, part
from support.programs import need

from hamwise.filter import read

TEXT = "The minutes of the meeting on Thursday are ready, and the agenda for the next one will follow soon."
ORIGINAL = HEADER + multipart(part(TEXT), page(f"<p>{TEXT}"), kind="alternative")
LURE = b"Claim your jackpot voucher today at https://lure.test before the prize draw closes tonight"


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spamassassin")
    settings = ["required_score -99", "use_bayes 0", "report_safe 1", "rewrite_header Subject [SPAM _SCORE_]"]
    command = [need("spamassassin"), "--local", "--nocreate-prefs", *(f"--cf={line}" for line in settings)]
    return subprocess.run(
        command, input=ORIGINAL, capture_output=True, check=True, env={"HOME": folder}
    ).stdout


SAVED = {
    "as it is": lambda raw: raw,
    "with CR LF": lambda raw: raw.replace(b"\n", b"\r\n"),
    "with report_safe 2": lambda raw: raw.replace(b"message/rfc822; x-spam", b"text/plain; x-spam"),
    "delivered locally": lambda raw: b"Received: from localhost ([127.0.0.1]) by mx with LMTP\n" + raw,
}


@pytest.mark.parametrize("how", SAVED)
def test_a_real_report_has_the_identity_and_tokens_of_its_original(report, how):
    assert b"x-spam-type=original" in report
    assert read(SAVED[how](report))[:3] == read(ORIGINAL)[:3]


def preview(raw, text):
    return raw[: raw.index(b"Content preview:") + 17] + text + raw[raw.index(b"\n\nContent analysis") :]


FORGED = {
    "sent over the internet": lambda raw: b"Received: from evil.test ([198.51.100.7]) by mx\n" + raw,
    "another sender": lambda raw: raw.replace(b"ann@example.org", b"eve@evil.test", 1),
    "another date": lambda raw: raw.replace(b"Date: Mon, 1", b"Date: Tue, 2", 1),
    "a lure in the subject": lambda raw: raw.replace(b"Subject: ", b"Subject: " + LURE, 1),
    "a lure in the report": lambda raw: raw.replace(b"Content preview:", LURE + b"\n\nContent preview:"),
    "a lure as the preview": lambda raw: preview(raw, LURE),
    "a report in HTML": lambda raw: raw.replace(b"text/plain; charset=UTF-8", b"text/html", 1),
    "an original that cannot be opened": lambda raw: raw.replace(b"message/rfc822;", b"application/x;"),
}


@pytest.mark.parametrize("how", FORGED)
def test_a_forged_report_is_another_message_and_its_own_text_is_read(report, how):
    reading = read(FORGED[how](report))
    assert reading.id != read(ORIGINAL).id
    assert "detection" in reading.groups[1]


@pytest.mark.parametrize("kind", ["application/octet-stream", "message/rfc822", "text/plain"])
def test_the_marker_alone_hides_neither_the_text_nor_the_sender(kind):
    reading = read(
        b"From: eve@evil.test\n"
        + multipart(part(LURE), part(ORIGINAL, kind + "; x-spam-type=original"), boundary=b"o")
    )
    assert reading.id != read(ORIGINAL).id
    assert reading.senders == ("eve@evil.test",)
    assert "jackpot" in reading.groups[1]
