"""Find the parts of a multipart body as offsets, so that an attachment is stepped over and never copied."""

import heapq
import re
from itertools import islice
from typing import NamedTuple

from hamwise import limits
from hamwise.mail.content import Content, contents_of
from hamwise.mail.header import Header, split_message, split_part
from hamwise.mail.text import undo_transfer_encoding

_AFTER_BOUNDARY = re.compile(rb"(--)?[ \t]{0,1000}+(?:\r?\n|\r?\Z)")
# Any line that looks like a boundary, or the empty line before an attached message's header.
_ANY_BOUNDARY = rb"\n(?:--\S{1,200}+[ \t\r]{0,9}+(?=\n)|\r?(?=\n(?i:content-|mime-version:|from:|received:)))"
_MAX_BOUNDARY_LINES = 200_000  # looked at in one message, which takes about 0.2 s
_MIN_BOUNDARY_LINES = 20  # looked at in each multipart, even after that
_MIN_PARTS = 3  # read of each multipart, even past the limit: the first, the last and the longest

_Range = tuple[int, int]


class Span(NamedTuple):
    """The body of a message or part, in `raw[start:end]`."""

    raw: bytes
    start: int
    end: int
    contents: tuple[Content, ...]  # one, or more if mail programs disagree on what the header says

    @property
    def content(self) -> Content:
        return self.contents[0]

    @property
    def size(self) -> int:
        return self.end - self.start

    def decoded(self, limit: int = limits.MAX_MESSAGE_BYTES) -> bytes:
        """Undo the transfer encoding of the first `limit` bytes."""
        data = self.raw[self.start : min(self.end, self.start + limit)]
        return undo_transfer_encoding(data, self.contents[0].encoding)


def whole(data: bytes, content: Content) -> Span:
    """Make a span of bytes that were taken out of a container."""
    return Span(data, 0, len(data), (content,))


class Splitter:
    """Splits the bodies of one message, and keeps count of the work that the limits still allow."""

    def __init__(self, message_bytes: int) -> None:
        self.flaws: set[str] = set()  # tokens for the limits that were reached, and for what was broken
        self._header_bytes_used = 0
        self._search_bytes = message_bytes + limits.MAX_SEARCH_AGAIN_BYTES
        self._flat_bytes = limits.MAX_LONG_TEXT_BYTES
        self._boundary_lines = _MAX_BOUNDARY_LINES

    def entity(
        self, raw: bytes, start: int, end: int, default_type: str = "text/plain", *, message: bool = False
    ) -> tuple[Header, Span]:
        """Split a part, or with `message` a whole message, into its header and body."""
        header, body = (split_message if message else split_part)(raw, start, end, self._header_bytes_used)
        self._header_bytes_used += body - start
        if header.cut:
            self.flaws.add("limit:header")
        return header, Span(raw, body, end, contents_of(header, default_type))

    def children(self, span: Span, room: int) -> tuple[list[Span], list[Span]]:
        """Return the parts of a multipart, and those that only some mail programs find; `room` in all.

        Some programs start a part at any line that begins with the boundary, whatever follows it there.
        """
        raw = span.raw
        default_type = "message/rfc822" if span.content.type == "multipart/digest" else "text/plain"

        def parts(ranges: list[_Range], room: int) -> list[Span]:
            return [self.entity(raw, *each, default_type)[1] for each in self._fitting(ranges, room)]

        ranges, strays = self._between_boundaries(span)
        found = parts(ranges, room)
        if any(_reuses_boundary(part, span) for part in found):
            found = _regrouped(parts(self._between_boundaries(span, past_the_end=True)[0], room), span)
        if not strays:
            return found, []
        nested = {b"--" + part.content.boundary.rstrip() for part in found}  # may begin with this boundary
        doubtful = []
        for start, end in strays:
            line_end = raw.find(b"\n", start, end)
            if line_end >= 0 and (line := raw[start:line_end].rstrip()) not in nested and line[-2:] != b"--":
                doubtful.append((line_end + 1, end))
        return found, parts(doubtful, room - len(found))

    def descendants(self, span: Span, room: int) -> list[Span]:
        """Return the parts at any depth, for nesting that is too deep to follow. Any boundary will do."""
        end = min(span.end, span.start + max(self._flat_bytes // 2, limits.KIB))
        self._flat_bytes -= end - span.start
        lines = re.compile(_ANY_BOUNDARY).finditer(span.raw, max(span.start - 1, 0), end)
        ranges, opened = [], span.start
        for line in islice(lines, max(self._boundary_lines, _MIN_BOUNDARY_LINES)):
            self._boundary_lines -= 1
            if opened < line.start():
                ranges.append((opened, line.start()))
            opened = line.end() + 1
        ranges = self._fitting([*ranges, (opened, span.end)], room)
        return [self.entity(span.raw, start, end, message=True)[1] for start, end in ranges]

    def _fitting(self, ranges: list[_Range], room: int) -> list[_Range]:
        """Of too many parts keep the first, the last and the longest, so that filler cannot hide the text."""
        room = max(room, _MIN_PARTS)
        if len(ranges) <= room:
            return ranges
        self.flaws.add("limit:parts")
        edge = room // 3
        longest = heapq.nlargest(room - 2 * edge, ranges[edge:-edge], key=lambda each: each[1] - each[0])
        return ranges[:edge] + sorted(longest) + ranges[-edge:]

    def _between_boundaries(
        self, span: Span, *, past_the_end: bool = False
    ) -> tuple[list[_Range], list[_Range]]:
        """Return the parts, and the range from each line that only begins like a boundary to the next."""
        boundary = span.content.boundary.rstrip()
        if not boundary:
            return [], []
        raw, delimiter, end = span.raw, b"\n--" + boundary, span.end
        if span.size > self._search_bytes:
            self.flaws.add("limit:depth")
            end = min(end, span.start + limits.MAX_PART_BYTES)
        else:
            self._search_bytes -= span.size
        ranges: list[_Range] = []
        strays: list[_Range] = []
        opened, stray, at = -1, -1, max(span.start - 1, 0)
        for _ in range(max(self._boundary_lines, _MIN_BOUNDARY_LINES)):
            found = raw.find(delimiter, at, end)
            if stray >= 0:
                strays.append((stray, end if found < 0 else found))
            if found < 0:
                if opened >= 0:
                    self.flaws.add("broken:unclosed")
                    ranges.append((opened, span.end))
                return ranges, strays
            at, stray = found + len(delimiter), found + 1
            self._boundary_lines -= 1
            if after := _AFTER_BOUNDARY.match(raw, at, end):
                if 0 <= opened <= found:
                    ranges.append((opened, max(opened, found - (raw[found - 1] == ord("\r")))))
                if after[1] and not past_the_end:
                    return ranges, strays
                opened, stray = -1 if after[1] else after.end(), -1
        self.flaws.add("limit:parts")
        return [*ranges, (max(opened, span.start), end), *_last_part(raw, delimiter, at, end)], strays


def _reuses_boundary(part: Span, parent: Span) -> bool:
    content = part.content
    return content.boundary == parent.content.boundary and content.opens_as.startswith("multipart/")


def _regrouped(parts: list[Span], parent: Span) -> list[Span]:
    """Give a multipart that reuses its parent's boundary all the parts up to its own closing line."""
    closing = re.compile(rb"\r?\n--%s--" % re.escape(parent.content.boundary.rstrip()))
    found: list[Span] = []
    depth = 0
    for part in parts:
        closed = closing.match(part.raw, part.end)
        if depth:
            found[-1] = found[-1]._replace(end=closed.end() if closed else part.end)
        else:
            found.append(part)
        depth += _reuses_boundary(part, parent) - bool(closed)
        if depth < 0:
            break
    return found


def _last_part(raw: bytes, delimiter: bytes, start: int, end: int) -> list[_Range]:
    """Find the last part of a multipart by searching backwards."""
    start = max(start, end - limits.MAX_PART_BYTES)
    closed = raw.rfind(delimiter + b"--", start, end)
    end = end if closed < 0 else closed
    found = raw.rfind(delimiter, start, end)
    after = _AFTER_BOUNDARY.match(raw, found + len(delimiter), end) if found >= 0 else None
    return [(after.end(), end)] if after else []
