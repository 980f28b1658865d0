"""What the watcher reports as it works."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

Kind = Literal["judged", "would_move", "moved", "marked", "learned", "suspect", "note", "problem"]


class Event(NamedTuple):
    account: str
    kind: Kind
    line: str  # for people; it holds no text from any message, so it can go to a log
    facts: Mapping[str, object] = {}  # for programs; any `sender` and `subject` are here
