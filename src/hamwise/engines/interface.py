"""What every engine offers, and what it is given. `tests/engines/test_contract.py` holds each to this."""

from collections import Counter
from collections.abc import Iterable
from typing import Protocol

from hamwise.engines.chain import Chain
from hamwise.values import Clue, Histogram, TokenGroups


class TokenEvidence(Protocol):
    """A model's counts and weights for the tokens in hand. A token that it has never seen is left out."""

    spam: Counter[str]
    ham: Counter[str]
    mean: dict[str, float]


class Evidence(Protocol):
    """What one model knows: the site's, or a user's layer."""

    @property
    def spam_lessons(self) -> int: ...

    @property
    def ham_lessons(self) -> int: ...

    @property
    def tokens(self) -> TokenEvidence: ...

    @property
    def calibration(self) -> str: ...

    def histogram(self) -> Histogram: ...

    def commonest(self, limit: int) -> list[tuple[str, int, int]]: ...


class Engine(Protocol):
    """A way to turn a message's tokens into a chain of ratios."""

    needs_counts: bool  # if not, only the tokens' means have to be loaded

    def chain(self, groups: TokenGroups, site: Evidence, personal: Evidence | None) -> Chain:
        """Return the ratios for a message, from the site's model and the user's layer if there is one."""

    def absent_clues(self, groups: TokenGroups, site: Evidence) -> Iterable[Clue]:
        """Return the strongest of the clues that the chain sums under `chain.ABSENT`, if it has any."""
        return ()
