"""Text to words, and identifiers to their shapes."""

import re
from collections.abc import Collection, Iterable
from functools import lru_cache
from itertools import filterfalse

from hamwise.limits import MAX_GROUP_TOKENS

TOO_MANY = "limit:tokens"

_MAX_WORD_CHARS = 24  # longer ones are identifiers
_MAX_CODE_CHARS = 7  # so are longer mixtures of letters and digits, and longer numbers
_MAX_CHUNK_CHARS = 300  # Unicode normalisation is quadratic in a run of combining marks
_MAX_OTHER_CHARS = 30 * MAX_GROUP_TOKENS  # of different words outside ASCII, which are slow to read

_WORD = re.compile(r"[a-z0-9]++(?:'[a-z]++)?")
_LETTERS = frozenset("abcdefghijklmnopqrstuvwxyz")
_BYTES = [bytes([byte]) for byte in range(256)]
_ONLY_WORDS = b"".join(b.lower() if b.isalnum() or b == b"'" or not b.isascii() else b" " for b in _BYTES)
_ONLY_MARKS = b"".join(byte if byte in rb"""!"#$%&'()*+,-./:;<=>?@[\]^`{|}~""" else b" " for byte in _BYTES)
_CLASSES = bytes.maketrans(
    b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789" + bytes(range(128, 256)),
    b"a" * 26 + b"A" * 26 + b"9" * 10 + b"?" * 128,
)
_ALPHANUMERIC = re.compile(rb"[aA9]+")


def words(text: str) -> list[str]:
    """The words of `text`, in lower case and each once. `text:disguised` is among them if one was."""
    text = text.replace("’", "'").replace("\xa0", " ")
    runs = dict.fromkeys(text.encode(errors="replace").translate(_ONLY_WORDS).decode().split())
    if text.isascii():
        return _ascii_words(runs)
    found = _ascii_words(list(filter(str.isascii, runs)))
    return list(dict.fromkeys(found + _named(_other_words(filterfalse(str.isascii, runs)))))


def marks(text: str) -> list[str]:
    """Its runs of punctuation."""
    runs = dict.fromkeys(text.encode(errors="replace").translate(_ONLY_MARKS).split())
    return ["mark:" + run[:3].decode() for run in runs]


def shape(identifier: bytes) -> str:
    """`20240102.AB12@` is `9.9A@`: the program that made an identifier shows in its shape."""
    return _shape(identifier[:80].translate(_CLASSES))


@lru_cache(maxsize=4096)
def _shape(classes: bytes) -> str:
    return _ALPHANUMERIC.sub(lambda run: bytes(sorted(set(run[0]))), b" ".join(classes.split()))[:24].decode()


def _other_words(runs: Iterable[str]) -> list[str]:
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


def _ascii_words(runs: Collection[str]) -> list[str]:
    """Most words are plain letters, and those are found without a step of Python's for each."""
    plain = list(filterfalse(_LETTERS.__contains__, filter(str.isalpha, runs)))
    if plain and max(map(len, plain)) > _MAX_WORD_CHARS:
        plain = list(dict.fromkeys(_named(plain)))
    if others := " ".join(filterfalse(str.isalpha, runs)):
        found = _WORD.findall(others) if "'" in others else others.split()
        return list(dict.fromkeys(plain + _named(found)))
    return plain


def _named(found: list[str]) -> list[str]:
    """Without single letters, and with a name in the place of each identifier."""
    return [
        word if len(word) <= _MAX_CODE_CHARS else _long(word)
        for word in found
        if len(word) > 1 or not word.isascii()
    ]


def _long(word: str) -> str:
    if len(word) > _MAX_WORD_CHARS:
        return "word:long"
    if word.isalpha() or not word.isascii() or "'" in word or ":" in word:
        return word
    return "word:number" if word.isdigit() else "word:code"
