"""Add the fields that carry a verdict to a raw message, and change nothing else."""

import re
from collections.abc import Sequence

from hamwise.limits import MAX_HEADER_SEARCH_BYTES
from hamwise.mail.header import BOM, end_of_header
from hamwise.values import Verdict

STAMP = "X-Hamwise"
SPAM_FLAG = "X-Spam-Flag"
SENT_SEAL = "X-Hamwise-Sent"  # on a user's own mail, from the mail server until delivery

# What must stay in front of a new field: an mbox separator, the line with a byte-order mark, and
# indented lines, which would otherwise become part of the field.
_STAYS_FIRST = re.compile(rb"(?:(?:From (?![ \t]*+:)|\xef\xbb\xbf).*+\n)?(?>[ \t].*+\n)*+")

Stamp = tuple[str, str | None]  # a field's name and new value; None only removes the field


def stamps_for(verdict: Verdict, *, spam_flag: bool = False) -> list[Stamp]:
    """Return the fields for a verdict. Only a spam stamp has the word "spam", so a loose rule is safe."""
    detail = (
        f"code={verdict.reason}" if verdict.label == "error" else f"probability={verdict.probability:.4f}"
    )
    stamps: list[Stamp] = [(STAMP, f"{verdict.label}; {detail}")]
    if spam_flag:
        stamps.append((SPAM_FLAG, "YES" if verdict.label == "spam" else None))
    return stamps


def stamp(raw: bytes, stamps: Sequence[Stamp], *, last: bool = False) -> bytes:
    """Remove incoming fields of these names, and put ours at the top of the header, or `last` at its end."""
    header, end = _header_without(raw, [name for name, _ in stamps])
    first = _STAYS_FIRST.match(header)
    at = first.end() if first else 0
    # procmail's separator ends in LF even where the message has CR LF, so look past it.
    line = header.find(b"\n", at)
    crlf = header.endswith(b"\r", 0, line) if line >= 0 else b"\r\n" in raw[: end + 2]
    if last and header.endswith(b"\n") and end < MAX_HEADER_SEARCH_BYTES:
        at = len(header)
    ours = "".join(f"{name}: {value}" + ("\r\n" if crlf else "\n") for name, value in stamps if value)
    kept = memoryview(header)
    return b"".join((kept[:at], ours.encode("ascii"), kept[at:], memoryview(raw)[end:]))


def _header_without(raw: bytes, names: list[str]) -> tuple[bytearray, int]:
    """Return the header without the fields of these names, and where it ended in `raw`."""
    end = end_of_header(raw, 0, min(len(raw), MAX_HEADER_SEARCH_BYTES))[0]
    if raw.startswith((b"\n", b"\r\n")):
        end = 0
    kept = bytearray(BOM if raw.startswith(BOM) else b"")
    lines = b"\n" + raw[len(kept) : end]
    lower = lines.lower()
    if not any(name.lower().encode() in lower for name in names):
        return kept + memoryview(lines)[1:], end
    # A run of forged fields is one match, so that millions of them are removed quickly. An indented last
    # line without a line end is kept: it is a plain text that we stamped before, not part of the field.
    pattern = b"|".join(re.escape(name.encode()) for name in names)
    at = 1
    for forged in re.finditer(rb"\n(?>(?i:%s)[ \t]*+:.*+\n?(?>[ \t].*+\n)*+)++" % pattern, lines):
        kept += lines[at : forged.start() + 1]
        at = forged.end()
    kept += memoryview(lines)[at:]
    return kept, end
