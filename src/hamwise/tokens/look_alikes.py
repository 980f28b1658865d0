"""Tell whether a name or a subject is spelt with look-alike letters, to slip a brand or a word past filters.

The patterns for ASCII are narrow, as honest names and codes mix capitals and digits too: LinkedIn, H2O, i2c.
"""

import re

from hamwise.tokens.words import words

_MAX_CHARS = 300  # more is not shown in a list of messages
_HAS_SUSPECT = re.compile(r"[A-Za-z][I01]|[A-Z]l[A-Z]|[\d,]O")
_CONSONANT = "[b-df-hj-np-tv-z]"
_DISGUISES = (
    # A capital I for l: WaImart, NetfIix, WeIIs, PayPaI, CIoud. A word within a name starts In, Id, Im...
    r"[A-Za-z]*[a-z]I(?:[aeiuy]|o[^nstc]|mar|th|gr|d\b(?<=[ou]Id))[a-z]*"
    r"|[A-Za-z]*[aeiou]II[a-z]*|[A-Za-z]{3,}[aeio]I|[BCFGPS]I[aeiouy][a-z]+"
    # A small l for I: PRlME.
    r"|(?=.{5})[A-Z]+l[A-Z]{2,}"
    # A zero for O, or a one for l or i, in what can be pronounced: C0STC0, Amaz0n, Wa1mart.
    rf"|(?i:(?=.{{4}})(?![a-f0]+$|.*{_CONSONANT}{{4}})[a-z]*{_CONSONANT}00?{_CONSONANT}[a-z]*(?:0[a-z]*)?)"
    r"|(?!sha1)[A-Za-z][a-z]+1{1,2}[a-z]{2,}"
    # An O for zero: 1OO, 5O%, $5O.
    r"|\$?[1-9][\d,]*OO[O\d,]*%?|[1-9]\d*O%|\$[1-9]\d*O[O\d]*"
)
# A word that stands alone, and is no piece of an address, a path or a code.
_WORD = re.compile(r"(?<![\w@/#=.-])\$?[A-Za-z\d]++(?>,[O\d]{3})*+%?(?![\w@/(=]|[.-]\d|\.\w)")


def has_look_alikes(text: str) -> bool:
    text = text[:_MAX_CHARS]
    if not text.isascii() and "text:disguised" in words(text.replace("\xad", "")):  # soft hyphens are honest
        return True
    return bool(_HAS_SUSPECT.search(text)) and any(map(re.compile(_DISGUISES).fullmatch, _WORD.findall(text)))
