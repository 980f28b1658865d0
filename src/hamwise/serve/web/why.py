"""A verdict laid out for the eye: the chain as a picture, and the words with their ratios."""

import math
import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from hamwise.engines.chain import log_r0
from hamwise.filter import Filter
from hamwise.formatting.explanation_steps import Step, steps
from hamwise.limits import MAX_TAGS
from hamwise.mail.mime import parse, unwrap
from hamwise.mail.page import read_page
from hamwise.tokens.links import IN_TEXT
from hamwise.tokens.words import words
from hamwise.values import Explanation, Reading

MAX_SHOWN_CHARS = 20_000  # about ten screens of text
_TOP = 15
_EVERY_CLUE = 10**6
_PADDING = 0.04  # of the picture's width, on each side
_SHADES = (0.08, 0.25, 0.55)  # shares of the strongest word's log-ratio from which each shade begins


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
    text: str
    log_ratio: float = 0.0
    shade: int = 0  # 0 for none, up to 3


class Why(NamedTuple):
    reading: Reading
    explanation: Explanation
    chain: Chain
    passages: dict[str, list[Piece]]  # by heading
    cut: bool  # the text goes on


def explain(spam_filter: Filter, reading: Reading, raw: bytes | None = None) -> Why:
    """Without `raw` there is no text, and the tokens are shown in its place."""
    explanation = spam_filter.explain(reading, top=_TOP)
    ratios = {clue.token: clue.log_ratio for clue in spam_filter.explain(reading, top=_EVERY_CLUE).clues}
    chain = _chain(explanation, -log_r0(spam_filter.settings.ham_cutoff))
    if raw is None:
        groups = zip(("Sender and subject", "Body", "Route"), reading.groups, strict=False)
        passages = {
            name: sorted((Piece(token, ratios.get(token, 0.0)) for token in tokens), key=_strongest_first)
            for name, tokens in groups
        }
        return Why(reading, explanation, chain, _shaded(passages), cut=False)
    text = _text(raw)
    passages = {
        "Subject": _pieces(reading.subject, lambda w: ratios.get(w, 0.0) + ratios.get(f"subject:{w}", 0.0)),
        "Text": _pieces(text[:MAX_SHOWN_CHARS], lambda word: ratios.get(word, 0.0)),
    }
    return Why(reading, explanation, chain, _shaded(passages), cut=len(text) > MAX_SHOWN_CHARS)


def _strongest_first(piece: Piece) -> tuple[float, str]:
    return -abs(piece.log_ratio), piece.text


def _chain(explanation: Explanation, ham_cutoff: float) -> Chain:
    taken, spam_cutoff = steps(explanation), explanation.verdict.cutoff
    reached = [0.0, *(step.log_odds for step in taken)]
    low, high = min(*reached, ham_cutoff - 2), max(*reached, spam_cutoff + 2)  # all three bands show

    def place(log_odds: float) -> float:
        return round(100 * (_PADDING + (1 - 2 * _PADDING) * (log_odds - low) / (high - low)), 2)

    links = [
        Link(step, place(start), place(step.log_odds)) for step, start in zip(taken, reached, strict=False)
    ]
    return Chain(links, place(ham_cutoff), place(spam_cutoff))


def _text(raw: bytes) -> str:
    """What a reader would see, as plain text."""
    texts, tags_left = [], MAX_TAGS
    for part in parse(unwrap(raw)).parts:
        if part.shown and part.type == "text/html":
            pieces = part.text.split("<", tags_left + 1)[: tags_left + 1]
            tags_left -= len(pieces) - 1
            texts.append(re.sub(r"[^\S\n]+", " ", read_page("<".join(pieces)).text))
        elif part.shown:
            texts.append(part.text)
    lines = "\n".join(line.rstrip() for text in texts for line in text.splitlines())
    return re.sub(r"\n{3,}", "\n\n", lines).strip()


def _pieces(text: str, log_ratio: Callable[[str], float]) -> list[Piece]:
    @cache
    def piece(chunk: str) -> Piece:
        return Piece(chunk, math.fsum(map(log_ratio, set(words(IN_TEXT.sub(" ", chunk))))))

    return [piece(chunk) for chunk in re.findall(r"\s+|\S+", text)]


def _shaded(passages: dict[str, list[Piece]]) -> dict[str, list[Piece]]:
    most = max((abs(piece.log_ratio) for pieces in passages.values() for piece in pieces), default=0.0)
    return {
        heading: [p._replace(shade=sum(abs(p.log_ratio) > most * share for share in _SHADES)) for p in pieces]
        for heading, pieces in passages.items()
        if pieces
    }
