"""`hamwise token`: access to the review page and the HTTP API."""

import argparse

from hamwise.admin.access_keys import filter_for
from hamwise.cli.output import inform, report, when
from hamwise.cli.parser import add_action
from hamwise.errors import InputError, UsageError
from hamwise.filter import Filter
from hamwise.store import access

_MAX_NOTE_CHARS = 200


def define_token(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(metavar="ACTION", required=True)
    summary = "make a user's token, or without --user an administrator's"
    create = add_action(actions, "create", summary, "--user ann --note phone", _create)
    create.add_argument("--note", default="", metavar="TEXT", help="what it is for, to show in the list")
    add_action(actions, "list", "show all tokens, or those of --user", "--user ann", _list)
    revoke = add_action(actions, "revoke", "end a token and its sessions", "3f9a1c07b2e4", _revoke)
    revoke.add_argument("id", metavar="ID", help="from `hamwise token list`")


def _create(args: argparse.Namespace) -> None:
    if args.user is not None and not args.user.strip():
        raise UsageError("--user is empty. Name a user, or leave it out for an administrator's token.")
    if len(args.note) > _MAX_NOTE_CHARS or not args.note.isprintable():
        raise UsageError(f"The note must be one line of at most {_MAX_NOTE_CHARS} characters.")
    with Filter(args.home, args.user) as spam_filter:
        owner = filter_for(spam_filter, spam_filter.user).user
        secret, made = access.create(spam_filter.store, owner, args.note)
    report(args, {"token": secret, **_record(made)}, secret)
    if not args.json:
        inform(f"Made token {made.id} for {_owner(made)}. Keep it now: it cannot be shown again.")


def _list(args: argparse.Namespace) -> None:
    with Filter(args.home, args.user) as spam_filter:
        tokens = _visible(spam_filter)
    width = max((len(_owner(token)) for token in tokens), default=0)
    if not tokens:
        inform("There are no tokens. `hamwise token create` makes one.")
    elif not args.json:
        print(f"{'Id':<12}  {'Made':<16}  {'For':<{width}}  Note")
    for token in tokens:
        line = f"{token.id}  {when(token.time)}  {_owner(token):<{width}}  {token.note}"
        report(args, _record(token), line.rstrip())


def _revoke(args: argparse.Namespace) -> None:
    with Filter(args.home, args.user) as spam_filter:
        # Whoever has found a leaked token has no id for it. What was typed is never repeated.
        leaked = access.of_token(spam_filter.store, args.id.strip())
        found = [t for t in _visible(spam_filter) if t.id == args.id.strip().lower() or t == leaked]
        if not found:
            raise InputError("No token has that id. `hamwise token list` shows them.")
        access.revoke(spam_filter.store, found[0])
    report(args, _record(found[0]), f"Revoked token {found[0].id}, and ended its sessions.")


def _visible(spam_filter: Filter) -> list[access.Access]:
    return [token for token in access.listed(spam_filter.store) if spam_filter.user in ("", token.owner)]


def _owner(token: access.Access) -> str:
    return token.owner or "an administrator"


def _record(token: access.Access) -> dict[str, object]:
    return {"id": token.id, "user": token.owner, "note": token.note, "time": token.time}
