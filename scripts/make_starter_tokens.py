"""Write the tokens of the starter ham. Run it whenever that mail or the tokenizer has changed."""

import zlib
from pathlib import Path

from hamwise import mailboxes
from hamwise.filter import read
from hamwise.values import KINDS
from hamwise.world.starter import TOKENS_FILE
from hamwise.world.traits import traits_of

# Anyone can write these fields, so the starter ham must not make them speak for ham.
FORGEABLE = ("from:address:", "from:domain:", "auth:", "dkim:")
FORGEABLE_FIELDS = ("dkim-signature", "authentication-results")


def is_kept(token: str) -> bool:
    is_field = token.startswith("order:") and any(field in token for field in FORGEABLE_FIELDS)
    return not (is_field or token.startswith(FORGEABLE))


def text() -> str:
    """Return a line for each message: the number of its kind, its id, and its groups of tokens."""
    paths = sorted(map(str, Path(TOKENS_FILE).parent.glob("*.mbox")))
    lines = []
    for reading in sorted(read(entry.raw) for entry in mailboxes.read(paths)):
        groups = ["\t".join(filter(is_kept, group)) for group in reading.groups]
        lines.append("\f".join([str(KINDS.index(traits_of(reading.groups).kind)), reading.id, *groups]))
    return "\n".join(lines)


if __name__ == "__main__":
    Path(TOKENS_FILE).write_bytes(zlib.compress(text().encode(), 9))
