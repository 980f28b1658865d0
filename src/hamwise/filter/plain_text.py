"""Read plain text into the identity and tokens that the filter works with."""

import hashlib

from hamwise.tokens.plain_text import text_tokens
from hamwise.values import Reading

_PREVIEW_CHARS = 80  # the start of a text stands in for a subject in the history and in explanations
_CHUNK_CHARS = 1 << 16  # hashed at a time, so that a long text needs little extra memory


def read_text(text: str) -> Reading:
    """Read `text` without parsing it as mail. It has no sender, so no sender list applies to it."""
    preview = " ".join(text[: 4 * _PREVIEW_CHARS].split())[:_PREVIEW_CHARS]
    return Reading(_identity(text), text_tokens(text), subject=preview.encode(errors="replace").decode())


def _identity(text: str) -> str:
    """Hash the text without its white space, in a way that never gives the identity of a mail."""
    hashed = hashlib.blake2b(digest_size=16, person=b"text")
    for start in range(0, len(text), _CHUNK_CHARS):
        hashed.update("".join(text[start : start + _CHUNK_CHARS].split()).encode(errors="surrogatepass"))
    return hashed.hexdigest()
