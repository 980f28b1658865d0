"""`hamwise correspondents`: show or erase the record of whom a user has written to."""

import argparse

from hamwise.admin import correspondents
from hamwise.cli.opening import opened
from hamwise.cli.output import command, inform, report
from hamwise.cli.parser import add_action
from hamwise.errors import InputError
from hamwise.verdict.sender_lists.lists import entry_of
from hamwise.wording import counted, local_time


def define_correspondents(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(run=_list)
    actions = parser.add_subparsers(metavar="ACTION")
    add_action(actions, "list", "show the addresses, the latest first (the default)", "--user ann", _list)
    remove = add_action(actions, "remove", "take addresses out of the record", "bob@example.net", _remove)
    remove.add_argument("addresses", nargs="+", metavar="ADDRESS", help="writing to it brings it back")
    add_action(actions, "clear", "erase all the addresses, and the ids of sent mail", "--user ann", _clear)


def _list(args: argparse.Namespace) -> None:
    with opened(args) as spam_filter:
        addresses, messages = correspondents.summary(spam_filter)
    for address, time in addresses.items():
        report(args, {"address": address, "time": time}, f"{local_time(time)}  {address}")
    if not (addresses or messages):
        inform(f"No sent mail is recorded. `{command(args, 'train')}` reads a mailbox's Sent folder.")
    elif not args.json:
        inform(f"Answers to {counted(messages, 'sent message')} are recognised.")
    if not spam_filter.settings.correspondents.enabled:
        inform("The record is not used, because `correspondents.enabled` is false.")


def _remove(args: argparse.Namespace) -> None:
    wanted = [entry_of(text) or text for text in args.addresses]
    with opened(args) as spam_filter:
        removed = correspondents.remove(spam_filter, wanted)
    for address in sorted(removed):
        report(args, {"address": address}, f"Removed {address}.")
    if absent := sorted({*wanted} - removed):
        raise InputError(f"Not in the record: {', '.join(absent)}. See `{command(args, 'correspondents')}`.")


def _clear(args: argparse.Namespace) -> None:
    with opened(args) as spam_filter:
        removed = correspondents.clear(spam_filter)
    report(args, {"removed": removed}, f"Erased the record. Addresses and ids in it: {removed:,}.")
