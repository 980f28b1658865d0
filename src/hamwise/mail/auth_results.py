"""Parse an Authentication-Results field (RFC 8601), for tokens and sender lists alike.

Real servers stray from the grammar: Microsoft leaves out its name, Exim does not quote an IPv6 address, and
OpenDKIM adds a job id. The `authres` library rejects or misreads all three.
"""

import re
from typing import NamedTuple

from hamwise.mail.field_syntax import COMMENT, QUOTED

# A stray escape is stepped over, as searching on from each escaped bracket would take quadratic time.
_QUOTED_OR_COMMENT = re.compile(rb"%s|%s|\\." % (QUOTED, COMMENT), re.S)
_RESULT = re.compile(r"(?:^|;)\s*+([a-z0-9-]++)(?:\s*+/\s*+\d++)?\s*+=\s*+([a-z]++)([^;]*+)")
_SERVER = re.compile(r"\s*+(?![a-z-]++\s*+=)([^\s;/]*+)")
# Inside quotes these are no syntax, so they are overwritten.
_WITHOUT_SYNTAX = bytes.maketrans(b'\\"();= \t\n', b"_" * 9)


class AuthResults(NamedTuple):
    server: str  # in lower case, without a version or job id; "" if the field names none
    results: list[tuple[str, str, str]]  # each a method, its result, and the text of its properties
    well_formed: bool  # false if quotes or brackets do not pair up, so that the field has several readings


def parse_auth_results(value: bytes) -> AuthResults:
    """Read what a field says. Nothing inside a comment or a quoted string is taken for a result."""
    text = _QUOTED_OR_COMMENT.sub(_without_syntax, value.lower()).decode(errors="replace")
    server = _SERVER.match(text)
    well_formed = '"' not in text and "(" not in text and ")" not in text
    return AuthResults(server[1] if server else "", _RESULT.findall(text), well_formed)


def property_of(properties: str, name: str) -> str | None:
    """Find the value of a property, such as `header.from`, in the text that follows a result."""
    found = re.search(rf"\s{re.escape(name)}\s*+=\s*+(\S*+)", properties)
    return found[1].strip("<>") if found else None


def _without_syntax(found: re.Match[bytes]) -> bytes:
    text = found[0]
    if text.startswith(b"\\"):
        return text
    if text.startswith(b'"'):
        return text[1:-1].translate(_WITHOUT_SYNTAX)
    # Servers copy the envelope sender into comments. Half a quoted one may have closed the comment early.
    return b' " ' if text.count(b'"') % 2 else b" "
