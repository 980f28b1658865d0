"""What the Why page shows: the chain as a picture, and the message's words shaded by their ratios."""

import math
import re
from collections.abc import Callable
from functools import cache, lru_cache
from itertools import groupby, pairwise, starmap
from typing import NamedTuple

from hamwise.formatting.explanation_steps import Step, steps
from hamwise.formatting.summary import summary
from hamwise.formatting.token_kinds import describe
from hamwise.mail.mime import parse, unwrap
from hamwise.tokens.body import shown_text
from hamwise.tokens.links import IN_TEXT
from hamwise.tokens.words import words
from hamwise.values import Explanation, Reading, every_token

MAX_SHOWN_CHARS = 20_000  # about ten screens of text
_TOP = 12  # clues that get a line of their own, so that the chain fits on a screen
_PADDING = 0.04  # of the picture's width, on each side
_SHADES = (0.08, 0.25, 0.55)  # shares of the strongest word's log-ratio from which each shade begins
_HEADINGS = {
    "words": "Words",
    "links": "Links",
    "sender": "Sender",
    "route": "Route",
    "layout": "Layout",
}


class Link(NamedTuple):
    """A step of the chain. Places are percentages of the picture's width, with ham on the left."""

    step: Step
    start: float
    end: float


class Chain(NamedTuple):
    links: list[Link]
    ham_cutoff: float
    spam_cutoff: float


class Piece(NamedTuple):
    """A word, the description of a token, or the space between words."""

    text: str
    log_ratio: float = 0.0
    shade: int = 0  # 0 for none, up to 3


class Why(NamedTuple):
    reading: Reading
    explanation: Explanation
    chain: Chain
    passages: dict[str, list[Piece]]  # by heading
    cut: bool  # the text goes on
    summary: list[str]


def laid_out(explanation: Explanation, reading: Reading, raw: bytes | None = None, teacher: str = "") -> Why:
    """Lay out an explanation that has every clue. Without `raw`, tokens are shown in place of the text."""
    ratios, sentences = explanation.log_ratios, summary(explanation, teacher)
    chain = _chain(explanation, explanation.verdict.ham_cutoff)
    if raw is None:
        described: dict[str, dict[str, float]] = {heading: {} for heading in _HEADINGS.values()}
        for token in sorted(every_token(reading.groups)):
            topic, meaning = describe(token)
            # Tokens that have the same description are shown as one.
            text, pieces = meaning if ":" in token else token, described[_HEADINGS[topic]]
            pieces[text] = pieces.get(text, 0.0) + ratios.get(token, 0.0)
        passages = {
            heading: sorted(starmap(Piece, pieces.items()), key=lambda piece: -abs(piece.log_ratio))
            for heading, pieces in described.items()
        }
        return Why(reading, explanation, chain, _shaded(passages), False, sentences)
    text = _text(raw)
    passages = {
        "Subject": _pieces(reading.subject, lambda w: ratios.get(w, 0.0) + ratios.get(f"subject:{w}", 0.0)),
        "Text": _pieces(text[:MAX_SHOWN_CHARS], lambda word: ratios.get(word, 0.0)),
    }
    return Why(reading, explanation, chain, _shaded(passages), len(text) > MAX_SHOWN_CHARS, sentences)


def _chain(explanation: Explanation, ham_cutoff: float) -> Chain:
    taken, spam_cutoff = steps(explanation, _TOP), explanation.verdict.cutoff
    reached = [0.0, *(step.log_odds for step in taken)]
    low, high = min(*reached, ham_cutoff - 2), max(*reached, spam_cutoff + 2)  # all three bands show

    def place(log_odds: float) -> float:
        return round(100 * (_PADDING + (1 - 2 * _PADDING) * (log_odds - low) / (high - low)), 2)

    links = [
        Link(step, place(start), place(step.log_odds)) for step, start in zip(taken, reached, strict=False)
    ]
    return Chain(links, place(ham_cutoff), place(spam_cutoff))


def _text(raw: bytes) -> str:
    """Return the text that the tokenizer read, without its runs of spaces and empty lines."""
    text, _ = shown_text(parse(unwrap(raw)).parts)
    lines = "\n".join(" ".join(line.split()) for line in text.splitlines())
    return re.sub(r"\n{3,}", "\n\n", lines).strip()


def _pieces(text: str, log_ratio: Callable[[str], float]) -> list[Piece]:
    """Split text into words and spaces, each with the sum of its tokens' log-ratios."""

    @cache
    def weight(chunk: str) -> float:
        return math.fsum(map(log_ratio, set(words(IN_TEXT.sub(" ", chunk)))))

    pieces: list[Piece] = []
    for chunk in re.findall(r"\s+|\S+", text):
        for unspaced, characters in groupby(chunk, key=_is_unspaced):
            run = "".join(characters)
            if unspaced and len(run) > 2:
                # Its tokens are pairs of characters. Each character shows half of the two that it is in.
                pairs = [0.0, *(weight(run[at : at + 2]) for at in range(len(run) - 1)), 0.0]
                pieces += map(Piece, run, (sum(both) / 2 for both in pairwise(pairs)))
            else:
                pieces.append(Piece(run, weight(run)))
    return pieces


@lru_cache(maxsize=4096)
def _is_unspaced(character: str) -> bool:
    """Whether it is of a script without spaces, such as Chinese, which the tokenizer reads in pairs."""
    return not character.isascii() and character.isalpha() and [*map(len, words(character * 3))][:1] == [2]


def _shaded(passages: dict[str, list[Piece]]) -> dict[str, list[Piece]]:
    """Give each piece its shade, and drop the empty passages."""
    most = max((abs(piece.log_ratio) for pieces in passages.values() for piece in pieces), default=0.0)
    return {
        heading: [p._replace(shade=sum(abs(p.log_ratio) > most * share for share in _SHADES)) for p in pieces]
        for heading, pieces in passages.items()
        if pieces
    }
