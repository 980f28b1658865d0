"""Let users sign in with their mail password, which the site's IMAP server checks and nobody stores.

A user's sessions all belong to one access key, whose secret is thrown away. So `hamwise token` lists who has
signed in, and revoking that key ends their sessions.
"""

import imaplib
import ipaddress
import os
import ssl
from urllib.parse import urlsplit

from hamwise.admin import access_keys
from hamwise.admin.access_keys import AccessKey
from hamwise.errors import HamwiseError, InputError, SettingsError
from hamwise.filter.core import Filter
from hamwise.limits import MAX_USER_CHARS
from hamwise.store.ledger import sign_in_tries

KEY_NOTE = "signs in with the mail password"
PAUSE_MINUTES = sign_in_tries.WINDOW_SECONDS // 60

_ANSWER_SECONDS = 30.0  # after several wrong passwords, Dovecot delays its answers by up to 17 seconds


class TooManyTries(InputError):
    """The name or the client has had too many wrong passwords of late."""


def key_for(site: Filter, name: str, password: str, client: str) -> AccessKey | None:
    """Return the access key of the user who has this name and password, or None if they are wrong.

    `client` is the address that asks. The key is never an administrator's, whatever the name is an alias of.
    """
    name = name.strip()
    # hamwise ignores a +tag, but to the mail server `ann+x` could be another account than `ann`.
    is_name = name.isprintable() and len(name) <= MAX_USER_CHARS and "+" not in name
    if not (is_name and password and "\0" not in password and (user := site.for_user(name).user)):
        return None
    theirs = access_keys.filter_for(site, user)
    counted_as = user.partition("@")[0]  # many servers ignore the domain, so varying it must earn no tries
    if not sign_in_tries.take(site.store, counted_as, client):
        raise TooManyTries(f"There have been too many wrong passwords. Try again in {PAUSE_MINUTES} minutes.")
    is_wrong = False
    try:
        is_wrong = not _is_accepted(site, name, password)
    finally:
        if not is_wrong:
            sign_in_tries.give_back(site.store, counted_as, client)
    if is_wrong:
        return None
    earlier = [key for key in access_keys.listed(theirs) if key.note == KEY_NOTE]
    return earlier[0] if earlier else access_keys.create(theirs, KEY_NOTE)[1]


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _is_accepted(site: Filter, name: str, password: str) -> bool:
    """Log in and out. The password leaves this host only over TLS, to a server whose certificate is good."""
    server = urlsplit(url := site.settings.http.imap_server)
    host, context = server.hostname or "", _tls_context(site)
    try:
        with (
            imaplib.IMAP4_SSL(host, server.port or 993, ssl_context=context, timeout=_ANSWER_SECONDS)
            if server.scheme == "imaps"
            else imaplib.IMAP4(host, server.port or 143, _ANSWER_SECONDS)
        ) as imap:
            if server.scheme == "imap" and not is_loopback(host):
                imap.starttls(context)
            if "AUTH=PLAIN" not in imap.capabilities:
                raise imap.abort("it does not offer AUTH=PLAIN")
            return _logs_in(imap, name, password)
    except (OSError, UnicodeError, imaplib.IMAP4.error) as error:
        raise HamwiseError(f"Cannot check a password with `http.imap_server` {url}: {error}.") from None


def _logs_in(imap: imaplib.IMAP4, name: str, password: str) -> bool:
    """Try AUTHENTICATE PLAIN, which carries any character. The answer may quote it, so is not passed on."""
    try:
        imap.authenticate("PLAIN", lambda _: f"\0{name}\0{password}".encode())
    except imap.abort:
        raise imap.abort("it ended the connection") from None
    except imap.error as refusal:
        if "[UNAVAILABLE]" in str(refusal):
            raise imap.abort("it cannot log anyone in just now") from None
        return False
    return True


def _tls_context(site: Filter) -> ssl.SSLContext:
    """Trust the authority in `http.imap_ca_file`, or else those that the system trusts."""
    name = site.settings.http.imap_ca_file
    path = os.path.join(site.home, os.path.expanduser(name)) if name else None
    try:
        return ssl.create_default_context(cafile=path)
    except OSError as error:
        raise SettingsError(f"Cannot use `http.imap_ca_file` {path}: {error.strerror}.") from None
