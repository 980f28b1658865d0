"""`hamwise explain`: the chain of ratios as a table."""

import argparse
import math
from typing import TYPE_CHECKING

from hamwise.cli.opening import add_engine, messages, opened
from hamwise.cli.output import report
from hamwise.cli.parser import whole_number
from hamwise.cli.teaching.sources import add_text_flag
from hamwise.cli.teaching.status import missing_lines
from hamwise.filter import Filter, read
from hamwise.formatting.explanation_steps import (
    DECIDED_BY,
    EVERY_CLUE,
    Step,
    odds,
    percent,
    ratio,
    ratio_note,
    steps,
)
from hamwise.formatting.json_records import explanation_record
from hamwise.values import Reading
from hamwise.wording import printable

if TYPE_CHECKING:
    from rich.table import Table

_BAR = 6  # the length of the longest bar, in characters
_COLOURS = {"spam": "red", "ham": "green", "unsure": "yellow"}


def define_explain(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", nargs="?", metavar="PATH", help="a message; standard input if there is none")
    add_text_flag(parser)
    add_engine(parser)
    parser.add_argument(
        "--top", type=whole_number, default=15, metavar="N", help="clues to show (default 15)"
    )
    parser.set_defaults(run=_explain)


def _explain(args: argparse.Namespace) -> None:
    with opened(args) as spam_filter:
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


def show(
    args: argparse.Namespace, spam_filter: Filter, reading: Reading, top: int, engine: str | None = None
) -> None:
    """Print a message's verdict, and the chain behind it with its `top` strongest clues."""
    from rich.console import Console
    from rich.text import Text

    class Output(Console):
        def on_broken_pipe(self) -> None:
            raise BrokenPipeError  # rich would exit without a word

    console = Output(markup=False, emoji=False, highlight=False)
    explanation = spam_filter.explain(reading, engine=engine, top=EVERY_CLUE)
    verdict = explanation.verdict
    title = "Text:   " if getattr(args, "text", False) else "Subject:"  # `demo` has no such flag
    for heading, value in (("From:   ", ", ".join(reading.senders)), (title, reading.subject)):
        if value:
            console.print(printable(f"{heading} {value}"), no_wrap=True, overflow="ellipsis")
    label = (verdict.label, f"bold {_COLOURS[verdict.label]}")
    by = f" ({DECIDED_BY[verdict.reason]}); to the model" if verdict.reason in DECIDED_BY else ""
    console.print(Text.assemble("Verdict: ", label, f"{by}, {percent(verdict.log_odds)} likely to be spam\n"))
    console.print(_table(steps(explanation, top), "#" if console.options.ascii_only else "█"))
    notes = [
        ratio_note(verdict.engine),
        "Spam and Ham count the lessons that have the clue.",
        f"Engine {verdict.engine}; spam from {percent(verdict.cutoff)}. "
        + (
            f"This message was learned as {explanation.learned}."
            if explanation.learned
            else "This message was not learned."
        ),
        *explanation.notes,
        *(missing_lines(args, spam_filter.status()) if verdict.reason == "untrained" else ()),
    ]
    console.print("\n" + "\n".join(map(printable, notes)), style="dim", soft_wrap=True)


def _table(taken: list[Step], block: str) -> "Table":
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False)
    table.add_column("Clue", overflow="fold")
    for heading in ("Ratio", "Spam", "Ham"):
        table.add_column(heading, justify="right", no_wrap=True)
    table.add_column(f"{'ham':>{_BAR}}|spam", no_wrap=True)
    table.add_column("Spam : ham", justify="right", no_wrap=True)
    longest = max((abs(step.log_ratio) for step in taken), default=0) or 1
    for step in taken:
        bar = block * min(_BAR, math.ceil(_BAR * abs(step.log_ratio) / longest - 0.01))
        left, right = (bar, "") if step.log_ratio > 0 else ("", bar)
        examples = f": {', '.join(step.examples)}" if step.examples else ""
        table.add_row(
            Text(printable(step.name + examples), style="" if step.clue else "italic"),
            ratio(step.log_ratio),
            *((f"{step.clue.spam:,}", f"{step.clue.ham:,}") if step.clue else ("", "")),
            Text.assemble((f"{left:>{_BAR}}", "green"), "|", (f"{right:<{_BAR}}", "red")),
            odds(step.log_odds),
        )
    return table
