"""Access keys, which open the review page and the HTTP API, and the browser sessions that they start.

`hamwise token` manages them. A key belongs to a user, or to the site, which makes it an administrator's.
Its secret is shown once: the store keeps only a hash.
"""

from hamwise.errors import InputError
from hamwise.filter.core import Filter
from hamwise.limits import DAY
from hamwise.store.ledger import access_keys as stored
from hamwise.store.ledger.access_keys import AccessKey

__all__ = ["AccessKey"]

CODE_SECONDS = 300  # for a browser to start and follow the link of `hamwise review`
SESSION_SECONDS = 7 * DAY  # for which a browser stays signed in


def create(spam_filter: Filter, note: str) -> tuple[str, AccessKey]:
    """Make a key for the filter's user, and return its secret as well."""
    return stored.create(spam_filter.store, filter_for(spam_filter, spam_filter.user).user, note)


def listed(spam_filter: Filter) -> list[AccessKey]:
    """List the keys of the filter's user, or for the site everyone's, the oldest first."""
    with spam_filter.store.reading() as transaction:
        return [key for key in stored.every(transaction) if spam_filter.user in ("", key.owner)]


def find(spam_filter: Filter, secret: str) -> AccessKey | None:
    """Return the key that has this secret, whoever owns it."""
    return stored.with_secret(spam_filter.store, secret.strip())


def revoke(spam_filter: Filter, key: AccessKey) -> None:
    """Delete a key, which ends its sessions at once."""
    stored.revoke(spam_filter.store, key)


def make_code(spam_filter: Filter, key: AccessKey) -> str:
    """Make a secret for a sign-in link, which works once and only for a short time."""
    return stored.issue(spam_filter.store, key, "code", CODE_SECONDS)


def spend_code(spam_filter: Filter, code: str) -> AccessKey | None:
    """Use up a code, and return its key. If several callers try at once, only one gets it."""
    return stored.spend(spam_filter.store, code, "code")


def start_session(spam_filter: Filter, key: AccessKey) -> str:
    """Start a session, and return the secret for its cookie."""
    return stored.issue(spam_filter.store, key, "session", SESSION_SECONDS)


def of_session(spam_filter: Filter, secret: str) -> AccessKey | None:
    """Return the key that started this session, unless the session has ended."""
    return stored.of_session(spam_filter.store, secret)


def end_session(spam_filter: Filter, secret: str) -> None:
    stored.spend(spam_filter.store, secret, "session")


def filter_for(spam_filter: Filter, owner: str) -> Filter:
    """Return the filter that a key's owner may use. It refuses if a user would reach the site's model."""
    theirs = spam_filter.for_user(None)
    theirs.user = owner  # not looked up: an alias that is added later must not lead to another's mail
    if owner and not theirs.model:
        raise InputError(
            "A user's access key would reach the site's model, as `users.layers` is false. "
            "Set it to true, or use an administrator's key."
        )
    return theirs
