"""Tokens for what a reader sees, and for what was kept from sight."""

from collections.abc import Iterator

from hamwise.limits import MAX_LINKS
from hamwise.mail.html.budget import Budget
from hamwise.mail.mime import Part
from hamwise.tokens.links import IN_TEXT, image_token, link_tokens
from hamwise.tokens.words import marks, words

_MAX_MARKUP = 100
_MAX_ANCHOR_WORDS = 40
_ALTERNATIVE_CHARS = 3000  # enough to tell whether two alternatives say the same


def body_tokens(parts: list[Part], home: str) -> tuple[list[str], list[str]]:
    """The tokens for structure and links, and those for the text. `home` is the sender's domain."""
    structure: list[str] = []
    texts: list[str] = []
    links: list[tuple[str, str]] = []
    budget = Budget()
    # Attached text comes last, so that a long one cannot crowd out the message's own words.
    for part in sorted(parts, key=lambda part: bool(part.filename)):
        if not part.shown or not part.text:
            continue
        if part.type in ("text/html", "image/svg+xml"):
            structure += _page_tokens(part.text, budget, texts, links)
        else:
            texts.append(part.text)
    text = "\n".join(texts)
    if not text.strip() and not links and "html:img" not in structure and "hidden:doubtful" not in structure:
        # A blank page leaves the plain alternative as all there is to read.
        text = "\n".join(part.text for part in parts if part.type == "text/plain")
    pieces = IN_TEXT.split(text)
    text = " ".join(pieces[::2])
    links += [(url.rstrip(".,;)"), "") for url in pieces[1::2]]
    links = list(dict.fromkeys(links))
    if len(links) > MAX_LINKS:
        structure.append("limit:links")
    for url, shown in links[:MAX_LINKS]:
        structure += link_tokens(url, shown, home)
    found = words(text)
    if "\n>" in text:
        structure.append("text:quotes")
    structure.append(f"text:words:{1 << len(found).bit_length() >> 1}+")
    if _alternative_differs(parts, found):
        structure.append("hidden:alternative")
    return structure, found + marks(text)


def part_tokens(parts: list[Part]) -> Iterator[str]:
    for part in parts:
        if part.type != "text/plain":
            yield "part:" + part.type
        if "." in part.filename:
            stem, _, extension = part.filename.lower().rpartition(".")
            yield "attachment:" + extension.strip()[:12]
            if stem.endswith((".pdf", ".doc", ".docx", ".xls", ".xlsx", ".jpg", ".png", ".txt")):
                yield "attachment:double-extension"


def _page_tokens(html: str, budget: Budget, texts: list[str], links: list[tuple[str, str]]) -> list[str]:
    """Adds the page's text and links to those given."""
    from hamwise.mail.page import read_page  # plain mail is spared this import

    page = read_page(html, budget)
    texts.append(page.text)
    links += page.links
    tokens = ["html:" + markup for markup in page.markup[:_MAX_MARKUP]]
    images = list(dict.fromkeys(page.images))
    tokens += map(image_token, images[:MAX_LINKS])
    if len(images) > MAX_LINKS:
        tokens.append("limit:links")
    tokens += ["limit:" + limit for limit in page.limits]
    if page.backwards:
        tokens.append("text:disguised")
    anchors = " ".join(link.text[:60] for link in page.links if not IN_TEXT.match(link.text))
    tokens += ("anchor:" + word for word in words(anchors)[:_MAX_ANCHOR_WORDS])
    for how, text in page.hidden.items():
        if count := len(words(text[:_ALTERNATIVE_CHARS])):
            # Newsletters hide a line for the preview; padding takes more.
            tokens += ("hidden:" + how, "hidden:much" if count > 30 else "hidden:little")
    return tokens


def _alternative_differs(parts: list[Part], shown: list[str]) -> bool:
    unseen = " ".join(
        part.text[:_ALTERNATIVE_CHARS] for part in parts if not part.shown and part.type == "text/plain"
    )
    if not unseen:
        return False
    other = set(words(IN_TEXT.sub(" ", unseen[:_ALTERNATIVE_CHARS])))
    return len(other.difference(shown)) > max(2, len(other) // 2)
