"""Tokens for a message's body: the words that a reader sees, its links and markup, and what is hidden."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from hamwise.limits import MAX_LINKS
from hamwise.mail.html.budget import Budget
from hamwise.mail.mime import Part
from hamwise.tokens.links import IN_TEXT, image_token, link_tokens, split_links
from hamwise.tokens.words import marks, power_of_two_below, words

if TYPE_CHECKING:
    from hamwise.mail.html.page import Page

_PAGE_TYPES = ("text/html", "image/svg+xml")
# All of these are judgements.
_MAX_MARKUP = 100  # `html:` tokens for one page
_MAX_ANCHOR_WORDS = 40  # `anchor:` tokens for one page, which are the words of its links
_SAMPLE_CHARS = 3000  # of a text: enough to tell how much it hides, or whether it says the same as another
_PREVIEW_WORDS = 30  # newsletters hide a line this long for the inbox's preview; padding takes more


class Body(NamedTuple):
    structure: list[str]  # tokens for links, markup, hiding and limits
    text: list[str]  # tokens for the words and punctuation that are shown
    unseen: list[str]  # words that are hidden, or may be
    pages: "list[Page]"


def shown_text(parts: list[Part]) -> "tuple[str, list[Page]]":
    """Return the text that a mail program shows of these parts, and the HTML pages among them."""
    texts: list[str] = []
    pages: list[Page] = []
    budget = Budget()
    # Attached text comes last, so that a long one cannot crowd out the message's own words.
    for part in sorted(parts, key=lambda part: bool(part.filename)):
        if part.shown and part.text and part.type in _PAGE_TYPES:
            from hamwise.mail.html.page import read_page  # plain mail is spared this import

            pages.append(read_page(part.text, budget))
            texts.append(pages[-1].text)
        elif part.shown and part.text:
            texts.append(part.text)
    return "\n".join(texts), pages


def read_body(parts: list[Part], home: str) -> Body:
    """Read the parts that a mail program shows. `home` is the sender's site."""
    text, pages = shown_text(parts)
    structure = [token for page in pages for token in _page_tokens(page)]
    links: list[tuple[str, str]] = [link for page in pages for link in page.links]
    # Doubtful text sorts first, as it is likelier to be seen than what is surely hidden.
    unseen = sorted([(how != "doubtful", text) for page in pages for how, text in page.hidden.items()])
    if pages and not (text.strip() or links or unseen or "html:img" in structure):
        # A blank page leaves the plain alternative as all there is to read.
        text = "\n".join(part.text for part in parts if part.type == "text/plain")
    text, urls = split_links(text)
    links += [(url, "") for url in urls]
    links = list(dict.fromkeys(links))
    if len(links) > MAX_LINKS:
        structure.append("limit:links")
    for url, shown in links[:MAX_LINKS]:
        structure += link_tokens(url, shown, home)
    found = words(text)
    if "\n>" in text:
        structure.append("text:quotes")
    structure.append(f"text:words:{power_of_two_below(len(found))}+")
    if _alternative_differs(parts, found):
        structure.append("hidden:alternative")
    unseen_words = words(" ".join([text for _, text in unseen])) if unseen else []
    return Body(structure, found + marks(text), unseen_words, pages)


def part_tokens(parts: list[Part]) -> Iterator[str]:
    """Yield a token for the type of each part, and for the extension of each attachment."""
    for part in parts:
        if part.type != "text/plain":
            yield "part:" + part.type
        if "." in part.filename:
            stem, _, extension = part.filename.lower().rpartition(".")
            yield "attachment:" + extension.strip()[:12]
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


def _alternative_differs(parts: list[Part], shown: list[str]) -> bool:
    """Return whether most words of a plain alternative that is passed over are not among those shown."""
    plain = [part.text[:_SAMPLE_CHARS] for part in parts if not part.shown and part.type == "text/plain"]
    if not plain:
        return False
    other = set(words(IN_TEXT.sub(" ", " ".join(plain)[:_SAMPLE_CHARS])))
    return len(other.difference(shown)) > max(2, len(other) // 2)
