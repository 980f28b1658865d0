"""Split text into words and punctuation, and reduce identifiers to their shapes."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import filterfalse

from hamwise.limits import MAX_GROUP_TOKENS

TOO_MANY = "limit:tokens"

_MAX_WORD_CHARS = 24  # a longer word is taken for an identifier, and becomes `word:long`
_MAX_CODE_CHARS = 7  # a longer number, or mixture of letters and digits, becomes `word:number` or `word:code`
_MAX_CHUNK_CHARS = 300  # normalised at a time, as normalisation is quadratic in a run of combining marks
_MAX_OTHER_CHARS = 30 * MAX_GROUP_TOKENS  # of different words outside ASCII, which are slow to read

_WORD = re.compile(r"[a-z0-9]++(?:'[a-z]++)?")
_LETTERS = frozenset("abcdefghijklmnopqrstuvwxyz")
# Tables for `bytes.translate`, which is several times as fast as a regular expression.
_BYTES = [bytes([byte]) for byte in range(256)]
_ONLY_WORDS = b"".join(b.lower() if b.isalnum() or b == b"'" or not b.isascii() else b" " for b in _BYTES)
_ONLY_MARKS = b"".join(byte if byte in rb"""!"#$%&'()*+,-./:;<=>?@[\]^`{|}~""" else b" " for byte in _BYTES)
_CLASSES = bytes.maketrans(
    b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789" + bytes(range(128, 256)),
    b"a" * 26 + b"A" * 26 + b"9" * 10 + b"?" * 128,
)
_ALPHANUMERIC = re.compile(rb"[aA9]+")


def words(text: str) -> list[str]:
    """Return the words of `text`, in lower case and each once, with `text:disguised` if one was disguised."""
    if text.isascii():
        return _ascii_words(_runs(text))
    found = []
    if "\u202e" in text:
        from hamwise.mail.bidi import in_reading_order

        stored, text = text, in_reading_order(text)
        found = ["text:disguised"] * (text != stored.replace("\u202e", ""))
    runs = _runs(text.replace("’", "'").replace("\xa0", " "))
    others = list(filterfalse(str.isascii, runs))
    for run in others:
        del runs[run]
    found += _ascii_words(runs)
    return list(dict.fromkeys(found + _name_identifiers(_other_words(others)))) if others else found


def marks(text: str) -> list[str]:
    """Return a token for each run of ASCII punctuation in `text`, from its first three characters."""
    runs = dict.fromkeys(text.encode(errors="replace").translate(_ONLY_MARKS).decode().split())
    return ["mark:" + run[:3] for run in runs]


def power_of_two_below(count: int) -> int:
    """Round a count down to a power of two, or to 0, so that similar counts give the same token."""
    return 1 << count.bit_length() >> 1


def shape(identifier: bytes) -> str:
    """Return an identifier's shape, which shows the program that made it: `20240102.AB12@` is `9.9A@`."""
    return _shape(identifier[:80].translate(_CLASSES))


@lru_cache(maxsize=4096)
def _shape(classes: bytes) -> str:
    return _ALPHANUMERIC.sub(lambda run: bytes(sorted(set(run[0]))), b" ".join(classes.split()))[:24].decode()


def _runs(text: str) -> dict[str, None]:
    """Return the distinct runs of letters, digits, apostrophes and characters outside ASCII."""
    return dict.fromkeys(text.encode(errors="replace").translate(_ONLY_WORDS).decode().split())


def _other_words(runs: Iterable[str]) -> list[str]:
    """Return the words in runs that have characters outside ASCII."""
    from hamwise.tokens.scripts import read_chunk

    found: list[str] = []
    left = _MAX_OTHER_CHARS
    for run in runs:
        for start in range(0, len(run), _MAX_CHUNK_CHARS):
            if left <= 0:
                return [TOO_MANY, *found]
            chunk = run[start : start + _MAX_CHUNK_CHARS]
            found += read_chunk(chunk)
            left -= len(chunk)
    return found


def _ascii_words(runs: dict[str, None]) -> list[str]:
    """Return the words in ASCII runs. Those of letters alone, which are most, need no loop in Python."""
    for letter in _LETTERS & runs.keys():
        del runs[letter]
    found = list(filter(str.isalpha, runs))
    others = " ".join(filterfalse(str.isalpha, runs)) if len(found) < len(runs) else ""
    if found and max(map(len, found)) > _MAX_WORD_CHARS:
        others += " " + max(found, key=len)  # it stands for all that become `word:long`
        found = [word for word in found if len(word) <= _MAX_WORD_CHARS]
    if others:
        named = _name_identifiers(_WORD.findall(others) if "'" in others else others.split())
        found += [word for word in dict.fromkeys(named) if not (word.isalpha() and word in runs)]
    return found


def _name_identifiers(found: list[str]) -> list[str]:
    """Drop single ASCII characters, and replace each identifier with the token for its kind."""
    return [
        word if len(word) <= _MAX_CODE_CHARS else _long_word(word)
        for word in found
        if len(word) > 1 or not word.isascii()
    ]


def _long_word(word: str) -> str:
    if len(word) > _MAX_WORD_CHARS:
        return "word:long"
    if word.isalpha() or not word.isascii() or "'" in word or ":" in word:
        return word
    return "word:number" if word.isdigit() else "word:code"
