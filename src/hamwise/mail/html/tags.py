"""Split HTML into tags and the text between them, by the rules of the HTML standard."""

import re
from html import unescape

from hamwise.mail.html.cache import TextCache

# What these hold is text up to their end tag, even if it looks like markup.
RAW_TEXT = frozenset(("iframe", "noembed", "noframes", "script", "style", "textarea", "title", "xmp"))

_SPACE = r"\t\n\f\r "
_NAME = rf"[^{_SPACE}/>][^{_SPACE}/>=]*+"
_EQUALS = rf"[{_SPACE}]*+=[{_SPACE}]*+"
# The first choice is the usual form of the second, and is only there for speed.
_ATTRIBUTES = (
    rf"""(?> [a-z-]++="[^"]*+"|[{_SPACE}/]++|{_NAME}(?:{_EQUALS}(?:"[^"]*+"?|'[^']*+'?|[^{_SPACE}>]*+))?)*+"""
)
_MARKUP = re.compile(
    rf"<((?=[iInNsStTxX][fFoOcCtTeEiImM])(?ai:({'|'.join(sorted(RAW_TEXT))})(?=[{_SPACE}/>]))"
    rf"{_ATTRIBUTES}>?(?>[^<]++|<(?!/(?ai:\2)[{_SPACE}/>]))*+"
    rf"|/?[a-zA-Z][^{_SPACE}/>]*+(?:>|{_ATTRIBUTES}>?)"
    r"|!--(?:-?>|(?>[^-]++|-(?!-!?>))*+(?:--!?>)?)"
    r"|[!?/][^>]*+>?)"
)
_START = re.compile(rf"([^{_SPACE}/>]*+)({_ATTRIBUTES})")
_ATTRIBUTE = re.compile(rf"""({_NAME})(?:{_EQUALS}(?:"([^"]*+)"?|'([^']*+)'?|([^{_SPACE}>]*+)))?""")
_PLAIN_START = re.compile(r'[a-zA-Z][a-zA-Z0-9]*+(?>[\t\n ]++[a-zA-Z-]++=")*+ ?/?>')
_ENTITY = re.compile(r"&(?:#[0-9]++|#[xX][0-9a-fA-F]++|[a-zA-Z0-9]{2,32}+);?")
# In an attribute, `&copy=1` is part of a URL.
_ENTITY_IN_ATTRIBUTE = re.compile(r"&(?:#[0-9]++;?|#[xX][0-9a-fA-F]++;?|[a-zA-Z0-9]{2,32}+;)")
_WORD = re.compile(rf"[^{_SPACE}]+")


class Tag:
    """One start tag, end tag or comment. Equal tags share one object, so it must not be changed."""

    __slots__ = ("attributes", "content", "is_start", "name", "self_closing")

    def __init__(self, source: str) -> None:
        """`source` is the tag without its `<`. A comment or doctype has the name ""."""
        self.content = ""  # of a raw text element, or of a comment
        self.is_start = source[0].isalpha()
        self.self_closing = source[-2:] == "/>"
        # Nearly all tags are `name a="1" b="2">`. Without its values, such a tag is one of a few forms.
        pieces = source.split('"')
        if len(pieces) % 2 and (form := _PLAIN_FORMS['"'.join(pieces[::2])]):
            self.name, names = form
            self.attributes = dict(zip(names, pieces[1::2]))  # noqa: B905 (their lengths are equal)
        elif self.is_start:
            self._read_start(source)
        elif source[0] == "/" and source[1:2].isalpha() and (end := _START.match(source, 1)):
            self.name, self.attributes = end[1].lower(), {}
        else:
            self.name, self.content, self.attributes = "", source, {}
        if "&" in source:
            for name, value in self.attributes.items():
                if "&" in value:
                    self.attributes[name] = _decode_attribute(value)

    def _read_start(self, source: str) -> None:
        start = _START.match(source)
        assert start  # the pattern matches any text
        self.name, self.content = start[1].lower(), source[start.end() + 1 :]
        self.attributes = {}
        for name, double_quoted, single_quoted, bare in _ATTRIBUTE.findall(start[2]):
            self.attributes.setdefault(name.lower(), double_quoted or single_quoted or bare)


def _plain_form(text: str) -> tuple[str, list[str]] | None:
    """Read `name a=" b=">`, a start tag without its values. Return None for any other form."""
    if not _PLAIN_START.fullmatch(text):
        return None
    name, *names = text.lower().replace('="', " ").rstrip("/>").split()
    return (name, names) if len(set(names)) == len(names) else None


def _decode_attribute(value: str) -> str:
    if "&#" not in value and value.count(";") == value.count("&amp;"):  # as in nearly every URL
        return value.replace("&amp;", "&")
    return _ENTITY_IN_ATTRIBUTE.sub(_replace_entity, value)


_PLAIN_FORMS = TextCache(_plain_form, 300_000)
TAGS = TextCache(Tag)


def split(html: str, max_tags: int) -> tuple[list[Tag], list[str], str]:
    """Return the tags, the texts before, between and after them, and the HTML that is past `max_tags`."""
    pieces = _MARKUP.split(html, max_tags + 1)
    rest = ""
    if len(pieces) > 3 * max_tags + 1:
        rest = f"<{pieces[-3]}{pieces[-1]}"
        del pieces[-3:]
    return list(map(TAGS.__getitem__, pieces[1::3])), pieces[::3], rest


def decode_entities(text: str) -> str:
    """Replace `&amp;`, `&#97;` and the like with the characters that they stand for."""
    text = text.replace("&nbsp;", "\xa0").replace("&zwnj;", "\u200c")  # the commonest by far
    return _ENTITY.sub(_replace_entity, text) if "&" in text else text


def split_names(value: str) -> list[str]:
    """Split the value of `class`, in which only ASCII white space separates names."""
    return value.split() if value.isascii() and value.isprintable() else _WORD.findall(value)


def _replace_entity(entity: re.Match[str]) -> str:
    return _CHARACTERS[entity[0]]


def _character(entity: str) -> str:
    # Python refuses to convert thousands of digits, and any number of over eight is out of range.
    return unescape(re.sub(r"^(&#[xX]?+)0*(\w{1,9})\w*", r"\1\2", entity) if len(entity) > 40 else entity)


_CHARACTERS = TextCache(_character, 100_000)
