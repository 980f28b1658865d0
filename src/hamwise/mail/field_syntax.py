"""Patterns for the quoted strings and comments that many header fields may hold (RFC 5322, section 3.2)."""

_MAX_COMMENT_DEPTH = 4  # a judgement; a bracket that opens a deeper comment counts as never closed

QUOTED = rb'"(?>[^"\\]++|\\.)*+"'
COMMENT = rb"\((?>[^()\\]++|\\.|" * _MAX_COMMENT_DEPTH + rb"(?!)" + rb")*+\)" * _MAX_COMMENT_DEPTH
