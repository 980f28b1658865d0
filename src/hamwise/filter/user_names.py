"""Turn a name or mail address, as a front end gives it, into the user that it stands for."""

from hamwise.errors import InputError
from hamwise.limits import MAX_USER_CHARS
from hamwise.mail.addresses import folded
from hamwise.settings import Settings
from hamwise.values import SITE


class Names:
    """Resolves names by the aliases in the settings."""

    def __init__(self, settings: Settings) -> None:
        self._aliases = {
            normalised(alias): normalised(name) for alias, name in settings.users.aliases.items()
        }

    def user(self, name: str | None) -> str:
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
