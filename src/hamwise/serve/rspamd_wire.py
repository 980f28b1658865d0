"""Read the requests and build the answers of rspamd's protocol, with no I/O.

It is HTTP: the body is the message, and the envelope is in the headers. Compression, encryption, MessagePack,
`/checkv3` and the older line protocol are not spoken.
"""

from collections.abc import Sequence

from hamwise.filter import Delivery
from hamwise.serve import spamd_wire
from hamwise.serve.envelope import Client, Envelope, bare_address
from hamwise.settings.service import Rspamd

Headers = Sequence[tuple[bytes, bytes]]  # the names are in lower case

# rspamd's own score for rejecting. Some servers go by the score alone, so only a rejection reaches it.
_REJECT_SCORE = 15.0


def header(headers: Headers, name: bytes) -> bytes:
    return next((value for key, value in headers if key == name), b"")


def envelope(headers: Headers) -> Envelope:
    """Read the envelope. `User` is the sender's login here, and not the mailbox's owner as in spamd."""
    found = Envelope(*(bare_address(header(headers, name)) for name in (b"user", b"from", b"queue-id")))
    owner = header(headers, b"deliver-to")
    for address in [owner] if owner else [value for name, value in headers if name == b"rcpt"]:
        found.add_recipient(bare_address(address))
    return found


def client(headers: Headers) -> Client:
    host = header(headers, b"hostname").strip(b"<>")  # OpenSMTPD says `<unknown>`
    return Client(host or b"unknown", header(headers, b"ip"), header(headers, b"helo"))


def check_answer(delivery: Delivery, settings: Rspamd) -> dict[str, object]:
    """Build the answer to `/checkv2`. It holds no clue, as whoever can connect can ask in any user's name."""
    verdict = delivery.verdict
    action = "add header" if verdict.label == "spam" else "no action"
    score = min(spamd_wire.score(verdict), _REJECT_SCORE - 0.1)
    messages = {}
    if verdict.label == "spam" and 0 < settings.reject_cutoff <= verdict.probability:
        action, score, messages = "reject", _REJECT_SCORE, {"smtp_message": "This message was taken for spam"}
    name = f"HAMWISE_{verdict.label.upper()}"
    # Postal counts only the symbols that have a description.
    symbol = {"name": name, "score": score, "description": f"hamwise's verdict is {verdict.label}"}
    return {
        "is_skipped": False,
        "action": action,
        "score": score,
        "required_score": _REJECT_SCORE,
        "symbols": {name: symbol},
        "messages": messages,
        "milter": {
            "remove_headers": {field: 0 for field, _ in delivery.stamps},  # 0 means all of that name
            # OpenSMTPD's filter adds a field only if its value is plain text.
            "add_headers": {field: value for field, value in delivery.stamps if value},
        },
    }
