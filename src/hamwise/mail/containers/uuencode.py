"""Find the files that are uuencoded in the middle of a plain text."""

import re
from itertools import islice

from hamwise.mail.content import file_content
from hamwise.mail.spans import Span

_FILE = re.compile(
    rb"^begin [0-7]{3,4} (\S.{0,255})\n((?>[ -M`][ -`]{0,62}+\r?\n|\r?\n)++)(?:end\r?$|\Z)", re.M
)
_MAX_FILES = 20  # in one text; honest mail has one or two


def files_in(span: Span, searched: int, room: int) -> list[Span]:
    """Find up to `room` uuencoded files in the first `searched` bytes of a plain text."""
    files = []
    for file in islice(_FILE.finditer(span.raw, span.start, span.start + searched), min(room, _MAX_FILES)):
        content = file_content(file[1].decode(errors="replace").strip())._replace(encoding="x-uuencode")
        files.append(Span(span.raw, *file.span(2), (content,)))
    return files
