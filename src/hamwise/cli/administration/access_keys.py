"""`hamwise token`: manage the access keys for the review page and the HTTP API."""

import argparse

from hamwise.admin import access_keys
from hamwise.admin.access_keys import AccessKey
from hamwise.cli.output import inform, report
from hamwise.cli.parser import add_action
from hamwise.errors import InputError, UsageError
from hamwise.filter import Filter
from hamwise.wording import local_time

_MAX_NOTE_CHARS = 200  # of a key's note, which is shown on one line of the list


def define_token(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(metavar="ACTION", required=True)
    summary = "make a user's access key, or without --user an administrator's"
    create = add_action(actions, "create", summary, "--user ann --note phone", _create)
    create.add_argument("--note", default="", metavar="TEXT", help="what it is for, to show in the list")
    add_action(actions, "list", "show all access keys, or those of --user", "--user ann", _list)
    revoke = add_action(actions, "revoke", "end an access key and its sessions", "3f9a1c07b2e4", _revoke)
    revoke.add_argument("id", metavar="ID", help="from `hamwise token list`")


def _create(args: argparse.Namespace) -> None:
    if args.user is not None and not args.user.strip():
        raise UsageError("--user is empty. Name a user, or leave it out for an administrator's key.")
    if len(args.note) > _MAX_NOTE_CHARS or not args.note.isprintable():
        raise UsageError(f"The note must be one line of at most {_MAX_NOTE_CHARS} characters.")
    with Filter(args.home, args.user) as spam_filter:
        secret, made = access_keys.create(spam_filter, args.note)
    report(args, {"token": secret, **_record(made)}, secret)
    if not args.json:
        inform(f"Made access key {made.id} for {_owner(made)}. Keep it now: it cannot be shown again.")


def _list(args: argparse.Namespace) -> None:
    with Filter(args.home, args.user) as spam_filter:
        keys = access_keys.listed(spam_filter)
    width = max((len(_owner(key)) for key in keys), default=0)
    if not keys:
        inform("There are no access keys. `hamwise token create` makes one.")
    elif not args.json:
        print(f"{'Id':<12}  {'Made':<16}  {'For':<{width}}  Note")
    for key in keys:
        line = f"{key.id}  {local_time(key.time)}  {_owner(key):<{width}}  {key.note}"
        report(args, _record(key), line.rstrip())


def _revoke(args: argparse.Namespace) -> None:
    with Filter(args.home, args.user) as spam_filter:
        # The secret itself is accepted too, for whoever finds a leaked one. So no error repeats it.
        leaked = access_keys.find(spam_filter, args.id)
        found = [k for k in access_keys.listed(spam_filter) if k.id == args.id.strip().lower() or k == leaked]
        if not found:
            raise InputError("No access key has that id. `hamwise token list` shows them.")
        access_keys.revoke(spam_filter, found[0])
    report(args, _record(found[0]), f"Revoked access key {found[0].id}, and ended its sessions.")


def _owner(key: AccessKey) -> str:
    return key.owner or "an administrator"


def _record(key: AccessKey) -> dict[str, object]:
    return {"id": key.id, "user": key.owner, "note": key.note, "time": key.time}
