"""From an account's settings to a verified, logged-in connection."""

import os
import re
import ssl
import subprocess
from contextlib import suppress
from typing import Any

from hamwise.errors import HamwiseError, SettingsError, missing_extra
from hamwise.settings.accounts import Account

try:
    import truststore
    from imapclient import IMAPClient as IMAPClient
    from imapclient.exceptions import LoginError
except ImportError:
    raise missing_extra("Watching an IMAP account", "imap") from None

STARTTLS_PORT = 143
ANSWER_SECONDS = 30.0  # a server that is silent for this long is taken for gone
_COMMAND_SECONDS = 120  # time to type a pass phrase
_MAX_QUOTED_CHARS = 200
# RFC 5530's codes for a refusal that is not about the password, and Gmail's words for one.
_PASSING = re.compile(r"\[(UNAVAILABLE|INUSE|LIMIT|SERVERBUG)\]|too many simultaneous", re.IGNORECASE)


class Unreachable(HamwiseError):
    """The account cannot be used now, but may be later."""

    code = "imap"


def connect(account: Account, home: str) -> Any:
    """A `SettingsError` means that trying again would not help."""
    return log_in(account, trust(account, home), read_secret(account, home))


def read_secret(account: Account, home: str) -> str:
    if sum(map(bool, (account.password_command, account.password_env, account.password_file))) != 1:
        raise SettingsError("Set either `password_command`, `password_env` or `password_file`.")
    if account.password_file:
        with open(os.path.join(home, account.password_file), encoding="utf-8-sig") as file:
            return file.readline().rstrip("\n")
    if account.password_env:
        if not (secret := os.environ.get(account.password_env)):
            raise SettingsError(
                "The variable that `password_env` names is not set. Export it, and start again."
            )
        return secret
    try:
        done = subprocess.run(
            account.password_command,
            shell=True,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            timeout=_COMMAND_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise Unreachable(f"`password_command` did not end within {_COMMAND_SECONDS} s.") from None
    lines = done.stdout.decode("utf-8-sig", errors="replace").splitlines()
    if done.returncode or not lines or not lines[0]:
        outcome = f"failed with status {done.returncode}" if done.returncode else "printed no password"
        raise Unreachable(f"`password_command` {outcome}. Try it in a shell.")
    return lines[0]


def trust(account: Account, home: str) -> ssl.SSLContext:
    path = account.ca_file and os.path.join(home, os.path.expanduser(account.ca_file))
    try:
        return (
            ssl.create_default_context(cafile=path)
            if path
            else truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        )
    except OSError as error:
        cause = "it holds no PEM certificate" if isinstance(error, ssl.SSLError) else error.strerror
        raise SettingsError(f"Cannot use `ca_file` {path}: {cause}.") from None


def log_in(account: Account, context: ssl.SSLContext, secret: str) -> Any:
    where, implicit = f"{account.host}:{account.port}", account.port != STARTTLS_PORT
    client = None
    try:
        client = IMAPClient(
            account.host, account.port, ssl=implicit, ssl_context=context, timeout=ANSWER_SECONDS
        )
        if not implicit:
            client.starttls(context)
        _authenticate(client, account, secret)
        client.normalise_times = False
        return client
    except (OSError, UnicodeError, IMAPClient.Error) as error:
        if client:
            with suppress(OSError):
                client.shutdown()
        raise _explained(error, where, secret) from None


def _authenticate(client: Any, account: Account, secret: str) -> None:
    if account.oauth2:
        # A refusal comes as a second challenge, which wants an empty answer.
        answers = iter([f"user={account.username}\1auth=Bearer {secret}\1\1"])
        client.sasl_login("XOAUTH2", lambda _: next(answers, ""))
    elif client.has_capability("AUTH=PLAIN"):  # unlike LOGIN, it carries any character
        client.plain_login(account.username, secret)
    else:
        client.login(account.username, secret)


def _explained(error: Exception, where: str, secret: str) -> HamwiseError:
    said = quoted(error, secret)
    if isinstance(error, LoginError):
        if isinstance(error.__context__, IMAPClient.AbortError) or _PASSING.search(said):
            return Unreachable(f"{where} cannot log in just now: {said}.")
        return SettingsError(
            f"{where} refused the login: {said}. Check `username` and the password, and start again."
        )
    if isinstance(error, ssl.SSLCertVerificationError):
        return Unreachable(
            f"The certificate of {where} is not trusted: {error.verify_message.rstrip('.')}. "
            "Check `host`, or name a private authority's certificate in `ca_file`."
        )
    if isinstance(error, UnicodeError):
        return SettingsError(
            f"The host's name, `username` or the password has letters that {where} cannot take."
        )
    if isinstance(error, ssl.SSLError):
        return Unreachable(f"No TLS at {where}: {said}. Check `port`: only {STARTTLS_PORT} uses STARTTLS.")
    return Unreachable(f"Cannot connect to {where}: {said}. Check `host`, `port` and the network.")


def quoted(error: Exception, secret: str = "") -> str:
    """What the server or the system said, fit for one line of a log."""
    text = getattr(error, "strerror", None) or str(error)
    text = re.sub(r"^b(['\"])(.*)\1$", r"\2", text)  # imaplib shows bytes as Python does
    return (text.replace(secret, "***") if secret else text)[:_MAX_QUOTED_CHARS].rstrip(". ")
