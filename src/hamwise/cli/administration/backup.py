"""`hamwise export` and `hamwise import`: write a store to a file, and merge such a file into a store."""

import argparse
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout
from typing import IO

from hamwise.admin.backup.exporting import export, export_to
from hamwise.admin.backup.importing import Imported, import_
from hamwise.cli.output import command, inform, progress, report
from hamwise.errors import UsageError
from hamwise.filter import Filter
from hamwise.wording import counted


def define_export(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="where to write, gzipped; - is standard output")
    parser.set_defaults(run=_export)


def define_import(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="made by `hamwise export`; - is standard input")
    parser.set_defaults(run=_import)


def _export(args: argparse.Namespace) -> None:
    piped = args.file == "-"
    if piped and (not sys.stdout or sys.stdout.isatty()):
        raise UsageError("An export is not for reading on a terminal. Name a file, or pipe it somewhere.")
    with Filter(args.home, args.user) as spam_filter, progress("Exporting") as tick:
        if piped:
            done = export(spam_filter, sys.stdout.buffer, tick)
            sys.stdout.buffer.flush()
        else:
            done = export_to(spam_filter, args.file, tick)
    line = (
        f"Exported {counted(done.lessons, 'lesson')}, {counted(done.entries, 'listed sender')} and "
        f"{counted(done.access_tokens, 'access key')} from {spam_filter.store.name}."
    )
    with redirect_stdout(sys.stderr if piped else sys.stdout):
        report(args, done._asdict(), line)


def _import(args: argparse.Namespace) -> None:
    name = "standard input" if args.file == "-" else args.file
    with (
        Filter(args.home, args.user) as spam_filter,
        _seekable(args.file) as file,
        progress("Importing") as tick,
    ):
        results = import_(spam_filter, file, name, tick)
    if not results:
        inform(f"There is nothing in {name}.")
    for done in results:
        report(args, done._asdict(), _summary(args, done))
    if any(done.access_tokens for done in results):
        inform(
            "The access keys that were added work at once, even any that another store revoked after this "
            f"export was made. Check them with: {command(args, 'token list', '')}"
        )


@contextmanager
def _seekable(path: str) -> Iterator[IO[bytes]]:
    """Open an export so that it can be read twice. A pipe is copied to a private temporary file first."""
    if path == "-" and (not sys.stdin or sys.stdin.isatty()):
        raise UsageError("No export was given. Name a file, or send one to standard input.")
    with nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as file:
        if file.seekable():
            yield file
            return
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(file, copy)
            yield copy


def _summary(args: argparse.Namespace, done: Imported) -> str:
    effects = (
        (done.learned, "lesson", "learned"),
        (done.relabelled, "lesson", "relabelled"),
        (done.known, "lesson", "already known"),
        (done.forgotten, "lesson", "dropped to stay within `max_lessons`"),
        (done.entries, "listed sender", "added"),
        (done.access_tokens, "access key", "added"),
        (done.correspondents, "record", "of sent mail added"),
        (done.levels, "level", "set"),
    )
    said = ", ".join(f"{counted(number, noun)} {what}" for number, noun, what in effects if number)
    undo = (
        f" To take the lessons back: {command(args, f'undo {done.batch}', done.user)}" if done.batch else ""
    )
    return f"{done.user or 'The site'}: {said or 'nothing new'}.{undo}"
