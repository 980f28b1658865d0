"""The arguments with which `train` and `evaluate` are given mail, and their reports on reading it."""

import argparse
import os

from hamwise.errors import UsageError
from hamwise.mailboxes import FolderNames, Plan, plan
from hamwise.mailboxes.entries import SkipTally as SkipTally
from hamwise.mailboxes.names import Role
from hamwise.mailboxes.texts import plan_texts
from hamwise.settings import Settings
from hamwise.system import expand_paths
from hamwise.text import Text
from hamwise.values import LABELS
from hamwise.wording import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="*",
        metavar="PATH",
        help="a mailbox, or an archive of one, whose folders or labels tell spam from ham",
    )
    for label, meaning in (("spam", "spam"), ("ham", "good mail")):
        parser.add_argument(
            f"--{label}",
            nargs="+",
            action="extend",
            default=[],
            metavar="PATH",
            help=f"messages, mailboxes or folders of {meaning}; - is standard input",
        )
    for kind, meaning in (
        ("spam", "holds spam"),
        ("ham", "holds good mail"),
        ("skip", "is to be passed over"),
    ):
        parser.add_argument(
            f"--{kind}-folder",
            action="append",
            default=[],
            metavar="NAME",
            help=f"a folder or Gmail label that {meaning}; can be repeated",
        )
    add_text_flag(parser)


def add_text_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--text", action="store_true", help="read each file as one plain text, not as mail")


def as_message(raw: bytes, *, is_text: bool) -> bytes | Text:
    """Return what the filter is to be given for the bytes of a file, with or without --text."""
    return Text(raw.decode()) if is_text else raw


def plan_from(args: argparse.Namespace, settings: Settings) -> Plan:
    """Make the plan for the paths and folder names on the command line, and the watched accounts' folders."""
    if not (args.spam or args.ham or args.paths):
        raise UsageError(
            "No mail was given. Give a mailbox with a Junk folder, or --spam PATH and --ham PATH."
        )
    if args.paths and (word := args.paths[0]) in LABELS and not os.path.exists(word):
        raise UsageError(f"{word} does not exist. Did you mean --{word}?")
    names = FolderNames(tuple(args.spam_folder), tuple(args.ham_folder), tuple(args.skip_folder))
    if args.text:
        if args.paths or names != FolderNames():
            raise UsageError(
                "Texts are not labelled by folders. With --text, use --spam PATH and --ham PATH."
            )
        return plan_texts(expand_paths(args.spam), expand_paths(args.ham))
    names = names._replace(watched=_watched_folders(settings))
    return plan(expand_paths(args.spam), expand_paths(args.ham), expand_paths(args.paths), names)


def _watched_folders(settings: Settings) -> list[tuple[str, Role]]:
    """Return the folders that the watcher does not take for good mail, so that `train` does not either."""
    found: list[tuple[str, Role]] = []
    for account in settings.accounts.values():
        aside = (account.unsure_folder, account.trash_folder, *account.ignore_folders)
        found += [(account.junk_folder, "spam"), *((name, "aside") for name in aside)]
    return [(name, role) for name, role in found if name]


def plan_lines(plan: Plan) -> list[str]:
    """Return the plan as the lines of a table, or no lines if no folder holds a message."""
    if not plan.rows:
        return []
    table = [("Folder", "Label", "Messages")]
    for folder, label, count in plan.rows:
        table.append((printable(folder), label or "passed over", "?" if count is None else f"{count:,}"))
    folders, labels, counts = (max(map(_width, column)) for column in zip(*table, strict=True))
    return [
        f"{folder}{' ' * (folders - _width(folder))}  {label:<{labels}}  {count:>{counts}}"
        for folder, label, count in table
    ]


def _width(text: str) -> int:
    """Return the columns that text takes on a terminal: two for a Chinese character, none for an accent."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len  # slow to import, and most names are ASCII

    return cell_len(text)


def skipped_lines(skipped: SkipTally) -> list[str]:
    """Return a line for each reason why something was skipped, the most common first."""
    return [
        f"Skipped {count:,} ({reason}){', such as' if count > 1 else ''}: {skipped.examples[reason].message}"
        for reason, count in skipped.counts.most_common()
    ]
