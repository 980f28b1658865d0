"""Read CSS declarations, keeping those that bear on whether text is drawn.

Shorthands are expanded, and a value that browsers reject is dropped, so that an earlier one stays in force.
"""

import re
from collections.abc import Iterable
from functools import partial
from itertools import chain, starmap
from typing import Any

from hamwise.mail.html.cache import TextCache
from hamwise.mail.html.colours import TRANSPARENT, Colour, css_colour
from hamwise.mail.html.elements import names
from hamwise.mail.html.lengths import NUMBER

# Values by property: a `Colour` for a colour, and otherwise text in lower case. The name of an important
# declaration starts with "!". A value that uses `var()` is kept whole, under its name with "?" after it.
Style = dict[str, Any]
Pairs = tuple[tuple[str, Any], ...]

# Keys that say what a style holds, so that ordinary styles can skip the slower steps.
HAS_IMPORTANT, HAS_VARIABLES, HAS_EFFECTS, UNKNOWN = (
    "has important",
    "has variables",
    "has effects",
    "unknown",
)

STRING = r""""(?>[^"\\\n]++|\\.)*+"?|'(?>[^'\\\n]++|\\.)*+'?"""
URL = r"""[uU][rR][lL]\((?!\s*+["'])[^)]*+\)?"""
INHERITING = names("inherit revert revert-layer unset")
GLOBAL_VALUES = INHERITING | {"initial"}
SIDES = ("top", "right", "bottom", "left")
FONT_SIZES = {
    "xx-small": "9px",
    "x-small": "10px",
    "small": "13px",
    "medium": "16px",
    "large": "18px",
    "x-large": "24px",
    "xx-large": "32px",
    "xxx-large": "48px",
    "smaller": "83%",
    "larger": "120%",
    "initial": "16px",
}

_BRACKETS = r"[(\[{][^)\]}]*+[)\]}]?"
for _ in range(3):  # levels of brackets within brackets
    _BRACKETS = rf"""[(\[{{](?>[^()\[\]{{}}"'\\]++|{STRING}|\\.|{_BRACKETS})*+[)\]}}]?"""
_DECLARATION = re.compile(rf"""(?>[^;(\[{{"'\\]++|{STRING}|\\.|{_BRACKETS})++""", re.S)
_SPLITS_AT_EACH_SEMICOLON = re.compile(r"""[^(\[{"'\\]*+""")
_COMPONENT = re.compile(r"(?>[^\s(,/]++|\((?>[^()]++|\((?>[^()]++|\([^()]*+\))*+\))*+\)?)++|/")
_COMMENT = re.compile(rf"/\*.*?(?:\*/|\Z)|({URL}|{STRING}|\\.)", re.S)
_ESCAPE = re.compile(r"\\(?:([0-9a-fA-F]{1,6})\s?|(.))", re.S)
_IMPORTANT = re.compile(r"!\s*+important\Z", re.I)
_SPACES = "\t\n\f\r "
_UNITS = r"%|px|pt|pc|in|cm|mm|q|r?(?:em|ex|ch|lh|ic|cap)|(?:[sld]?v|cq)(?:[whib]|min|max)"
_LENGTH = re.compile(rf"({NUMBER})({_UNITS})?|[a-z-]++\(.*", re.S)
_FAR = re.compile(r"-[0-9.]|[0-9]{3}|[0-9][%a-oq-z]|\(")  # a length that may move text off the screen
_MAX_VALUE_CHARS = 300  # only the address of a picture is longer in real mail

_OVERFLOWS = names("auto clip hidden overlay scroll visible")
_KEYWORDS = {
    "display": names(
        "block contents flex flow flow-root grid inline inline-block inline-flex inline-grid inline-table "
        "list-item math none ruby ruby-text table table-caption table-cell table-column table-column-group "
        "table-footer-group table-header-group table-row table-row-group -webkit-box -webkit-flex "
        "-webkit-inline-box -webkit-inline-flex"
    ),
    "visibility": names("collapse hidden visible"),
    "position": names("absolute fixed relative static sticky"),
    "float": names("inline-end inline-start left none right"),
    "overflow-x": _OVERFLOWS,
    "overflow-y": _OVERFLOWS,
    "direction": names("ltr rtl"),
    "unicode-bidi": names("bidi-override embed isolate isolate-override normal plaintext"),
    "white-space": names("break-spaces normal nowrap pre pre-line pre-wrap"),
}
_SIZES = names("height max-height max-width min-height min-width width")
_SIZE_KEYWORDS = GLOBAL_VALUES | names("auto fit-content max-content min-content none")
_OFFSETS = frozenset((*SIDES, *("margin-" + side for side in SIDES), "text-indent"))
# Properties that may hide text, and are rare. `boxes` works out some, and doubts the text under the rest.
EFFECTS = names(
    "all animation animation-name backface-visibility box-shadow clip clip-path contain container-type "
    "content content-visibility filter font-size-adjust line-clamp mask mask-image mask-box-image "
    "mix-blend-mode offset offset-path rotate scale text-security transform translate z-index zoom"
)
# Shorthands for two properties, and names that depend on the direction of writing, taken as left to right.
_PAIRS = {
    "overflow": ("overflow-x", "overflow-y"),
    "margin-block": ("margin-top", "margin-bottom"),
    "margin-inline": ("margin-left", "margin-right"),
    "inset-block": ("top", "bottom"),
    "inset-inline": ("left", "right"),
}
_ALIASES = {
    **{f"{name}-{end}": pair[end == "end"] for name, pair in _PAIRS.items() for end in ("start", "end")},
    "block-size": "height",
    "inline-size": "width",
    "max-block-size": "max-height",
    "max-inline-size": "max-width",
    "overflow-block": "overflow-y",
    "overflow-inline": "overflow-x",
}
_PLAIN = names(
    "aspect-ratio background-clip background-size letter-spacing line-height padding padding-left "
    "padding-top text-shadow text-stroke text-stroke-width word-spacing"
)
_NEVER_PREFIXED = {*_KEYWORDS, *_SIZES, *_OFFSETS, "background", "color", "font", "font-size", "overflow"}
_COLOURS = names("background-color color text-fill-color")
_NO_COLOUR = names(
    "auto border-box bottom center contain content-box cover fixed left local no-repeat none padding-box "
    "repeat repeat-x repeat-y right round scroll space text top /"
)
_FONT_KEYWORDS = names("bold bolder condensed expanded italic lighter normal oblique small-caps")
_READ = {*_KEYWORDS, *_SIZES, *_OFFSETS, *EFFECTS, *_PAIRS, *_ALIASES, *_PLAIN, *_COLOURS}
_READ |= {"background", "background-image", "font", "font-size", "inset", "margin", "opacity"}


def read_style(text: str, quirks: bool) -> Style:
    """Read a `style` attribute, or what is between the braces of a rule."""
    if _SPLITS_AT_EACH_SEMICOLON.fullmatch(text) and "/*" not in text:
        pieces = text.split(";")
    else:
        pieces = _DECLARATION.findall(without_comments(text))
    return dict(chain.from_iterable(map(_DECLARATIONS[quirks].__getitem__, pieces)))


def without_comments(css: str) -> str:
    """Remove the comments. One that stands between two letters leaves a space."""

    def replacement(found: re.Match[str]) -> str:
        around = css[max(0, found.start() - 1)] + css[found.end() : found.end() + 1]
        return found[1] or " " * around.isalnum()

    return _COMMENT.sub(replacement, css) if "/*" in css else css


def unescaped(css: str) -> str:
    r"""Replace escapes such as `\61` with their characters."""
    if "\\" not in css:
        return css
    return _ESCAPE.sub(lambda found: found[2] or chr(min(int(found[1], 16), 0xFFFD)), css)


def components(value: str) -> list[str]:
    """Split a value at its spaces, commas and slashes, but not inside a function."""
    return _COMPONENT.findall(value)


def _declaration(quirks: bool, text: str) -> Pairs:
    """Parse one `name: value` into the properties that it sets, and the flags that it gives its style."""
    name, _, value = text.partition(":")
    name = unescaped(name.strip(_SPACES)).lower()
    if name.startswith("-webkit-") and name[len("-webkit-") :] not in _NEVER_PREFIXED:
        name = name[len("-webkit-") :]
    if name not in _READ and not name.startswith("--"):
        return ()
    value, is_important = _IMPORTANT.subn("", value.strip(_SPACES)) if "!" in value else (value, 0)
    if not (value := unescaped(value.strip(_SPACES)).lower()):
        return ()
    flags = [HAS_IMPORTANT] if is_important else []
    if name.startswith("--"):
        pairs: Pairs = ((name, value),)
        flags.append(HAS_VARIABLES)
    elif "var(" in value:
        # The properties that it sets are marked, so that it is known later whether it was overridden.
        pairs = (*((key, name + "?") for key, _ in expand(name, "initial", quirks)), (name + "?", value))
        flags += (HAS_VARIABLES, HAS_EFFECTS)
    else:
        pairs = expand(name, value, quirks)
        if any(starmap(_is_effect, pairs)):
            flags.append(HAS_EFFECTS)
        elif not is_important:
            return pairs
    return (*(("!" * is_important + key, value) for key, value in pairs), *((flag, True) for flag in flags))


def _is_effect(name: str, value: Any) -> bool:
    if name in _OFFSETS:
        return bool(_FAR.search(value))
    if name == "box-shadow":
        return "inset" in value
    if name in ("overflow-x", "overflow-y", "letter-spacing", "word-spacing"):
        return bool(value != "visible" if name[0] == "o" else value.startswith("-") or "(" in value)
    return name in EFFECTS or name in ("opacity", "position", "direction", "unicode-bidi", UNKNOWN)


def expand(name: str, value: str, quirks: bool) -> Pairs:
    """Return the properties that one declaration sets, with their values."""
    name = _ALIASES.get(name, name)
    if name in ("background", "background-image"):
        return _background(re.sub(r"url\([^)]*+\)?", " url() ", value), quirks, name == "background")
    if len(value) > _MAX_VALUE_CHARS and name != "font":
        return ((UNKNOWN, True),)
    if name in _COLOURS:
        return _colour(name, value, quirks)
    if name in _KEYWORDS:
        keywords = value.split()
        is_pair = name == "display" and len(keywords) == 2 and keywords[0] in ("block", "inline")
        return ((name, keywords[0]),) if is_pair or value in _KEYWORDS[name] or value in GLOBAL_VALUES else ()
    if name == "font-size":
        value = FONT_SIZES.get(value, value)
        return (
            ((name, value),) if value in INHERITING or (value[0] != "-" and _is_length(value, quirks)) else ()
        )
    if name == "font":
        return _font(value[:_MAX_VALUE_CHARS], quirks)
    if name in _SIZES or name in _OFFSETS or name == "opacity":
        is_length = _is_length(value, quirks or name == "opacity") and (value[0] != "-" or name not in _SIZES)
        return ((name, value),) if is_length or value in _SIZE_KEYWORDS else ()
    if name in _PAIRS:
        return _each(_PAIRS[name], (2 * components(value))[:2], quirks)
    if name in ("margin", "inset"):
        if not 1 <= len(sides := components(value)) <= 4:
            return ()
        sides = [*sides, sides[1]] if len(sides) == 3 else (4 * sides)[:4]
        return _each([side if name == "inset" else "margin-" + side for side in SIDES], sides, quirks)
    return ((name, value),)


def _each(properties: Iterable[str], values: list[str], quirks: bool) -> Pairs:
    """Expand the parts of a shorthand. If one is rejected, all are."""
    found = [expand(name, value, quirks) for name, value in zip(properties, values, strict=False)]
    return tuple(chain.from_iterable(found)) if all(found) else ()


def _is_length(value: str, quirks: bool) -> bool:
    """Return whether a value is a length. A number needs a unit, unless it is zero or in quirks mode."""
    length = _LENGTH.fullmatch(value)
    return length is not None and bool(quirks or not length[1] or length[2] or not float(length[1]))


def _colour(name: str, value: str, quirks: bool) -> Pairs:
    if value in GLOBAL_VALUES or value == "currentcolor":
        return ((name, value),)
    if colour := (quirks and len(value) in (3, 6) and _hashless(value)) or css_colour(value):
        return ((name, colour),)
    return ((UNKNOWN, True),) if "(" in value else ()


def _hashless(value: str) -> Colour | None:
    return None if value.strip("0123456789abcdef") else css_colour("#" + value)


def _background(value: str, quirks: bool, is_shorthand: bool) -> Pairs:
    """Expand a background to its colour and image. The image is "url()", "none" or a gradient's average."""
    if len(value) > _MAX_VALUE_CHARS:
        return ((UNKNOWN, True),)
    colour: Any = TRANSPARENT
    image: Any = "none"
    for part in () if value in GLOBAL_VALUES else components(value):
        function, _, arguments = part.partition("(")
        if function.endswith("gradient") and not function.startswith(("-moz-", "-o-", "-ms-")):
            stops = [stop for each in components(arguments[:-1]) if (stop := _gradient_stop(each))]
            image = _average(stops) if stops else "url()"
        elif function in ("url", "image-set", "-webkit-image-set"):
            image = "url()"
        elif part not in _NO_COLOUR and (arguments or not _is_length(part, False)):
            found = _colour("background-color", part, False) if is_shorthand else ()
            if not found or found[0][0] == UNKNOWN:
                return () if function.startswith("-") else found
            colour = found[0][1]
    if isinstance(image, tuple) and "/" in components(value):
        image = "url()"  # a gradient that has a size may not reach the text
    pairs: Pairs = (("background-image", image),)
    return (*pairs, ("background-color", colour)) if is_shorthand else pairs


def _gradient_stop(part: str) -> Colour | None:
    return None if part == "to" or part in _NO_COLOUR or part[0].isdigit() else css_colour(part)


def _average(colours: list[Colour]) -> Colour:
    if not (alpha := sum(colour[3] for colour in colours)):
        return TRANSPARENT
    red, green, blue = (sum(colour[at] * colour[3] for colour in colours) / alpha for at in range(3))
    return red, green, blue, alpha / len(colours)


def _font(value: str, quirks: bool) -> Pairs:
    """Take the size from `font: bold 12px/1.5 Arial`. Without a family after it, it is rejected."""
    if value in GLOBAL_VALUES:
        return expand("font-size", value, quirks)
    parts = components(value)
    for at, part in enumerate(parts[:-1]):
        is_weight = part.isascii() and part.isdigit() and int(part) > 0 and parts[at + 1] != "/"
        if part not in _FONT_KEYWORDS and not (is_weight and (len(part) == 3 or not quirks)):
            if parts[at + 1] != "/":
                return expand("font-size", part, quirks)
            return (
                _each(("font-size", "line-height"), parts[at : at + 3 : 2], quirks) if parts[at + 3 :] else ()
            )
    return ()


_DECLARATIONS = [TextCache(partial(_declaration, quirks), 500_000) for quirks in (False, True)]
STYLES = [TextCache(partial(read_style, quirks=quirks), 1_000_000) for quirks in (False, True)]
