"""Find the declarations that apply to each element: from the browser, its attributes and the sheets."""

import re
from itertools import compress, filterfalse
from operator import itemgetter

from hamwise.mail.html.budget import Budget
from hamwise.mail.html.colours import attribute_colour
from hamwise.mail.html.declarations import (
    HAS_EFFECTS,
    HAS_IMPORTANT,
    HAS_VARIABLES,
    STYLES,
    UNKNOWN,
    Style,
    read_style,
)
from hamwise.mail.html.elements import BLOCKS, CELLS, HEADINGS, ROW_GROUPS, names
from hamwise.mail.html.look import Look, changes_look, is_block, may_hide, styled
from hamwise.mail.html.selectors import Matcher
from hamwise.mail.html.sheets import SHEETS, Rule, applies
from hamwise.mail.html.tags import Tag
from hamwise.mail.html.tree import BODY, Tree

_BROWSER_STYLES = {
    name: read_style(css, quirks=False)
    for elements, css in (
        (BLOCKS | names("body html legend optgroup option text"), "display:block"),
        (ROW_GROUPS | names("tr"), "display:table-row"),
        (CELLS, "display:table-cell"),
        (HEADINGS, "display:block;font-size:1.2em"),
        (names("table"), "display:table"),
        (names("small sub sup"), "font-size:smaller"),
        (names("big"), "font-size:larger"),
        (names("mark"), "color:black;background:#ff0"),
        (names("bdo"), "unicode-bidi:isolate-override"),
        (names("button select textarea"), "display:inline-block;font-size:13px;color:black;background:#eee"),
        (names("datalist dialog rp"), "display:none"),
    )
    for name in elements
}
_QUIRKY_TABLE = read_style("display:table;font-size:16px", quirks=False) | {"color": "body"}
_LINK = read_style("color:#00e", quirks=False)
_HAS_BACKGROUND = CELLS | ROW_GROUPS | names("body marquee table tr")
_STYLING = names("background bgcolor color dir hidden open popover size text")
_DECIDING = ("style", "class", "id", "bgcolor", "color", "size")
_RARE_STYLING = _STYLING.difference(_DECIDING)
_NO_RULES: tuple[list[Rule], list[Rule], list[Rule]] = ([], [], [])
_SVG_STYLING = names("display fill fill-opacity font-size opacity transform visibility")
_SVG = names("g svg text tspan")
_SVG_GEOMETRY = {
    "svg": (("width", "display:inline-block;overflow:hidden;max-width"), ("height", "max-height")),
    "text": (("x", "margin-left"), ("y", "margin-top")),
}
_FONT_SIZE = re.compile(r"\s*+[+-]?[0-9]")


# How an element looks, and the nearest block and link around its text, which may be itself.
Place = tuple[Look, int, int]


class _Form:
    """A tag with the rules that match it, and the look that it gets inside each look that it has met."""

    __slots__ = ("changes_look", "conditional", "is_block", "looks", "rules", "style", "variants")

    def __init__(self, name: str, style: Style, rules: list[Rule], conditional: list[Rule]) -> None:
        self.style = style
        self.is_block = is_block(name, style)
        self.changes_look = changes_look(name, style)
        self.looks: dict[Look, Look] = {}
        self.rules = rules  # all that may match, weakest first
        self.conditional = conditional  # those of them that depend on where the element stands
        self.variants: dict[tuple[bool, ...], _Form] = {}  # by which of those match


class Cascade:
    """Works out the `Place` of an element when it is first asked for. Many elements hold no text."""

    def __init__(self, tree: Tree, budget: Budget) -> None:
        self.content = ""  # the text that the sheets draw
        self.is_cut = False  # some rules were past the limit, and were not read
        self._tree = tree
        self._budget = budget
        self._matcher = Matcher(tree, budget)
        self._rules: dict[str, list[tuple[int, int, Rule]]] = {}  # by a key of the element that they style
        self._styles = STYLES[tree.quirks]
        self._paid_for: set[str] = set()
        self._forms: dict[Tag, _Form] = {}
        self._candidates: dict[frozenset[str], tuple[list[Rule], list[Rule], list[Rule]]] = {}
        self._alike: dict[tuple[object, ...], _Form] = {}
        # By element. The last is for the root's parent, which is number -1.
        self.places: list[Place | None] = [*[None] * len(tree.tags), (Look(), -1, -1)]
        self._read_sheets()

    def _read_sheets(self) -> None:
        tree = self._tree
        rules: list[Rule] = []
        for element in tree.sheets:
            tag = tree.tags[element]
            self._budget.spend_on_css(media := tag.attributes.get("media", ""))
            holds = applies(media) if media else True
            is_css = tag.attributes.get("type", "").lower() in ("", "text/css")
            if holds is False or not is_css or self._is_in_template(element):
                continue
            if self._budget.rules < 0:
                self.is_cut = True
                break
            self._budget.spend_on_css(tag.content)
            sheet = SHEETS[tree.quirks][tag.content]
            self._budget.rules -= sheet.blocks
            self.is_cut |= sheet.is_cut
            self.content += sheet.content and f" {sheet.content}"
            if holds:
                rules += sheet.rules
            else:
                rules += [Rule(selector._replace(certain=False), text) for selector, text in sheet.rules]
        if not rules:
            return
        # Most rules of a newsletter are for classes that it does not use.
        present = self._matcher.every_key()
        for order, rule in enumerate(rules):
            if rule.selector.keys <= present and self._styles[rule.declarations]:
                key = min(rule.selector.subject.keys, default="")  # an id or a class sorts before a name
                self._rules.setdefault(key, []).append((rule.selector.specificity, order, rule))

    def _is_in_template(self, element: int) -> bool:
        while element > BODY and self._tree.tags[element].name != "template":
            self._budget.spend(1)
            element = self._tree.parents[element]
        return element > BODY

    def place(self, element: int) -> Place:
        """Return the place of an element. It may raise `OutOfSteps`."""
        places, parents, tags, forms = self.places, self._tree.parents, self._tree.tags, self._forms
        unknown = []
        while not (place := places[element]):
            unknown.append(element)
            element = parents[element]
        look, block, link = place
        for element in reversed(unknown):
            tag = tags[element]
            form = forms.get(tag) or self._form(element)
            if form.conditional:
                form = self._variant(form, element)
            if form.changes_look or (form.is_block and (look.backwards or look.behind_blocks)):
                if look not in form.looks:
                    form.looks[look] = styled(look, tag.name, form.style, self._budget)
                look = form.looks[look]
            if form.is_block and not look.takes_no_room:
                block = element
            if tag.name == "a":
                link = element
            place = places[element] = look, block, link
        return place

    def _form(self, element: int) -> _Form:
        """Return the form that an element's tag has when none of the conditional rules match."""
        tag = self._tree.tags[element]
        attributes = tag.attributes
        # Tags that differ only in where they lead, or in their size, have the same form.
        alike: tuple[object, ...] = (tag.name, "href" in attributes, *map(attributes.get, _DECIDING))
        if tag.name in _SVG or not _RARE_STYLING.isdisjoint(attributes):
            alike = (tag,)
        if not (form := self._alike.get(alike)):
            rules, plain, conditional = self._rules_for(element) if self._rules else _NO_RULES
            form = self._alike[alike] = _Form(tag.name, self._style(tag, plain), rules, conditional)
        self._forms[tag] = form
        return form

    def _rules_for(self, element: int) -> tuple[list[Rule], list[Rule], list[Rule]]:
        """Return the rules that may match, weakest first: all, those that do, and the conditional ones."""
        keys = self._matcher.keys(element)
        if keys not in self._candidates:
            found = [entry for key in (*keys, "") for entry in self._rules.get(key, ())]
            self._budget.spend(len(found))
            found.sort(key=itemgetter(0, 1))
            rules = [rule for _, _, rule in found if rule.selector.subject.keys <= keys]
            conditional = list(filter(_is_conditional, rules))
            self._candidates[keys] = rules, list(filterfalse(_is_conditional, rules)), conditional
        return self._candidates[keys]

    def _variant(self, form: _Form, element: int) -> _Form:
        matches = self._matcher.matches
        matched = tuple([matches(rule.selector.subject, element) for rule in form.conditional])
        if True not in matched:
            return form
        if matched not in form.variants:
            tag, passed = self._tree.tags[element], set(map(id, compress(form.conditional, matched)))
            rules = [rule for rule in form.rules if id(rule) in passed or not _is_conditional(rule)]
            form.variants[matched] = _Form(tag.name, self._style(tag, rules), [], [])
        return form.variants[matched]

    def _style(self, tag: Tag, rules: list[Rule]) -> Style:
        name, attributes = tag.name, tag.attributes
        style = _QUIRKY_TABLE if name == "table" and self._tree.quirks else _BROWSER_STYLES.get(name, {})
        if name == "a" and "href" in attributes:
            link_colour = attribute_colour(self._tree.tags[BODY].attributes.get("link", "")[:128])
            style = {"color": link_colour} if link_colour else _LINK
        if not _STYLING.isdisjoint(attributes) or name in _SVG:
            style = style | _attribute_style(name, attributes, self._budget)
        if rules:
            style = style.copy()
            for selector, text in rules:
                declared = self._styles[text]
                self._budget.spend(1 + len(declared) // 20)
                if selector.certain:
                    style |= declared
                    continue
                self._budget.spend(50)
                if may_hide(declared):
                    style[UNKNOWN] = style[HAS_EFFECTS] = True
        if "style" in attributes:
            if (css := attributes["style"]) not in self._paid_for:
                self._budget.spend_on_css(css)
                self._paid_for.add(css)
            style = style | self._styles[css]
        if HAS_IMPORTANT in style or HAS_VARIABLES in style:
            self._budget.spend(len(style) // 4)
            style = style | {key[1:]: value for key, value in style.items() if key[0] == "!"}
        return style


def _is_conditional(rule: Rule) -> bool:
    return bool(rule.selector.subject.left or rule.selector.subject.tests)


def _attribute_style(name: str, attributes: dict[str, str], budget: Budget) -> Style:
    """Return the CSS that attributes such as `bgcolor` and `hidden` stand for."""
    style: Style = {}
    if name in _HAS_BACKGROUND:
        if "bgcolor" in attributes and (colour := attribute_colour(attributes["bgcolor"][:128])):
            style["background-color"] = colour
        if attributes.get("background"):
            style["background-image"] = "url()"
    if name in ("font", "body") and (
        colour := attribute_colour(attributes.get("color" if name == "font" else "text", "")[:128])
    ):
        style["color"] = colour
    if name == "font" and _FONT_SIZE.match(attributes.get("size", "")):
        style["font-size"] = "13px"  # the smallest of these sizes can still be read
    if _RARE_STYLING.isdisjoint(attributes) and name not in _SVG:
        return style
    if (direction := attributes.get("dir", "").lower()) in ("ltr", "rtl"):
        style["direction"] = direction
    if "open" in attributes and name in ("details", "dialog"):
        style |= {"display": "block", "open": True}
    if "hidden" in attributes or "popover" in attributes:
        style["display"] = "none"
    if name in _SVG:
        for key, meaning in _SVG_GEOMETRY.get(name, ()):
            if key in attributes:
                style |= read_style(f"{meaning}:{attributes[key][:20]}", quirks=True)
        for key in _SVG_STYLING.intersection(attributes):
            value = attributes[key].replace("none", "transparent") if key == "fill" else attributes[key]
            budget.spend_on_css(value)
            style |= read_style(f"{key.removeprefix('fill-').replace('fill', 'color')}:{value}", quirks=True)
    return style
