"""Parse a raw message into its header and parts, or take out the messages that it carries.

The standard library's parser is not used. It splits every attachment into lines, which costs a second and
350 MB for 30 MB, and importing it would take a fifth of the time that a delivery may use.
"""

from collections.abc import Iterator
from typing import NamedTuple

from hamwise import limits
from hamwise.mail.header import Header
from hamwise.mail.parts import Part, Walk
from hamwise.mail.spans import Span, Splitter

__all__ = ["Message", "Part", "attached_messages", "has_outlook_item", "parse", "unwrap"]


class Message(NamedTuple):
    header: Header
    charset: str  # of the bytes that header fields have outside encoded words
    parts: list[Part]  # those of attached messages too
    flaws: list[str]  # tokens for the limits that were reached, and for what was broken
    body_start: int


def parse(raw: bytes) -> Message:
    """Parse a message, however broken or large. The work is bounded by `hamwise.limits`."""
    walk = Walk(raw)
    parts = walk.parts()
    return Message(walk.header, walk.charset, parts, sorted(walk.splitter.flaws), walk.body.start)


def attached_messages(raw: bytes) -> list[bytes]:
    """Return the messages that were forwarded as attachments of this one, but not theirs in turn."""
    walk = Walk(raw)
    return [span.decoded() for span in _attached(walk.splitter, walk.body, 0, limits.MAX_PARTS)]


def has_outlook_item(raw: bytes) -> bool:
    """Whether a message has another attached in Outlook's own format, which is not read."""
    parts = (part for part in parse(raw).parts if part.listed)
    return any(
        part.type == "application/vnd.ms-outlook" or part.filename.lower().endswith(".msg") for part in parts
    )


def unwrap(raw: bytes) -> bytes:
    """Return the original inside a genuine SpamAssassin report. Any other message is returned as it is."""
    if raw.find(b"x-spam-type=original", 0, limits.MAX_HEADER_BYTES) < 0:
        return raw
    from hamwise.mail.spamassassin import original_in

    return original_in(raw) or raw


def _attached(splitter: Splitter, span: Span, depth: int, room: int) -> Iterator[Span]:
    content = span.content
    if content.type in ("message/rfc822", "message/global") or content.filename.lower().endswith(".eml"):
        yield span
    elif content.type.startswith("multipart/") and depth < limits.MAX_DEPTH and room > 0:
        children, _ = splitter.children(span, room)
        nested = sum(child.content.type.startswith("multipart/") for child in children)
        for child in children:
            yield from _attached(splitter, child, depth + 1, (room - len(children)) // max(nested, 1))
