"""Print for the commands: results on standard output, and progress and errors on standard error."""

import argparse
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import TypeVar

from hamwise.system import command_line
from hamwise.wording import printable

Item = TypeVar("Item")

_DELAY = 0.3  # seconds before progress is shown, so that a quick command does not flash a bar
_REDRAW = 0.1  # seconds between updates of the bar, which looks smooth and costs nothing


def report(args: argparse.Namespace, record: Mapping[str, object], *lines: str) -> None:
    """Print one result: `record` with --json, and otherwise `lines`."""
    if args.json:
        import json

        print(json.dumps(record))
    else:
        print("\n".join(map(printable, lines)))


def complain(line: str) -> None:
    """Print an error or a warning, after the program's name."""
    inform(f"hamwise: {line}")


def inform(*lines: str) -> None:
    """Print lines on standard error. If that is closed, they are dropped."""
    with suppress(OSError):
        for line in lines if sys.stderr else ():
            print(printable(line), file=sys.stderr, flush=True)


def command(args: argparse.Namespace, words: str, user: str | None = None) -> str:
    """Spell out a command to suggest, with this run's --home and --user, so it acts on the same store."""
    return command_line(args.home, args.user if user is None else user, words)


def for_this_home(args: argparse.Namespace, message: str) -> str:
    """Add this run's --home to the commands that an error suggests, and --user to those on a ledger."""
    home, user = getattr(args, "home", None), getattr(args, "user", None)

    def spelt(found: re.Match[str]) -> str:
        is_users = found[1].split()[0] in ("log", "forget", "status", "suspects", "train")
        return f"`{command_line(home, user if is_users else None, found[1])}`"

    return re.sub(r"`hamwise ([a-z][^`]*)`", spelt, message)


def undo_hint(args: argparse.Namespace, batch: int | None) -> str:
    return f" To take it back: {command(args, f'undo {batch}')}" if batch else ""


def complain_untrained(args: argparse.Namespace, store: str) -> None:
    complain(f"{store} has too few lessons to judge by. See `{command(args, 'status')}`.")


@contextmanager
def progress(what: str, total: int | None = None) -> Iterator[Callable[[], None]]:
    """Show a progress bar on a terminal once the work proves long. Yield a function to call at each step."""
    if not (sys.stderr and sys.stderr.isatty()):
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeElapsedColumn

    count = "{task.completed:,.0f}" + (" of {task.total:,.0f}" if total else "")
    # The bar has no thread of its own, because worker processes are forked while it is shown.
    bar = Progress(
        *(what, BarColumn(), count, TimeElapsedColumn()),
        console=Console(stderr=True),
        transient=True,
        auto_refresh=False,
        redirect_stdout=False,
    )
    task, done, due = bar.add_task(what, total=total), 0, time.monotonic() + _DELAY

    def tick() -> None:
        nonlocal done, due
        done += 1
        if time.monotonic() > due:
            bar.start()
            bar.update(task, completed=done, refresh=True)
            due = time.monotonic() + _REDRAW

    try:
        yield tick
    finally:
        if bar.live.is_started:
            bar.stop()


def tracked(items: Iterable[Item], what: str, total: int | None = None) -> Iterator[Item]:
    """Pass the items on, and advance a progress bar for each."""
    with progress(what, total) as tick:
        for item in items:
            yield item
            tick()
