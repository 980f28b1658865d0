"""Open the filter, and read the messages, that a command line names."""

import argparse
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from hamwise import mailboxes
from hamwise.cli.output import inform, progress
from hamwise.cli.teaching.sources import SkipTally, as_message, skipped_lines
from hamwise.errors import InputError, UsageError
from hamwise.filter import Filter
from hamwise.mailboxes.texts import read_texts
from hamwise.system import expand_paths
from hamwise.text import Text
from hamwise.values import ENGINES


@contextmanager
def opened(args: argparse.Namespace) -> Iterator[Filter]:
    """Open the filter that --home and --user name, with a progress bar for any refit."""
    with Filter(args.home, args.user) as spam_filter, progress("Fitting the weights") as spam_filter.on_refit:
        yield spam_filter


def add_engine(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--engine", type=str.lower, choices=ENGINES, help="instead of the one in the settings"
    )


def messages(paths: Sequence[str], *, is_text: bool = False) -> Iterator[tuple[bytes | Text, str]]:
    """Yield each message with its source. Report what was skipped at the end, as an error if it was all."""
    if not paths and (not sys.stdin or sys.stdin.isatty()):
        missing = "text was given. Name a file" if is_text else "mail was given. Name a message or mailbox"
        raise UsageError(f"No {missing}, or send one to standard input.")
    skipped, found = SkipTally(), False
    for item in (read_texts if is_text else mailboxes.read)(expand_paths(paths) or ["-"]):
        if isinstance(item, mailboxes.Skipped):
            skipped.add(item)
        else:
            found = True
            yield as_message(item.raw, is_text=is_text), item.source
    if not found and skipped.total == 1:
        raise InputError(next(iter(skipped.examples.values())).message)
    inform(*skipped_lines(skipped))
    if not found:
        raise InputError(f"None of it could be read as {'text' if is_text else 'mail'}.")
