"""`hamwise users`: list and remove users, and look after what they share with the site."""

import argparse

from hamwise.admin import checkup, contributions, users
from hamwise.cli.opening import opened
from hamwise.cli.output import command, inform, report
from hamwise.cli.parser import add_action
from hamwise.system import shell_quote
from hamwise.wording import counted, local_time


def define_users(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(run=_list)
    actions = parser.add_subparsers(metavar="ACTION")
    add_action(actions, "list", "show the users and what they have (the default)", "--json", _list)
    remove = add_action(actions, "remove", "erase all that is kept of users", "ann@example.org", _remove)
    remove.add_argument("names", nargs="+", metavar="NAME", help="this cannot be undone")
    add_action(actions, "shared", "show what became of each user's reports", "--json", _shared)
    for name, summary, run in (
        ("unshare", "let a user's reports count for nobody else", _unshare),
        ("share", "let a user's reports count for others again", _share),
    ):
        add_action(actions, name, summary, "ann@example.org", run).add_argument("name", metavar="NAME")


def _list(args: argparse.Namespace) -> None:
    with opened(args) as spam_filter:
        owners = users.listed(spam_filter)
    if not owners:
        inform("There are no users. The first lesson with --user NAME makes one.")
    elif not args.json:
        print(f"   Spam      Ham  Entries    Keys  {'Learned':<16}  User")
    for owner in owners:
        counts = f"{owner.spam:>7,}  {owner.ham:>7,}  {owner.entries:>7,}  {owner.access_tokens:>6,}"
        learned = local_time(owner.learned_at) if owner.learned_at else "never"
        report(args, owner._asdict(), f"{counts}  {learned:<16}  {owner.user}")


def _remove(args: argparse.Namespace) -> None:
    with opened(args) as spam_filter:
        removed = users.remove(spam_filter, args.names)
    for owner in removed:
        had = (
            counted(owner.spam + owner.ham, "lesson"),
            counted(owner.entries, "listed sender"),
            counted(owner.access_tokens, "access key"),
        )
        report(args, owner._asdict(), f"Removed {owner.user}, with {', '.join(had)} and any history.")
    inform(*checkup.copy_notices(spam_filter.home))


def _shared(args: argparse.Namespace) -> None:
    with opened(args) as spam_filter:
        found = contributions.listed(spam_filter)
        condition = contributions.condition_for_learning(spam_filter)
    if found and not args.json:
        print("Reports  Stop copies  Learned  User")
    for row in found:
        counts = f"{row.spam + row.held:>7,}  {row.copies:>11,}  {row.learned:>7,}"
        reasons = (
            f"{'':>9}Copies are not stopped for {count:,}: {contributions.REASONS[reason]}."
            for reason, count in row.reasons.items()
        )
        report(args, row._asdict(), f"{counts}  {row.user}{' (barred)' * row.barred}", *reasons)
    if not spam_filter.settings.users.share_reports:
        inform("No reports are shared, because `users.share_reports` is off.")
    else:
        inform(condition if found else "No user has reported any spam yet.")


def _unshare(args: argparse.Namespace) -> None:
    with opened(args) as spam_filter:
        before, after = contributions.set_barred(spam_filter, args.name, barred=True)
    report(
        args,
        {**before._asdict(), "barred": after.barred},
        f"Took back {counted(before.spam, 'report')} of {after.user}. "
        "Their lessons still count for them, but for nobody else.",
        f"To reverse this: {command(args, 'users share', '')} {shell_quote(after.user)}",
    )


def _share(args: argparse.Namespace) -> None:
    with opened(args) as spam_filter:
        after = contributions.set_barred(spam_filter, args.name, barred=False)[1]
    report(args, after._asdict(), f"Shared {counted(after.spam, 'report')} of {after.user} again.")
