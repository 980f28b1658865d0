"""Undo right-to-left overrides, with which a sender stores a word backwards and has it drawn forwards."""

import re

OVERRIDE, END_OF_OVERRIDE = "\u202e", "\u202c"

_OVERRIDDEN = re.compile("\u202e([^\u202c\u2069\n]*+)")
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")  # Hebrew, Arabic and their kin


def in_reading_order(text: str) -> str:
    """Turn round each stretch of text that is under a right-to-left override.

    Hebrew and Arabic are read from right to left anyway, so they stay. Nested overrides are not handled.
    """
    return _OVERRIDDEN.sub(lambda run: run[1] if _RIGHT_TO_LEFT.search(run[1]) else run[1][::-1], text)
