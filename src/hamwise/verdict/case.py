"""What a rule is given to look at, and what it answers. `verdict/rules.py` has the rules."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from hamwise.scope import Scope
from hamwise.store import Transaction
from hamwise.values import Reading, Verdict

Found = TypeVar("Found")


class Cases:
    """The messages that are judged together, for one user, from one snapshot of the store."""

    def __init__(self, scope: Scope, sql: Transaction, readings: list[Reading]) -> None:
        self.scope, self.sql, self.readings = scope, sql, readings
        self._found: dict[object, Any] = {}

    def look_up(self, query: "Callable[[Cases], Found]") -> Found:
        """Run a query for all of the messages when a rule first needs it, and keep its result."""
        if query not in self._found:
            self._found[query] = query(self)
        found: Found = self._found[query]
        return found


class Case(NamedTuple):
    """One message, and what the model made of it."""

    reading: Reading
    model: Verdict
    among: Cases


class Match(NamedTuple):
    """A rule concerns a message. It decides the verdict unless there is an obstacle."""

    detail: str = ""  # fills the gap in the rule's sentence
    obstacle: str = ""  # why the rule does not decide after all, for `explain`
