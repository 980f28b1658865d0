"""CSS and HTML colours, and how well one shows on another."""

import re
from functools import lru_cache

Colour = tuple[float, float, float, float]  # red, green and blue up to 255, and alpha up to 1

BLACK: Colour = (0, 0, 0, 1)
WHITE: Colour = (255, 255, 255, 1)
TRANSPARENT: Colour = (0, 0, 0, 0)

_COMMON = {"black": BLACK, "white": WHITE, "transparent": TRANSPARENT}
# Colours of the reader's desktop, as a light theme has them.
_SYSTEM = {
    **dict.fromkeys(("buttontext", "canvastext", "fieldtext", "infotext", "menutext", "windowtext"), BLACK),
    **dict.fromkeys(("background", "canvas", "field", "highlighttext", "infobackground", "menu"), WHITE),
    **dict.fromkeys(("activecaption", "appworkspace", "inactivecaption", "scrollbar", "window"), WHITE),
}
_HEX = re.compile(r"#([0-9a-f]{3,4}|[0-9a-f]{6}|[0-9a-f]{8})")
_RGB = re.compile(r"rgba?\( *([0-9]{1,3}), *([0-9]{1,3}), *([0-9]{1,3})(?:, *([01]|0?\.[0-9]+))? *\)")


@lru_cache(maxsize=2048)
def css_colour(value: str) -> Colour | None:
    """Read a colour in lower case, or return None. One in Lab or LCH is taken for an equally light grey."""
    if digits := _HEX.fullmatch(value):
        pairs = digits[1] if len(digits[1]) > 4 else "".join(2 * digit for digit in digits[1])
        red, green, blue, alpha = bytes.fromhex(pairs.ljust(8, "f"))
        return red, green, blue, alpha / 255
    if rgb := _RGB.fullmatch(value):
        return min(int(rgb[1]), 255), min(int(rgb[2]), 255), min(int(rgb[3]), 255), float(rgb[4] or 1)
    return _COMMON.get(value) or _SYSTEM.get(value) or _rare_colour(value)


def _rare_colour(value: str) -> Colour | None:
    from tinycss2.color4 import parse_color  # most pages are spared this import

    if not value.isalpha() and not value.startswith(("color(", "hsl", "hwb(", "lab(", "lch(", "okl", "rgb")):
        return None
    try:
        colour = parse_color(value)
        if colour.space in ("lab", "lch", "oklab", "oklch"):
            channels = [(colour.coordinates[0] or 0) / (1 if colour.space.startswith("ok") else 100)] * 3
        else:
            channels = colour.to("srgb").coordinates
        red, green, blue = (255 * min(max(channel or 0, 0), 1) for channel in channels)
    except (AttributeError, NotImplementedError, ValueError, ArithmeticError, IndexError):
        return None
    return red, green, blue, colour.alpha


@lru_cache(maxsize=1024)
def attribute_colour(value: str) -> Colour | None:
    """Read `bgcolor` or `color` by the HTML standard's rules, under which nearly any text is a colour."""
    value = value.strip().lower()
    if value in ("", "transparent"):
        return None
    is_name = value.isalpha() and value not in _SYSTEM and value.strip("abcdef")
    if (is_name or (len(value) == 4 and value[0] == "#")) and (colour := css_colour(value)):
        return colour
    digits = re.sub("[^0-9a-f]", "0", value.removeprefix("#")) or "0"
    width = -(-len(digits) // 3)
    channels = [digits.ljust(3 * width, "0")[at : at + width][-8:] for at in (0, width, 2 * width)]
    while len(channels[0]) > 2 and all(channel[0] == "0" for channel in channels):
        channels = [channel[1:] for channel in channels]
    red, green, blue = (int(channel[:2], 16) for channel in channels)
    return red, green, blue, 1


def painted(colour: Colour, behind: Colour) -> Colour:
    """Return what is seen when `colour` is painted over an opaque one."""
    if (alpha := colour[3]) == 1:
        return colour
    red, green, blue = (alpha * colour[at] + (1 - alpha) * behind[at] for at in range(3))
    return red, green, blue, 1


def contrast(ink: Colour, paper: Colour) -> float:
    """Return how much `ink` changes `paper`, summed over red, green and blue."""
    return ink[3] * (abs(ink[0] - paper[0]) + abs(ink[1] - paper[1]) + abs(ink[2] - paper[2]))
