"""Work out which of a page's shown texts, and which of its elements, are the message's own.

An element belongs to whatever it helps to draw. One that holds no shown text and no picture is nobody's,
so markup that the reader cannot see, however it was hidden, is no part of the message.
"""

from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate, compress

from hamwise.mail.html.cascade import Cascade
from hamwise.mail.html.elements import names
from hamwise.mail.html.look import is_drawn
from hamwise.mail.html.tags import Tag
from hamwise.mail.html.tree import BODY, ROOT, Tree
from hamwise.mail.own_text import Author, stretches

_DRAWN = names("area embed image img input object select")  # these show something without any text
_EMPTY = names("base br hr link meta script style title wbr")  # these belong to the element that holds them
_LEAVES = _DRAWN | _EMPTY
_QUOTE_CLASSES = ("gmail_quote", "yahoo_quoted", "protonmail_quote")
_QUOTE_MARK = "\n>\n"  # stands in for a quoted element, so that the line which introduces it is found


class Authors:
    """The texts of a page by their author, and the elements that draw the message's own and the quoted."""

    def __init__(self, tree: Tree, distinct: Iterable[Tag], pieces: list[str], owners: list[int]) -> None:
        """`pieces` are the shown texts in order, and `owners` the element that holds each."""
        self._tree = tree
        self.texts: dict[Author, list[str]] = {"own": [], "quoted": [], "banner": []}
        self._holders: dict[Author, list[int]] = {"own": [], "quoted": [], "banner": []}
        self._in_quotes: set[int] = set()
        self._quoted_from = len(tree.tags)  # all elements from this one on follow a copied header
        if quoting := set(filter(_may_quote, distinct)):
            pieces = self._without_quoted_elements(quoting, pieces, owners)
        self._share_out(pieces, owners)

    def elements(self, cascade: Cascade) -> tuple[set[int], set[int]]:
        """Return the message's own elements, and the quoted ones. It may raise `OutOfSteps`."""
        tags, parents = self._tree.tags, self._tree.parents
        own, quoted, empty = set(self._holders["own"]), set(self._holders["quoted"]), []
        specks = 0
        for element in [at for at, tag in enumerate(tags) if tag.name in _LEAVES]:
            tag = tags[element]
            if tag.name in _EMPTY:
                empty.append(element)
            elif is_drawn(cascade.place(element)[0]):
                if _is_speck(tag) and (specks := specks + 1) > 1:
                    continue  # one is a tracking pixel, which is evidence; more could be padding
                is_quoted = element >= self._quoted_from or element in self._in_quotes
                (quoted if is_quoted else own).add(element)
        own = _with_ancestors(own, parents)
        own.update([each for each in empty if parents[each] in own and each < self._quoted_from])
        return own, _with_ancestors(quoted, parents) - own

    def _without_quoted_elements(self, quoting: set[Tag], pieces: list[str], owners: list[int]) -> list[str]:
        """Take out the text in elements that mark a quotation. A bare `blockquote` must be introduced."""
        tags = self._tree.tags
        outermost: dict[int, int] = {}
        for element, parent in enumerate(self._tree.parents):
            if parent in outermost or tags[element] in quoting:
                outermost[element] = outermost.get(parent, element)
        is_quote: dict[int, bool] = {}
        kept, before = [], ""
        for piece, owner in zip(pieces, owners, strict=True):
            if (outer := outermost.get(owner)) and outer not in is_quote:
                is_quote[outer] = before.endswith(":") or _is_marked_as_quote(tags[outer])
            if outer and is_quote[outer]:
                self.texts["quoted"].append(piece)
                self._holders["quoted"].append(owner)
                kept.append(_QUOTE_MARK)
            else:
                kept.append(piece)
                before = piece.rstrip() or before
        self._in_quotes = {element for element, outer in outermost.items() if is_quote.get(outer)}
        return kept

    def _share_out(self, pieces: list[str], owners: list[int]) -> None:
        text = "".join(pieces)
        ends = list(accumulate(map(len, pieces)))
        start, text_end = 0, len(text.rstrip())
        for author, end in stretches(text):
            if end <= start:
                continue
            self.texts[author].append(f"\n{text[start:end]}" if self.texts[author] else text[start:end])
            if stripped := len(text[start:end].strip()):
                lead = end - len(text[start:end].lstrip())
                first, last = bisect_right(ends, lead), bisect_right(ends, lead + stripped - 1) + 1
                self._holders[author] += compress(owners[first:last], map(str.strip, pieces[first:last]))
                if author == "quoted" and end >= text_end and pieces[last - 1] != _QUOTE_MARK:
                    self._quoted_from = max(owners[first], BODY + 1)
            start = end


def _with_ancestors(elements: set[int], parents: list[int]) -> set[int]:
    found = {ROOT, BODY}
    for element in elements:
        while element not in found:
            found.add(element)
            element = parents[element]
    return found


def _may_quote(tag: Tag) -> bool:
    return tag.name == "blockquote" or (
        tag.name == "div" and "yahoo_quoted" in tag.attributes.get("class", "")
    )


def _is_marked_as_quote(tag: Tag) -> bool:
    attributes = tag.attributes
    return "type" in attributes or any(map(attributes.get("class", "").__contains__, _QUOTE_CLASSES))


def _is_speck(tag: Tag) -> bool:
    """Whether a picture is too small to see."""
    return tag.attributes.get("width") in ("0", "1") or tag.attributes.get("height") in ("0", "1")
