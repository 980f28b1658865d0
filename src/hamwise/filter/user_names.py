"""Which model a user's name stands for."""

from hamwise.errors import InputError
from hamwise.limits import MAX_USER_CHARS
from hamwise.mail.addresses import folded
from hamwise.settings import Settings
from hamwise.values import SITE


class Names:
    def __init__(self, settings: Settings) -> None:
        self._aliases = {plain(alias): plain(name) for alias, name in settings.users.aliases.items()}

    def user(self, name: str | None) -> str:
        """`Ann+shop@Example.org` is `ann@example.org`, or what that is an alias of. No name is the site."""
        name = (name or SITE).strip()
        if len(name) > MAX_USER_CHARS or not name.isprintable():
            raise InputError(
                f"A user's name must be printable, and at most {MAX_USER_CHARS} characters long."
            )
        spelt = plain(name)
        return self._aliases.get(spelt, spelt) if spelt else SITE


def plain(name: str) -> str:
    local, at, domain = folded(name.strip()).partition("@")
    return (local.partition("+")[0] or local) + at + domain
