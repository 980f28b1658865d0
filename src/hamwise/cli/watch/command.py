"""`hamwise watch`: run the IMAP watcher, set up an account for it, or remove one."""

import argparse
import signal
import threading

from hamwise.cli.output import command, inform, report
from hamwise.errors import SettingsError, UsageError
from hamwise.filter import Filter


def define_watch(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "accounts",
        nargs="*",
        metavar="ACCOUNT",
        help="names from the settings; all if none. With --setup, your mail address",
    )
    parser.add_argument("--setup", action="store_true", help="ask for an account, and add it to the settings")
    parser.add_argument(
        "--password-file", metavar="PATH", help="with --setup: a file that holds the password"
    )
    parser.add_argument(
        "--client-id", metavar="ID", help="with --setup: the application that signs in to Microsoft"
    )
    parser.add_argument(
        "--authority", metavar="URL", help="with --client-id: your organisation's sign-in address"
    )
    parser.add_argument("--once", action="store_true", help="catch up and exit, as from cron")
    parser.add_argument(
        "--dry-run", action="store_true", help="learn and judge, but change nothing on the server"
    )
    old_mail = parser.add_mutually_exclusive_group()
    old_mail.add_argument(
        "--sweep", action="store_true", help="also judge the old mail in the inbox, move its spam, and exit"
    )
    old_mail.add_argument("--undo-sweep", action="store_true", help="move all swept mail back, and exit")
    old_mail.add_argument(
        "--remove",
        action="store_true",
        help="stop watching an account: return unsure mail, forget the password",
    )
    parser.set_defaults(run=_watch)


def _watch(args: argparse.Namespace) -> int:
    # Imported late, so that --help works without the extra.
    from hamwise.cli.watch.output import event_printer
    from hamwise.cli.watch.setup import set_up
    from hamwise.imap.runner import watch

    if args.setup:
        if (
            len(args.accounts) > 1
            or args.once
            or args.dry_run
            or args.sweep
            or args.undo_sweep
            or args.remove
        ):
            raise UsageError(
                "--setup takes only a mail address and a way to log in. See `hamwise watch --help`."
            )
        if args.password_file and args.client_id:
            raise UsageError("Give --password-file or --client-id, not both.")
        return set_up(args)
    if args.password_file:
        raise UsageError(
            "--password-file goes with --setup. For an account that is set up, see `password_file`."
        )
    if args.client_id or args.authority:
        raise UsageError("--client-id and --authority go with --setup.")
    with Filter(args.home, args.user) as spam_filter:
        known = spam_filter.settings.accounts
        if not known:
            raise SettingsError(f"No account is set up in {spam_filter.home}. Run `hamwise watch --setup`.")
        for name in set(args.accounts) - set(known):
            raise SettingsError(f"There is no account {name!r}. The settings have: {', '.join(known)}.")
        if args.remove:
            return _remove(args, spam_filter)
        stopping, show = threading.Event(), event_printer(args)
        for number in (signal.SIGINT, signal.SIGTERM):  # Windows has both
            signal.signal(number, lambda *_: stopping.set())
        went_well = watch(
            spam_filter,
            {name: known[name] for name in args.accounts or known},
            show,
            stopping,
            once=args.once or args.sweep or args.undo_sweep,
            dry_run=args.dry_run,
            job="sweep" if args.sweep else "undo_sweep" if args.undo_sweep else None,
        )
    if args.sweep and not args.dry_run:
        inform(f"To move all swept mail back: {command(args, 'watch --undo-sweep')}")
    return 0 if went_well else 1


def _remove(args: argparse.Namespace, spam_filter: Filter) -> int:
    from hamwise.imap.removal import remove_account

    known = spam_filter.settings.accounts
    if len(args.accounts) != 1:
        raise UsageError(f"Name the one account to remove. The settings have: {', '.join(known)}.")
    [name] = args.accounts

    def tell(step: str) -> None:
        record = {"account": name, "step": step, "done": not args.dry_run}
        report(args, record, f"Would {step}." if args.dry_run else f"Done: {step}.")

    remove_account(spam_filter.home, name, known[name], tell, dry_run=args.dry_run)
    if not args.dry_run:
        inform("The model keeps what it has learned, and the mail in Junk stays there.")
    return 0
