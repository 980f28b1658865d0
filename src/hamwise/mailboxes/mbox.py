"""Split an mbox of any variant into its messages, holding one at a time."""

import io
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from hamwise import limits
from hamwise.mailboxes.file_types import BLANK_LINE, BOM, FIELD, has_mail_header, header_of

_CHUNK = limits.MIB  # of each read; large enough that the cost of a call does not show
_SEPARATOR_SPAN = 8 * limits.KIB  # more than the longest text that _SEPARATOR can look at
_HEADER_SPAN = 64 * limits.KIB  # how far into a message Content-Length is looked for
_MAX_LOOKAHEAD = 32 * limits.MIB  # how far Content-Length is followed past a separator; senders forge it

_DATE = (
    rb"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? {1,3}(?:\w{3} {1,3}\d\d?|\d\d? \w{3} \d{4}) {1,3}"
    rb"|\d{4}-\d\d-\d\d[ T])\d\d?:\d\d"
)
# Thunderbird writes "From - date", or "From " alone. Prose that starts with "From " has no such date,
# and no header after it. Delivery scripts sometimes leave a few stray lines before the header.
# After an address the date may be in any language, and after MAILER-DAEMON it may be missing.
_LOCAL_DATE = rb"[^\s@]{1,64}+@\S{1,255}+ [^\n]{0,40}?\d\d:\d\d:\d\d"
_UNDATED = rb"(?:-|MAILER-DAEMON)(?: [^\n]{0,80}+)?\r?|\r?"
_FROM_LINE = rb"From (?:(?>[^\n]{0,320}?%s|%s)[^\n]{0,80}+|%s)\n" % (_DATE, _LOCAL_DATE, _UNDATED)
_THEN_HEADER = rb"(?=(?:[^\r\n][^\n]{0,998}+\n){0,4}?(?:%s)?%s)" % (BOM, FIELD)
_SEPARATOR = re.compile(rb"\n" + _FROM_LINE + _THEN_HEADER)
# For files that each had a byte order mark, and were joined. It is several times as slow to search for.
_MARKED_SEPARATOR = rb"\n(?:%s)?%s%s" % (BOM, _FROM_LINE, _THEN_HEADER)
_OPENING = re.compile(rb"(?:%s)?[\r\n]*+%s%s" % (BOM, _FROM_LINE, _THEN_HEADER))
_UNDATED_OPENING = re.compile(rb"(?:%s)?From [^\s:]+\r?\n" % BOM)

_CONTENT_LENGTH = re.compile(rb"\ncontent-length:[ \t]*(\d{1,12})[ \t]*\r?\n", re.IGNORECASE)
_LINE_ENDS = re.compile(rb"(?:\r?\n){0,2}")
_QUOTED_AGAIN = re.compile(rb"\n>(?=>++From )")


class Piece(NamedTuple):
    """One message of an mbox."""

    raw: bytes | None  # None for a message over the size limit
    last: bool
    from_line: bytes  # the line that stands before it
    offset: int  # of that line in the file


def opening(head: bytes) -> int | None:
    """Return where the first message starts if these are the first bytes of an mbox, or else None."""
    if match := _OPENING.match(head):
        return match.end()
    if (match := _UNDATED_OPENING.match(head)) and has_mail_header(head[match.end() :]):
        return match.end()
    return None


def split(head: bytes, read: Callable[[int], bytes], opening: bytes = b"") -> Iterator[Piece]:
    """Yield the messages of a file that consists of `opening`, then `head`, then what `read` returns.

    `opening` is everything before the first message.
    """
    window = _Window(head, read, opening)
    while not window.finished:
        yield window.take_message()


class _Window:
    """The part of the file that is in memory. It begins where the next message does."""

    def __init__(self, head: bytes, read: Callable[[int], bytes], opening: bytes) -> None:
        self._data = bytearray(head)
        self._position = len(opening)  # of the window's start in the file
        self._from_line = opening.removeprefix(BOM).lstrip()
        self._read = read
        self._separator = re.compile(_MARKED_SEPARATOR) if BOM in head else _SEPARATOR
        self._exhausted = False
        self._all_measured: bool | None = None  # whether each message so far had a true Content-Length
        self.finished = False

    def take_message(self) -> Piece:
        """Return the next message, and move the window past it."""
        from_line, offset = self._from_line, self._position - len(self._from_line)
        end, following, overflowed = self._find_separator()
        measured = None if overflowed else self._follow_content_length(end)
        if measured and measured[1] != following and not self._writes_lengths(measured[1]):
            measured = None
        self._all_measured = bool(measured) and self._all_measured is not False
        if overflowed:
            raw = None
        elif measured:
            end, following = measured
            raw = self._copy(end)  # programs that write Content-Length do not quote `From ` lines
        else:
            raw = self._unquote(self._before_blank_line(end))
        self.finished = following is None
        self._from_line = bytes(self._data[end : following or end]).lstrip().removeprefix(BOM)
        self._drop(following or len(self._data))
        return Piece(raw, self.finished, from_line, offset)

    def _writes_lengths(self, following: int | None) -> bool:
        """Whether other messages show that the file's writer states each length. A sender can state one."""
        if self._all_measured is not None or following is None:
            return bool(self._all_measured)
        self._fill(following + _HEADER_SPAN)
        return bool(
            _CONTENT_LENGTH.search(b"\n" + header_of(bytes(self._data[following : following + _HEADER_SPAN])))
        )

    def _drop(self, size: int) -> None:
        del self._data[:size]
        self._position += size

    def _fill(self, size: int) -> None:
        while len(self._data) < size and not self._exhausted:
            chunk = self._read(_CHUNK)
            self._data += chunk
            self._exhausted = not chunk
            if chunk and self._data.find(BOM, -len(chunk) - len(BOM)) >= 0:
                self._separator = re.compile(_MARKED_SEPARATOR)

    def _find_separator(self) -> tuple[int, int | None, bool]:
        """Return where this message ends, where the next starts, and whether this one was too large."""
        data, searched, overflowed = self._data, 0, False
        while True:
            match = self._separator.search(data, searched)
            if match or self._exhausted:
                end, following = (match.start() + 1, match.end()) if match else (len(data), None)
                return end, following, overflowed or end > limits.MAX_MESSAGE_BYTES
            searched = max(0, len(data) - _SEPARATOR_SPAN)
            if overflowed or searched > limits.MAX_MESSAGE_BYTES:
                self._drop(searched)
                searched, overflowed = 0, True
            self._fill(len(data) + 1)

    def _follow_content_length(self, end: int) -> tuple[int, int | None] | None:
        """Return the end and the next start by Content-Length, if that leads to a separator or the end."""
        data = self._data
        blank = BLANK_LINE.search(data, 0, min(end, _HEADER_SPAN))
        field = blank and _CONTENT_LENGTH.search(b"\n" + data[: blank.start() + 1])
        if not blank or not field:
            return None
        stated = blank.end() + int(field[1])
        if stated > min(end + _MAX_LOOKAHEAD, limits.MAX_MESSAGE_BYTES):
            return None
        self._fill(stated + _SEPARATOR_SPAN)
        gap = _LINE_ENDS.match(data, stated)
        if stated > len(data) or gap is None:
            return None
        if gap.end() == len(data):
            return stated, None
        match = self._separator.match(data, gap.end() - 1)
        return (stated, match.end()) if match else None

    def _before_blank_line(self, end: int) -> int:
        """Return the end of the message without the empty line that the writer put after it."""
        for blank in (b"\n", b"\r\n"):
            if self._data.endswith(b"\n" + blank, 0, end):
                return end - len(blank)
        return end

    def _copy(self, end: int) -> bytes:
        with memoryview(self._data) as view:
            return bytes(view[:end])

    def _unquote(self, end: int) -> bytes:
        """Take one `>` off each `>From ` line, unless a bare `From ` line shows that nothing was quoted."""
        data = self._data
        if data.find(b">From ", 0, end) < 0 or data.find(b"\nFrom ", 0, end) >= 0:
            return self._copy(end)
        # Work on slices that end before a line break, so that memory never holds a third copy.
        unquoted, start = io.BytesIO(), 0
        while start < end:
            stop = min(start + _CHUNK, end)
            if stop < end and (line_break := data.rfind(b"\n", start + 1, stop)) > 0:
                stop = line_break
            unquoted.write(_QUOTED_AGAIN.sub(b"\n", data[start:stop].replace(b"\n>From ", b"\nFrom ")))
            start = stop
        return unquoted.getvalue()
