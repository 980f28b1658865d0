"""Part the text that a message shows into its own words, what it quotes, and a gateway's banner."""

from collections.abc import Iterator
from typing import Literal

from hamwise.mail.banners import between_banners
from hamwise.mail.quotes import quoted_ranges

Author = Literal["own", "quoted", "banner"]


def stretches(text: str) -> Iterator[tuple[Author, int]]:
    """Yield whose each stretch of the text is, and where it ends. A stretch may be empty."""
    start, end = between_banners(text)
    yield "banner", start
    for first, last in quoted_ranges(text[start:end]):
        yield "own", start + first
        yield "quoted", start + last
    yield "own", end
    yield "banner", len(text)


def by_author(text: str) -> dict[Author, str]:
    """Return the text of each author."""
    found: dict[Author, list[str]] = {"own": [], "quoted": [], "banner": []}
    start = 0
    for author, end in stretches(text):
        if end > start:
            found[author].append(text[start:end])
            start = end
    return {author: "\n".join(pieces) for author, pieces in found.items()}
