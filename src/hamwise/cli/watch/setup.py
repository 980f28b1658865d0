"""`hamwise watch --setup`: add an account, from its address alone where the provider is a known one."""

import argparse
import os
import re
import threading
from collections.abc import Mapping
from contextlib import closing

from hamwise.cli.output import command, inform, report
from hamwise.cli.watch.output import event_printer
from hamwise.cli.watch.questions import ask, ask_secret, ask_yes, is_typed
from hamwise.errors import InputError
from hamwise.filter import Filter
from hamwise.formatting.forecasts import expectation
from hamwise.imap.accounts import microsoft
from hamwise.imap.accounts.passwords import password_file_for, read_secret, store_in_file, store_in_keyring
from hamwise.imap.accounts.providers import provider_at, provider_of
from hamwise.imap.accounts.settings_file import add_account, checked_account, extend_account
from hamwise.imap.connection.client import Server
from hamwise.imap.connection.login import connect
from hamwise.imap.runner import watch
from hamwise.imap.tracking.folders import find_folders
from hamwise.mailboxes.names import UNSURE_FOLDER
from hamwise.settings import find_home, load_settings
from hamwise.settings.accounts import Account
from hamwise.verdict.levels import outlook

Answers = dict[str, object]  # the account's settings, as they will be written
_CLIENT_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


def set_up(args: argparse.Namespace) -> int:
    """Ask for an account, log in to it, and write its settings. Return the exit status."""
    home = find_home(args.home)
    first = (
        args.accounts[0] if args.accounts else ask("Your mail address (or an IMAP server, to set everything)")
    )
    if not first:
        raise InputError("Give your mail address, such as ann@example.org.")
    return _from_address(args, home, first) if "@" in first else _from_server(args, home, first)


def _from_address(args: argparse.Namespace, home: str, address: str) -> int:
    """Set up an account from its address, with few questions. Offer to learn from it, and show a forecast."""
    taken, answers = load_settings(home).accounts, _server_for(address)
    if name := _name_of(checked_account(answers), taken):
        return _renew_password(args, home, name, taken[name])
    name, secret = _free_name(taken), None
    if (
        args.password_file
        or args.client_id
        or answers.get("oauth2")
        or not (secret := ask_secret("Password (empty: name a command or variable that has it)"))
    ):
        answers |= _ask_for_password_source(args, takes_tokens=bool(answers.get("oauth2")))
    account = checked_account(answers)
    with closing(_log_in(account, home, secret)) as server:
        folders = find_folders(server, account)
        inform(f'Logged in. Spam will go to "{folders.junk}".')
    if secret:
        answers |= _store_password(home, name, account, secret)
    path = add_account(home, name, answers | {"junk_folder": folders.junk})

    went_well = True
    inform(f'hamwise learns spam from "{folders.junk}", so take any good mail out of there first.')
    with Filter(home, args.user) as spam_filter:
        if ask_yes("Learn from this account now? It changes nothing on the server", "yes"):
            accounts = {name: spam_filter.settings.accounts[name]}
            went_well = watch(
                spam_filter, accounts, event_printer(args), threading.Event(), once=True, dry_run=True
            )
        _show_forecast(spam_filter)
    earlier = folders.named("unsure")  # from a watcher on another computer
    question = f'Move unsure mail to a folder "{UNSURE_FOLDER}", and not leave it in the inbox?'
    if ask_yes(question, "yes" if earlier else "no"):
        extend_account(home, name, {"unsure_folder": earlier[0] if earlier else UNSURE_FOLDER})
    extend_account(home, name, _ask_for_digest())
    _report_added(args, name, path)
    return 0 if went_well else 1


def _from_server(args: argparse.Namespace, home: str, host: str) -> int:
    """Ask for every setting. Scripts pipe the answers in, so the questions keep their order."""
    taken = load_settings(home).accounts
    answers: Answers = {"host": host, "port": _ask_for_port(), "username": ask("User name")}
    answers |= _ask_for_password_source(args)
    answers["oauth2"] = bool(args.client_id) or ask_yes("Is it an OAuth2 token?", "no")
    answers |= _ask_for_authority()
    if provider := provider_at(host):
        answers["authserv_id"] = provider.authserv_id
    account = checked_account(answers)
    if name := _name_of(account, taken):
        raise _already_set_up(name)
    with closing(_log_in(account, home)) as server:
        found = find_folders(server, account)
        inform(f"Logged in. The folders are: {', '.join(found.roles)}")
        answers["junk_folder"] = ask("Folder for spam", found.junk)
        with Filter(home, args.user) as spam_filter:
            _show_forecast(spam_filter)
        answers["unsure_folder"] = ask("Folder for unsure mail (empty: leave it in the inbox)")
        if not found.named("trash"):
            answers["trash_folder"] = ask("Your Trash folder (empty: there is none)")
        find_folders(server, checked_account(answers))
    name = ask("A name for this account", _free_name(taken))
    _report_added(args, name, add_account(home, name, answers | _ask_for_digest()))
    return 0


def _server_for(address: str) -> Answers:
    """Return the settings that follow from an address, asking for the server if its domain is unknown."""
    if not re.fullmatch(r"[^@\s<>]+@[^@\s<>]+", address):
        raise InputError("Give the mail address alone, such as ann@example.org.")
    if not (provider := provider_of(address)):
        host = ask("IMAP server", f"imap.{address.rpartition('@')[2].lower()}")
        if not (provider := provider_at(host)):
            answers: Answers = {"host": host, "port": _ask_for_port(), "username": ask("User name", address)}
            return answers | _ask_for_authority()
    inform(f"{provider.name}, at {provider.host}. {provider.advice}")
    return {
        "host": provider.host,
        "port": provider.port,
        "username": provider.username(address),
        "oauth2": provider.oauth2,
        "authserv_id": provider.authserv_id,
    }


def _ask_for_port() -> int | str:
    """Ask for the port. An answer that is no number is returned as text, for the settings check to refuse."""
    port = ask("Port", str(Account._field_defaults["port"]))
    return int(port) if port.isdecimal() else port


def _ask_for_authority() -> Answers:
    path = ask("File with a private certificate authority (empty: the system's)")
    return {"ca_file": os.path.abspath(os.path.expanduser(path))} if path else {}


def _ask_for_digest() -> Answers:
    """A script that gives no answer gets no digest, as nobody has seen the offer."""
    question = "Put a list of the junked mail in your inbox, on mornings when there is any?"
    return {"digest": ask_yes(question, "yes" if is_typed() else "no")}


def _ask_for_password_source(args: argparse.Namespace, *, takes_tokens: bool = False) -> Answers:
    if args.password_file:
        return {"password_file": os.path.abspath(os.path.expanduser(args.password_file))}
    source = args.client_id or ask(
        "Your application's client id, or a command that prints a token"
        if takes_tokens
        else "Command that prints the password or token, or $VARIABLE that holds it"
    )
    if _CLIENT_ID.fullmatch(source):
        return {"client_id": source, **({"authority": args.authority} if args.authority else {})}
    if args.client_id or (takes_tokens and not source):
        raise InputError("Give a client id, which looks like 01234567-89ab-cdef-0123-456789abcdef.")
    if not source:
        raise InputError("Give a command such as `pass show mail`, or a variable such as $PASSWORD.")
    variable = re.fullmatch(r"\$(\w+)", source)
    return {"password_env": variable[1]} if variable else {"password_command": source}


def _log_in(account: Account, home: str, secret: str | None = None) -> Server:
    if account.client_id:
        token, cache = microsoft.sign_in(account, home, inform)
        server = Server(connect(account, home, token), threading.Event())
        microsoft.save_cache(account, home, cache)  # only now is it known to be for this mailbox
        return server
    secret = secret or read_secret(account, home)
    if re.search(rf"""\s['"]?{re.escape(secret)}(\\n)?['"]?(\s|;|$)""", account.password_command):
        raise InputError(
            "That command holds the password itself, which must not be written to the settings. "
            "Keep it in a keyring, or in a private file for --password-file."
        )
    return Server(connect(account, home, secret), threading.Event())


def _store_password(home: str, name: str, account: Account, secret: str) -> Answers:
    """Keep a typed password in the keyring or else, if the user agrees, in a file. Return its setting."""
    if store_in_keyring(account, secret):
        inform("The password is in the system's keyring.")
        return {"password_keyring": True}
    if not ask_yes("No keyring is available. Keep the password, unencrypted, in a private file?", "yes"):
        raise InputError(
            "Nothing was saved. Run it again with no password, and name a command that prints it."
        )
    inform(f"The password is in {store_in_file(home, password_file_for(name), secret)}.")
    return {"password_file": password_file_for(name)}


def _renew_password(args: argparse.Namespace, home: str, name: str, account: Account) -> int:
    """Replace the password of an account that is already set up, if set-up is what stored it."""
    if account.client_id:
        _log_in(account, home).close()
        report(args, {"account": name}, f"Signed in again. To start: {command(args, 'watch')}")
        return 0
    if not (account.password_keyring or account.password_file == password_file_for(name)):
        raise _already_set_up(name)
    if not (secret := ask_secret(f"That is the account {name}. Its new password")):
        raise _already_set_up(name)
    _log_in(account, home, secret).close()
    if not account.password_keyring:
        store_in_file(home, account.password_file, secret)
    elif not store_in_keyring(account, secret):
        raise InputError("The keyring did not take the password. Unlock it, and try again.")
    report(args, {"account": name}, f"Saved the new password. To start: {command(args, 'watch')}")
    return 0


def _show_forecast(spam_filter: Filter) -> None:
    """Say what an unsure folder would hold, from the figures that `hamwise tune` shows."""
    spam_filter.refits.finish_upgrade(spam_filter.model)
    inform(expectation(found := outlook(spam_filter)))
    if found.is_trained and (forecast := found.in_force):
        inform(
            f"A folder for unsure mail would hold about {forecast.spam_unsure:.0%} of your spam "
            f"and {forecast.ham_unsure:.0%} of your good mail."
        )
    elif not found.is_trained:
        inform("Until hamwise has learned enough, all new mail is unsure.")


def _report_added(args: argparse.Namespace, name: str, path: str) -> None:
    report(
        args,
        {"account": name, "settings": path},
        f"Added the account {name} to {path}.",
        f"To start: {command(args, 'watch')}",
    )


def _name_of(account: Account, taken: Mapping[str, Account]) -> str | None:
    """Return the name under which this mailbox is in the settings already, if it is."""

    def login(one: Account) -> tuple[str, int, str]:
        return one.host.lower(), one.port, one.username.lower()

    return next((name for name, other in taken.items() if login(other) == login(account)), None)


def _free_name(taken: Mapping[str, Account]) -> str:
    return next(name for name in ("mail", *(f"mail{n + 2}" for n in range(len(taken)))) if name not in taken)


def _already_set_up(name: str) -> InputError:
    return InputError(f"That account is already set up, as [accounts.{name}]. Edit it in the settings.")
