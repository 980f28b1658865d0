"""`hamwise watch --setup`: the questions. The answers may be typed or piped, one a line."""

import argparse
import os
import re
import sys
import threading
from contextlib import closing

from hamwise.cli.output import inform, report
from hamwise.errors import InputError
from hamwise.imap.folders import find_folders
from hamwise.imap.login import log_in, read_secret, trust
from hamwise.imap.new_account import add_account, checked_account
from hamwise.imap.server import Server
from hamwise.settings import find_home, load_settings
from hamwise.settings.accounts import Account
from hamwise.values import printable

_MAX_ANSWER_BYTES = 4096


def set_up(args: argparse.Namespace) -> None:
    home = find_home(args.home)
    taken = load_settings(home).accounts
    answers = _ask_for_login()
    account = checked_account(answers)
    for name, other in taken.items():
        if (other.host.lower(), other.port, other.username) == (
            account.host.lower(),
            account.port,
            account.username,
        ):
            raise InputError(
                f"That account is already set up, as [accounts.{name}]. Edit it in the settings."
            )
    secret = read_secret(account, home)
    if re.search(rf"""\s['"]?{re.escape(secret)}(\\n)?['"]?(\s|;|$)""", account.password_command):
        raise InputError(
            "That command holds the password itself, which must not be written to the settings. "
            "Keep it in a keyring, or in a private file for `cat` to print."
        )
    with closing(Server(log_in(account, trust(account, home), secret), threading.Event())) as server:
        found = find_folders(server, account)
        inform(f"Logged in. The folders are: {', '.join(found.roles)}")
        answers["junk_folder"] = _ask("Folder for spam", found.junk)
        answers["unsure_folder"] = _ask("Folder for unsure mail (empty: leave it in the inbox)")
        if not found.named("trash"):
            answers["trash_folder"] = _ask("Your Trash folder (empty: there is none)")
        find_folders(server, checked_account(answers))
    usual = next(name for name in ("mail", *(f"mail{n + 2}" for n in range(len(taken)))) if name not in taken)
    name = _ask("A name for this account", usual)
    path = add_account(home, name, answers)
    report(
        args,
        {"account": name, "settings": path},
        f"Added the account {name} to {path}.",
        "To see what it would do, run `hamwise watch --once --dry-run`; to start, `hamwise watch`.",
    )


def _ask_for_login() -> dict[str, object]:
    answers: dict[str, object] = {"host": _ask("IMAP server, such as imap.example.org")}
    port = _ask("Port", str(Account._field_defaults["port"]))
    answers["port"] = int(port) if port.isdecimal() else port
    answers["username"] = _ask("User name")
    source = _ask("Command that prints the password or token, or $VARIABLE that holds it")
    if not source:
        raise InputError(
            "Give a command such as `secret-tool lookup hamwise mail`, or a variable such as $PASSWORD."
        )
    if variable := re.fullmatch(r"\$(\w+)", source):
        answers["password_env"] = variable[1]
    else:
        answers["password_command"] = source
    oauth2 = _ask("Is it an OAuth2 token?", "no").lower()
    if oauth2 not in ("y", "yes", "n", "no"):
        raise InputError("Answer yes or no to whether it is an OAuth2 token.")
    answers["oauth2"] = oauth2.startswith("y")
    if ca_file := _ask("File with a private certificate authority (empty: the system's)"):
        answers["ca_file"] = os.path.abspath(os.path.expanduser(ca_file))
    return answers


def _ask(question: str, usual: str = "") -> str:
    """The end of the input accepts what is usual."""
    typed = bool(sys.stdin and sys.stdin.isatty())
    prompt = printable(f"{question} [{usual}]: " if usual else f"{question}: ")
    print(prompt, end="" if typed else "\n", file=sys.stderr, flush=True)
    line = sys.stdin.buffer.readline(_MAX_ANSWER_BYTES + 1) if sys.stdin else b""
    if len(line) > _MAX_ANSWER_BYTES:
        raise InputError(f"An answer may have up to {_MAX_ANSWER_BYTES:,} bytes.")
    try:
        return line.decode("utf-8-sig").strip() or usual
    except UnicodeDecodeError:
        raise InputError("The answers are not in UTF-8. Save or type them in that encoding.") from None
