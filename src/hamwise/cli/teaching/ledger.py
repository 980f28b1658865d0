"""`hamwise log`, `undo`, `forget` and `rebuild`: show and change what has been taught."""

import argparse
import os
import re

from hamwise.cli.opening import messages, opened
from hamwise.cli.output import command, inform, report, tracked, undo_hint
from hamwise.cli.parser import whole_number
from hamwise.cli.teaching.sources import add_text_flag
from hamwise.errors import UsageError
from hamwise.filter.parallel import read_all
from hamwise.wording import counted, local_time


def define_log(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--limit", type=whole_number, default=20, metavar="N", help="how many, newest first (20)"
    )
    parser.set_defaults(run=_log)


def define_undo(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("batch", type=whole_number, metavar="BATCH", help="its number, from `hamwise log`")
    parser.add_argument("--redo", action="store_true", help="take back the undo of that batch")
    parser.set_defaults(run=_undo)


def define_forget(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="messages or mailboxes; - is standard input")
    parser.add_argument(
        "--id", nargs="+", action="extend", default=[], help="ids, as `classify --json` gives them"
    )
    add_text_flag(parser)
    parser.set_defaults(run=_forget)


def define_rebuild(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(run=_rebuild)


def _log(args: argparse.Namespace) -> None:
    with opened(args) as spam_filter:
        batches = spam_filter.log(args.limit)
    if args.limit and not batches:
        inform(f"There are no batches. `{command(args, 'train')}` makes one.")
    elif not args.json:
        print(f"Batch  {'When':<16}     Spam      Ham  Forgotten  What")
    for batch in batches:
        counts = f"{batch.spam:>7,}  {batch.ham:>7,}  {batch.forgotten:>9,}"
        line = (
            f"{batch.number:>5}  {local_time(batch.time)}  {counts}  {'(undone) ' * batch.undone}{batch.note}"
        )
        record = batch._asdict()
        report(args, {"batch": record.pop("number"), **record}, line)


def _undo(args: argparse.Namespace) -> None:
    with opened(args) as spam_filter:
        change = spam_filter.redo(args.batch) if args.redo else spam_filter.undo(args.batch)
    restored = "taught again" if args.redo else "put back as before"
    effects = (
        (change.forgotten, "forgotten"),
        (change.learned + change.relabelled + change.known, restored),
        (change.skipped, "left as a later batch has them"),
    )
    done = "; ".join(f"{counted(number, 'message')} {what}" for number, what in effects if number)
    did, do = ("Redid", "redo") if args.redo else ("Undid", "undo")
    line = f"{did} batch {args.batch}: {done}." if done else f"Nothing of batch {args.batch} is left to {do}."
    report(args, change._asdict(), line)


def _forget(args: argparse.Namespace) -> None:
    if not (args.paths or args.id):
        raise UsageError("Name the messages to forget, or give --id ID.")
    if any(re.fullmatch("[0-9a-f]{32}", path) and not os.path.exists(path) for path in args.paths):
        raise UsageError("To forget a message by its id, put --id before it.")
    # All are read first, so that a bad path or id forgets nothing.
    given = messages(args.paths, is_text=args.text)
    ids = [reading.id for reading, _ in tracked(read_all(given), "Reading")] if args.paths else []
    with opened(args) as spam_filter:
        change = spam_filter.forget_ids([*args.id, *ids], origin="command")
    line = f"Forgot {counted(change.forgotten, 'message')}"
    line += f"; {change.skipped:,} had not been learned." if change.skipped else "."
    report(args, change._asdict(), line + undo_hint(args, change.batch))


def _rebuild(args: argparse.Namespace) -> None:
    with opened(args) as spam_filter:
        spam_filter.rebuild()
        status = spam_filter.status()
    report(args, status._asdict(), f"Fitted the weights to {counted(status.spam + status.ham, 'lesson')}.")
