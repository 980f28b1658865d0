"""Sign in to Microsoft by device code, and renew the OAuth2 token that its IMAP server wants.

msal does the work. Its cache holds the refresh token, and is kept in a private file in the home.
"""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from hamwise.errors import InputError, SettingsError, missing_extra
from hamwise.imap.connection.failures import Unreachable, quoted
from hamwise.imap.tracking.fingerprints import short_hash
from hamwise.settings import make_home
from hamwise.settings.accounts import Account

try:
    import msal
except ImportError:
    raise missing_extra("Signing in to Microsoft", "imap") from None

_SCOPES = ["https://outlook.office.com/IMAP.AccessAsUser.All"]  # msal adds `offline_access`
_ANSWER_SECONDS = 30
_SIGN_IN_AGAIN = ("invalid_grant", "interaction_required", "invalid_client", "unauthorized_client")


def sign_in(account: Account, home: str, show: Callable[[str], object]) -> tuple[str, str]:
    """Have the user enter a code in a browser. Return the token, and the cache to hand to `save_cache`."""
    cache = msal.SerializableTokenCache()
    with _application(account, home, cache) as application:
        answer = application.initiate_device_flow(_SCOPES)
        if "user_code" in answer:
            show(f"Open {answer['verification_uri']}, enter {answer['user_code']}, and sign in. Waiting...")
            answer = application.acquire_token_by_device_flow(answer)
    if "access_token" not in answer:
        raise InputError(f"Microsoft refused the sign-in: {_reason(answer)}. See docs/imap.md.")
    return answer["access_token"], cache.serialize()


def token(account: Account, home: str, *, renew: bool) -> str:
    """Return a token that is in date. With `renew` it is a new one, as the server has refused the last."""
    cache, answer = msal.SerializableTokenCache(), None
    with suppress(FileNotFoundError, ValueError), open(cache_path(account, home), encoding="utf-8") as file:
        cache.deserialize(file.read())
    with _application(account, home, cache) as application:
        for user in application.get_accounts()[:1]:
            answer = application.acquire_token_silent_with_error(_SCOPES, user, force_refresh=renew)
    if cache.has_state_changed:  # each renewal brings a new refresh token too
        save_cache(account, home, cache.serialize())
    if not answer or answer.get("error") in _SIGN_IN_AGAIN:
        why = f" ({_reason(answer)})" if answer else ""
        raise SettingsError(
            f"The sign-in to Microsoft has ended{why}. Run `hamwise watch --setup {account.username}`."
        )
    if "access_token" not in answer:
        raise Unreachable(f"Microsoft gave no token: {_reason(answer)}.")
    return str(answer["access_token"])


def cache_path(account: Account, home: str) -> str:
    return os.path.join(home, f"microsoft-{short_hash(account.username.lower().encode())}.json")


def save_cache(account: Account, home: str, cache: str) -> None:
    """Replace the file in one step, so that a kill cannot lose the sign-in. Only its owner can read it."""
    make_home(home)
    descriptor, path = tempfile.mkstemp(dir=home, prefix="microsoft-")
    with open(descriptor, "w", encoding="utf-8") as file:
        file.write(cache)
    os.replace(path, cache_path(account, home))


@contextmanager
def _application(account: Account, home: str, cache: Any) -> Iterator[Any]:
    try:
        yield msal.PublicClientApplication(
            account.client_id,
            authority=account.authority,
            token_cache=cache,
            instance_discovery=False,  # so that no server is asked but the authority
            timeout=_ANSWER_SECONDS,
            verify=os.path.join(home, os.path.expanduser(account.ca_file)) if account.ca_file else True,
        )
    except (OSError, ValueError, RuntimeError) as error:  # the network, or an answer that msal cannot use
        raise Unreachable(f"Cannot sign in at {account.authority}: {quoted(error)}.") from None


def _reason(answer: dict[str, Any]) -> str:
    said = str(answer.get("error_description") or answer.get("error") or "no reason was given")
    return quoted(Exception(said.splitlines()[0]))
