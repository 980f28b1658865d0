"""Patterns for the quoted strings and comments that many header fields may hold (RFC 5322, section 3.2)."""

import re

_MAX_COMMENT_DEPTH = 4  # a bracket that opens a deeper comment counts as never closed

QUOTED = rb'"(?>[^"\\]++|\\.)*+"'
COMMENT = rb"\((?>[^()\\]++|\\.|" * _MAX_COMMENT_DEPTH + rb"(?!)" + rb")*+\)" * _MAX_COMMENT_DEPTH


def without_comments(value: bytes) -> bytes:
    """Remove the comments from a field, even those within quoted strings."""
    # Escaped brackets are stepped over, as searching on from each of them would take quadratic time.
    return re.sub(rb"(\\.)|" + COMMENT, rb"\1", value) if b"(" in value else value
