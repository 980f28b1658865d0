"""Turn bytes into text, by their charset label or, where there is none, by a detector."""

import codecs
from contextlib import suppress
from functools import lru_cache

import webencodings

# Charsets that mail programs read and browsers do not. Other labels mean what they mean on the web.
_MAIL_ONLY = {
    **dict.fromkeys(("utf-7", "utf7", "unicode-1-1-utf-7"), "utf-7"),
    **dict.fromkeys(("iso-2022-kr", "csiso2022kr"), "iso2022_kr"),
    **dict.fromkeys(("hz-gb-2312", "hz"), "hz"),
    **dict.fromkeys(("cp949", "uhc"), "cp949"),
    **{
        f"{maker}{page}": f"cp{page}"
        for maker in ("cp", "ibm")
        for page in (437, 850, 852, 874, 932, 936, 950)
    },
    **{name: name for name in ("utf-32", "utf-32be", "utf-32le", "johab", "maccyrillic")},
    "iso-2022-jp-2": "iso2022_jp_1",  # Python's codec of that name raises on some escape sequences
}
_COMMON = frozenset(("", "us-ascii", "utf-8", "iso-8859-1", "windows-1252"))  # in which ASCII is itself
_WIDE = ("utf-16", "utf-32")
# What the detector chooses from: the charsets in which mail is still sent without a label.
_DETECTED = (
    *("utf-8", "cp1252", "cp1250", "cp1251", "koi8-r", "cp1253", "cp1254", "cp1255", "cp1256", "cp874"),
    *("gb18030", "big5", "shift_jis", "euc-jp", "iso-2022-jp", "euc-kr"),
)
# Curly quotes, dashes, the no-break space and signs such as © and £, as Windows-1252 writes them.
_SIGNS = b"\x80\x85\x91\x92\x93\x94\x95\x96\x97\x99\xa0\xa3\xa9\xab\xae\xb0\xb7\xbb"


def decode(data: bytes, label: str) -> str:
    """Decode text by its charset label, right or wrong, as a mail program does. An unknown label is none."""
    if label in _COMMON and data.isascii() and (label or b"\x1b" not in data):
        return data.decode()
    encoding = _encoding(label) or _encoding(detected_charset(data)) or webencodings.UTF8
    text: str = webencodings.decode(data, encoding)[0]
    # UTF-7 can spell half of a surrogate pair, which cannot be stored or printed.
    return text.encode(errors="replace").decode() if encoding.name == "utf-7" else text


def detected_charset(data: bytes) -> str:
    """Guess the charset of text. The usual cases are spared the detector, which takes 0.1 s to load."""
    if b"\x1b" not in data:  # with escapes, ISO-2022 spells other scripts in ASCII
        with suppress(UnicodeDecodeError):
            data.decode()
            return "utf-8"
        if data.translate(None, _SIGNS).isascii():
            return "windows-1252"
    import chardet

    return chardet.detect(data, include_encodings=_DETECTED, max_bytes=len(data) + 1)["encoding"] or "utf-8"


def is_known(label: str) -> bool:
    return _encoding(label) is not None


def decode_by_label(data: bytes, label: str) -> str:
    """Decode as a browser would, never doubting the label. Identities rest on this, so it must not change."""
    text: str = webencodings.decode(data, webencodings.lookup(label) or webencodings.UTF8)[0]
    return text


def charset_name(label: str) -> str:
    """Return the one name of the charset that a label stands for. An unknown label stands for UTF-8."""
    return str((_encoding(label) or webencodings.UTF8).name)


def keeps_ascii(label: str) -> bool:
    """Whether text in ASCII reads the same under this label. In UTF-16, for one, it turns into Chinese."""
    return label in _COMMON or not charset_name(label).startswith((*_WIDE, "utf-7", "hz"))


@lru_cache(maxsize=128)
def _encoding(label: str) -> webencodings.Encoding | None:
    if name := _MAIL_ONLY.get(label.strip().lower()):
        return webencodings.Encoding(name, codecs.lookup(name))
    found = webencodings.lookup(label) if label.isascii() else None
    return found if found and found.name != "replacement" else None
