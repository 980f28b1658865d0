"""What every engine offers, and what it is given. `tests/engines/test_contract.py` holds each to this."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Protocol

from hamwise.engines.calibration import Scale
from hamwise.engines.chain import Chain
from hamwise.values import Clue, Histogram, Reading, TokenGroups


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

    @property
    def is_ahead_of_calibration(self) -> bool: ...

    def histogram(self) -> Histogram: ...

    def commonest(self, limit: int) -> list[tuple[str, int, int]]: ...


class Engine(Protocol):
    """A way to turn a message's tokens into a chain of ratios."""

    needs_counts: bool  # if not, only the tokens' means have to be loaded

    def chain(self, groups: TokenGroups, site: Evidence, personal: Evidence | None) -> Chain:
        """Return the ratios for a message, from the site's model and the user's layer if there is one."""

    def with_unseen(self, chain: Chain, reading: Reading, models: Sequence[Evidence]) -> Chain:
        """Return the chain with what `reading.unseen` says for spam, if the engine weighs those words."""
        return chain

    def scale(self, site: Evidence, personal: Evidence | None) -> Scale | None:
        """Return what the engine's log-odds mean for this ledger, or None if only fixed cut-offs apply."""
        return None

    def absent_clues(self, groups: TokenGroups, site: Evidence) -> Iterable[Clue]:
        """Return the strongest of the clues that the chain sums under `chain.ABSENT`, if it has any."""
        return ()
