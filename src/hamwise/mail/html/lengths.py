"""CSS lengths in pixels, with the arithmetic of `calc()`, `min()`, `max()` and `clamp()`."""

import math
import re
from functools import lru_cache

SCREEN_WIDTH, SCREEN_HEIGHT = 1280, 720  # pages are read as on a laptop
DEFAULT_FONT_SIZE = 16.0  # in pixels, as in browsers

NUMBER = r"[+-]?(?:[0-9]*+\.)?[0-9]++(?:e[+-]?[0-9]++)?"
_TERM = re.compile(rf"({NUMBER})([a-z]*+%?)|([a-z-]*+\(|\S)")
_PIXELS = {
    "": 1.0,
    "px": 1.0,
    "pt": 96 / 72,
    "pc": 16.0,
    "in": 96.0,
    "cm": 96 / 2.54,
    "mm": 96 / 25.4,
    "q": 96 / 101.6,
    "vw": SCREEN_WIDTH / 100,
    "vmax": SCREEN_WIDTH / 100,
    "vh": SCREEN_HEIGHT / 100,
    "vmin": SCREEN_HEIGHT / 100,
}
_EMS = {"em": 1.0, "ex": 0.5, "ch": 0.5, "lh": 1.2}  # the last three depend on the font


@lru_cache(maxsize=4096)
def pixels(
    value: str, em: float = DEFAULT_FONT_SIZE, whole: float = SCREEN_WIDTH, rem: float = DEFAULT_FONT_SIZE
) -> float:
    """Return a length in pixels, or NaN if it is not understood. `whole` is what 100% stands for."""
    terms: list[float | str] = [
        symbol or float(number) * (rem if unit == "rem" else _unit(unit, em, whole))
        for number, unit, symbol in _TERM.findall(value)
    ]
    terms.reverse()
    try:
        length = _factor(terms)
    except (IndexError, ValueError, ZeroDivisionError):
        return math.nan
    return math.nan if terms else length


def _unit(unit: str, em: float, whole: float) -> float:
    return whole / 100 if unit == "%" else _PIXELS.get(unit) or em * _EMS.get(unit, math.nan)


def _sum(terms: list[float | str]) -> float:
    total = _product(terms)
    while terms[-1] in ("+", "-"):
        total += _product(terms) if terms.pop() == "+" else -_product(terms)
    return total


def _product(terms: list[float | str]) -> float:
    total = _factor(terms)
    while terms[-1] in ("*", "/"):
        total *= _factor(terms) if terms.pop() == "*" else 1 / _factor(terms)
    return total


def _factor(terms: list[float | str]) -> float:
    """Take one number or function from the end of `terms`, and return its value."""
    term = terms.pop()
    if isinstance(term, float):
        return term
    arguments = [_sum(terms)]
    while (after := terms.pop()) == ",":
        arguments.append(_sum(terms))
    if after == ")" and not any(map(math.isnan, arguments)):
        match term, arguments:
            case "(" | "calc(" | "-webkit-calc(", [only]:
                return only
            case "min(", _:
                return min(arguments)
            case "max(", _:
                return max(arguments)
            case "clamp(", [least, wanted, most]:
                return max(least, min(wanted, most))
    raise ValueError(term)
