"""`hamwise allow` and `hamwise block`: show and change the sender lists."""

import argparse

from hamwise.cli.opening import opened
from hamwise.cli.output import command, inform, report
from hamwise.cli.parser import add_action
from hamwise.errors import InputError
from hamwise.values import Listed
from hamwise.verdict.sender_lists import lists

_ENTRY_HELP = "an address, or a domain with all its subdomains"


def define_allow(parser: argparse.ArgumentParser) -> None:
    _define(parser).add_argument(
        "--unverified", action="store_true", help="go by the From field alone, which anyone can forge"
    )


def define_block(parser: argparse.ArgumentParser) -> None:
    _define(parser).set_defaults(unverified=False)


def _define(parser: argparse.ArgumentParser) -> argparse.ArgumentParser:
    """Define the actions that both commands have, and return the parser of `add`."""
    actions = parser.add_subparsers(metavar="ACTION", required=True)
    add = add_action(actions, "add", "put senders on the list", "ann@example.org example.net", _add)
    remove = add_action(actions, "remove", "take senders off the list", "example.net", _remove)
    add_action(actions, "list", "show the list", "--user ann", _list)
    for action in (add, remove):
        action.add_argument("entries", nargs="+", metavar="ENTRY", help=_ENTRY_HELP)
    return add


def _add(args: argparse.Namespace) -> None:
    with opened(args) as spam_filter:
        other = {e.entry for e in lists.entries(spam_filter, "block" if args.command == "allow" else "allow")}
        added = lists.add(spam_filter, args.command, args.entries, unverified=args.unverified)
    for listed in added:
        moved = " It is no longer on the other." * (listed.entry in other)
        report(args, listed._asdict(), f"Added {_shown(listed)} to {_whose(args, listed.user)}.{moved}")
    for warning in lists.warnings(spam_filter, added):
        inform(warning)


def _remove(args: argparse.Namespace) -> None:
    with opened(args) as spam_filter:
        removed = lists.remove(spam_filter, args.command, args.entries)
    whose = _whose(args, spam_filter.user)
    for listed in removed:
        report(args, listed._asdict(), f"Removed {lists.shown(listed.entry)} from {whose}.")
    if absent := sorted({*map(lists.entry_of, args.entries)} - {listed.entry for listed in removed}):
        names = ", ".join(map(lists.shown, absent))
        raise InputError(f"Not on {whose}: {names}. See `{command(args, args.command)} list`.")


def _list(args: argparse.Namespace) -> None:
    with opened(args) as spam_filter:
        entries = lists.entries(spam_filter, args.command)
    if not entries:
        inform(f"There is nothing on {_whose(args, spam_filter.user)}.")
    for listed in entries:
        report(args, listed._asdict(), _shown(listed))


def _shown(listed: Listed) -> str:
    return lists.shown(listed.entry) + " (unverified)" * listed.unverified


def _whose(args: argparse.Namespace, user: str) -> str:
    return f"{user or 'the site'}'s {args.command} list"
