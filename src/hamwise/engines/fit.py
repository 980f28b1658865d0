"""Fit the tuned engine's weights in memory. The same examples give the same weights, in whatever order."""

from bisect import bisect, bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count, islice
from operator import attrgetter

from hamwise.engines import arow
from hamwise.engines.arow import Example

ROUNDS = 8  # two over every example, and the rest over those that still do not hold; more change nothing

_BY_ID = attrgetter("id")


class Fit:
    """Tokens are numbered, so that 100,000 lessons fit in memory and a weight is found without hashing."""

    def __init__(self) -> None:
        self.numbers: dict[str, int] = defaultdict(count().__next__)
        self._tokens: list[str] = []  # by number, filled when first needed
        self._met: set[int] = set()
        self._weights = arow.Weights([], [])
        self._taught: dict[float, list[Example]] = {1.0: [], -1.0: []}  # by sign, in order of id

    def numbered(self, example: Example) -> Example:
        """Return the example with numbers in the place of its tokens, as the other methods take it."""
        groups = [tuple(map(self.numbers.__getitem__, group)) for group in example.groups]
        new = len(self.numbers) - len(self._weights.mean)
        self._weights.mean.extend([0.0] * new)
        self._weights.variance.extend([1.0] * new)
        return example._replace(groups=groups)

    def meet(self, example: Example) -> None:
        """Note that the model has this example's tokens from now on."""
        self._met.update(*example.groups)

    def has_met(self, token: str) -> bool:
        return self.numbers.get(token) in self._met

    def fit_together(self, examples: Iterable[Example], tick: Callable[[], object]) -> None:
        """Fit the weights to these examples. Call it once, before `learn`. `tick` is called for each step."""
        due = sorted(examples, key=attrgetter("id", "sign"))  # ids are digests, so this mixes the classes
        for example in due:
            if not example.borrowed:
                self._taught[example.sign].append(example)
        for turn in range(ROUNDS):
            unsettled = []
            for example in due:
                if arow.teach(self._weights, example)[0] > arow.CALM_LOSS or turn == 0:
                    unsettled.append(example)
                tick()
            due = unsettled

    def learn(
        self, example: Example, borrowed: Sequence[Iterable[Example]], rivals: Iterable[Example]
    ) -> list[Example]:
        """Teach one more example just as a single lesson is taught, and return those whose weights moved.

        It takes the place of any earlier example of that message, whose rehearsal would undo a correction.
        """
        for taught in self._taught.values():
            del taught[bisect_left(taught, example.id, key=_BY_ID) : bisect(taught, example.id, key=_BY_ID)]
        own = [self.following(example.id, sign) for sign in (-example.sign, example.sign)]
        moved = arow.learn(self._weights, example, arow.in_turns(*own, *borrowed), rivals)
        taught = self._taught[example.sign]
        taught.insert(bisect(taught, example.id, key=_BY_ID), example)
        return moved

    def spelt(self, example: Example) -> list[list[str]]:
        """Return the groups of a numbered example as tokens again."""
        if missing := len(self.numbers) - len(self._tokens):
            self._tokens += reversed(list(islice(reversed(self.numbers), missing)))
        return [[self._tokens[number] for number in group] for group in example.groups]

    def tokens_of(self, examples: Iterable[Example]) -> set[str]:
        return {token for example in examples for group in self.spelt(example) for token in group}

    def moved(self) -> set[str]:
        """Return the tokens whose weights are no longer those of a new token. Most never move."""
        variances = zip(self.numbers, self._weights.variance, strict=True)
        return {token for token, variance in variances if variance != 1.0}

    def of(self, tokens: Iterable[str]) -> Iterator[tuple[str, float, float]]:
        """Yield each token with its mean and variance."""
        mean, variance = self._weights
        return ((token, mean[number := self.numbers[token]], variance[number]) for token in tokens)

    def following(self, id: str, sign: float) -> Iterator[Example]:
        """Go round one class in order of id, starting after `id`."""
        taught = self._taught[sign]
        start = bisect(taught, id, key=_BY_ID)
        return (taught[(start + step) % len(taught)] for step in range(len(taught)))
