"""Recognise the type of a file from its first bytes, and explain the types that are not read."""

import re

from hamwise.mailboxes import compression, dbox
from hamwise.mailboxes.entries import Skipped, skipped
from hamwise.system import shell_quote

BOM = b"\xef\xbb\xbf"
FIELD = rb"[A-Za-z][!-9;-~]{0,76}[ \t]{0,8}:"  # the name of a header field, and its colon
ZIP = b"PK\x03\x04"
ARCHIVE_HEAD_BYTES = 512  # enough to recognise a zip or a tar

_TAR = rb".{257}ustar[\0 ][0 ][0\0]"
_READABLE_ARCHIVE = re.compile(_TAR, re.DOTALL)
_FIRST_FIELD = re.compile(FIELD)
_MAIL_FIELD = re.compile(
    rb"^(from|to|cc|subject|date|received|return-path|delivered-to|message-id|mime-version|content-type"
    rb"|reply-to|sender)[ \t]*:",
    re.IGNORECASE | re.MULTILINE,
)
BLANK_LINE = re.compile(rb"\n\r?\n")

# Control characters that do not occur in text. Escape is left out, because ISO-2022-JP uses it.
_CONTROLS = bytes([*range(9), *range(16, 27), *range(28, 32)])
_MAX_CONTROL_SHARE = 0.05  # random bytes have 0.09; text with mangled quotation marks stays far below

_PST = "is an Outlook archive. Convert it with `readpst -r {path}` and use the result."
_MSG = (
    "is an Outlook message or another Office file. "
    "Convert a message with `msgconvert {path}` and use the result."
)
_ENCRYPTED = "is encrypted. Decrypt it and use the result."
_DOVECOT = f"is encrypted by Dovecot. {dbox.COPY_OUT}"
_ARCHIVE = "is a kind of archive that hamwise does not read. Unpack it and use the result."
_INNER_ARCHIVE = (
    "is an archive, or a document packed as one. If it holds mail, save it as a file and give its own path."
)
_COMPRESSED = "is compressed in a way that hamwise does not read. Unpack it with `{tool} -d` first."
_UTF16 = "is UTF-16 text. Convert it with `iconv -f UTF-16 -t UTF-8 {path}` and use the result."
_BARE_CR = "ends its lines with CR alone. Convert it with `mac2unix {path}` and try again."
_OLD_MAILBOX = "is an MMDF or Babyl mailbox. Save it as an mbox or a Maildir with your mail program."
NOT_MAIL = "is not mail. hamwise reads messages, mailboxes and .txt files."

_SIGNATURES = (
    (rb"!BDN", "outlook", _PST),
    (rb"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "outlook", _MSG),
    (rb"-----BEGIN (?:PGP MESSAGE|AGE ENCRYPTED FILE|PKCS7|CMS)-----", "encrypted", _ENCRYPTED),
    (rb"age-encryption\.org/|Salted__", "encrypted", _ENCRYPTED),
    # OpenPGP opens with a session key packet, for a public key or for a passphrase.
    (rb"(?:\x84.|\x85..|\xc1..?)\x03|[\x8c\xc3].\x04[\x01-\x0d]", "encrypted", _ENCRYPTED),
    (rb"CRYPTED\x03\x07", "encrypted", _DOVECOT),
    (rb"7z\xbc\xaf|Rar!\x1a|PK\x07\x08", "archive", _ARCHIVE),
    (ZIP + b"|" + _TAR, "archive", _INNER_ARCHIVE),  # on a pipe, in another archive, or not named like one
    (rb".{99}\0(?:[0-7 ]{7}\0){3}[0-7 ]{11}[\0 ]", "archive", _ARCHIVE),  # the oldest tar
    (rb"\x28\xb5\x2f\xfd", "compressed", _COMPRESSED.format(tool="zstd")),
    (rb"\x04\x22\x4d\x18", "compressed", _COMPRESSED.format(tool="lz4")),
    (rb"Dovecot-LZ4", "compressed", _DOVECOT.replace("encrypted", "compressed")),
    (rb"\x01{4}\r?\n|BABYL OPTIONS:", "not-mail", _OLD_MAILBOX),
    (rb"\xff\xfe|\xfe\xff", "not-mail", _UTF16),
    # The line ends of classic Mac OS. A whole mailbox would be read as one line, and so as one message.
    (
        rb"(?:From |(?i:from|received|return-path|date|subject):)(?:[^\r\n]*+\r){3}[^\n]*+\Z",
        "not-mail",
        _BARE_CR,
    ),
    # Formats that look like text. The last is Thunderbird's index.
    (rb"%PDF-|%!PS|\{\\rtf|// <!-- <mdb:mork", "not-mail", NOT_MAIL),
)
_SIGNATURE = re.compile(b"|".join(b"(%s)" % pattern for pattern, _, _ in _SIGNATURES), re.DOTALL)


def is_archive(path: str) -> bool:
    """Return whether a file on disk is a zip, or a tar with or without compression."""
    try:
        with open(path, "rb", buffering=0) as file:  # one short read needs no buffer
            head = file.read(ARCHIVE_HEAD_BYTES)
            if head.startswith(ZIP):
                return True
            if compression.is_compressed(head):
                head = compression.decompressing(head, file.read)(ARCHIVE_HEAD_BYTES)
    except OSError:
        return False  # reading it as mail will say what is wrong
    return _READABLE_ARCHIVE.match(head) is not None


def unsupported(source: str, head: bytes) -> Skipped | None:
    """Return why a file is skipped and how to convert it, if it is of a known type that is not read."""
    match = _SIGNATURE.match(head)
    if match is None or match.lastindex is None:
        return None
    _, reason, advice = _SIGNATURES[match.lastindex - 1]
    return skipped(source, reason, advice.format(path=shell_quote(source)))


def header_of(head: bytes) -> bytes:
    """Return the lines before the first empty one."""
    blank = BLANK_LINE.search(head)
    return head[: blank.start() + 1] if blank else head


def starts_with_field(head: bytes) -> bool:
    """Return whether the text begins with a header field of any name."""
    return _FIRST_FIELD.match(head.removeprefix(BOM).lstrip()) is not None


def has_mail_header(head: bytes) -> bool:
    """Return whether the text begins with a usual field of mail, or has two of them among stray lines."""
    head = head.removeprefix(BOM).lstrip()
    if _MAIL_FIELD.match(head):
        return True
    return len({name.lower() for name in _MAIL_FIELD.findall(header_of(head))}) >= 2


def is_text(head: bytes) -> bool:
    """Return whether the bytes have few enough control characters to be text."""
    controls = len(head) - len(head.translate(None, _CONTROLS))
    return controls <= _MAX_CONTROL_SHARE * len(head)
