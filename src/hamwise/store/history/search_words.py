"""Spell text for the history's search, so that case, accents and styled letters make no difference."""

import re
from functools import lru_cache

_UNSPACED = "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3000-\u9fff]"  # Thai to Khmer, Japanese and Chinese
# Accents, and the vowel marks of Hebrew and Arabic, which writers mostly leave out.
_OPTIONAL_MARKS = (
    "[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20ff\ufe00-\ufe0f]"
)
# Unicode's names for the forms of a Latin letter that normalisation leaves alone, such as ø, ᴘ and 🅰.
_LATIN_FORM = r"LATIN (?:(?:SMALL |CAPITAL )?LETTER )(?:SMALL CAPITAL |DOTLESS )?([A-Z])(?: WITH |$)"


def searchable(text: str) -> str:
    """Fold text for the index or for a query. Each character of a script without spaces becomes a word."""
    if text.isascii():
        return text
    from unicodedata import normalize

    plain = "".join(map(_plain, normalize("NFKD", text).casefold()))
    return re.sub(_UNSPACED, r" \g<0> ", normalize("NFC", re.sub(_OPTIONAL_MARKS, "", plain)))


@lru_cache(maxsize=4096)
def _plain(character: str) -> str:
    """Drop an invisible character, and replace a styled Latin letter with the ordinary one."""
    from unicodedata import category, name

    if category(character) == "Cf":
        return ""
    letter = re.search(_LATIN_FORM, name(character, ""))
    return letter[1].lower() if letter else character
