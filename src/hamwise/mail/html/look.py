"""What an element's declarations, and those that it inherits, do to its text."""

import math
import re
from typing import Any

from hamwise.mail.html import boxes
from hamwise.mail.html.budget import Budget
from hamwise.mail.html.colours import BLACK, WHITE, Colour, contrast, painted
from hamwise.mail.html.declarations import (
    EFFECTS,
    HAS_EFFECTS,
    HAS_VARIABLES,
    INHERITING,
    UNKNOWN,
    Style,
    expand,
)
from hamwise.mail.html.elements import BLOCKS, names
from hamwise.mail.html.lengths import DEFAULT_FONT_SIZE, pixels

# Why text is not counted as shown. The first four are how it was hidden, and become part of a token.
DISPLAY, SIZE, COLOUR, POSITION = "display", "size", "colour", "position"
DOUBTFUL = "doubtful"  # it depends on something that is not worked out here
NOT_TEXT = "not text"  # a script, a title or the like, which nobody expects to see

# The least that a reader makes out, as `benchmarks/visibility.py` confirms in Chromium.
_SMALLEST_PIXELS = 2.5  # smaller letters are specks
_LEAST_CONTRAST = 24  # summed over red, green and blue
_LEAST_OPACITY = 0.05
_LEAST_GAP_PIXELS = 3  # between two words
_LEAST_RELATIVE_PIXELS = 6  # Chromium draws no smaller letters for a size in `%` or `em`
_RELATIVE = re.compile(r"[0-9.]++(?:%|em)")

# What these hold is never drawn, whatever their style.
_UNDRAWN = {
    **dict.fromkeys(names("iframe noembed noframes script style title"), NOT_TEXT),
    **dict.fromkeys(names("audio meter progress template video"), DISPLAY),
    **dict.fromkeys(names("annotation annotation-xml clippath desc mask metadata mphantom"), DISPLAY),
    **dict.fromkeys(names("defs marker math pattern select symbol"), DOUBTFUL),
}
_UNDRAWN_DISPLAYS = names("none table-column table-column-group")
_INLINE_DISPLAYS = names("contents initial inline math ruby ruby-text unset")
_HAS_OWN_RULES = frozenset((*_UNDRAWN, *names("body details foreignobject html summary svg text")))
_LOOKS = frozenset((HAS_EFFECTS, HAS_VARIABLES)) | names(
    "background-color background-image color direction font-size text-fill-color text-shadow text-stroke "
    "text-stroke-width visibility"
)
_BLOCKIFYING = ("float", "position")
_VARIABLE = re.compile(r"var\(\s*+(--[^\s,()]*+)\s*+(?:,((?>[^()]++|(?<!var)\([^()]*+\))*+))?\)")
_MAX_SUBSTITUTIONS = 5  # rounds of variables within variables
_MAX_SUBSTITUTED_CHARS = 1000  # of a value with variables put in, which could otherwise double each round


class Look:
    """What an element passes on to its content. Elements that look alike share one, and none is changed."""

    hiding = ""  # why its own text is not shown, or "" if it is
    takes_no_room = False  # the words on either side of it run together
    gone = ""  # why nothing inside is shown, whatever its own style
    closed = ""  # the same, but a `summary` (in `details`) or a `text` (in `svg`) is shown
    invisible = False
    size = DEFAULT_FONT_SIZE
    root_size = DEFAULT_FONT_SIZE
    size_is_relative = True  # to the reader's own font size, which browsers keep from shrinking too far
    scale = 1.0  # from zoom and transforms
    opacity = 1.0
    colour = BLACK
    body_colour = BLACK  # tables go back to it in quirks mode
    fill: Colour | None = None  # `-webkit-text-fill-color`, which overrides `colour`
    background = WHITE
    behind_blocks: Colour | None = None  # set if `background` is an inline's, which does not reach a block
    on_picture = False
    outlined = False  # a shadow or a stroke may show text that has no contrast
    right_to_left = False
    backwards = False  # a bidi override turns its letters round
    room = math.inf  # about how many characters fit in the box that clips it
    variables: dict[str, str] = {}  # noqa: RUF012


def is_block(name: str, style: Style) -> bool:
    """Return whether the element parts words: it starts a new line or cell, or has a margin beside it."""
    display = style.get("display", "inline")
    if display not in _INLINE_DISPLAYS:
        return (
            display != "inline-block"
            or name in BLOCKS
            or name == "a"
            or "width" in style
            or _is_spaced(style)
        )
    return _is_spaced(style)


def _is_spaced(style: Style) -> bool:
    margins = [style[side] for side in ("margin-left", "margin-right") if side in style]
    return any(pixels(margin) >= _LEAST_GAP_PIXELS for margin in margins) if margins else False


def changes_look(name: str, style: Style) -> bool:
    """Return whether `styled` can return anything but the parent's look."""
    return name in _HAS_OWN_RULES or style.get("display") in _UNDRAWN_DISPLAYS or not _LOOKS.isdisjoint(style)


def styled(parent: Look, name: str, style: Style, budget: Budget) -> Look:
    """Return the look of an element with this name and style, inside one that looks like `parent`."""
    if parent.gone and parent.gone != DOUBTFUL and name not in _UNDRAWN:
        return parent
    look = Look()
    look.__dict__ = parent.__dict__.copy()
    if HAS_VARIABLES in style:
        style = _with_variables(look, style, budget)
    display = style.get("display", "inline")
    if display in _UNDRAWN_DISPLAYS:
        look.gone = DISPLAY
    if name in _HAS_OWN_RULES:
        _apply_element(look, name, style)
    if look.gone in (DISPLAY, NOT_TEXT):
        look.hiding, look.takes_no_room = look.gone, True
        return look
    if "visibility" in style and style["visibility"] not in INHERITING:
        look.invisible = style["visibility"] in ("hidden", "collapse")
    if "font-size" in style and style["font-size"] not in INHERITING:
        look.size = pixels(style["font-size"], parent.size, parent.size, parent.root_size)
        look.size_is_relative = parent.size_is_relative and bool(_RELATIVE.fullmatch(style["font-size"]))
    if "color" in style:
        look.colour = _text_colour(style["color"], parent)
    if name == "html":
        look.root_size = look.size
    elif name == "body":
        look.body_colour = look.colour
    if (look.backwards or look.behind_blocks) and is_block(name, style) and display != "inline-block":
        look.background = look.behind_blocks or look.background
        look.backwards, look.behind_blocks = False, None
    if "background-color" in style or "background-image" in style:
        _apply_background(look, style, display)
    if "text-fill-color" in style and (look.fill is parent.fill):
        look.fill = style["text-fill-color"] if isinstance(style["text-fill-color"], tuple) else None
    if "text-shadow" in style or "text-stroke" in style or "text-stroke-width" in style:
        look.outlined = style.get("text-shadow") != "none"
    if "direction" in style and style["direction"] not in INHERITING:
        look.right_to_left = style["direction"] == "rtl"
    if HAS_EFFECTS in style:
        budget.spend(20 + 5 * sum(str(style[name]).count("(") for name in EFFECTS.intersection(style)))
        _apply_effects(look, style, display)
    look.hiding = _hiding(look)
    return look


def may_hide(style: Style) -> bool:
    """Return whether these declarations could hide an element's text, whatever else applies to it."""
    style = {key.removeprefix("!"): value for key, value in style.items()}
    if not style.keys().isdisjoint(("color", "text-fill-color", "background-color", "background-image")):
        return True
    return HAS_VARIABLES in style or bool(
        styled(Look(), "div", {"display": "block"} | style, Budget()).hiding
    )


def is_drawn(look: Look) -> bool:
    """Return whether a picture with this look is seen. The size and colour of letters do not matter to it."""
    return not (look.gone or look.invisible) and min(look.opacity, look.scale) >= _LEAST_OPACITY


def _hiding(look: Look) -> str:
    if look.gone == POSITION and look.opacity >= _LEAST_OPACITY:
        return POSITION
    if look.invisible:
        return DISPLAY
    size = look.scale * (_LEAST_RELATIVE_PIXELS if look.size_is_relative and look.size > 0.01 else look.size)
    if size < _SMALLEST_PIXELS:
        return SIZE
    if look.opacity < _LEAST_OPACITY:
        return COLOUR
    if look.opacity * contrast(look.fill or look.colour, look.background) < _LEAST_CONTRAST:
        return DOUBTFUL if look.on_picture or look.outlined else COLOUR
    return look.gone or look.closed or (DOUBTFUL if math.isnan(size * look.opacity) else "")


def _apply_element(look: Look, name: str, style: Style) -> None:
    if name in _UNDRAWN:
        look.gone = NOT_TEXT if _UNDRAWN[name] == NOT_TEXT else look.gone or _UNDRAWN[name]
    elif name == "svg" or (name == "details" and "open" not in style):
        look.gone, look.closed = look.gone or (look.closed if name == "details" else ""), DOUBTFUL
    elif name in ("summary", "text", "foreignobject"):
        look.closed = ""


def _text_colour(value: Any, parent: Look) -> Colour:
    if isinstance(value, tuple):
        return value
    return BLACK if value == "initial" else parent.body_colour if value == "body" else parent.colour


def _apply_background(look: Look, style: Style, display: str) -> None:
    colour, image = style.get("background-color"), style.get("background-image")
    if display == "contents" or look.invisible or boxes.is_flat(style, display, look.size):
        return
    if isinstance(image, tuple) and "background-size" in style:
        image = "url()"  # a gradient that has a size may not reach the text
    background = look.background
    for layer in (look.colour if colour == "currentcolor" else colour, image):
        if isinstance(layer, tuple):
            background = painted(layer, background)
            look.on_picture = look.on_picture and layer[3] < 1
    look.on_picture = look.on_picture or image == "url()"
    if style.get("background-clip") != "text":
        if display == "inline" and background != look.background and style.keys().isdisjoint(_BLOCKIFYING):
            look.behind_blocks = look.behind_blocks or look.background
        elif display != "inline" and background != look.background:
            look.behind_blocks = None
        look.background = background
    elif (ink := style.get("text-fill-color", look.colour)) and isinstance(ink, tuple):
        look.fill = painted(ink, background)  # the background shows only through the letters


def _apply_effects(look: Look, style: Style, display: str) -> None:
    if "unicode-bidi" in style and style["unicode-bidi"] != "normal":
        look.backwards = look.right_to_left and style["unicode-bidi"].endswith("override")
    box = boxes.measure(style, display, look.size)
    look.opacity *= box.opacity
    look.scale *= box.scale
    look.room = min(look.room, box.room)
    if box.out_of_sight:
        look.gone, look.takes_no_room = POSITION, style.get("position") in ("absolute", "fixed")
    elif box.doubtful or UNKNOWN in style:
        look.gone = DOUBTFUL


def _with_variables(look: Look, style: Style, budget: Budget) -> Style:
    """Add the style's custom properties to the look's, and return the style with their values put in."""
    budget.spend(len(style) + len(look.variables) // 4)
    variables = look.variables = look.variables | {key: style[key] for key in style if key.startswith("--")}

    def value_of(use: re.Match[str]) -> str:
        budget.spend(2)
        return variables.get(use[1], use[2] or "unset")[:_MAX_SUBSTITUTED_CHARS]

    resolved = style.copy()
    for key, source in style.items():
        if isinstance(source, str) and source.endswith("?") and source in style and key[0] not in "!-":
            value = style[source]
            for _ in range(_MAX_SUBSTITUTIONS):
                value = _VARIABLE.sub(value_of, value[:_MAX_SUBSTITUTED_CHARS])
            budget.spend(20)
            budget.spend_on_css(value)
            found = dict(expand(source[:-1], value.strip() or "unset", quirks=False))
            del resolved[key]
            resolved |= {name: found[name] for name in (key, UNKNOWN) if name in found}
    return resolved
