"""What the watcher reports as it works."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

Kind = Literal["judged", "would_move", "moved", "marked", "learned", "suspect", "note", "problem"]


class Event(NamedTuple):
    account: str
    kind: Kind
    line: str  # for people; it holds no text from any message, so it can go to a log
    facts: Mapping[
        str, object
    ] = {}  # for programs; `sender` and `subject` are here, if it is about a message


def messages(count: int) -> str:
    return f"{count:,} message{'s' * (count != 1)}"
