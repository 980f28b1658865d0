"""Tokens for a message's body. Those of the message itself are kept apart from those of all the rest.

The rest is what is hidden, attached or quoted. A sender can put anything there at no cost, so it never
counts towards ham (`engines/unseen_words.py`). Of it, the message's own tokens say only that it is there.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import filterfalse, islice
from typing import TYPE_CHECKING, NamedTuple

from hamwise.limits import MAX_LINKS
from hamwise.mail.banners import is_banner_word
from hamwise.mail.html.budget import Budget
from hamwise.mail.mime import Part
from hamwise.mail.own_text import by_author
from hamwise.tokens.links import IN_TEXT, image_token, link_tokens, split_links
from hamwise.tokens.words import marks, power_of_two_below, words

if TYPE_CHECKING:
    from hamwise.mail.html.page import Page

_PAGE_TYPES = ("text/html", "image/svg+xml")
_MAX_MARKUP = 100  # `html:` tokens for one page, so that its markup cannot outnumber its words
_MAX_ANCHOR_WORDS = 40  # `anchor:` tokens for one page, which are the words of its links
_MAX_FILE_TOKENS = 4  # the types and extensions of two attachments; more could be added as padding
_SAMPLE_CHARS = 3000  # of a text: enough to tell how much it hides, or whether it says the same as another
_PREVIEW_WORDS = 30  # newsletters hide a line this long for the inbox's preview; padding takes more
_MAX_WORDS_BESIDE_QUOTES = 40  # beside more, a quotation is neither weighed nor learned
# The base64 of an encrypted text, a signature or a key (RFC 4880, section 6.2), which holds no words.
_ARMOUR = r"(?m)^[> ]*+[A-Za-z0-9+/]{40,}+={0,2}\s*?$(?>\n[> ]*+[A-Za-z0-9+/=]++[ \t]*+$)*+"

_Links = Iterable[tuple[str, str]]  # where each leads, and the text that it shows


class Body(NamedTuple):
    structure: list[str]  # tokens for parts, links, markup, hiding and limits
    text: list[str]  # tokens for the words and punctuation
    unseen: tuple[list[str], list[str], list[str]]  # the tokens of what is hidden, attached and quoted
    pages: "list[Page]"  # the message's own


class _Texts:
    """The text, links and pages of some parts, by whose they are."""

    def __init__(self, parts: list[Part], budget: Budget) -> None:
        self.pages: list[Page] = []
        own, quoted, banners = [], [], []
        for part in parts:
            if part.type in _PAGE_TYPES:
                from hamwise.mail.html.page import read_page  # plain mail is spared this import

                self.pages.append(page := read_page(part.text, budget))
                texts = page.text, page.quoted, page.banner
            else:
                found = by_author(part.text)
                texts = found["own"], found["quoted"], found["banner"]
            own.append(texts[0])
            quoted.append(texts[1])
            banners.append(texts[2])
        self.own, self.quoted, self.banner = "\n".join(own), "\n".join(quoted), "\n".join(banners)
        self.links = [link for page in self.pages for link in page.links]
        self.quoted_links = [link for page in self.pages for link in page.quoted_links]
        self.hidden_links = [link for page in self.pages for link in page.hidden_links]
        # Doubtful text sorts first, as it is likelier to be seen than what is surely hidden.
        hidden = sorted(
            [(how != "doubtful", text) for page in self.pages for how, text in page.hidden.items()]
        )
        self.hidden = " ".join([text for _, text in hidden])

    def is_blank(self) -> bool:
        has_text = self.own.strip() or self.quoted.strip() or self.hidden
        return not (has_text or self.links or any(page.images for page in self.pages))


def shown_text(parts: list[Part]) -> "tuple[str, list[Page]]":
    """Return the text that was read of these parts, the message's own first, and its own HTML pages."""
    own, *others = _read(parts)
    return "\n".join([text for each in (own, *others) for text in (each.own, each.quoted)]), own.pages


def read_body(parts: list[Part], home: str) -> Body:
    """Read a message's parts. `home` is the sender's site."""
    own, attached, forwarded = _read(parts)
    files = list(dict.fromkeys(_part_tokens(p for p in parts if p.listed and p.role == "attached")))
    files.sort(key="attachment:double-extension".__ne__)
    structure = [
        *_part_tokens(p for p in parts if p.listed and p.role != "attached"),
        *files[:_MAX_FILE_TOKENS],
    ]
    structure += [token for page in own.pages for token in _page_tokens(page)]
    text, link_clues = _prose_and_link_tokens(own.own, own.links, home)
    structure += link_clues
    found = words(text)
    structure.append(f"text:words:{power_of_two_below(len(found))}+")
    if own.pages and _alternative_differs(parts, found):
        structure.append("hidden:alternative")
    hidden = _tokens(own.hidden, own.hidden_links, home)
    # A banner's usual words are no evidence, but a sender might dress a lure as one.
    hidden += filterfalse(is_banner_word, words(IN_TEXT.sub(" ", own.banner))) if own.banner.strip() else ()
    quoted = []
    if len(found) <= _MAX_WORDS_BESIDE_QUOTES:
        quoted = _tokens(own.quoted, own.quoted_links, home) + _all_tokens(forwarded, home)
    unseen = hidden, files[_MAX_FILE_TOKENS:] + _all_tokens(attached, home), quoted
    return Body(structure, found + marks(text), unseen, own.pages)


def _read(parts: list[Part]) -> tuple[_Texts, _Texts, _Texts]:
    """Read the message's own parts, its attachments and attached messages. The first get the budget first."""
    budget = Budget()
    own = _Texts([part for part in parts if part.role == "own" and part.text], budget)
    attached = [part for part in parts if part.role == "attached" and part.text]
    if own.pages and own.is_blank():  # some programs then show the plain alternative
        own.own = _Texts(_plain_alternatives(parts), budget).own
    forwarded = [part for part in parts if part.role == "forwarded" and part.text]
    return (
        own,
        _Texts(attached, budget) if attached else _NOTHING,
        _Texts(forwarded, budget) if forwarded else _NOTHING,
    )


_NOTHING = _Texts([], Budget())


def _prose_and_link_tokens(text: str, links: _Links, home: str) -> tuple[str, list[str]]:
    """Return a text without its links and armour, and the tokens for those links and for `links`."""
    if "-----BEGIN " in text:
        text = re.sub(_ARMOUR, "", text)
    text, urls = split_links(text)
    distinct = dict.fromkeys([*links, *[(url, "") for url in urls]])
    tokens = ["limit:links"] * (len(distinct) > MAX_LINKS)
    for url, shown in islice(distinct, MAX_LINKS):
        tokens += link_tokens(url, shown, home)
    return text, tokens


def _tokens(text: str, links: _Links, home: str) -> list[str]:
    if not (links or text.strip()):
        return []
    text, tokens = _prose_and_link_tokens(text, links, home)
    return tokens + words(text)


def _all_tokens(texts: _Texts, home: str) -> list[str]:
    """Return the tokens for all that an attachment shows or hides."""
    if texts is _NOTHING:
        return []
    links = texts.links + texts.quoted_links + texts.hidden_links
    tokens = _tokens(f"{texts.own}\n{texts.quoted}\n{texts.hidden}", links, home)
    return tokens + [token for page in texts.pages for token in _page_tokens(page)]


def _part_tokens(parts: Iterable[Part]) -> Iterator[str]:
    """Yield a token for the type of each part, and for the extension of each attachment."""
    for part in parts:
        if part.type != "text/plain":
            yield "part:" + part.type
        if "." in part.filename:
            stem, _, extension = part.filename.lower().rpartition(".")
            yield "attachment:" + "".join(extension.split())[:12]
            if stem.endswith((".pdf", ".doc", ".docx", ".xls", ".xlsx", ".jpg", ".png", ".txt")):
                yield "attachment:double-extension"


def _page_tokens(page: "Page") -> list[str]:
    """Return the tokens for a page's markup, images, link texts and ways of hiding."""
    tokens = ["html:" + markup for markup in page.markup[:_MAX_MARKUP]]
    images = list(dict.fromkeys(page.images))
    tokens += map(image_token, images[:MAX_LINKS])
    if len(images) > MAX_LINKS:
        tokens.append("limit:links")
    tokens += ["limit:" + limit for limit in page.limits]
    if page.backwards:
        tokens.append("text:disguised")
    anchors = " ".join([link.text[:60] for link in page.links if link.text and not IN_TEXT.match(link.text)])
    tokens += ["anchor:" + word for word in words(anchors)[:_MAX_ANCHOR_WORDS]]
    for how, text in page.hidden.items():
        if count := len(words(text[:_SAMPLE_CHARS])):
            tokens += ("hidden:" + how, "hidden:much" if count > _PREVIEW_WORDS else "hidden:little")
    return tokens


def _plain_alternatives(parts: list[Part]) -> list[Part]:
    return [part for part in parts if part.role == "spare" and part.type == "text/plain" and part.listed]


def _alternative_differs(parts: list[Part], shown: list[str]) -> bool:
    """Return whether most words of a plain alternative that is passed over are not among those shown."""
    plain = " ".join([by_author(part.text[:_SAMPLE_CHARS])["own"] for part in _plain_alternatives(parts)])
    other = set(words(IN_TEXT.sub(" ", plain[:_SAMPLE_CHARS]))) if plain else set()
    return len(other.difference(shown)) > max(2, len(other) // 2)
