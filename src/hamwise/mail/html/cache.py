"""A cache of parsed text that is bounded by the length of that text."""

from collections.abc import Callable
from typing import TypeVar

Parsed = TypeVar("Parsed")

_MAX_CHARS = 3_000_000  # the distinct tags of about two hundred newsletters
_CHARS_FOR_AN_ENTRY = 50  # so that many short texts fill the cache too


class TextCache(dict[str, Parsed]):
    """`cache[text]` is `parse(text)`. Mail repeats its markup, within a page and between pages.

    `functools.lru_cache` bounds only the number of entries, and one tag can be as long as a page.
    """

    def __init__(self, parse: Callable[[str], Parsed], max_chars: int = _MAX_CHARS) -> None:
        self._parse = parse
        self._max_chars = max_chars
        self._chars = 0

    def __missing__(self, text: str) -> Parsed:
        if self._chars > self._max_chars:
            self.clear()
            self._chars = 0
        self._chars += len(text) + _CHARS_FOR_AN_ENTRY
        parsed = self[text] = self._parse(text)
        return parsed
