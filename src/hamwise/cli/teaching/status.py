"""`hamwise status`: show what the model knows, and what it still needs."""

import argparse

from hamwise.cli.opening import opened
from hamwise.cli.output import command, report
from hamwise.formatting.forecasts import expectation
from hamwise.formatting.json_records import status_record
from hamwise.values import Status
from hamwise.verdict import levels
from hamwise.wording import local_time, too_little_ham

_WHERE_TO_FIND = {"ham": "your Inbox or Archive", "spam": "your Junk folder"}


def define_status(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(run=_status)


def _status(args: argparse.Namespace) -> None:
    with opened(args) as spam_filter:
        status, outlook = spam_filter.status(), levels.outlook(spam_filter)
    lines = [
        f"Store:    {status.store}",
        *([f"User:     {status.user}, over the site's model"] if status.user else []),
        f"Lessons:  {status.spam:,} spam, {status.ham:,} ham",
        f"Tokens:   {status.tokens:,}",
        f"Learned:  {local_time(status.learned_at) if status.learned_at else 'never'}",
        f"Engine:   {status.engine}",
        f"Level:    {outlook.level}; spam from {status.cutoff:.4%}",
        expectation(outlook),
    ]
    if outlook.suspects:
        lines.append(
            f"Lessons whose labels look wrong: {outlook.suspects:,}. Run: {command(args, 'suspects')}"
        )
    if status.needs_rebuild:
        lines.append(
            f"The weights are out of date. Unless a refit is running, run: {command(args, 'rebuild')}"
        )
    report(args, status_record(status, outlook), *lines, *missing_lines(args, status))


def missing_lines(args: argparse.Namespace, status: Status) -> list[str]:
    """Return a line of advice for each class that has too few lessons, and for missing kinds of ham."""
    lines = []
    for label, count in status.missing.items():
        how = f"Take some from {_WHERE_TO_FIND[label]}: {command(args, f'train --{label} PATH')}"
        if getattr(args, "text", False):
            how = f"Teach some: {command(args, f'train --text --{label} PATH')}"
        effect = "Every verdict is unsure" if label == "ham" else "Little or nothing is junked"
        lines.append(f"{effect}, as {label} is missing: {count} more needed. {how}")
    if status.missing_ham:
        lines.append(f"{too_little_ham(status.missing_ham)} Teach some: {command(args, 'train --ham PATH')}")
    return lines
