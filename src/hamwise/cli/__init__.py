"""The `hamwise` command: parse the arguments, call the library, print."""

import argparse
import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence

from hamwise.cli.output import complain, for_this_home
from hamwise.cli.parser import build_parser, command_in
from hamwise.errors import UsageError, cause_of
from hamwise.system import WINDOWS

_INTERRUPTED = 130  # the exit code that shells give for Ctrl-C
# New objects between two runs of the garbage collector. Tokens make no cycles, so the default of 700 only
# wastes time searching them. A delivery makes fewer than this, its imports included.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000
_RESUMABLE = ("train", "undo", "forget", "rebuild", "import")
_RESUME = " What was done so far is kept: run the command again to finish."


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit code. Any failure is reported in one line, with no traceback."""
    arguments = list(sys.argv[1:] if argv is None else argv)
    args = argparse.Namespace(command=None)
    collect_garbage_rarely()
    _prepare_output()
    try:
        try:
            build_parser(only=command_in(arguments)).parse_args(arguments, args)
        except UsageError as error:
            # `--user $EMPTY filter` takes the command for the name, and the mail must still arrive.
            if args.command == "filter" or (args.command is None and "filter" in arguments):
                from hamwise.cli.judging.filter import pass_through

                return pass_through(error)
            raise
        status: int | None = args.run(args)
        print(end="", flush=True)
        return status or 0
    except OSError as error:
        closed = isinstance(error, BrokenPipeError)
        subject = error.filename or "the output"
        complain(
            "The output was closed before the end." if closed else f"Cannot use {subject}: {error.strerror}."
        )
        return 1
    except (Exception, KeyboardInterrupt) as error:
        if os.environ.get("HAMWISE_TRACEBACK"):
            raise
        if isinstance(error, KeyboardInterrupt):
            complain(cause_of(error) + (_RESUME if args.command in _RESUMABLE else ""))
            return _INTERRUPTED
        if isinstance(error, UsageError):
            complain(cause_of(error))
            return 2
        complain(for_this_home(args, cause_of(error)))
        return 1
    finally:
        discard_unwritable()


def collect_garbage_rarely() -> None:
    """Run the garbage collector seldom, and not at exit, where it would take a tenth of a delivery's time."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)


def _prepare_output() -> None:
    """Make sure that any character can be printed. Windows would write pipes in its local code page."""
    encoding = "utf-8" if WINDOWS and not os.environ.get("PYTHONIOENCODING") else None
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def discard_unwritable() -> None:
    """Drop output that cannot be written. Python would exit with 120, and a mail server would bounce."""
    for stream in (sys.stdout, sys.stderr):
        try:
            if stream:
                stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
