"""Print the watcher's events."""

import argparse
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

from hamwise.cli.output import command, complain, inform, report
from hamwise.imap.events import Event


def event_printer(args: argparse.Namespace) -> Callable[[Event], None]:
    """Return a function that prints an event, which the accounts' threads may share.

    Senders and subjects are shown on a terminal, and where the user has asked to see old mail or a trial.
    Otherwise the output may be going to a log that outlasts the history, so messages are named by their ids.
    """
    shows_mail = args.dry_run or args.sweep or bool(sys.stdout and sys.stdout.isatty())
    printing = threading.Lock()

    def show(event: Event) -> None:
        line, facts = f"{event.account}: {event.line}", event.facts
        if "subject" in facts:
            line += f"  {facts['sender']}  {facts['subject']}" if shows_mail else f"  {facts['id']}"
        with printing, suppress(OSError):  # a log that is full or closed is no reason to leave spam lying
            if event.kind == "problem":
                complain(line)
            elif event.kind == "note":
                # A command that the note suggests must act on this run's home and user.
                inform(line.replace("`hamwise ", f"`{command(args, '')}"))
            else:
                report(args, {"account": event.account, "event": event.kind, **facts}, line)
                print(end="", flush=True)

    return show
