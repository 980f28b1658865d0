"""`hamwise correspondents`: show or erase the record of whom a user has written to."""

import argparse

from hamwise.cli.opening import opened
from hamwise.cli.output import command, counted, inform, report, when
from hamwise.cli.parser import add_action
from hamwise.errors import InputError
from hamwise.filter.sender_lists.lists import entry_of
from hamwise.store import correspondents


def define_correspondents(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(run=_list)
    actions = parser.add_subparsers(metavar="ACTION")
    add_action(actions, "list", "show the addresses, the latest first (the default)", "--user ann", _list)
    remove = add_action(actions, "remove", "take addresses out of the record", "bob@example.net", _remove)
    remove.add_argument("addresses", nargs="+", metavar="ADDRESS", help="writing to it brings it back")
    add_action(actions, "clear", "erase all the addresses, and the ids of sent mail", "--user ann", _clear)


def _list(args: argparse.Namespace) -> None:
    with opened(args) as spam_filter, spam_filter.store.reading() as sql:
        entries = correspondents.owned(sql, spam_filter.user)
    latest: dict[str, float] = {}
    for found in entries:
        latest.setdefault(found.entry, found.time)
    addresses = [entry for entry in latest if "@" in entry]
    for address in addresses:
        report(args, {"address": address, "time": latest[address]}, f"{when(latest[address])}  {address}")
    if not entries:
        inform(f"No sent mail is recorded. `{command(args, 'train')}` reads a mailbox's Sent folder.")
    elif not args.json:
        inform(f"Answers to {counted(len(latest) - len(addresses), 'sent message')} are recognised.")
    if not spam_filter.settings.correspondents.enabled:
        inform("The record is not used, because `correspondents.enabled` is false.")


def _remove(args: argparse.Namespace) -> None:
    wanted = [entry_of(text) or text for text in args.addresses]
    with opened(args) as spam_filter, spam_filter.store.writing(spam_filter.user) as sql:
        removed = correspondents.delete(sql, spam_filter.user, [*filter(str.isprintable, wanted)])
    for address in sorted(removed):
        report(args, {"address": address}, f"Removed {address}.")
    if absent := sorted({*wanted} - removed):
        raise InputError(f"Not in the record: {', '.join(absent)}. See `{command(args, 'correspondents')}`.")


def _clear(args: argparse.Namespace) -> None:
    with opened(args) as spam_filter:
        with spam_filter.store.writing(spam_filter.user) as sql:
            entries = [found.entry for found in correspondents.owned(sql, spam_filter.user)]
            removed = correspondents.delete(sql, spam_filter.user, entries)
        spam_filter.store.scrub()
    report(args, {"removed": len(removed)}, f"Erased the record. Addresses and ids in it: {len(removed):,}.")
