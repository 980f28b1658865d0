"""Rewrite text from mail so that no mail program turns any of it into a link."""

import re

_LINKING = re.compile(
    r"(?<![\w.])\d+\.\d+(?!\.?\w)"  # a price or a version, which is left as it is
    r"|((?<=\S)[.．](?=\w)"  # the dot of a host name
    r"|(?<=[a-z0-9])[。｡](?=[a-z0-9])"  # browsers take these for dots too
    r"|(?<=[a-z0-9]):(?=[^\s\d])|(?<=[a-z]):(?=\d)"  # after a scheme, as in `https:` and `tel:`
    r"|@(?=\S)|\\(?=\\))",  # an address, and a Windows share
    re.I,
)


def without_links(text: str) -> str:
    """Put brackets round what makes a link: `https://a.example` becomes `https[:]//a[.]example`."""
    return _LINKING.sub(lambda found: f"[{found[1]}]" if found[1] else found[0], text)
