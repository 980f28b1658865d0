"""Whether an element's box is clipped, shrunk, faded or moved out of sight.

Nothing is laid out, so each answer comes from the element's own declarations. A property that can hide
text, with a value that is not worked out here, makes the text doubtful.
"""

import math
import re
from typing import NamedTuple

from hamwise.mail.html.declarations import EFFECTS, GLOBAL_VALUES, Style, components
from hamwise.mail.html.elements import names
from hamwise.mail.html.lengths import SCREEN_HEIGHT, SCREEN_WIDTH, pixels

# Round figures for what a reader can still see. `benchmarks/visibility.py` checks them against Chromium.
_FLAT_PIXELS = 2  # a box this narrow shows nothing that can be read
_OFF_SCREEN_PIXELS = 999  # text moved this far up or left has left the page
_NEAR_PIXELS = 100  # text moved less than this is still on the page
_LETTER_WIDTH = 0.4  # in font sizes; on the narrow side, so that no drawn text is doubted
_TIGHTEST_SPACING = -0.3  # in font sizes; closer letters cover each other

_NO_EFFECT = GLOBAL_VALUES | names("0 auto none normal visible")
_UNSIZED = names("contents inline table table-cell table-row")  # these grow to fit, whatever their height
_FUNCTION = re.compile(r"([a-z0-9-]++)\(((?>[^()]++|\([^()]*+\))*+)\)")
_HARMLESS_FILTERS = names("alpha drop-shadow grayscale hue-rotate saturate sepia")
_SMALL_TURN = re.compile(r"-?(?:[0-5]?[0-9](?:\.[0-9]+)?deg|0)")


class Box(NamedTuple):
    out_of_sight: bool
    doubtful: bool
    opacity: float
    scale: float
    room: float  # about how many characters it shows


def is_flat(style: Style, display: str, font_size: float) -> bool:
    """Return whether the box has no height or no width, so that its text lies outside its background."""
    return display not in _UNSIZED and min(_sizes(style, font_size)) < _FLAT_PIXELS


def measure(style: Style, display: str, font_size: float) -> Box:
    """Work out what an element's declarations do to its box. `font_size` is in pixels."""
    is_lifted = style.get("position") in ("absolute", "fixed")
    if is_lifted or style.get("float") in ("left", "right"):
        display = "block" if display != "contents" else display
    opacity, scale = _fraction(style.get("opacity", "1")), 1.0
    shifts = _shifts(style, display, font_size)
    room = _room(style, display, font_size)
    doubtful = pixels(style.get("letter-spacing", "0"), font_size) < _TIGHTEST_SPACING * font_size
    doubtful |= pixels(style.get("word-spacing", "0"), font_size) < -font_size
    for name in EFFECTS.intersection(style):
        value = style[name]
        if name in ("scale", "zoom") and value not in _NO_EFFECT - {"0"}:
            if name == "scale" and display != "inline":
                scale *= _scale(components(value)[:2])
            elif name == "zoom":
                scale *= _fraction(value) or 1  # a zoom of 0 means none
        elif value in _NO_EFFECT and (name, value) != ("font-size-adjust", "0"):
            continue
        elif name == "clip":
            room = min(room, _clip_room(value, font_size)) if is_lifted else room
        elif name in ("filter", "transform", "translate", "rotate"):
            if display == "inline" and name != "filter":
                continue  # text within a line cannot be transformed
            calls = _FUNCTION.findall(value if name in ("filter", "transform") else f"{name}({value})")
            for function, text in calls if "progid:" not in value else ():
                arguments = components(text) or ["1"]
                if function == "opacity":
                    opacity *= _fraction(arguments[0])
                elif function in ("scale", "scalex", "scaley"):
                    scale *= _scale(arguments)
                elif function in ("translate", "translatex", "translatey"):
                    shifts += [pixels(argument, font_size, 2 * _NEAR_PIXELS) for argument in arguments]
                elif function not in _HARMLESS_FILTERS:
                    doubtful |= not (function.startswith(("rotate", "skew")) and _SMALL_TURN.fullmatch(text))
        elif name == "box-shadow":  # a wide shadow inside the box is a background
            doubtful |= "inset" in value and any(pixels(part) > font_size for part in components(value))
        elif name == "z-index":
            doubtful |= value.startswith("-")  # it may be behind something
        elif name == "content-visibility":
            room = 0 if value == "hidden" and display not in _UNSIZED - {"table-cell"} else room
        else:
            doubtful |= name != "content" or "(" in value  # only a picture replaces an element's own text
    is_far = any(shift <= -_OFF_SCREEN_PIXELS or shift >= 2 * SCREEN_WIDTH for shift in shifts)
    nearest = -font_size if is_lifted else -_NEAR_PIXELS  # a lifted box may start at the page's corner
    doubtful |= not all(nearest <= shift < SCREEN_WIDTH for shift in shifts)
    return Box(is_far or room == 0, doubtful, min(opacity, 1), scale, room)


def _fraction(value: str) -> float:
    return 1.0 if value in GLOBAL_VALUES or value in ("auto", "none") else pixels(value, whole=1)


def _scale(factors: list[str]) -> float:
    return min((abs(_fraction(factor)) for factor in factors), default=1.0)


def _shifts(style: Style, display: str, font_size: float) -> list[float]:
    """Return each distance by which the text is moved right or down. Left and up are negative."""
    signs = {"margin-left": 1}
    if display != "inline":
        signs |= {"margin-top": 1, "text-indent": 1}
    if display.startswith("table-"):
        signs = {"text-indent": 1}
    if style.get("position") in ("absolute", "fixed", "relative"):
        signs |= {"left": 1, "top": 1, "right": -1, "bottom": -1}
    return [
        sign * pixels(style[name], font_size, SCREEN_WIDTH if style.get("position") == "fixed" else 1000)
        for name, sign in signs.items()
        if (name in style and not style[name][0].isalpha()) or "(" in style.get(name, "")
    ]


def _sizes(style: Style, font_size: float) -> tuple[float, float]:
    """Return the width and height that the style gives the box. Each is infinite if it grows to fit."""
    sizes = []
    for side, whole in (("width", SCREEN_WIDTH), ("height", SCREEN_HEIGHT)):
        size = math.inf
        for name in (side, "max-" + side):
            if name in style and (side == "width" or "%" not in style[name] or style[name] == "0%"):
                size = min(size, pixels(style[name], font_size, whole))  # a NaN, as for `auto`, loses
        if "min-" + side in style:
            size = max(size, pixels(style["min-" + side], font_size, whole))
        sizes.append(size)
    return sizes[0], sizes[1]


def _room(style: Style, display: str, font_size: float) -> float:
    """Return about how many characters show in a box that cuts off what overflows it."""
    across, down = style.get("overflow-x", "visible"), style.get("overflow-y", "visible")
    if across == down == "visible" or display in _UNSIZED - {"table-cell"}:
        return math.inf
    width, height = _sizes(style, font_size)
    if display == "table-cell":
        width, height = (width if "max-width" in style else math.inf), math.inf
    if height == math.inf and pixels(style.get("line-height", "1"), font_size, font_size) == 0:
        height = 0 if display != "table-cell" and "height" not in style else height
    if style.get("white-space") in ("nowrap", "pre"):
        width -= max(0, pixels(style.get("text-indent", "0"), font_size, min(width, SCREEN_WIDTH)))
        if style.get("text-indent") == "100%":
            return 0
        height = min(height, font_size) if width < math.inf else height
    paddings = components(
        " ".join(style.get(name, "") for name in ("padding", "padding-top", "padding-left"))
    )
    line = pixels(style.get("line-height", "0"), font_size, font_size)
    if (
        "aspect-ratio" in style
        or line > 2 * height + font_size
        or any(pixels(each) >= min(width, height) > 0 for each in paddings)
    ):
        return min(1, _letters(width, height, font_size))  # the text may start outside the box
    if {across, down} & {"auto", "scroll"} and min(width, height) > font_size:
        return math.inf  # the reader can scroll to the rest
    return _letters(width, height, font_size)


def _clip_room(value: str, font_size: float) -> float:
    """Return the room that `clip: rect(top, right, bottom, left)` leaves."""
    sides = [pixels(side, font_size) for side in components(value.removeprefix("rect(").removesuffix(")"))]
    if len(sides) != 4:
        return math.inf
    top, right, bottom, left = sides
    return _letters(min(math.inf, right - max(0, left)), min(math.inf, bottom - max(0, top)), font_size)


def _letters(width: float, height: float, font_size: float) -> float:
    if width < _FLAT_PIXELS or height < _FLAT_PIXELS:
        return 0
    if not font_size >= 1:
        font_size = 10  # the text inside has a size of its own
    if width < font_size / 2 or height < font_size / 3:
        return 1
    if height > SCREEN_HEIGHT:
        return math.inf
    return max(1, height / font_size) * min(width, SCREEN_WIDTH) / (_LETTER_WIDTH * font_size)
