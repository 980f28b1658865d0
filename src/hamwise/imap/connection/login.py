"""Turn an account's settings into a connection that is encrypted, verified and logged in."""

import os
import re
import ssl
from contextlib import suppress

from hamwise.errors import HamwiseError, SettingsError, missing_extra
from hamwise.imap.accounts.passwords import read_secret
from hamwise.imap.connection.extensions import Client, LoginError
from hamwise.imap.connection.failures import Busy, Rejected, Unreachable, is_wrong_password, quoted, will_pass
from hamwise.settings.accounts import Account

try:
    import truststore
except ImportError:
    raise missing_extra("Watching an IMAP account", "imap") from None

STARTTLS_PORT = 143
ANSWER_SECONDS = 30.0  # a server that is silent for this long is taken for gone
_PLAIN_NAME = re.compile(r"[A-Za-z0-9@._+=-]+")  # imaplib sends the name of a LOGIN without quotes


def connect(account: Account, home: str, secret: str | None = None) -> Client:
    """Log in, with the stored password unless one is given. After a `SettingsError` a retry is useless."""
    context = _tls_context(account, home)
    try:
        return _log_in(account, context, secret or read_secret(account, home))
    except Rejected:
        if secret or not account.uses_tokens:
            raise
    # A token can end sooner than it says, so a new one is tried at once.
    return _log_in(account, context, read_secret(account, home, renew=True))


def _log_in(account: Account, context: ssl.SSLContext, secret: str) -> Client:
    client = None
    try:
        client = _open(account, context)
        _authenticate(client, account, secret)
        client.normalise_times = False
        _introduce(client)
        return client
    except (OSError, UnicodeError, Client.Error) as error:
        if client:
            with suppress(OSError):
                client.shutdown()
        raise _explained(error, account, secret) from None


def _tls_context(account: Account, home: str) -> ssl.SSLContext:
    """Trust the authority in `ca_file`, or else those that the operating system trusts."""
    if not account.ca_file:
        return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    path = os.path.join(home, os.path.expanduser(account.ca_file))
    try:
        return ssl.create_default_context(cafile=path)
    except OSError as error:
        cause = "it holds no PEM certificate" if isinstance(error, ssl.SSLError) else error.strerror
        raise SettingsError(f"Cannot use `ca_file` {path}: {cause}.") from None


def _open(account: Account, context: ssl.SSLContext) -> Client:
    """Connect with TLS from the start, or by STARTTLS where the server greets in plain text.

    Either way the certificate is verified before the user name or password is sent.
    """
    if account.port != STARTTLS_PORT:
        try:
            return Client(account.host, account.port, ssl_context=context, timeout=ANSWER_SECONDS)
        except ssl.SSLCertVerificationError:
            raise
        except ssl.SSLError as error:
            if error.reason not in ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE"):
                raise
    client = Client(account.host, account.port, ssl=False, timeout=ANSWER_SECONDS)
    try:
        client.starttls(context)
    except (OSError, Client.Error):
        with suppress(OSError):
            client.shutdown()
        raise
    return client


def _authenticate(client: Client, account: Account, secret: str) -> None:
    """Log in by one method only, so that a wrong password counts once against the account.

    LOGIN comes first, as iCloud refuses PLAIN for some accounts. But only PLAIN carries any character.
    """
    if account.uses_tokens:
        # A refusal comes as a second challenge, which wants an empty answer.
        answers = iter([f"user={account.username}\1auth=Bearer {secret}\1\1"])
        client.sasl_login("XOAUTH2", lambda _: next(answers, ""))
        return
    fits_login = secret.isascii() and secret.isprintable() and _PLAIN_NAME.fullmatch(account.username)
    if client.has_capability("AUTH=PLAIN") and (not fits_login or client.has_capability("LOGINDISABLED")):
        client.plain_login(account.username, secret)
    else:
        client.login(account.username, secret)


def _introduce(client: Client) -> None:
    """Tell the server the program's name. NetEase opens no folder for a client that has not."""
    if client.has_capability("ID"):
        try:
            client.id_({"name": "hamwise"})
        except Client.AbortError:
            raise
        except Client.Error:
            pass  # a server that refuses the command has no need of it


def _explained(error: Exception, account: Account, secret: str) -> HamwiseError:
    """Return the error to raise for a failed login, with advice."""
    said, where = quoted(error, secret), f"{account.host}:{account.port}"
    if isinstance(error, LoginError):
        if isinstance(error.__context__, Client.AbortError) or will_pass(quoted(error)):
            return Busy(f"{where} cannot log in just now: {said}.")
        if account.uses_tokens:
            advice = f"Check that it is for {account.username}, and permits IMAP."
            return Rejected(f"{where} refused the OAuth2 token: {said}. {advice}")
        if not is_wrong_password(quoted(error)):
            return Rejected(f"{where} refused the login: {said}.")
        if "basic authentication" in said.lower():
            return SettingsError(f"{where} takes no passwords: {said}. See Microsoft in docs/imap.md.")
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
        return Unreachable(f"No TLS at {where}: {said}. Check `port`.")
    return Unreachable(f"Cannot connect to {where}: {said}. Check `host`, `port` and the network.")
