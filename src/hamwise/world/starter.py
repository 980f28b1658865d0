"""The starter ham, as tokens. `starter_ham/README.md` describes the mail itself.

Reading the mail would add a quarter of a second to every lesson that is taught in a process of its own. So
`scripts/make_starter_tokens.py` reads it once, and a test checks that the result is up to date.
"""

import os
import zlib
from functools import cache

from hamwise.values import KINDS, Kind, TokenGroups

TOKENS_FILE = os.path.join(os.path.dirname(__file__), "starter_ham", "tokens.zlib")


@cache
def starter_ham() -> dict[Kind, list[tuple[str, TokenGroups]]]:
    """Return each message's id and tokens, by kind, in order of id."""
    found: dict[Kind, list[tuple[str, TokenGroups]]] = {kind: [] for kind in KINDS}
    with open(TOKENS_FILE, "rb") as file:
        lines = zlib.decompress(file.read()).decode().split("\n")
    for kind, id, *groups in (line.split("\f") for line in lines):
        tokens = tuple(tuple(filter(None, group.split("\t"))) for group in groups)
        found[KINDS[int(kind)]].append((id, tokens))
    return found
