"""The grounds of a verdict as the history keeps them, so that it can be explained as it was then.

`grounds` is a Python literal of plain values, because importing `json` would slow every delivery. `ratios`
has a 32-bit float for each of the message's tokens, in their order. The counts of lessons are not kept.
"""

import re
import struct
from itertools import compress, repeat

from hamwise.values import Explanation, Reading, Sign, Verdict, every_token


def to_text(why: Explanation) -> str:
    kept = {
        "verdict": why.verdict._asdict(),
        "log_r0": why.log_r0,
        "adjustments": dict(why.adjustments),
        "learned": why.learned,
        "notes": why.notes,
        "signs": tuple(map(tuple, why.signs)),
        "from_sender": why.from_sender,
    }
    return repr(kept)


def to_ratios(why: Explanation, reading: Reading) -> bytes:
    tokens = every_token(reading.groups)
    return struct.pack(f"<{len(tokens)}f", *map(why.log_ratios.get, tokens, repeat(0.0)))


def restore(text: str, ratios: bytes, reading: Reading) -> Explanation:
    """Make the explanation again, as with a `top` of 0: it names no clue, but has `log_ratios`."""
    from ast import literal_eval

    kept = literal_eval(re.sub(r"(?<=cutoff': )(-?)inf", r"\g<1>9e999", text))  # `inf` is no literal
    verdict, signs = Verdict(**kept.pop("verdict")), tuple(map(Sign._make, kept.pop("signs")))
    values = struct.unpack(f"<{len(ratios) // 4}f", ratios)
    log_ratios = dict(compress(zip(every_token(reading.groups), values, strict=True), values))
    rest = -verdict.log_odds - kept["log_r0"]
    return Explanation(
        verdict, clues=(), log_rest=rest, rest=len(log_ratios), signs=signs, log_ratios=log_ratios, **kept
    )
