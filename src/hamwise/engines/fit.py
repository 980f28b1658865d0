"""The tuned engine's weights from nothing. The same lessons give the same weights, in whatever order."""

from bisect import bisect, bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import count, islice
from operator import attrgetter

from hamwise.engines import arow
from hamwise.engines.arow import Example

ROUNDS = 8  # two over every lesson, and the rest over those that still do not hold


class Fit:
    """Tokens are numbered, so that 100,000 lessons fit in memory and a weight is found without hashing."""

    def __init__(self, examples: Iterable[Example]) -> None:
        self.numbers: dict[str, int] = defaultdict(count().__next__)
        self._tokens: list[str] = []  # by number, filled when first needed
        self._weights = arow.Weights([], [])
        self._examples = list(map(self._numbered, examples))

    def add(self, example: Example) -> None:
        """Before `settle`."""
        self._examples.append(self._numbered(example))

    def settle(self, tick: Callable[[], object]) -> None:
        self._examples.sort(key=attrgetter("id", "sign"))  # identities are digests, which mixes the classes
        due = self._examples
        for turn in range(ROUNDS):
            unsettled = []
            for example in due:
                if arow.teach(self._weights, example, str(turn))[0] > arow.CALM_LOSS or turn == 0:
                    unsettled.append(example)
                tick()
            due = unsettled

    def catch_up(self, late: Example) -> set[str]:
        """Teach a lesson that came after the snapshot. Returns the tokens whose weights must be written."""
        late = self._numbered(late)
        earlier = arow.in_turns(self._following(late, -late.sign), self._following(late, late.sign))
        moved = [late, *arow.learn(self._weights, late, earlier)]
        # It takes the place of any earlier lesson on that message, whose rehearsal would undo a correction.
        start, end = (find(self._examples, late.id, key=attrgetter("id")) for find in (bisect_left, bisect))
        self._examples[start:end] = [late]
        if len(self._tokens) < len(self.numbers):
            self._tokens += reversed(
                list(islice(reversed(self.numbers), len(self.numbers) - len(self._tokens)))
            )
        return {self._tokens[number] for example in moved for group in example.groups for number in group}

    def weights(self, tokens: Iterable[str]) -> Iterator[tuple[str, float, float]]:
        mean, variance = self._weights
        return ((token, mean[number := self.numbers[token]], variance[number]) for token in tokens)

    def _following(self, late: Example, sign: float) -> Iterator[Example]:
        examples = self._examples
        start = bisect(examples, late.id, key=lambda example: example.id)
        ahead = (examples[(start + step) % len(examples)] for step in range(len(examples)))
        return (example for example in ahead if example.sign == sign and example.id != late.id)

    def _numbered(self, example: Example) -> Example:
        groups = [tuple(map(self.numbers.__getitem__, group)) for group in example.groups]
        new = len(self.numbers) - len(self._weights.mean)
        self._weights.mean.extend([0.0] * new)
        self._weights.variance.extend([1.0] * new)
        return example._replace(groups=groups)
