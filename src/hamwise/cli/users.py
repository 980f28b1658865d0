"""`hamwise users`."""

import argparse

from hamwise.admin import users
from hamwise.cli.opening import opened
from hamwise.cli.output import counted, inform, report, when
from hamwise.cli.parser import add_action


def define_users(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(run=_list)
    actions = parser.add_subparsers(metavar="ACTION")
    add_action(actions, "list", "show the users and what they have (the default)", "--json", _list)
    remove = add_action(actions, "remove", "erase all that is kept of users", "ann@example.org", _remove)
    remove.add_argument("names", nargs="+", metavar="NAME", help="this cannot be undone")


def _list(args: argparse.Namespace) -> None:
    with opened(args) as spam_filter:
        owners = users.listed(spam_filter)
    if not owners:
        inform("There are no users. The first lesson with --user NAME makes one.")
    elif not args.json:
        print(f"   Spam      Ham  Entries  Access  {'Learned':<16}  User")
    for owner in owners:
        counts = f"{owner.spam:>7,}  {owner.ham:>7,}  {owner.entries:>7,}  {owner.access_tokens:>6,}"
        learned = when(owner.learned_at) if owner.learned_at else "never"
        report(args, owner._asdict(), f"{counts}  {learned:<16}  {owner.user}")


def _remove(args: argparse.Namespace) -> None:
    with opened(args) as spam_filter:
        removed = users.remove(spam_filter, args.names)
    for owner in removed:
        had = (
            counted(owner.spam + owner.ham, "lesson"),
            counted(owner.entries, "listed sender"),
            counted(owner.access_tokens, "access token"),
        )
        report(args, owner._asdict(), f"Removed {owner.user}, with {', '.join(had)} and any history.")
