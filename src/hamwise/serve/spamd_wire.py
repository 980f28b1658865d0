"""Parse the requests and build the replies of SpamAssassin's spamd protocol, with no I/O."""

import re
from typing import NamedTuple

from hamwise.limits import KIB, MAX_MESSAGE_BYTES, MIB
from hamwise.serve.connections import Refusal
from hamwise.values import LABELS, Label, Verdict
from hamwise.wording import printable

MAX_HEAD_BYTES = 8 * KIB  # the lines before a request's message; spamc sends about 100 bytes
THRESHOLD = 5.0  # the score from which spamd's clients expect spam
PONG = b"SPAMD/1.5 0 PONG\r\n"
# The protocol cannot say that the sender logged in, so Exim's snippet asks for a seal under this name.
# It has a tab, so that no address that a stranger writes to can lead to it.
LOGGED_IN = "logged\tin"

# The codes of sysexits.h.
DATAERR, SOFTWARE, TEMPFAIL, PROTOCOL, NOPERM = 65, 70, 75, 76, 77

_MAX_SCORE = 99.9  # Exim's $spam_bar has a character for each point, so the score is bounded
_OK = b"SPAMD/1.1 0 EX_OK\r\n"
_VERBS = ("CHECK", "SYMBOLS", "REPORT", "REPORT_IFSPAM", "PROCESS", "HEADERS", "TELL", "PING", "SKIP")
_FIRST_LINE = re.compile(rb"(%s) SPAMC/(\d{1,3})\.(\d{1,3})[ \t]*\r?\n" % "|".join(_VERBS).encode())
_END_OF_HEAD = re.compile(rb"\n\r?\n")
# Where `spamc --headers` cuts its own copy. Any other place would lose or double some bytes.
_END_OF_HEADER = re.compile(rb"\r\n\r\n|\n\n")


class Request(NamedTuple):
    verb: str
    version: tuple[int, int]
    user: str = ""
    length: int | None = None  # of the message as sent; None means until the client stops sending
    compressed: bool = False
    label: Label | None = None  # what a TELL request teaches
    forget: bool = False

    @property
    def is_from_mail_server(self) -> bool:
        """Whether a mail server asks while it receives the message, before it is delivered to anyone.

        Exim and the shipped plug-ins for SpamAssassin and rspamd send REPORT in version 1.2. spamc does not.
        """
        return self.verb == "REPORT" and self.version < (1, 3)


def parse_request(data: bytes) -> tuple[Request, int] | None:
    """Return the request and the offset of its message, or None if its lines are still incomplete."""
    data = data[: MAX_HEAD_BYTES + 1]
    if first := _FIRST_LINE.match(data):
        request = Request(first[1].decode(), (int(first[2]), int(first[3])))
        if request.verb in ("PING", "SKIP"):
            return request, first.end()
        if end := _END_OF_HEAD.search(data):
            return _with_fields(request, data[first.end() : end.start()]), end.end()
    elif b"\n" in data:
        raise Refusal(PROTOCOL, "That is not a spamd request.")
    if len(data) > MAX_HEAD_BYTES:
        raise Refusal(PROTOCOL, f"A request's lines may have {MAX_HEAD_BYTES // KIB} KiB.")
    return None


def _with_fields(request: Request, lines: bytes) -> Request:
    """Add what the request's `Name: value` lines say."""
    fields: dict[str, str] = {}
    for line in lines.split(b"\n") if lines else ():
        name, colon, value = line.decode(errors="surrogateescape").partition(":")
        name = name.strip().lower()
        if not colon or name in fields:
            raise Refusal(PROTOCOL, "Each line of a request must be `Name: value`, and each name come once.")
        fields[name] = value.strip()
    length = fields.get("content-length")
    if length is not None and not re.fullmatch("[0-9]{1,18}", length):
        raise Refusal(PROTOCOL, "Content-length must be a number.")
    check_size(int(length or 0))
    if fields.get("compress", "zlib").lower() != "zlib":
        raise Refusal(PROTOCOL, "The only compression is zlib.")
    request = request._replace(
        user=fields.get("user", ""), length=int(length) if length else None, compressed="compress" in fields
    )
    return _with_lesson(request, fields) if request.verb == "TELL" else request


def _with_lesson(request: Request, fields: dict[str, str]) -> Request:
    """Add what a TELL request teaches. `remote`, which means reporting to outside services, is ignored."""
    learn, forget = (
        "local" in re.split(r"[, ]+", fields.get(name, "").lower()) for name in ("set", "remove")
    )
    if learn and forget:
        raise Refusal(PROTOCOL, "A message cannot be both set and removed.")
    label = next((label for label in LABELS if label == fields.get("message-class", "").lower()), None)
    if learn and not label:
        raise Refusal(PROTOCOL, "Message-class must be spam or ham.")
    return request._replace(label=label if learn else None, forget=forget)


def check_size(size: int) -> None:
    if size > MAX_MESSAGE_BYTES:
        raise Refusal(DATAERR, f"A message may have {MAX_MESSAGE_BYTES // MIB} MiB.")


def score(verdict: Verdict) -> float:
    """Express a verdict as a SpamAssassin score: the log-odds, shifted so that the spam cut-off is 5.0.

    Exim looks only at the score, so it is 5.0 or more exactly when the label is spam, even where a sender
    list overruled the model.
    """
    points = round(verdict.log_odds - verdict.cutoff + THRESHOLD, 1)
    if verdict.label == "spam":
        return min(max(points, THRESHOLD), _MAX_SCORE)
    if verdict.label == "error" or verdict.reason == "untrained":
        return 0.0
    return max(min(points, THRESHOLD - 0.1 if verdict.reason == "model" else 0.0), -_MAX_SCORE) + 0.0


def header_length(raw: bytes) -> int:
    """Return the length of the message's header, with the empty line that ends it."""
    end = _END_OF_HEADER.search(raw)
    return end.end() if end else len(raw)


def summary_reply(request: Request, verdict: Verdict, stamp: str) -> bytes:
    """Build the reply to a verb that returns no message.

    A report holds only the stamp. Clues would tell of a user's mail, and the port has no authentication.
    """
    if request.verb == "CHECK":
        return _OK + _spam_line(request, verdict) + b"\r\n"
    if request.verb == "SYMBOLS":
        text = f"HAMWISE_{verdict.label.upper()}" + ("\r\n" if request.version < (1, 3) else "")
    else:
        text = f"{stamp}\n" if request.verb == "REPORT" or verdict.label == "spam" else ""
    # Exim speaks 1.2, and defers the mail if it is told a length.
    length = _length_line(len(text)) if request.version >= (1, 3) else b""
    return _OK + length + _spam_line(request, verdict) + b"\r\n" + text.encode()


def message_reply(request: Request, verdict: Verdict, length: int) -> bytes:
    """Build the lines that go before the `length` bytes of a stamped message or header."""
    spam = _spam_line(request, verdict) if request.version >= (1, 3) else b""
    return _OK + _length_line(length) + spam + b"\r\n"


def tell_reply(request: Request, changed: bool) -> bytes:
    """Build the reply to a lesson, which says whether it changed the ledger."""
    did = b"DidRemove: local\r\n" if request.forget else b"DidSet: local\r\n"
    return _OK + (did if changed else b"") + b"\r\n"


def refusal_reply(refusal: Refusal) -> bytes:
    """Build an error reply. It has no closing empty line, as spamc notices an error only by that."""
    return b"SPAMD/1.0 %d %s\r\n" % (refusal.code, printable(str(refusal)).encode())


def _spam_line(request: Request, verdict: Verdict) -> bytes:
    words = (b"No", b"Yes") if request.verb == "REPORT_IFSPAM" else (b"False", b"True")
    return b"Spam: %s ; %.1f / %.1f\r\n" % (words[verdict.label == "spam"], score(verdict), THRESHOLD)


def _length_line(length: int) -> bytes:
    return b"Content-length: %d\r\n" % length
