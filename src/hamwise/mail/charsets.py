"""Turn bytes into text, by their charset label or, where that is missing or impossible, by a detector."""

import codecs
from functools import lru_cache

import webencodings

# Charsets that mail programs read and browsers do not. Other labels mean what they mean on the web.
_MAIL_ONLY = {
    **dict.fromkeys(("utf-7", "utf7", "unicode-1-1-utf-7"), "utf-7"),
    **dict.fromkeys(("iso-2022-kr", "csiso2022kr"), "iso2022_kr"),
    **dict.fromkeys(("hz-gb-2312", "hz"), "hz"),
    **dict.fromkeys(("cp949", "uhc"), "cp949"),
    **{f"{maker}{page}": f"cp{page}" for maker in ("cp", "ibm") for page in (437, 850, 852, 932, 936, 950)},
    **{name: name for name in ("utf-32", "utf-32be", "utf-32le", "johab", "maccyrillic")},
    "iso-2022-jp-2": "iso2022_jp_1",  # Python's codec of that name raises on some escape sequences
}
_COMMON = frozenset(("", "us-ascii", "utf-8", "iso-8859-1", "windows-1252"))  # in which ASCII is itself
_SINGLE_BYTE = ("windows-", "iso-8859-", "koi8-")  # any bytes fit these labels, even UTF-8
_WIDE = ("utf-16", "utf-32")
_SAMPLE_BYTES = 64 * 1024  # given to the detector; a judgement
_ASCII = bytes(range(128))


def decode(data: bytes, label: str) -> str:
    """Decode text that came with this charset label, which may be "" or wrong."""
    if label in _COMMON and data.isascii() and b"\x1b" not in data:
        return data.decode()
    encoding = _encoding(label)
    text: str = webencodings.decode(data, encoding)[0]
    if encoding.name == "utf-7":  # it can spell half of a surrogate pair, which cannot be stored or printed
        text = text.encode(errors="replace").decode()
    impossible = _is_impossible(data, label, text)
    if impossible or (not data.isascii() and encoding.name.startswith(_SINGLE_BYTE)):
        import cchardet

        start = max(0, len(data) - len(data.lstrip(_ASCII)) - _SAMPLE_BYTES // 2)
        detected = cchardet.detect(data[start : start + _SAMPLE_BYTES])["encoding"] or ""
        if impossible or detected == "UTF-8":
            guess: str = webencodings.decode(data, _encoding(detected))[0]
            if _is_impossible(data, detected, guess):
                return text
            # One stray escape sequence makes Japanese, with errors, of all the ASCII that follows it.
            return f"{text}\n{guess}" if label and data.isascii() and "\ufffd" in guess else guess
    return text


def decode_by_label(data: bytes, label: str) -> str:
    """Decode as a browser would, never doubting the label. Identities rest on this, so it must not change."""
    text: str = webencodings.decode(data, webencodings.lookup(label) or webencodings.UTF8)[0]
    return text


def charset_name(label: str) -> str:
    """Return the one name of the charset that a label stands for. An unknown label stands for UTF-8."""
    return str(_encoding(label).name)


def keeps_ascii(label: str) -> bool:
    """Whether text in ASCII reads the same under this label. In UTF-16, for one, it turns into Chinese."""
    return label in _COMMON or not charset_name(label).startswith((*_WIDE, "utf-7", "hz"))


def _is_impossible(data: bytes, label: str, text: str) -> bool:
    """Whether `data` cannot be in the charset by which it was decoded to `text`."""
    if data.isascii():
        escapes = "\x1b" in text and "\x1b$" in text  # one character is found much faster than two
        return escapes or (charset_name(label).startswith(_WIDE) and b"\0" not in data)
    if label in ("us-ascii", "ascii"):
        return True
    # A few bad bytes do not overturn a label: most of what is not ASCII must have failed.
    return 2 * text.count("\ufffd") > len(text) - len(text.encode("ascii", "ignore"))


@lru_cache(maxsize=128)
def _encoding(label: str) -> webencodings.Encoding:
    if name := _MAIL_ONLY.get(label.strip().lower()):
        return webencodings.Encoding(name, codecs.lookup(name))
    found = webencodings.lookup(label) if label.isascii() else None
    return found if found and found.name != "replacement" else webencodings.UTF8
