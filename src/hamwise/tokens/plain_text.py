"""The tokens of plain text, such as a comment or an SMS.

A text has few words and no header, so it also gets tokens for its form, its runs of characters and its
pairs of words. Words and links are spelled as in mail, so lessons of either kind count for the other.
Markup is not interpreted: HTML or Markdown in a text is read as the characters that it is made of.
"""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise

from hamwise.limits import MAX_GROUP_TOKENS, MAX_LINKS, MAX_TEXT_BYTES, MAX_TOKEN_CHARS
from hamwise.tokens.links import link_tokens, split_links
from hamwise.tokens.words import TOO_MANY, marks, words
from hamwise.values import TokenGroups

# Only words and links are read past this many characters. A longer text has enough words to be judged by.
_CLOSELY_READ_CHARS = 1500
# The lengths of the runs of characters. Lengths from 3 to 5, alone and together, were compared on SMS and on
# short extracts of six mail corpora. They differed little, and one length keeps the fewest tokens.
_RUN_CHARS = 4
_MAX_SHAPE_CHARS = 14  # it holds a telephone number with its country code
# A text gets a token for each step that it reaches, so that similar texts share most of them.
_LENGTH_STEPS = (8, 16, 32, 64, 128, 256, 512)
_DIGIT_STEPS = (1, 2, 4, 8, 16)
_CAPITAL_PERCENT_STEPS = (10, 30, 70)

_NUMBER = re.compile(r"\d+")
_REPEATED_LETTER = re.compile(r"([aA])\1+")


def text_tokens(text: str) -> TokenGroups:
    """Return three groups of tokens: words and form, runs of characters, and pairs of words.

    The words take the place of a mail's header, and the runs that of its body. The default engine limits
    how far the second group can outvote the first towards ham, and most runs are common to all texts.
    """
    limits = ["limit:text"] if len(text) > MAX_TEXT_BYTES else []
    text = text[:MAX_TEXT_BYTES]
    start = _visible_start(text)
    folded = start.casefold()
    return (
        _group([*limits, *_form(start), *_numbers(start), *_words_and_links(text)]),
        _group(_runs(folded)),
        _group(_pairs(folded)),
    )


def _visible_start(text: str) -> str:
    """Return the start, with plain letters for styled ones, single spaces and no invisible characters."""
    visible = filter(None, ("".join(filter(str.isprintable, piece)) for piece in text.split()))
    start = " ".join(islice(visible, _CLOSELY_READ_CHARS))[:_CLOSELY_READ_CHARS]
    return " ".join(unicodedata.normalize("NFKC", start).split())[:_CLOSELY_READ_CHARS]


def _word_sequence(text: str) -> list[str]:
    """Return every word in order. Combining marks count as letters, as Hindi and Thai need."""
    return "".join(each if unicodedata.category(each)[0] in "LMN" else " " for each in text).split()


def _words_and_links(text: str) -> Iterator[str]:
    """Yield the tokens that the same words, punctuation and links give in the body of a mail."""
    prose, urls = split_links(text)
    if urls:
        yield "text:link"
    for url in islice(dict.fromkeys(urls), MAX_LINKS):
        yield from link_tokens(url, "", "")
    yield from words(prose)
    yield from marks(prose)


def _form(text: str) -> Iterator[str]:
    """Yield tokens for the text's length, digits and capitals, its lone letters and its words' shapes."""
    digits, capitals, letters = (sum(map(kind, text)) for kind in (str.isdigit, str.isupper, str.isalpha))
    # The length is rounded to a power of the square root of 2.
    yield f"length:about:{round(2 ** (round(2 * math.log2(len(text) + 1)) / 2))}"
    # Every text gets a token for each step. Without the `under` ones, the few tokens of a very short text
    # would each weigh so much that a lone number could pass for spam.
    yield from (f"length:{step}+" if len(text) >= step else f"length:under:{step}" for step in _LENGTH_STEPS)
    yield from [f"digits:{step}+" for step in _DIGIT_STEPS if digits >= step] or ["digits:none"]
    yield from (f"capitals:{step}%+" for step in _CAPITAL_PERCENT_STEPS if 100 * capitals > step * letters)
    yield from (
        "letter:" + word for word in _word_sequence(text.lower()) if len(word) == 1 and word.isascii()
    )
    shapes = _REPEATED_LETTER.sub(r"\1", "".join(map(_character_class, text)))
    yield from ("shape:" + shape[:_MAX_SHAPE_CHARS] for shape in shapes.split())


def _character_class(character: str) -> str:
    """Return `A` for a capital, `a` for another letter and `9` for a digit. Anything else is itself."""
    if unicodedata.category(character)[0] in "LM":
        return "A" if character.isupper() else "a"
    return "9" if character.isdigit() else character


def _numbers(text: str) -> Iterator[str]:
    """Yield each number with none to three of its first digits, which show a kind of telephone number."""
    for number in _NUMBER.findall(text):
        length = min(len(number), _MAX_SHAPE_CHARS)
        for shown in range(4 if length > 2 else 1):
            yield "number:" + number[:shown].ljust(length, "#")


def _runs(text: str) -> Iterator[str]:
    """Yield the character n-grams. `_` stands for a space, and for the start and the end of the text."""
    joined = f"_{text.replace(' ', '_')}_"
    return ("chars:" + joined[at : at + _RUN_CHARS] for at in range(len(joined) - _RUN_CHARS + 1))


def _pairs(text: str) -> Iterator[str]:
    """Yield the first word, and each word with the next."""
    found = _word_sequence(text)
    yield from ("starts:" + word for word in found[:1])
    yield from (f"pair:{first}_{second}" for first, second in pairwise(found))


def _group(tokens: Iterable[str]) -> tuple[str, ...]:
    """Keep each printable token once, within the limits on a token's length and a group's size."""
    kept = tuple(dict.fromkeys(token[:MAX_TOKEN_CHARS] for token in tokens if token.isprintable()))
    if len(kept) > MAX_GROUP_TOKENS:
        return tuple(dict.fromkeys((TOO_MANY, *kept)))[:MAX_GROUP_TOKENS]
    return kept
