"""Nest a page's tags as a browser does, so that each piece of text has the ancestors that style it.

This follows the tree construction of the HTML standard where that decides which element holds a text:
implied and ignored end tags, content that is moved out of a table, and formatting that is reopened.
It does not handle framesets, or the order of text that is moved out of a table.
"""

import re
from bisect import bisect

from hamwise.mail.html.budget import Budget
from hamwise.mail.html.elements import (
    BLOCKS,
    CELLS,
    CLOSES,
    END_SCOPES,
    ENDS_FOREIGN,
    FITS,
    FOREIGN,
    FORMATTING,
    HAS_RULES,
    HEADINGS,
    PARAGRAPH_SCOPE,
    PLAIN_BLOCKS,
    ROWS,
    SCOPE,
    SPECIAL,
    TABLE_PARTS,
    TABLE_SCOPE,
    VOID,
)
from hamwise.mail.html.tags import RAW_TEXT, TAGS, Tag

ROOT, BODY = 0, 1  # the numbers of the `html` and `body` elements


_IMPLIED_GROUP = Tag("tbody>")
_DOCTYPE = re.compile(
    r"!doctype\s*+html\s*+(?:>|system|public\s*+(?![\"']-//(?:ietf|w3c//dtd (?:w3|html (?:3|4\.0 [ft]"
    r"|4\.01 [ft][^\"']*+.\s*+>)))))",
    re.I,
)
_MAX_DEPTH = 512  # Chromium's: a deeper element becomes a sibling of its parent
_MAX_PLAIN_DEPTH = 100  # deeper than this, each search of the open elements is counted
_MAX_REOPENED_COPIES = 3  # of one formatting tag, as in the standard


class Tree:
    """A page's elements and texts. An element is a number, in page order, into `tags` and `parents`."""

    def __init__(self, budget: Budget) -> None:
        self.tags = [TAGS["html>"], TAGS["body>"]]
        self.parents = [-1, ROOT]
        self.texts: list[tuple[int, str, int]] = []  # its element, the text, and the elements before it
        self.sheets: list[int] = []  # the `style` elements
        self.quirks = True  # the page has no modern doctype, so browsers follow some older rules
        self._budget = budget
        self._open = [ROOT, BODY]
        self._names = ["html", "body"]  # of the open elements
        self._reopen: list[Tag] = []  # formatting that the end of a block cut short
        self._reopen_after: dict[int, list[Tag]] = {}  # the same, set aside until a cell ends
        self._foreign = False  # an `svg` or `math` has been opened

    def build(self, tags: list[Tag], texts: list[str]) -> None:
        """Add the tags, and the texts before, between and after them. It may raise `OutOfSteps`."""
        for tag, before in zip(tags, texts, strict=False):
            if tag.name or before.strip() or tag.content[:8].lower() == "!doctype":
                self.quirks = bool(before.strip()) or not _DOCTYPE.match(tag.content)
                break
        self._text(texts[0])
        elements, parents, opened, open_names = self.tags, self.parents, self._open, self._names
        reopen, set_aside, add_text = self._reopen, self._reopen_after, self.texts.append
        current, is_plain = "body", True
        # The common cases are handled in this loop, which spares each of them a call.
        for tag, text in zip(tags, texts[1:], strict=True):
            name = tag.name
            if current == "table" and name == "tr" and is_plain and tag.is_start:
                self._add(_IMPLIED_GROUP, opened[-1])
                current = "tbody"
            if is_plain and not tag.is_start:
                if name == current != "body":
                    del opened[-1], open_names[-1]
                elif name:
                    self._end(tag)
                    is_plain = False
            elif is_plain and (
                name in FITS.get(current, ())
                or (
                    current not in ROWS
                    and (
                        name not in HAS_RULES
                        or (name in PLAIN_BLOCKS and "p" not in open_names)
                        or (name == "a" and "a" not in open_names)
                    )
                )
            ):
                parents.append(opened[-1])
                if name not in VOID:
                    opened.append(len(elements))
                    open_names.append(name)
                    is_plain = len(opened) <= _MAX_PLAIN_DEPTH
                elements.append(tag)
            else:
                self._start(tag) if tag.is_start else self._end(tag)
                is_plain = False
            if not is_plain:
                if text and (open_names[-1] not in ROWS or not text.isspace()):
                    self._text(text)
                is_plain = not (reopen or set_aside or self._foreign or len(opened) > _MAX_PLAIN_DEPTH)
                current = open_names[-1]
            elif (current := open_names[-1]) not in ROWS:
                if text:
                    add_text((opened[-1], text, len(elements)))
            elif text and not text.isspace():
                self._text(text)

    def _text(self, text: str) -> None:
        if text:
            self._reopen_formatting()
            self.texts.append((self._parent(), text, len(self.tags)))

    def _start(self, tag: Tag) -> None:
        name, open_names = tag.name, self._names
        if self._foreign and (outermost := self._foreign_root()):
            if name not in ENDS_FOREIGN:
                self._add(tag, self._open[-1], keep_open=not tag.self_closing)
                return
            self._close(outermost)
        if name in TABLE_PARTS:
            self._start_table_part(tag)
            return
        if name in ("html", "body"):
            self._add_attributes(ROOT if name == "html" else BODY, tag)
            return
        if name == "head" or (name == "form" and self._find(("form",), ("body",))):
            return
        if name in CLOSES:
            self._close(self._find(*CLOSES[name]))
        elif name == "a":
            self._end_formatting("a")
        if name in BLOCKS or (name == "table" and not self.quirks):
            self._close(self._find(("p",), PARAGRAPH_SCOPE))
            if name in HEADINGS and open_names[-1] in HEADINGS:
                self._close(len(open_names) - 1)
        elif self._reopen and name != "table" and name not in RAW_TEXT:
            self._reopen_formatting()
        is_foreign = name in FOREIGN
        self._foreign |= is_foreign
        is_empty = name in VOID or (
            tag.self_closing if is_foreign else name == "form" and open_names[-1] in ROWS
        )
        self._add(tag, self._parent(), keep_open=not is_empty)

    def _start_table_part(self, tag: Tag) -> None:
        name, open_names = tag.name, self._names
        if not (table := self._find(("table",), TABLE_SCOPE)):
            return
        depth = table + 1
        # A cell needs a row, and a row needs a group. Each is kept if it is open, and implied if not.
        for needed in ("tbody", "tr") if name in ("td", "th") else ("tbody",) if name == "tr" else ():
            if depth == len(open_names) or open_names[depth] not in ROWS:
                self._close(depth)
                self._add(TAGS[needed + ">"], self._open[-1])
            depth += 1
        self._close(depth)
        self._add(tag, self._open[-1], keep_open=not name.startswith("col"))
        if name in CELLS and self._reopen:
            self._reopen_after[self._open[-1]] = self._reopen.copy()
            self._reopen.clear()

    def _end(self, tag: Tag) -> None:
        name = tag.name
        if name in FORMATTING:
            self._end_formatting(name)
        elif name == "br":
            self._start(TAGS["br>"])
        elif name in ("", "body", "html"):
            if tag.content.startswith("![CDATA[") and self._foreign and self._foreign_root():
                self._text(tag.content[8:].removesuffix("]]>"))
        elif depth := self._find(HEADINGS if name in HEADINGS else (name,), END_SCOPES.get(name, SPECIAL)):
            if name == "form":  # what is open inside a form stays open
                del self._open[depth], self._names[depth]
            else:
                self._close(depth)
        elif name == "p":
            self._add(TAGS["p>"], self._parent(), keep_open=False)

    def _end_formatting(self, name: str) -> None:
        """Close a `b`, `font` or the like. Blocks that were opened inside it go on outside it."""
        self._budget.spend(len(self._reopen))
        for at in reversed(range(len(self._reopen))):
            if self._reopen[at].name == name:
                del self._reopen[at]
                return
        if not (depth := self._find((name,), SCOPE)):
            return
        formatting, *inside = self._open[depth:]
        del self._open[depth:], self._names[depth:]
        self._budget.spend(5 * len(inside))
        for element in inside:
            tag = self.tags[element]
            if tag.name in FORMATTING:
                self._reopen.append(tag)
            elif tag.name in SPECIAL:
                self._reopen_formatting()
                self._move_block(element, self.tags[formatting])

    def _move_block(self, block: int, formatting: Tag) -> None:
        """Move a block to the current element. What it held so far keeps a copy of `formatting`."""
        self.parents[block] = self._parent()
        self._open.append(block)
        self._names.append(self.tags[block].name)
        copy = len(self.tags)
        first_text = bisect(self.texts, block, key=lambda text: text[2])
        self._budget.spend(copy - block + len(self.texts) - first_text)
        self.parents[block:] = [copy if parent == block else parent for parent in self.parents[block:]]
        self.texts[first_text:] = [
            (copy if element == block else element, *rest)  # type: ignore[misc]
            for element, *rest in self.texts[first_text:]
        ]
        self._add(formatting, block, keep_open=False)

    def _add(self, tag: Tag, parent: int, *, keep_open: bool = True) -> None:
        element = len(self.tags)
        if len(self._open) > _MAX_DEPTH:
            parent = self._open[_MAX_DEPTH - 1]
        self.tags.append(tag)
        self.parents.append(parent)
        if keep_open:
            self._open.append(element)
            self._names.append(tag.name)
        if tag.name == "style":
            self.sheets.append(element)
        elif tag.content:
            self.texts.append((element, tag.content, element + 1))

    def _add_attributes(self, element: int, tag: Tag) -> None:
        """Add the attributes of a second `html` or `body` tag to the first."""
        earlier = self.tags[element].attributes
        self._budget.spend(len(earlier) // 10)
        self.tags[element] = Tag(tag.name + ">")
        self.tags[element].attributes = tag.attributes | earlier

    def _parent(self) -> int:
        """Return the element that takes new content. What stands between cells goes outside the table."""
        if self._names[-1] in ROWS:
            return self.parents[self._open[self._find(("table",), ("body",))]]
        return self._open[-1]

    def _find(self, wanted: frozenset[str] | tuple[str], scope: frozenset[str] | tuple[str]) -> int:
        """Return the depth of the nearest open element in `wanted`, or 0 if one in `scope` is nearer."""
        open_names = self._names
        depth = top = len(open_names) - 1
        while open_names[depth] not in wanted and open_names[depth] not in scope:
            depth -= 1
        if top - depth > 8:  # a short search costs less than counting it
            self._budget.spend((top - depth) // 4)
        return depth if open_names[depth] in wanted else 0

    def _foreign_root(self) -> int:
        """Return the depth of the `svg` or `math` whose rules apply to the next tag, or 0."""
        return self._find(FOREIGN, SCOPE)

    def _close(self, depth: int) -> None:
        """Close the open element at `depth` and all inside it. A depth of 0 closes nothing."""
        while depth and len(self._open) > depth:
            element, name = self._open.pop(), self._names.pop()
            if name in FORMATTING:
                self._budget.spend(len(self._reopen) // 10)
                if self._reopen.count(self.tags[element]) < _MAX_REOPENED_COPIES:
                    self._reopen.insert(0, self.tags[element])
            elif name in SCOPE and name != "table":
                self._reopen[:] = self._reopen_after.pop(element, ())

    def _reopen_formatting(self) -> None:
        self._budget.spend(10 * len(self._reopen))
        for tag in self._reopen:
            self._add(tag, self._parent())
        self._reopen.clear()
