"""CSS selectors: read them, and find out whether one matches an element."""

import operator
import re
from collections.abc import Callable
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, NamedTuple

from hamwise.mail.html.budget import Budget
from hamwise.mail.html.cache import TextCache
from hamwise.mail.html.declarations import STRING, unescaped
from hamwise.mail.html.elements import names
from hamwise.mail.html.tags import Tag, split_names
from hamwise.mail.html.tree import BODY, ROOT, Tree

# The class is letters, digits, `-`, `_` and all outside ASCII. Written as a range it takes 10 ms to compile.
_NAME = r"(?>[^\0-,./:-@\[-^`{-\x7f]++|\\[0-9a-fA-F]{1,6}\s?|\\.)++"
_ARGUMENT = r"(?>[^()]++|\((?>[^()]++|\([^()]*+\))*+\))*+"
_PIECE = re.compile(
    rf"([.#]?)(?!-?[0-9])({_NAME}|\*)|\s*+([>+~,])\s*+|\s++"
    rf"|\[\s*+({_NAME})\s*+(?:([~|^$*]?=)\s*+({STRING}|{_NAME})\s*+([iIsS]?)\s*+)?\]"
    rf"|::?({_NAME})(?:\(({_ARGUMENT})\))?|(.)",
    re.S,
)
_NTH = re.compile(r"(?:([+-]?)([0-9]{0,6})n)?([+-]?[0-9]{1,6})?")
_COMPARISONS: dict[str, Callable[[str, str], bool]] = {
    "": lambda value, wanted: True,
    "=": operator.eq,
    "~=": lambda value, wanted: wanted in value.split(),
    "|=": lambda value, wanted: (value + "-").startswith(wanted + "-"),
    "^=": lambda value, wanted: bool(wanted) and value.startswith(wanted),
    "$=": lambda value, wanted: bool(wanted) and value.endswith(wanted),
    "*=": lambda value, wanted: bool(wanted) and wanted in value,
}
# These need the reader to do something, or style something other than the element's own text.
_NEVER = names(
    "active after before first-letter focus focus-visible focus-within hover marker placeholder selection "
    "target visited"
)
_ATTRIBUTE_STATES = {"link": "href", "any-link": "href", "checked": "checked", "disabled": "disabled"}
_ID, _CLASS, _TYPE = 1 << 20, 1 << 10, 1  # what each adds to a selector's specificity
_MAX_PIECES = 60  # in one selector, which bounds the recursion of matching; real ones have under 30


class Compound(NamedTuple):
    """What one element must be, as in `td.a:first-child`."""

    keys: frozenset[str]  # "td", ".a", "#b"
    tests: tuple[tuple[Any, ...], ...]  # each the name of a method of `Matcher`, and its arguments
    combinator: str  # how it is related to the compound on its left
    left: "Compound | None"


class Selector(NamedTuple):
    subject: Compound  # the rightmost, which is the element that is styled
    keys: frozenset[str]  # what the page must have somewhere: the compounds' keys, and "[attribute"
    specificity: int
    certain: bool  # false if a part was not understood, and was taken to match


def read_selectors(text: str, quirks: bool) -> list[Selector]:
    """Read a list of selectors. If one is malformed the result is empty, as browsers drop the whole rule."""
    selectors = []
    left: Compound | None = None
    keys: list[str] = []
    tests: list[tuple[Any, ...]] = []
    needed: set[str] = set()
    combinator, specificity, certain, count = "", 0, True, 0
    for piece in _PIECE.findall(text.strip() + ","):
        prefix, name, separator, attribute, comparison, wanted, flag, pseudo, argument, junk = piece
        count += 1
        if name:
            name = unescaped(name)
            if name == "*":
                tests.append(("always",))
            else:
                keys.append(prefix + (name.lower() if quirks or not prefix else name))
                specificity += _ID if prefix == "#" else _CLASS if prefix else _TYPE
        elif attribute:
            wanted = unescaped(wanted[1:-1] if wanted[:1] in ("'", '"') else wanted)
            tests.append(("attribute", attribute.lower(), comparison, wanted, flag in ("i", "I")))
            specificity += _CLASS
            needed.add("[" + attribute.lower())
            if attribute == "class" and comparison in ("=", "~=") and not flag:
                needed |= _class_keys(quirks, wanted)
        elif pseudo.startswith(("-moz-", "-ms-")):
            return []
        elif pseudo:
            if pseudo == "has" and "," not in argument and (inner := read_selectors(argument, quirks)):
                needed |= inner[0].keys
            test, weight = _pseudo_class(pseudo.lower(), argument, quirks)
            tests.append(test or ("always",))
            if test == ("never",):
                needed.add(":never")
            specificity, certain = specificity + weight, certain and bool(test)
        elif junk or not (keys or tests):
            return []
        else:
            is_whole = count <= _MAX_PIECES
            left = Compound(frozenset(keys), tuple(tests), combinator, left if is_whole else None)
            needed.update(keys)
            keys, tests, combinator = [], [], separator or " "
            if separator == ",":
                selectors.append(Selector(left, frozenset(needed), specificity, certain and is_whole))
                left, needed, combinator, specificity, certain, count = None, set(), "", 0, True, 0
    return selectors


def _pseudo_class(name: str, argument: str, quirks: bool) -> tuple[tuple[Any, ...] | None, int]:
    """Return the test for a pseudo-class, or None if it is not understood, and its specificity."""
    if name in _NEVER or name.startswith(("-webkit-scrollbar", "-webkit-input")):
        return ("never",), _CLASS
    if name in ("empty", "root"):
        return (name,), _CLASS
    if name in _ATTRIBUTE_STATES:
        return ("attribute", _ATTRIBUTE_STATES[name], "", "", False), _CLASS
    if name in ("is", "not", "where"):
        inner = read_selectors(argument, quirks)
        if not inner or not all(selector.certain for selector in inner):
            return None, _CLASS
        weight = 0 if name == "where" else max(selector.specificity for selector in inner)
        return ("any_of", inner, name != "not"), weight
    if name.endswith(("-child", "-of-type")):
        formula = argument.lower().replace(" ", "").replace("even", "2n").replace("odd", "2n+1") or "1"
        if name.startswith(("first-", "last-", "nth-")) and (nth := _NTH.fullmatch(formula)):
            step = 0 if nth[1] is None else int(nth[1] + (nth[2] or "1"))
            return ("position", step, int(nth[3] or 0), "last-" in name, name.endswith("type")), _CLASS
    return None, _CLASS


def _class_keys(quirks: bool, value: str) -> frozenset[str]:
    return frozenset(["." + name for name in split_names(value.lower() if quirks else value)])


_CLASSES = [TextCache(partial(_class_keys, quirks), 200_000) for quirks in (False, True)]


class Matcher:
    """Matches selectors against the elements of one page."""

    def __init__(self, tree: Tree, budget: Budget) -> None:
        self._tree = tree
        self._budget = budget
        self._keys: dict[Tag, frozenset[str]] = {}
        self._has_match: dict[int, dict[int, bool]] = {}
        self._classes = _CLASSES[tree.quirks]

    def keys(self, element: int) -> frozenset[str]:
        """Return the element's name, classes and id, written as in a selector."""
        tag = self._tree.tags[element]
        if (keys := self._keys.get(tag)) is None:
            attributes = tag.attributes
            keys = self._classes[attributes.get("class", "")] | {tag.name}
            if "id" in attributes:
                keys |= {"#" + (attributes["id"].lower() if self._tree.quirks else attributes["id"])}
            self._keys[tag] = keys
        return keys

    def every_key(self) -> set[str]:
        """Return the keys of all the page's elements."""
        tags = set(self._tree.tags)
        ids = ["#" + tag.attributes["id"] for tag in tags if "id" in tag.attributes]
        classes = {tag.attributes["class"] for tag in tags if "class" in tag.attributes}
        keys = {tag.name for tag in tags}
        keys.update(["[" + name for name in set().union(*[tag.attributes for tag in tags])])
        return keys.union(ids, map(str.lower, ids), *map(self._classes.__getitem__, classes))

    def matches(self, compound: Compound, element: int) -> bool:
        keys, tests, combinator, left = compound
        self._budget.spend(2 + 2 * len(tests) + len(keys) // 8)
        if not keys <= self.keys(element):
            return False
        for name, *arguments in tests:
            if not getattr(self, "_" + name)(element, *arguments):
                return False
        if not left:
            return True
        steps = self._tree.parents if combinator in " >" else self._previous
        if combinator in ">+":
            return steps[element] >= 0 and self.matches(left, steps[element])
        # Whether any ancestor, or any earlier sibling, matches is kept for each element on the way.
        known = self._has_match.setdefault(id(compound), {-1: False})
        passed = []
        while (element := steps[element]) not in known:
            passed.append(element)
            if left.keys <= self.keys(element) and self.matches(left, element):
                known[element] = True
                break
        self._budget.spend(len(passed) * (1 + len(left.keys) // 8))
        known.update(dict.fromkeys(passed, known[element]))
        return known[element]

    @cached_property
    def _children(self) -> dict[int, list[int]]:
        children: dict[int, list[int]] = {}
        tags, texts = self._tree.tags, self._tree.texts
        # What stands before the first text and draws nothing is in the page's head.
        head_end = next(
            (count for element, text, count in texts if element == BODY and text.strip()), len(tags)
        )
        for element, parent in enumerate(self._tree.parents):
            if BODY < element < head_end and parent == BODY:
                if tags[element].name in ("base", "link", "meta", "script", "style", "title"):
                    parent = -2
                else:
                    head_end = element
            children.setdefault(parent, []).append(element)
        return children

    @cached_property
    def _previous(self) -> list[int]:
        previous = [-1] * len(self._tree.tags)
        for siblings in self._children.values():
            for before, element in pairwise(siblings):
                previous[element] = before
        return previous

    @cached_property
    def _with_text(self) -> set[int]:
        return {element for element, _, _ in self._tree.texts}

    def _always(self, element: int) -> bool:
        return True

    def _never(self, element: int) -> bool:
        return False

    def _root(self, element: int) -> bool:
        return element == ROOT

    def _empty(self, element: int) -> bool:
        return element not in self._children and element not in self._with_text

    def _attribute(self, element: int, name: str, comparison: str, wanted: str, any_case: bool) -> bool:
        if (value := self._tree.tags[element].attributes.get(name)) is None:
            return False
        self._budget.spend((len(value) + len(wanted)) // 50)
        return _COMPARISONS[comparison](*((value.lower(), wanted.lower()) if any_case else (value, wanted)))

    def _any_of(self, element: int, selectors: list[Selector], wanted: bool) -> bool:
        return any(self.matches(selector.subject, element) for selector in selectors) == wanted

    def _position(self, element: int, step: int, first: int, from_end: bool, of_type: bool) -> bool:
        """Test whether the element's place among its siblings is `first` plus a multiple of `step`."""
        tags = self._tree.tags
        siblings = self._children.get(self._tree.parents[element], [])
        self._budget.spend(len(siblings) // 10)
        if of_type:
            siblings = [other for other in siblings if tags[other].name == tags[element].name]
        if element not in siblings:
            return False
        place = len(siblings) - siblings.index(element) if from_end else siblings.index(element) + 1
        return (place - first) % step == 0 and (place - first) * step >= 0 if step else place == first
