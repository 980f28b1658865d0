"""Keep track of the work that the server has refused, and of when to try it again.

A task is one thing that can fail while the rest goes on: fetching a message, reading a folder, or moving
mail to a folder. Steps skip the tasks that are waiting. When one is due the watcher runs every step, so a
due task that is not refused again has either been done or is no longer needed.
"""

import math
import time
from collections.abc import Iterable
from typing import NamedTuple

from hamwise.store.watcher.state import Copy, WatchState

# The pause doubles with each refusal. The first is short enough for a hiccup, and the longest is rare
# enough for a message that stays damaged.
FIRST_PAUSE, LONGEST_PAUSE = 5.0, 3600.0
# After so many refusals an old message that is only wanted for learning is done without.
GIVE_UP = 6

Task = Copy | str


class _Refusal(NamedTuple):
    times: int
    due: float  # by `time.monotonic`
    problem: str


class Retries:
    """One account's refused tasks. Their counts outlive the process, but a new process tries all at once."""

    def __init__(self, state: WatchState) -> None:
        self._state = state
        self._tasks = {name: _Refusal(times, -math.inf, "") for name, times in state.refusals().items()}
        self._round_began = time.monotonic()

    def __len__(self) -> int:
        return len(self._tasks)

    @property
    def problem(self) -> str:
        """The reason that one of the tasks failed for, or "" if none is left."""
        return next((refusal.problem for refusal in self._tasks.values() if refusal.problem), "")

    @property
    def next_due(self) -> float:
        return min((refusal.due for refusal in self._tasks.values()), default=math.inf)

    def times(self, task: Task) -> int:
        """Return how often a task has been refused."""
        return refusal.times if (refusal := self._tasks.get(_name(task))) else 0

    def is_waiting(self, task: Task) -> bool:
        """Return whether a task was refused, and is not to be tried in this round."""
        refusal = self._tasks.get(_name(task))
        return refusal is not None and refusal.due > self._round_began

    def put_off(self, tasks: Iterable[Task], problem: str) -> float:
        """Count a refusal of these tasks, and return the seconds until the first of them is tried again."""
        counts = {_name(task): self.times(task) + 1 for task in tasks}
        self._state.note_refusals(counts)
        for name, times in counts.items():
            self._tasks[name] = _Refusal(times, time.monotonic() + _pause(times), problem)
        return _pause(min(counts.values()))

    def begin_round(self) -> bool:
        """Begin a round of the watcher's steps, and return whether any task is due in it."""
        self._round_began = time.monotonic()
        return self.next_due <= self._round_began

    def end_round(self) -> None:
        """Forget the tasks that were due in this round and were not refused again."""
        if over := {name: 0 for name in self._tasks if not self.is_waiting(name)}:
            self._state.note_refusals(over)
            self._tasks = {name: refusal for name, refusal in self._tasks.items() if name not in over}


def folder_task(folder: str) -> str:
    return f"read {folder}"


def sent_task(folder: str) -> str:
    return f"read sent mail in {folder}"


def move_task(target: str) -> str:
    return f"move to {target}"


def _name(task: Task) -> str:
    return task if isinstance(task, str) else f"fetch {task.validity} {task.uid} {task.folder}"


def _pause(times: int) -> float:
    return min(FIRST_PAUSE * 2.0 ** min(times - 1, 30), LONGEST_PAUSE)
