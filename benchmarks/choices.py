"""What each choice in the default engine is worth: 1-ROCA% with that one choice taken away."""

import math
import multiprocessing
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from corpus import corpora_folder, heading, load, row

from hamwise.engines import arow, margin
from hamwise.evaluation import one_minus_roca
from hamwise.evaluation.replay import replay
from hamwise.filter.reading import read
from hamwise.settings import Settings
from hamwise.values import Label, Reading, TokenGroups, every_token

CORPORA = ("spamassassin", "modern", "enron1")


class Variant(NamedTuple):
    engine: AbstractContextManager[object] = nullcontext()
    tokens: Callable[[TokenGroups], TokenGroups] = tuple


def without(*marks: str) -> Variant:
    def kept(token: str) -> bool:
        return not any(mark in token for mark in marks)

    return Variant(tokens=lambda groups: tuple(tuple(filter(kept, group)) for group in groups))


VARIANTS = {
    "Nothing: the defaults": Variant(),
    "Rehearsal": Variant(patch.object(arow, "REHEARSALS", 0)),
    "Groups that are scaled apart": Variant(
        patch.object(arow, "SHARES", (0, 1, 0)), lambda groups: ((), tuple(every_token(groups)), ())
    ),
    "Each group must hold alone": Variant(patch.object(arow, "SOLO_GOALS", ())),
    "A correction must hold without its header": Variant(patch.object(arow, "HEADLESS_GOAL", -math.inf)),
    "A further goal for spam than for ham": Variant(patch.multiple(arow, SPAM_GOAL=1, HAM_GOAL=1)),
    "The limit on any one clue": Variant(patch.object(margin, "STRONGEST_CLUE", math.inf)),
    "The limit on good words": Variant(patch.object(margin, "GOOD_WORDS_ALLOWANCE", math.inf)),
    "Tokens for the build": without("build:"),
    "Tokens for the route": without("received:"),
    "Tokens for the order of header fields": without("order:"),
    "Tokens for the shapes of identifiers": without(":shape:"),
    "Tokens for punctuation": without("mark:"),
    "Tokens for HTML and links": without("html:", "link:", "image:", "anchor:"),
}


@cache
def lessons(folder: Path) -> list[tuple[Reading, Label]]:
    return [(read(path.read_bytes()), label) for label, path in load(folder)]


def errors(folder: Path, name: str) -> list[str]:
    variant, found = VARIANTS[name], []
    for corpus in CORPORA:
        mail = [(m._replace(groups=variant.tokens(m.groups)), label) for m, label in lessons(folder / corpus)]
        scores: dict[Label, list[float]] = {"spam": [], "ham": []}
        with variant.engine:
            for [verdict], (_, label) in zip(replay(mail, Settings(), ["tuned"]), mail, strict=True):
                scores[label].append(verdict.log_odds)
        found.append(f"{100 * one_minus_roca(scores['spam'], scores['ham']):#.3g}")
    return found


def main() -> None:
    folder = corpora_folder(__doc__)
    heading("Taken away", *CORPORA)
    with multiprocessing.Pool(2) as pool:
        for name, found in zip(VARIANTS, pool.imap(partial(errors, folder), VARIANTS), strict=True):
            row(name, *found)


if __name__ == "__main__":
    main()
