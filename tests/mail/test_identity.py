import hashlib

import pytest
from support.mime import HEADER, LETTER, multipart, page, part, token_groups

from hamwise import limits
from hamwise.mail.header import BOM
from hamwise.mail.identity import identity
from hamwise.mail.stamp import stamp

FROM_LINE = b"From ann@example.org Mon Jan  1 10:00:00 2024\n"


# Stores hold these digests. If one changes, every lesson is lost to `forget`.
@pytest.mark.parametrize(
    ("raw", "digested", "expected"),
    [
        (b"", b"\n\n\n\n", "790d995d4981f2ca8ef4404f7f224a35"),
        (b"See you at noon\n", b"\n\n\n\nSeeyouatnoon", "bfcf50e825c8ad9759978ce7e6abe70c"),
        (
            LETTER,
            b"AnnLee<ann@example.org\nMon,1Jan202410:00:00+0000\n<1@example.org\nRe:invoice\n"
            b"Theinvoiceispaid.Fromhereonitiseasy.",
            "c3e5ca5b5394df6854265c7c14450d25",
        ),
        (
            b"Subject: [SPAM] =?utf-8?q?caf=C3=A9?=\n\n\xff",
            b"\n\n\ncaf\xc3\xa9\n\xff",
            "1d99a9bab8776c57ae7864303231ac73",
        ),
    ],
)
def test_identity_is_fixed(raw, digested, expected):
    assert identity(raw) == hashlib.blake2b(digested, digest_size=16).hexdigest() == expected


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"paid", b"late"),
        (b"Re: invoice", b"Re: bill"),
        (b"ann@", b"eve@"),
        (b"<1@", b"<2@"),
        (b":00 +", b":09 +"),
    ],
)
def test_another_body_subject_sender_id_or_date_is_another_message(old, new):
    assert identity(LETTER.replace(old, new)) != identity(LETTER)


def test_messages_without_an_id_differ_by_their_last_byte_even_past_the_limits():
    start = b"Subject: x\n\n" + b"x" * 2 * limits.MAX_TEXT_BYTES
    assert identity(start + b"a") != identity(start + b"b")


def test_refolding_quoting_and_trailing_lines_keep_the_identity():
    copy = LETTER.replace(b"Re: invoice", b"Re:\n\tinvoice").replace(b"\nFrom here", b"\n>From here")
    assert identity(copy + b"\n\n") == identity(LETTER)


SAVED = {
    "crlf": lambda raw: raw.replace(b"\n", b"\r\n"),
    "bom": lambda raw: BOM + raw,
    "from line": lambda raw: FROM_LINE + raw,
    "thunderbird": lambda raw: b"From - Mon Jan 01 10:00:00 2024\r\n" + raw,
    "bom, from line, crlf": lambda raw: BOM + (FROM_LINE + raw).replace(b"\n", b"\r\n"),
    "from line, bom": lambda raw: FROM_LINE + BOM + raw,
    "empty line first": lambda raw: b"\n" + raw,
    "stamped": lambda raw: stamp(raw, [("X-Hamwise", "spam; probability=0.9"), ("X-Spam-Flag", "YES")]),
}
MESSAGES = {
    "letter": LETTER,
    "plain text": b"Note: lunch is at noon\nSee you there\n",
    "much folded": b"X-Note: " + b"...\n " * 38 + b"last words stand at the cut\n" + LETTER,
    "alternatives": HEADER
    + multipart(part("so=\nft", encoding="quoted-printable"), page("<p>soft\n<b>x</b>"), kind="alternative"),
}


@pytest.mark.parametrize("how", SAVED)
@pytest.mark.parametrize("name", MESSAGES)
def test_however_it_was_saved_it_is_the_same_message(name, how):
    raw, copy = MESSAGES[name], SAVED[how](MESSAGES[name])
    assert (identity(copy), token_groups(copy)) == (identity(raw), token_groups(raw))


ADDED = """
X-Hamwise X-Spam X-Spam-Flag X-Spam-Status X-Spam_score X-Spamd-Result X-Spamd-Bar X-Rspamd-Queue-Id
X-Bogosity X-Claws-Bogosity X-DSPAM-Result X-CRM114-Status X-Spambayes-Classification X-Virus-Scanned
X-Amavis-Alert X-Scanned-By X-Org-MailScanner-SpamCheck X-MailScanner X-Barracuda-Connect X-Proofpoint-GUID
X-Mimecast-Spam-Score X-IronPort-AV X-YahooFilteredBulk X-GMX-Antispam X-UI-Filterresults X-Gm-Spam
X-Gm-Phishy X-Forefront-Antispam-Report-Untrusted X-Microsoft-Antispam X-MS-Exchange-Organization-SCL
Status X-Status X-Keywords X-UID X-UIDL X-IMAP X-IMAPbase Content-Length Lines X-Mozilla-Status X-Account-Key
X-Gmail-Labels X-GM-THRID X-Evolution-Source X-KMail-MDN-Sent X-Folder X-Label X-TUID X-OfflineIMAP
Return-Path Delivered-To X-Original-To Envelope-To X-Envelope-From Delivery-date X-Sieve Resent-From
"""


@pytest.mark.parametrize("name", ADDED.split())
def test_what_filters_servers_and_mail_programs_add_changes_nothing(name):
    field = name.encode() + b": Yes, junk\n\tscore=9.5 " + b"x" * limits.MAX_FIELD_BYTES + b"\n"
    copy = field.upper() + LETTER.replace(b"To:", field + b"To:").replace(b"\n\n", b"\n" + field + b"\n")
    assert (identity(copy), token_groups(copy)) == (identity(LETTER), token_groups(LETTER))


def test_local_hops_change_nothing():
    copy = (
        b"Received: from pop.example.net [198.51.100.1] by laptop with POP3 (fetchmail)\n"
        b"Received: from localhost (localhost [127.0.0.1]) by mail.example.net with LMTP\n"
    ) + LETTER
    assert (identity(copy), token_groups(copy)) == (identity(LETTER), token_groups(LETTER))


TAGS = "***SPAM*** *****SPAM***** [SPAM] [SPAM?] {Spam?} SPAM: [JUNK] [BULK] [EXTERNAL] =?utf-8?q?[SPAM]?="


@pytest.mark.parametrize("tag", TAGS.split())
@pytest.mark.parametrize("subject", ["{} Re: invoice", "Re: {} invoice"])
def test_a_subject_tag_changes_nothing(subject, tag):
    copy = LETTER.replace(b"Re: invoice", subject.format(tag).encode())
    assert (identity(copy), token_groups(copy)) == (identity(LETTER), token_groups(LETTER))


def test_a_subject_about_spam_keeps_the_word():
    assert "subject:spam" in token_groups(b"Subject: less spam please\n\n")[0]
