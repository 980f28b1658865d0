"""Spell text for the history's search, so that case, accents and styled letters make no difference."""

import re
from functools import lru_cache

# A search reads this text of every message in an index, so it is kept short.
_INDEXED_SENDERS, _INDEXED_SENDER_CHARS, _INDEXED_CHARS = 3, 100, 1000
# Accents, and the vowel marks of Hebrew and Arabic, which writers mostly leave out.
_OPTIONAL_MARKS = (
    "[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20ff\ufe00-\ufe0f]"
)
# Unicode's names for the forms of a Latin letter that normalisation leaves alone, such as ø, ᴘ and 🅰.
_LATIN_FORM = r"LATIN (?:(?:SMALL |CAPITAL )?LETTER )(?:SMALL CAPITAL |DOTLESS )?([A-Z])(?: WITH |$)"


def indexed_words(name: str, senders: str, subject: str) -> str:
    """Return the text in which a search looks for a message. A long address loses its start."""
    addresses = [sender[-_INDEXED_SENDER_CHARS:] for sender in senders.split("\n")[:_INDEXED_SENDERS]]
    return searchable(" ".join([*addresses, name, subject]))[:_INDEXED_CHARS]


def searchable(text: str) -> str:
    """Fold text for the index or for a query."""
    if text.isascii():
        return text.lower()
    from unicodedata import normalize

    plain = "".join(map(_plain, normalize("NFKD", text).casefold()))
    return normalize("NFC", re.sub(_OPTIONAL_MARKS, "", plain))


@lru_cache(maxsize=4096)
def _plain(character: str) -> str:
    """Drop an invisible character, and replace a styled Latin letter with the ordinary one."""
    from unicodedata import category, name

    if category(character) == "Cf":
        return ""
    letter = re.search(_LATIN_FORM, name(character, ""))
    return letter[1].lower() if letter else character
