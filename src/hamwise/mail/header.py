"""Find a header in raw bytes and read its fields."""

import re
from functools import lru_cache
from operator import itemgetter

from hamwise.limits import KIB, MAX_FIELD_BYTES, MAX_HEADER_BYTES, MAX_HEADER_SEARCH_BYTES
from hamwise.mail.addresses import Address, addresses
from hamwise.mail.text import field_text

BOM = b"\xef\xbb\xbf"

_EMPTY_LINE = re.compile(rb"\n\r?\n")
_FIELD = re.compile(rb"([!-9;-~]{1,100}+)[ \t]*+:(.*+(?>\n[ \t].*+)*+)\n?|.++(?>\n[ \t].*+)*+\n?", re.M)
# Text is mail if its first paragraph has one of these. "Note: call me" is not a header.
_MAIL_FIELDS = frozenset(
    {b"from", b"to", b"cc", b"subject", b"date", b"message-id", b"received", b"return-path", b"reply-to"}
    | {b"mime-version", b"content-type", b"content-transfer-encoding", b"content-disposition"}
)
# What is put in front of a message or a plain text: empty lines, an mbox separator, our own stamp.
_LEAD = re.compile(
    rb"(?:\xef\xbb\xbf)?(?>\r?\n)*+"
    rb"(?:>?From (?:\S++ ++(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)\b.{0,20}\d:\d\d.*+|-?\r?)\n)?"
    rb"(?>(?i:x-hamwise|x-spam-flag):.*+\n)*+(?:\xef\xbb\xbf)?(?>\r?\n)*+"
)
# The fields that decide what a reader is shown. They are read however long they are and wherever they
# stand, or a sender could hide them behind filler.
_ESSENTIAL = (b"from", b"subject", b"content-type", b"content-transfer-encoding", b"content-disposition")
# A message's id rests on this pattern, so it must not change. New tags go in the next one.
_SUBJECT_TAG = re.compile(
    r"\*{2,9} ?(?:possible |suspected )?(?:spam|junk)(?: ?\(?[\d.]{1,6}\)?)? ?\*{2,9}"
    r"|[\[{](?:possible |suspected )?(?:spam|junk|bulk|external)\??(?:[ :(][\d./ )]{1,12})?[\]}]:?"
    r"|(?:^|(?<=: ))spam:",
    re.I,
)
# Any other tag of a gateway: a few words in brackets, between stars or before a colon, that warn.
_WARNING = (
    r"(?:ext(?:ern\w{0,3}|érieur)?|e[sk]s?tern\w?|outside|caution|warning|suspicious|suspect\w{0,3}|unverified"
    r"|untrusted|spam\w{0,9}|junk|bulk|gr[ae]ymail|marketing|phish\w{0,12}|pourriel|indésirable|внешн\w+|спам"
    r"|外部\w{0,3}|社外|외부\w{0,2})"
)
_FILLER = (
    r"(?:e-?mail|mail|message|sender|source|from|possible|probable|likely|potential|use|correo|courriel)"
)
_GATEWAY_TAG = (
    rf"(?i)(?:[\[{{(<【]|[*#!]{{1,9}}+)(?:\W{{0,3}}{_FILLER}){{0,2}}\W{{0,3}}{_WARNING}"
    rf"(?:[ :-]{{1,3}}(?:{_FILLER}|{_WARNING})){{0,3}}[ ?!:\d./]{{0,12}}(?:[\]}})>】]|[*#!]{{1,9}}+):?"
    rf"|(?:^|(?<=: ))(?:caution\W+)?(?:ext|extern\w{{0,2}})(?: {_FILLER})?(?: ?:| [-|])"
)
_MAY_HAVE_TAG = re.compile(
    r"ext|tern|outs|caut|warn|susp|unve|untr|spam|junk|bulk|ymail|marke|phish|[^ -~]|pour"
)


class Header:
    """The fields of a message or part. Names are in lower case, and values are not yet decoded."""

    def __init__(self, fields: list[tuple[bytes, bytes]], *, cut: bool = False) -> None:
        self.fields = fields
        self.cut = cut  # there was more than the limits allow
        self.names: tuple[bytes, ...]
        self.values: tuple[bytes, ...]
        self.names, self.values = zip(*fields, strict=True) if fields else ((), ())
        self._first = dict(reversed(fields))
        self._last = self._first if len(self._first) == len(fields) else dict(fields)

    def __contains__(self, name: bytes) -> bool:
        return name in self._first

    def raw(self, name: bytes) -> bytes:
        """Return the first field of this name, or b""."""
        return self._first.get(name, b"")

    def last(self, name: bytes) -> bytes:
        """Return the last field of this name, or b""."""
        return self._last.get(name, b"")

    def every(self, name: bytes) -> list[bytes]:
        """Return all the fields of this name, topmost first."""
        count = self.names.count(name) if name in self._first else 0
        if count < 2:
            return [self._first[name]] if count else []
        return [value for key, value in self.fields if key == name]

    def first_and_last(self, names: tuple[bytes, ...]) -> tuple[bytes | None, ...]:
        """Return the first field of each name, and then the last of each. A missing one is None."""
        return (*map(self._first.get, names), *map(self._last.get, names))

    def text(self, name: bytes, charset: str = "") -> str:
        """Return the first field of this name, decoded. `charset` is for bytes outside encoded words."""
        return field_text(self.raw(name), charset)

    def subject(self, charset: str = "") -> str:
        """Return the subject without the tags that filters add. Of two, a program may show either."""
        first, last = self.raw(b"subject"), self.last(b"subject")
        value = first if first == last else first + b" " + last
        return _subject(value, "" if value.isascii() else charset)

    def addresses(self, name: bytes, charset: str = "") -> tuple[Address, ...]:
        """Return everyone that the first field of this name names."""
        return addresses(self._first[name], charset) if name in self._first else ()


@lru_cache(maxsize=8)  # the tokens and the display each ask for it
def _subject(value: bytes, charset: str) -> str:
    subject = without_tags(written := field_text(value, charset))
    if _MAY_HAVE_TAG.search(subject.lower()):
        subject = " ".join((re.sub(_GATEWAY_TAG, " ", subject[:KIB]) + subject[KIB:]).split())
    return subject if written.lstrip().startswith("-") else subject.removeprefix("- ")  # as in `[EXT] - `


@lru_cache(maxsize=8)  # the identity and the tokens each ask for it
def without_tags(subject: str) -> str:
    """Remove the tags that filters and gateways add to a subject, such as `[SPAM]` and `[EXTERNAL]`."""
    return " ".join(_SUBJECT_TAG.sub(" ", subject).split())


def split_message(raw: bytes, start: int, end: int, used: int = 0) -> tuple[Header, int]:
    """Return the header of the message in `raw[start:end]`, and where its body starts.

    Plain text is all body. `used` is how many bytes of header the message has had before this one.
    """
    lead = _LEAD.match(raw, start, min(end, start + _allowance(used)))
    start = lead.end() if lead else start
    header, body = split_part(raw, start, end, used)
    if not _MAIL_FIELDS.isdisjoint(header.names):
        return header, body
    return Header([]), start


def split_part(raw: bytes, start: int, end: int, used: int) -> tuple[Header, int]:
    """Return the header of the part in `raw[start:end]`, and where its body starts. See `split_message`."""
    limit = _allowance(used)
    if raw.startswith((b"\n", b"\r\n"), start, end):
        return Header([]), raw.index(b"\n", start) + 1
    stop, body = end_of_header(raw, start, min(end, start + limit))
    cut = stop == body < end
    found = _FIELD.findall(raw, start, stop)
    if cut and len(found) > 1 and not found[-1][0]:
        found.pop()  # the limit may have fallen inside a field's name
    if not all(map(itemgetter(0), found)):
        # Lines that are no fields. Among the header's fields they are junk; after them, the body.
        last = max((at for at, (name, _) in enumerate(found) if name.lower() in _MAIL_FIELDS), default=0)
        for at, line in zip(range(len(found)), _FIELD.finditer(raw, start, stop), strict=False):
            if at >= last and not line[1]:
                found, body, cut = found[:at], line.start(), False
                break
    fields = [(name.lower(), value.strip()) for name, value in found if name]
    if raw.find(b"\r", start, stop) >= 0:  # without CR, a cut falls in the same place whatever the line ends
        fields = [(name, value.replace(b"\r", b"")) for name, value in fields]
    if cut:
        stop, body = end_of_header(raw, stop - 2, min(end, max(stop, start + MAX_HEADER_SEARCH_BYTES - used)))
        fields = [field for field in fields if field[0] not in _ESSENTIAL]
        fields += _essential_fields(raw[start:stop])
    if stop - start > (longest := min(limit, MAX_FIELD_BYTES)):
        fields = [field if len(field[1]) <= longest else _shortened(*field, limit) for field in fields]
    return Header(fields, cut=cut), body


def _essential_fields(header: bytes) -> list[tuple[bytes, bytes]]:
    """Find the first and last of each essential field, in a header that is too long to read whole."""
    lower, places = b"\n" + header.lower(), set()
    for name in _ESSENTIAL:
        if first := re.search(rb"\n%s[ \t]*+:" % name, lower):
            places |= {first.start(), max(first.start(), lower.rfind(b"\n%s:" % name))}
    found = filter(None, (_FIELD.match(header, at) for at in sorted(places)))
    return [(field[1].lower(), field[2].strip().replace(b"\r", b"")) for field in found]


def _shortened(name: bytes, value: bytes, allowance: int) -> tuple[bytes, bytes]:
    """Cut a long field. An essential one may be as long as a header, and past that keeps both of its ends."""
    if name not in _ESSENTIAL:
        return name, value[:MAX_FIELD_BYTES]
    half = allowance // 2
    return name, value if len(value) <= 2 * half else value[:half] + b" " + value[-half:]


def end_of_header(raw: bytes, start: int, end: int) -> tuple[int, int]:
    """Return where the first empty line starts and ends. Both are `end` if there is none."""
    if empty_line := _EMPTY_LINE.search(raw, start, min(end, start + MAX_HEADER_BYTES)):
        return empty_line.start() + 1, empty_line.end()
    # Over millions of short lines `find` is ten times as fast, but it must look for each line end in turn.
    found = ((raw.find(blank, start, end), len(blank)) for blank in (b"\n\n", b"\n\r\n"))
    return min(((at + 1, at + size) for at, size in found if at >= 0), default=(end, end))


def _allowance(used: int) -> int:
    """Return how many bytes of a header are read whole. Each part gets a few, however many came before."""
    return max(MAX_HEADER_BYTES - used, KIB)
