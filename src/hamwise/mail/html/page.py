"""Read an HTML or SVG part as its reader sees it: the text that is drawn, the rest, and the links.

Text is *shown* when it is drawn on a laptop's screen with scripts off and nothing loaded from the network.
All other text is kept apart, whether it is surely *hidden* or only *doubtful*, and the default engine lets
it count only towards spam. So a mistake here cannot hide spam, and whatever is doubted cannot pad it.
The same goes for links, pictures and markup, and for what is quoted: see `authors`.

Nothing is laid out, so these pass as shown, though a reader may not see them:

- text that is covered by another element or by its own lines, or lies on a picture of its own colour;
- text that is moved out of a clipping box, or off its background, by a spacer, a float or a small offset;
- text in a web font whose letters are blank or swapped, or under a style sheet that is not in the message.

These are not read: `alt` text, the values of form inputs, `content: attr()`, `srcdoc` frames, and letters
that are put in another order by floats, flex boxes or positioning. Comments that only Outlook reads are
comments. `benchmarks/visibility.py` compares the result with Chromium.
"""

import math
import re
from collections.abc import Iterable
from itertools import takewhile
from typing import NamedTuple

from hamwise.limits import MAX_TOKEN_CHARS
from hamwise.mail.bidi import END_OF_OVERRIDE, OVERRIDE, in_reading_order
from hamwise.mail.html.authors import Authors
from hamwise.mail.html.budget import Budget, OutOfSteps
from hamwise.mail.html.cache import TextCache
from hamwise.mail.html.cascade import Cascade
from hamwise.mail.html.elements import names
from hamwise.mail.html.look import DOUBTFUL, NOT_TEXT, Look
from hamwise.mail.html.tags import Tag, decode_entities, split
from hamwise.mail.html.tree import BODY, ROOT, Tree

_BREAKS = names("br button hr img input select textarea")  # these part words, though they are no blocks
_HEAD = names("base link meta script style title")
_OPENING = _HEAD | {"html", "head", "body", ""}  # the tags before a page's content
_ADDRESSES = {
    "a": ("href", "xlink:href"),
    "area": ("href",),
    "form": ("action",),
    "button": ("formaction",),
    "input": ("formaction",),
}
_REFRESH = re.compile(r"""[\d.\s]*+[;,]?\s*+(?:url\s*+=\s*+)?['"]?([^'"]*+)""", re.I)
_HAS_SITE = re.compile(r"\s*+(?:[a-zA-Z][\w+.-]*+:|[/\\]{2}|#|$)")  # or needs none
_BARE = names("script style template title")  # their attributes are no part of `Page.markup`
_UNSURE = names("link script template")  # those that `_is_beyond_reading` has to look at
_LINE_CHARS = 150  # most of a line across the screen
_ANY_TAG = re.compile(r"<[^<>]*+>")
_MAX_LINK_TEXTS, _MAX_LINK_CHARS = 20, 200  # enough of a link's text to name a site


class Link(NamedTuple):
    """Where a link leads, and the text that it shows."""

    url: str
    text: str


class Page(NamedTuple):
    """What was read of one part. The first five are of the message itself."""

    text: str
    links: list[Link]
    images: list[str]
    markup: list[str]  # `tag` and `tag.attribute`, each once
    elements: int
    hidden: dict[str, str]  # the text that is not shown, by the reason, which is one of those in `html.look`
    hidden_links: list[Link]
    quoted: str
    quoted_links: list[Link]
    banner: str
    limits: list[str]  # those that were reached: "tags" or "styles"
    backwards: bool  # some of the text was stored backwards


def read_page(html: str, budget: Budget | None = None) -> Page:
    """Read a page. The pages of one message share a `budget`; text that is past it is doubtful."""
    budget = budget or Budget()
    tags, texts, rest = split(html.replace("\0", ""), budget.tags)
    budget.tags -= len(tags)
    distinct = [tag for tag in dict.fromkeys(tags) if tag.is_start]
    tree = Tree(budget)
    reader = _TextReader(tree)
    authors = Authors(tree, (), [], [])
    own, quoted = {ROOT, BODY}, set[int]()
    try:
        tree.build(tags, texts)
        cascade = Cascade(tree, budget)
        reader.read(cascade, budget)
        if cascade.is_cut or any(_is_beyond_reading(tag) for tag in distinct if tag.name in _UNSURE):
            reader.hidden.setdefault(DOUBTFUL, []).extend(reader.shown)
        else:
            # The texts are decoded together, which is quick, but an entity cannot span two of them.
            pieces = decode_entities("\0".join(reader.shown)).split("\0") if reader.shown else []
            found = Authors(tree, distinct, pieces, reader.owners)
            authors, (own, quoted) = found, found.elements(cascade)
    except OutOfSteps:
        reader = _TextReader(tree)
        reader.hidden[DOUBTFUL] = [" ".join(texts)]
    if rest:
        reader.hidden.setdefault(DOUBTFUL, []).append(" " + _ANY_TAG.sub(" ", rest))
    reader.hidden.pop(NOT_TEXT, None)
    text = "".join(authors.texts["own"])
    read = in_reading_order(text.replace(END_OF_OVERRIDE + OVERRIDE, "")) if OVERRIDE in text else text
    own_tags = dict.fromkeys(map(tree.tags.__getitem__, sorted(own)[BODY + 1 :]))
    opening = [tag for tag in takewhile(_is_opening, tags) if tag.is_start]
    links = _links(tree, distinct, reader.link_texts)
    return Page(
        read,
        [link for element, link in links if element in own],
        [tag.attributes["src"] for tag in own_tags if tag.name == "img" and "src" in tag.attributes],
        _markup([*opening, *filter(set(distinct).__contains__, own_tags)]),  # without implied elements
        len(own),
        {how: decode_entities("".join(pieces)) for how, pieces in reader.hidden.items()},
        [link for element, link in links if element not in own and element not in quoted],
        "".join(authors.texts["quoted"]),
        [link for element, link in links if element in quoted],
        "".join(authors.texts["banner"]),
        ["tags"] * bool(rest) + ["styles"] * (budget.rules < 0 or budget.steps < 0),
        read is not text and read != text.replace(OVERRIDE, ""),
    )


class _TextReader:
    """Sorts a page's texts into shown and hidden, with a line break wherever words are parted."""

    def __init__(self, tree: Tree) -> None:
        self.shown: list[str] = []
        self.owners: list[int] = []  # the element that holds each of those
        self.hidden: dict[str, list[str]] = {}
        self.link_texts: dict[int, list[str]] = {}
        self._tree = tree
        self._used_room: dict[int, float] = {}

    def read(self, cascade: Cascade, budget: Budget) -> None:
        shown, owners, places = self.shown, self.owners, cascade.places
        last_block, last_count, in_word = BODY, 0, False
        for element, text, count in self._tree.texts:
            is_space = text.isspace()
            if is_space and not in_word:
                continue
            look, block, link = places[element] or cascade.place(element)
            hiding = look.hiding
            if look.room < math.inf and not hiding:
                text = self._clip(element, text, range(last_count, count), cascade, budget)
            if hiding:
                if not is_space:
                    self.hidden.setdefault(hiding, []).append(text + " ")
                if not _takes_room(look):
                    continue
                text = " "
            if block != last_block or (
                in_word and count > last_count and self._has_break(last_count, count, cascade)
            ):
                shown.append("\n")
                owners.append(element)
            shown.append(OVERRIDE + text + END_OF_OVERRIDE if look.backwards else text)
            owners.append(element)
            if link >= 0:
                self.link_texts.setdefault(link, []).append(text)
            last_block, last_count, in_word = block, count, not text[-1:].isspace()
        if cascade.content:
            self.hidden.setdefault(DOUBTFUL, []).append(cascade.content)

    def _has_break(self, first: int, end: int, cascade: Cascade) -> bool:
        """Return whether one of these elements, which stand between two texts, parts the words."""
        for element in range(first, end):
            look, block, _ = cascade.place(element)
            if block == element or (self._tree.tags[element].name in _BREAKS and not look.takes_no_room):
                return True
        return False

    def _clip(self, element: int, text: str, since: range, cascade: Cascade, budget: Budget) -> str:
        """Return as much of the text as still fits in the box that clips it. The rest is doubtful.

        `since` are the elements after the text before. Each `br` among them uses up a line.
        """
        parents, room = self._tree.parents, cascade.place(element)[0].room
        while cascade.place(parents[element])[0].room == room:
            budget.spend(1)
            element = parents[element]
        budget.spend(len(since))
        breaks = sum(other > element and self._tree.tags[other].name == "br" for other in since)
        used = self._used_room.get(element, 0) + breaks * _LINE_CHARS
        words = text.split()
        self._used_room[element] = used + len(decode_entities(" ".join(words)))
        if self._used_room[element] <= room:
            return text
        fitting = " ".join(words)[: max(0, int(room - used))].count(" ")
        self.hidden.setdefault(DOUBTFUL, []).append(" ".join(["", *words[fitting:], ""]))
        return " ".join(["", *words[:fitting], ""])


def _is_beyond_reading(tag: Tag) -> bool:
    """Return whether a tag may hide any of the page, in a way that is not worked out."""
    if tag.name == "script":  # a script within a comment within a script swallows the next end tag
        return "<script" in tag.content.partition("<!--")[2].lower()
    is_sheet = "stylesheet" in tag.attributes.get("rel", "").lower()
    return "shadowrootmode" in tag.attributes or (
        is_sheet and "data:" in tag.attributes.get("href", "").lower()
    )


def _takes_room(look: Look) -> bool:
    """Return whether text that is not shown still leaves a gap, as white on white does."""
    return not look.gone and look.size * look.scale >= 4


def _is_opening(tag: Tag) -> bool:
    return tag.name in _OPENING


def _links(tree: Tree, distinct: list[Tag], texts: dict[int, list[str]]) -> list[tuple[int, Link]]:
    """Return the page's links in order, each with its element. A form and a redirection are links too."""
    urls = {
        tag: tag.attributes[name]
        for tag in distinct
        if tag.name in _ADDRESSES
        for name in reversed(_ADDRESSES[tag.name])
        if name in tag.attributes
    }
    urls |= _refresh(tag for tag in distinct if tag.name == "meta")
    if base := next((tag.attributes.get("href") for tag in distinct if tag.name == "base"), None):
        urls = {tag: url if _HAS_SITE.match(url) else f"{base[:2000]}/{url}" for tag, url in urls.items()}
    links = []
    for element in [at for at, tag in enumerate(tree.tags) if tag in urls] if urls else ():
        text = "".join(texts[element][:_MAX_LINK_TEXTS]).strip()[:_MAX_LINK_CHARS] if element in texts else ""
        text = decode_entities(text).strip() if "&" in text else text
        links.append((element, Link(urls[tree.tags[element]], text)))
    return links


def _refresh(metas: Iterable[Tag]) -> dict[Tag, str]:
    """Find the tag that sends the reader on to another page, and that page. Only the first is followed."""
    for tag in metas:
        is_refresh = tag.attributes.get("http-equiv", "").lower() == "refresh"
        if is_refresh and (found := _REFRESH.match(tag.attributes.get("content", ""))) and found[1]:
            return {tag: found[1]}
    return {}


def _markup(distinct: list[Tag]) -> list[str]:
    """Return `tag` and `tag.attribute` for these tags, after the elements that every page has."""
    has_head = any(tag.name in _HEAD for tag in distinct[:3])
    found = dict.fromkeys(("html", "head", "body") if has_head else ("html", "body"))
    for form in dict.fromkeys([(tag.name, *tag.attributes) for tag in distinct]):
        if len(form) == 1 or form[0] in _BARE:
            found[form[0]] = None
        else:
            found |= _MARKUP[" ".join(form)]
    return list(found)


def _form_markup(form: str) -> dict[str, None]:
    name, *attributes = form.split(" ")
    name = name[:MAX_TOKEN_CHARS]
    return dict.fromkeys([name, *[f"{name}.{attribute}" for attribute in attributes]])


_MARKUP = TextCache(_form_markup, 100_000)
