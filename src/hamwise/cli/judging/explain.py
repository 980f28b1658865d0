"""`hamwise explain`: why a message gets its verdict, in words and as the chain of ratios."""

import argparse
import math
import os
from typing import TYPE_CHECKING

from hamwise.cli.opening import add_engine, messages, opened
from hamwise.cli.output import report
from hamwise.cli.parser import whole_number
from hamwise.cli.teaching.sources import add_text_flag
from hamwise.cli.teaching.status import missing_lines
from hamwise.filter import Filter, read
from hamwise.formatting.explanation_steps import (
    AGAINST_SHARES,
    DECIDED_BY,
    EVERY_CLUE,
    Step,
    is_against_shares,
    odds,
    percent,
    ratio,
    ratio_note,
    shares,
    steps,
)
from hamwise.formatting.json_records import explanation_record
from hamwise.formatting.senders import is_id
from hamwise.formatting.summary import summary
from hamwise.values import Explanation, Reading
from hamwise.wording import local_time, printable

if TYPE_CHECKING:
    from rich.table import Table

_BAR = 6  # the length of the longest bar, in characters
_COLOURS = {"spam": "red", "ham": "green", "unsure": "yellow"}


def define_explain(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "path",
        nargs="?",
        metavar="PATH",
        help="a message, or an id that hamwise printed; by default standard input",
    )
    parser.add_argument("--today", action="store_true", help="for an id: judge it anew, not as on delivery")
    add_text_flag(parser)
    add_engine(parser)
    parser.add_argument(
        "--top", type=whole_number, default=15, metavar="N", help="clues to show (default 15)"
    )
    parser.set_defaults(run=_explain)


def _explain(args: argparse.Namespace) -> None:
    with opened(args) as spam_filter:
        if args.path and is_id(id := args.path.strip().lower()) and not os.path.lexists(args.path):
            _explain_id(args, spam_filter, id)
            return
        for at, (raw, source) in enumerate(
            messages([] if args.path is None else [args.path], is_text=args.text)
        ):
            reading = read(raw)
            if args.json:
                explanation = spam_filter.explain(reading, engine=args.engine, top=args.top)
                report(args, explanation_record(explanation, source))
            else:
                print(end="\n" if at else "")
                show(args, spam_filter, reading, args.top, args.engine)


def _explain_id(args: argparse.Namespace, spam_filter: Filter, id: str) -> None:
    """Explain a message of the history as it was judged on delivery, or else as it would be today."""
    from hamwise.review import explaining

    judge, reading, entry, then = explaining.of_id(spam_filter, id)
    top = args.top if args.json else EVERY_CLUE
    teacher = judge.user if judge.user != spam_filter.user else ""
    if not (entry and then) or args.today or args.engine:
        shown = today = judge.explain(reading, engine=args.engine, top=top)
        when = ["This is how it would be judged today."]
        when += [f"On delivery it was {entry.label}."] if entry else []
    else:
        today = judge.explain(reading, top=EVERY_CLUE)
        shown = explaining.with_clues(then, today, top)
        when = [f"This is how it was judged on delivery, at {local_time(entry.time)}."]
        if today.verdict.label != entry.label:
            when.append(f"Today it would be {today.verdict.label}; --today shows why.")
    if args.json:
        more = {
            "judged_at": entry.time if entry and shown is not today else None,
            "today": today.verdict.label,
        }
        report(args, explanation_record(shown, id, teacher) | more)
    else:
        _print(args, reading, shown, args.top, [" ".join(when)], teacher)


def show(
    args: argparse.Namespace, spam_filter: Filter, reading: Reading, top: int, engine: str | None = None
) -> None:
    """Print a message's verdict, the reasons in words, and the chain with its `top` strongest clues."""
    explanation = spam_filter.explain(reading, engine=engine, top=EVERY_CLUE)
    is_untrained = explanation.verdict.reason == "untrained"
    _print(args, reading, explanation, top, missing_lines(args, spam_filter.status()) if is_untrained else [])


def _print(
    args: argparse.Namespace,
    reading: Reading,
    explanation: Explanation,
    top: int,
    more: list[str],
    teacher: str = "",
) -> None:
    """Print an explanation. The lines in `more` follow its opening sentences."""
    from rich.console import Console
    from rich.text import Text

    class Output(Console):
        def on_broken_pipe(self) -> None:
            raise BrokenPipeError  # rich would exit without a word

    console = Output(markup=False, emoji=False, highlight=False)
    verdict = explanation.verdict
    title = "Text:   " if getattr(args, "text", False) else "Subject:"  # `demo` has no such flag
    for heading, value in (("From:   ", ", ".join(reading.senders)), (title, reading.subject)):
        if value:
            console.print(printable(f"{heading} {value}"), no_wrap=True, overflow="ellipsis")
    label = (verdict.label, f"bold {_COLOURS[verdict.label]}")
    by = f" ({DECIDED_BY[verdict.reason]}); to the model" if verdict.reason in DECIDED_BY else ""
    console.print(Text.assemble("Verdict: ", label, f"{by}, {percent(verdict.log_odds)} likely to be spam\n"))
    console.print(printable(" ".join(summary(explanation, teacher))), end="\n\n")
    if more:
        console.print("\n".join(map(printable, more)), end="\n\n", soft_wrap=True)
    taken, lessons = steps(explanation, top), explanation.lessons
    console.print(_table(taken, lessons, "#" if console.options.ascii_only else "█"))
    notes = [ratio_note(verdict.engine)]
    if any(lessons):
        notes.append(f"The shares are of {lessons[0]:,} spam and {lessons[1]:,} ham lessons.")
    if any(step.clue and is_against_shares(step.clue, lessons) for step in taken):
        notes.append(f"* {AGAINST_SHARES}")
    learned = f"learned as {explanation.learned}" if explanation.learned else "not learned"
    notes += [
        *(f"{step.name[0].upper()}{step.name[1:]}: {step.meaning}" for step in taken if step.meaning),
        f"Engine {verdict.engine}; spam from {percent(verdict.cutoff)}. This message was {learned}.",
        *explanation.notes,
    ]
    console.print("\n" + "\n".join(map(printable, notes)), style="dim", soft_wrap=True)


def _table(taken: list[Step], lessons: tuple[int, int], block: str) -> "Table":
    """Draw the chain. A verdict of the past has no `lessons`, and so no columns for their shares."""
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False)
    table.add_column("Clue", overflow="fold")
    for heading in ("Ratio", "Spam", "Ham") if any(lessons) else ("Ratio",):
        table.add_column(heading, justify="right", no_wrap=True)
    table.add_column(f"{'ham':>{_BAR}}|spam", no_wrap=True)
    table.add_column("Spam : ham", justify="right", no_wrap=True)
    longest = max((abs(step.log_ratio) for step in taken), default=0) or 1
    for step in taken:
        bar = block * min(_BAR, math.ceil(_BAR * abs(step.log_ratio) / longest - 0.01))
        left, right = (bar, "") if step.log_ratio > 0 else ("", bar)
        examples = f": {', '.join(step.examples)}" if step.examples else ""
        examples += " *" if step.clue and is_against_shares(step.clue, lessons) else ""
        counted = shares(step.clue, lessons) if step.clue else ("", "")
        table.add_row(
            Text(printable(step.name + examples), style="" if step.clue else "italic"),
            ratio(step.log_ratio),
            *(counted if any(lessons) else ()),
            Text.assemble((f"{left:>{_BAR}}", "green"), "|", (f"{right:<{_BAR}}", "red")),
            odds(step.log_odds),
        )
    return table
