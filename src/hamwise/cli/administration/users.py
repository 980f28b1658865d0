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
    add_action(actions, "shared", "show what each user's reports have taught the site", "--json", _shared)
    for name, summary, run in (
        ("unshare", "take back all that a user has taught the site, and accept no more", _unshare),
        ("share", "let a user's reports count for the site again", _share),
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
    if found and not args.json:
        print("   Spam      Ham  Held back  User")
    for row in found:
        line = f"{row.spam:>7,}  {row.ham:>7,}  {row.held:>9,}  {row.user}{' (barred)' * row.barred}"
        report(args, row._asdict(), line)
    if not spam_filter.settings.users.share_reports:
        inform("No new reports are shared, because `users.share_reports` is off.")
    elif not found:
        inform("No user has reported anything yet.")


def _unshare(args: argparse.Namespace) -> None:
    with opened(args) as spam_filter:
        before, after = contributions.set_barred(spam_filter, args.name, barred=True)
    report(
        args,
        {**before._asdict(), "barred": after.barred},
        f"Took back {before.spam:,} spam and {before.ham:,} ham that {after.user} had taught the site. "
        "Their lessons still count for them, but for nobody else.",
        f"To reverse this: {command(args, 'users share', '')} {shell_quote(after.user)}",
    )


def _share(args: argparse.Namespace) -> None:
    with opened(args) as spam_filter:
        after = contributions.set_barred(spam_filter, args.name, barred=False)[1]
    line = f"The reports of {after.user} count again. The site has {after.spam:,} spam and {after.ham:,} ham"
    report(args, after._asdict(), f"{line} from them.")
