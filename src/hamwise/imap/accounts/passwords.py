"""Get an account's password or OAuth2 token from where the settings say it is, and store or remove it."""

import os
import subprocess

from hamwise.errors import SettingsError, missing_extra
from hamwise.imap.connection.failures import Unreachable
from hamwise.settings import make_home
from hamwise.settings.accounts import Account

KEYRING_SERVICE = "hamwise"
_COMMAND_SECONDS = 120  # for `password_command`: long enough to type a pass phrase
_MAX_FILE_BYTES = 65_536  # read from `password_file`; an OAuth2 token has a few thousand


def read_secret(account: Account, home: str, *, renew: bool = False) -> str:
    """Return the password or token, read anew for each login. With `renew` the last token was refused."""
    sources = (
        account.password_keyring,
        account.password_file,
        account.password_command,
        account.password_env,
        account.client_id,
    )
    if sum(map(bool, sources)) != 1:
        raise SettingsError(
            "Set either `password_keyring`, `password_file`, `password_command`, `password_env` "
            "or `client_id` for this account, and only one of them."
        )
    if account.client_id:
        from hamwise.imap.accounts import microsoft  # slow to import

        return microsoft.token(account, home, renew=renew)
    if account.password_keyring:
        return _from_keyring(account)
    if account.password_file:
        return _from_file(os.path.join(home, os.path.expanduser(account.password_file)))
    if account.password_command:
        return _from_command(account.password_command)
    if not (secret := os.environ.get(account.password_env)):
        raise SettingsError("The variable that `password_env` names is not set. Export it, and start again.")
    return secret


def keyring_name(account: Account) -> str:
    """Return the user name under which the keyring holds this account's password."""
    return f"{account.username}/{account.host.lower()}"


def store_in_keyring(account: Account, secret: str) -> bool:
    """Put the password in the system's keyring. Return False if there is none, or it stays locked."""
    try:
        import keyring
    except ImportError:
        raise missing_extra("Keeping a password in the keyring", "imap") from None
    try:
        keyring.set_password(KEYRING_SERVICE, keyring_name(account), secret)
        return keyring.get_password(KEYRING_SERVICE, keyring_name(account)) == secret
    except Exception:  # each system's keyring has exceptions of its own
        return False


def store_in_file(home: str, name: str, secret: str) -> str:
    """Write the password to a file in the home folder that only its owner can read. Return its path."""
    make_home(home)
    path = os.path.join(home, name)
    with open(path, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
        file.write(f"{secret}\n".encode())
    return path


def password_file_for(name: str) -> str:
    """Return the name of the file in the home in which set-up keeps this account's password."""
    return f"{name}.password"


def stored_secret(account: Account, home: str, name: str) -> str:
    """Return where set-up has put the password, or "" if it is kept in a place of the user's own."""
    if account.client_id:
        from hamwise.imap.accounts import microsoft

        return microsoft.cache_path(account, home)
    if account.password_keyring:
        return "the keyring"
    return (
        os.path.join(home, account.password_file) if account.password_file == password_file_for(name) else ""
    )


def remove_secret(account: Account, home: str, name: str) -> None:
    """Remove what `stored_secret` names."""
    if not account.password_keyring:
        os.remove(stored_secret(account, home, name))
        return
    import keyring

    try:
        keyring.delete_password(KEYRING_SERVICE, keyring_name(account))
    except Exception as error:  # each system's keyring has exceptions of its own
        raise SettingsError(
            f"The keyring has kept the password ({type(error).__name__}). "
            f"Delete its entry {keyring_name(account)} of the service {KEYRING_SERVICE} yourself."
        ) from None


def _from_keyring(account: Account) -> str:
    try:
        import keyring
    except ImportError:
        raise missing_extra("`password_keyring`", "imap") from None
    try:
        secret = keyring.get_password(KEYRING_SERVICE, keyring_name(account))
    except Exception as error:  # just after login the keyring may not be up yet, so this is tried again
        raise Unreachable(
            f"The keyring cannot be read ({type(error).__name__}). Unlock it, or use `password_file`."
        ) from None
    if not secret:
        raise Unreachable("The keyring has no password for this account. Run `hamwise watch --setup` again.")
    return secret


def _from_file(path: str) -> str:
    try:
        with open(path, "rb") as file:
            secret = _first_line(file.read(_MAX_FILE_BYTES))
    except OSError as error:
        raise SettingsError(f"Cannot read `password_file` {path}: {error.strerror}.") from None
    if not secret:
        raise SettingsError(f"The first line of `password_file` {path} is empty. Put the password there.")
    if not secret.isprintable() or "\ufffd" in secret:
        raise SettingsError(f"`password_file` {path} is not plain text in UTF-8. Save it in that encoding.")
    return secret


def _from_command(command: str) -> str:
    try:
        done = subprocess.run(
            command,
            shell=True,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            timeout=_COMMAND_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise Unreachable(f"`password_command` did not end within {_COMMAND_SECONDS} s.") from None
    if done.returncode or not (secret := _first_line(done.stdout)):
        outcome = f"failed with status {done.returncode}" if done.returncode else "printed no password"
        raise Unreachable(f"`password_command` {outcome}. Try it in a shell.")
    return secret


def _first_line(text: bytes) -> str:
    return next(iter(text.decode("utf-8-sig", errors="replace").splitlines()), "")
