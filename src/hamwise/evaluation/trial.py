"""Run an evaluation: judge each message and then learn it, keeping only what the measures need."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from hamwise.errors import InputError
from hamwise.evaluation.replay import replay
from hamwise.settings import Settings
from hamwise.values import LABELS, Label, Reading, Verdict, opposite


class Case(NamedTuple):
    """A message whose label is known."""

    source: str
    label: Label
    learn: bool = True


class Judged(NamedTuple):
    """A message's true label and its verdicts."""

    source: str
    subject: str
    label: Label
    repeat: bool  # a copy of it had been learned already
    verdicts: Sequence[Verdict]  # one for each engine, from before it was learned


def require_both_labels(labels: Iterable[Label | None], where: str) -> None:
    """Raise InputError unless there is both spam and ham. `where` names the mail in the error."""
    found = set(labels)
    for label in LABELS:
        if label not in found:
            only = f", only {opposite(label)}" if opposite(label) in found else " and no spam"
            raise InputError(f"There is no {label} in {where}{only}. An evaluation needs some of each.")


def judge_each(
    messages: Iterable[tuple[Reading, Case]], settings: Settings, engines: Sequence[str]
) -> Iterator[Judged]:
    """Replay the messages in order on an empty model, and yield the verdicts on each."""
    waiting: deque[tuple[Reading, Case]] = deque()

    def lessons() -> Iterator[tuple[Reading, Label | None]]:
        for reading, case in messages:
            waiting.append((reading, case))
            yield reading, case.label if case.learn else None

    learned: set[str] = set()
    for verdicts in replay(lessons(), settings, engines):
        reading, case = waiting.popleft()
        yield Judged(case.source, reading.subject, case.label, reading.id in learned, verdicts)
        if case.learn:
            learned.add(reading.id)
