"""Read words outside ASCII: split scripts that have no spaces, and undo the disguises of Latin words.

The disguises are styled letters (𝐛𝐨𝐥𝐝, ꜱᴍᴀʟʟ ᴄᴀᴘɪᴛᴀʟꜱ, 🅱🅾🆇🅴🅳), look-alikes from other alphabets, invisible
characters, and marks such as an underline on each letter. Words that are written wholly in look-alikes,
upside down, or with spaces between their letters are not handled.
"""

import re
import unicodedata
from functools import lru_cache

DISGUISED = "text:disguised"

# Cyrillic, Greek, Armenian and Cherokee letters that pass for Latin ones. NFKC leaves these alone.
_LOOK_ALIKES = str.maketrans(
    "аеорсухіјѕԁһӏԛԝѵүғгкпАВЕКМНОРСТХУІЈЅοναικρυχγΑΒΕΖΗΙΚΜΝΟΡΤΥΧօսոհցᎪᏴᏟᎠᎬᏀᎻᎫᏦᏞᎷᏢᏒᏚᎢᏙᎳᏃ",
    "aeopcyxijsdhlqwvyfrknABEKMHOPCTXYIJSovaikpuxyABEZHIKMNOPTYXounhgABCDEGHJKLMPRSTVWZ",
)
# The rest are matched against the start of a character's Unicode name.
_UNSPACED = re.compile("CJK|HIRAGANA|KATAKANA|HALFWIDTH|HANGUL|IDEOGRAPHIC|THAI|LAO|KHMER|MYANMAR")
_STYLED = re.compile(
    "MATHEMATICAL|FULLWIDTH|CIRCLED|SQUARED|DOUBLE-STRUCK|SCRIPT|BLACK-LETTER|MODIFIER LETTER"
)
_STYLED_BEYOND_NFKC = re.compile(
    r"(?:LATIN LETTER SMALL CAPITAL|LATIN SMALL LETTER SCRIPT"
    r"|(?:NEGATIVE CIRCLED|NEGATIVE SQUARED|PARENTHESIZED) LATIN (?:CAPITAL|SMALL) LETTER) ([A-Z])"
)
_INVISIBLE = "\u034f\u115f\u1160\u3164\uffa0"  # beyond the format characters and variation selectors
# Lines under, over and through a letter, and frames around it.
_DECORATION = re.compile(
    "[\u0305\u0332-\u0338\u033f\u0347\u035c-\u0362\u0488\u0489\u20d0-\u20f0\ufe20-\ufe2f]"
)

# Each character is given a kind, and words are found by matching patterns on the kinds:
#   L  a Latin letter             F  a styled Latin letter    C  a look-alike      O  any other letter
#   M  a combining accent         D  a digit                  I  invisible         S  a symbol
#   U  a letter of a script without spaces                    a space: anything that parts words
_WORD = re.compile(r"[LFCOMD](?:I*+[LFCOMD])*|U(?:I*+U)*|S")
_SPLIT_LATIN = re.compile(r"[LFC]I++[LF]|[LF]I++C")
_MARKS_ON_EACH_LETTER = re.compile(r"(?:[LFCD]M++){3}|[LFC]M{3}")


@lru_cache(maxsize=1 << 15)
def _kind(character: str) -> str:
    category = unicodedata.category(character)
    if category in ("Cn", "Co"):  # unassigned or private: most code points, and slow to look up
        return " "
    name = unicodedata.name(character, "")
    if category == "Cf" or character in _INVISIBLE or name.startswith("VARIATION"):
        return "I"
    if (_STYLED.match(name) or _STYLED_BEYOND_NFKC.match(name)) and re.fullmatch(
        "[a-zA-Z]", _unstyled(character)
    ):
        return "F"
    if category[0] not in "LM":
        return "D" if category == "Nd" else "S" if category in ("So", "Sc") else " "
    if _UNSPACED.match(name):
        return "U"
    if name.startswith("COMBINING"):
        return "M"
    return "L" if name.startswith("LATIN") else "C" if ord(character) in _LOOK_ALIKES else "O"


@lru_cache(maxsize=2048)
def _unstyled(character: str) -> str:
    letter = _STYLED_BEYOND_NFKC.fullmatch(unicodedata.name(character, ""))
    return letter[1] if letter else unicodedata.normalize("NFKC", character)


@lru_cache(maxsize=4096)
def read_chunk(chunk: str) -> list[str]:
    """Return the words in a run of characters without white space, led by `DISGUISED` if one was."""
    kinds = "".join(map(_kind, chunk))
    words: list[str] = []
    disguised = False
    for run in _WORD.finditer(kinds):
        shape, word = run[0], chunk[run.start() : run.end()]
        if "I" in shape:
            disguised |= bool(_SPLIT_LATIN.search(shape))
            word, shape = _without("I", word, shape)
        if shape[0] == "U":
            # Where a word ends is unknown without a dictionary; pairs of characters do nearly as well.
            word = unicodedata.normalize("NFKC", word)
            words += [word[at : at + 2] for at in range(max(1, len(word) - 1))]
            continue
        is_latin = ("L" in shape or "F" in shape) and "O" not in shape
        if "M" in shape and is_latin and _is_decorated(word, shape):
            (word, shape), disguised = _without("M", word, shape), True
        if "F" in shape:
            word = "".join(
                [
                    _unstyled(letter) if kind == "F" else letter
                    for letter, kind in zip(word, shape, strict=True)
                ]
            )
            # Full-width letters are ordinary in the middle of Japanese, and so is the raised ending of 1ᵉʳ.
            disguised |= "U" not in kinds and "F" in shape[:-2]
        word = unicodedata.normalize("NFKC", word)
        if "C" in shape and is_latin:
            word, disguised = word.translate(_LOOK_ALIKES), True
        if shape[0] != "M" or not _DECORATION.match(word):  # an underlined space is no word
            words += word.lower().split()
    return [DISGUISED, *words] if disguised else words


def _without(unwanted: str, word: str, shape: str) -> tuple[str, str]:
    kept = [letter for letter, kind in zip(word, shape, strict=True) if kind != unwanted]
    return "".join(kept), shape.replace(unwanted, "")


def _is_decorated(word: str, shape: str) -> bool:
    """Return whether a word's marks are ornaments. A language's accents merge with their letters in NFC."""
    if _DECORATION.search(word):
        return True
    composed = unicodedata.normalize("NFC", word)
    return bool(_MARKS_ON_EACH_LETTER.search(shape)) and any(map(unicodedata.combining, composed))
