"""What the owner of an access token may reach."""

from hamwise.errors import InputError
from hamwise.filter.core import Filter


def filter_for(spam_filter: Filter, owner: str) -> Filter:
    """Never the site's model for a user, whatever the settings have become since the token was made."""
    theirs = spam_filter.for_user(None)
    theirs.user = owner  # as it is: an alias that is added later must not lead to another's mail
    if owner and not theirs.model:
        raise InputError(
            "A user's token would reach the site's model, as `users.layers` is false. "
            "Set it to true, or use an administrator's token."
        )
    return theirs
