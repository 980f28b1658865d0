"""Read a style sheet into rules, keeping those that apply on a laptop's screen."""

import re
from functools import partial
from typing import NamedTuple

from hamwise.limits import MAX_STYLE_RULES
from hamwise.mail.html.cache import TextCache
from hamwise.mail.html.declarations import STRING, expand, unescaped, without_comments
from hamwise.mail.html.lengths import SCREEN_HEIGHT, SCREEN_WIDTH, pixels
from hamwise.mail.html.selectors import Selector, read_selectors

# Text up to the next brace, and that brace.
_BLOCK = re.compile(rf"""((?>[^{{}}"'\\(]++|{STRING}|\\.?|\([^()"']*+\)|\()*+)([{{}}]|\Z)""", re.S)
_STATEMENTS = re.compile(rf"""(?>\s++|<!--|-->|@(?>[^;"'(]++|{STRING}|\([^)]*+\)?)*+;)*+""")
_CONTENT = re.compile(rf"content(?<![\w-]content)\s*+:\s*+((?>(?:{STRING})\s*+)++)")
_FEATURE = re.compile(r"\(\s*+(?:-webkit-)?(min-|max-)?(?:device-)?([a-z-]++)\s*+(?:(:|[<>]=?)([^()]*+))?\)")
_SCREEN_NUMBERS = {"width": SCREEN_WIDTH, "height": SCREEN_HEIGHT, "pixel-ratio": 1, "color": 8}
_SCREEN_KEYWORDS = {
    "orientation": "landscape",
    "hover": "hover",
    "pointer": "fine",
    "prefers-color-scheme": "light",
    "prefers-reduced-motion": "no-preference",
}
_GROUPS = ("@container", "@scope")  # their rules may or may not apply
_SUPPORTS = re.compile(r"@supports\s*+(not\s++)?\(\s*+(display|position|visibility|opacity)\s*+:([^()]*+)\)")
_LAYERED = -(1 << 30)  # added to the specificity of a rule in a `@layer`, which loses to all others
_MAX_NESTED_CHARS = 1000  # of a nested rule's selector, once those of the rules around it are put in
_MAX_QUERY_CHARS = 300  # a longer media query is not read, and may or may not hold


class Rule(NamedTuple):
    selector: Selector
    declarations: str  # not yet parsed, as most rules match nothing


class Sheet(NamedTuple):
    rules: list[Rule]
    blocks: int  # whether they apply or not; reading stops past `MAX_STYLE_RULES`
    is_cut: bool  # declarations were left unread, past the limit or in an imported `data:` sheet
    content: str  # the text that it draws with `content`


class _Block(NamedTuple):
    """What is in force between a pair of braces."""

    selectors: str
    holds: bool | None  # whether its rules apply; None for "perhaps"
    is_layered: bool = False


_SKIPPED = _Block("", False)


def applies(queries: str) -> bool | None:
    """Return whether a list of media queries holds on the screen, or None if that is not known."""
    if len(queries) > _MAX_QUERY_CHARS:
        return None
    answers = [_query_holds(query.strip()) for query in queries.lower().split(",")]
    return True if True in answers else None if None in answers else False


def _query_holds(query: str) -> bool | None:
    is_negated = query.startswith("not ")
    query = query.removeprefix("not ").removeprefix("only ")
    answers = [_condition_holds(condition.strip()) for condition in re.split(r"\band\s", query)]
    return is_negated if False in answers else None if None in answers else not is_negated


def _condition_holds(condition: str) -> bool | None:
    if "(" not in condition:
        return condition in ("", "all", "screen")
    if not (feature := _FEATURE.fullmatch(condition)):
        return None
    bound, name, comparison, value = feature.groups("")
    if name in _SCREEN_KEYWORDS and value:
        return value.strip() == _SCREEN_KEYWORDS[name]
    if name not in _SCREEN_NUMBERS:
        return None
    if not comparison:
        return True
    excess = _SCREEN_NUMBERS[name] - pixels(value.strip())
    comparison = {"min-": ">=", "max-": "<="}.get(bound, comparison)
    return comparison not in ("<", ">") if excess == 0 else comparison[0] == (">" if excess > 0 else "<")


def _read_sheet(quirks: bool, css: str) -> Sheet:
    css = without_comments(css)
    rules: list[Rule] = []
    blocks = [_Block("", True)]
    count = 0
    stray, is_cut = "", False
    for block in _BLOCK.finditer(css):
        text, brace = block.groups()
        selectors, holds, is_layered = blocks[-1]
        prelude = text
        if selectors and brace == "{":
            text, _, prelude = text.rpartition(";")
        if selectors and holds is not False and ":" in text:
            for selector in _SELECTORS[quirks][selectors]:
                if is_layered:
                    selector = selector._replace(specificity=selector.specificity + _LAYERED)
                rules.append(Rule(selector if holds else selector._replace(certain=False), text))
        if brace == "{":
            count += 1
            blocks.append(_SKIPPED if holds is False or stray else _open_block(prelude, blocks[-1]))
            stray = ""
        elif len(blocks) > 1:
            blocks.pop()
        else:
            stray = brace  # browsers take it for the start of the next rule's selector
        if count > MAX_STYLE_RULES or len(rules) > 5 * MAX_STYLE_RULES:
            count, is_cut = MAX_STYLE_RULES + 1, css.find(":", block.end()) >= 0
            break
    strings = _CONTENT.findall(css.lower())
    content = " ".join(unescaped(re.sub(r"""["']\s*+""", "", string)) for string in strings)
    return Sheet(rules, max(count, len(rules) // 5), is_cut or "data:text/css" in css, content)


def _open_block(prelude: str, outer: _Block) -> _Block:
    """Return the block that follows a selector or an at-rule."""
    if ("@" in prelude or "--" in prelude) and (statements := _STATEMENTS.match(prelude)):
        prelude = prelude[statements.end() :]
    prelude = prelude.strip()
    if prelude.startswith("@"):
        prelude = unescaped(prelude).lower()
        if prelude.startswith("@layer"):
            return outer._replace(is_layered=True)
        holds = _at_rule_holds(prelude)
        return outer if holds else outer._replace(holds=holds)
    if not outer.selectors:
        return _Block(prelude, outer.holds, outer.is_layered) if prelude else _SKIPPED
    if "," in prelude or len(prelude) + (prelude.count("&") + 1) * len(outer.selectors) > _MAX_NESTED_CHARS:
        return _Block("*", None)
    nested = prelude if "&" in prelude else "& " + prelude
    return outer._replace(selectors=nested.replace("&", f":is({outer.selectors})"))


def _at_rule_holds(prelude: str) -> bool | None:
    if prelude.startswith("@media"):
        return _MEDIA[prelude.removeprefix("@media")]
    if (test := _SUPPORTS.fullmatch(prelude)) and test[3].strip():
        return bool(expand(test[2], test[3].strip(), quirks=False)) != bool(test[1])
    return None if prelude.startswith((*_GROUPS, "@supports")) else False


_MEDIA = TextCache(applies, 50_000)
_SELECTORS = [TextCache(partial(read_selectors, quirks=quirks), 200_000) for quirks in (False, True)]
SHEETS = [TextCache(partial(_read_sheet, quirks), 300_000) for quirks in (False, True)]
