"""One user's view of a home: its settings, store and history, and whose mail is meant.

`Filter` adds judging and teaching to it. The packages `verdict` and `learning` take a `Scope`, so any
filter can be handed to them although they cannot call it back.
"""

import copy
from typing import Self

from hamwise.errors import InputError
from hamwise.limits import MAX_USER_CHARS
from hamwise.mail.addresses import folded
from hamwise.settings import Settings
from hamwise.store import Database
from hamwise.store.history.writing import History
from hamwise.values import SITE


class Scope:
    def __init__(self, settings: Settings, store: Database, history: History, user: str | None) -> None:
        self.settings, self.store, self.history = settings, store, history
        self._aliases = {
            normalised(alias): normalised(name) for alias, name in settings.users.aliases.items()
        }
        self.user = self._user_named(user)

    def for_user(self, user: str | None) -> Self:
        """Return the same store as another user sees it. The result needs no closing.

        Args:
            user: A name or mail address, or None for the site.
        """
        other = copy.copy(self)
        other.user = self._user_named(user)
        return other

    @property
    def model(self) -> str:
        """The name of the model that this user's lessons change."""
        return self.user if self.settings.users.layers else SITE

    def _user_named(self, name: str | None) -> str:
        """Return the user for a name, following an alias once. An empty name stands for the site."""
        name = (name or SITE).strip()
        if len(name) > MAX_USER_CHARS or not name.isprintable():
            raise InputError(
                f"A user's name must be printable, and at most {MAX_USER_CHARS} characters long."
            )
        spelt = normalised(name)
        return self._aliases.get(spelt, spelt) if spelt else SITE


def normalised(name: str) -> str:
    """Drop letter case and any +tag, so that `Ann+shop@Example.org` becomes `ann@example.org`."""
    local, at, domain = folded(name.strip()).partition("@")
    return (local.partition("+")[0] or local) + at + domain
