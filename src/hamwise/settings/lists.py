"""`[lists]`: which server is believed when it says that a message really is from an allowed sender."""

import re
from typing import Annotated, NamedTuple

from hamwise.settings.rules import Rule


def _names(setting: str | tuple[str, ...]) -> tuple[str, ...]:
    """Split the setting into names, at commas and white space."""
    return tuple(re.findall(r"[^\s,]+", setting if isinstance(setting, str) else " ".join(setting)))


_NAMES = Rule(
    lambda setting: all(re.fullmatch(r"(?:\*?\.)?[\w-][\w.-]{0,252}", n, re.ASCII) for n in _names(setting)),
    'a name such as "mx.example.org", a suffix such as ".example.org", or a list of these',
)

# The names by which a server signs its Authentication-Results: one name or suffix, or a list of them.
ServerNames = Annotated[str | tuple[str, ...], _NAMES]


class Lists(NamedTuple):
    authserv_id: ServerNames = ""
    trust_every_header: bool = False

    @property
    def server_names(self) -> tuple[str, ...]:
        """`authserv_id` as a tuple, however it was written."""
        return _names(self.authserv_id)

    @property
    def has_server(self) -> bool:
        """Whether any server is set to vouch for senders."""
        return bool(self.server_names)

    def is_our_server(self, name: str) -> bool:
        """Whether `authserv_id` has this lower-case name, or a suffix such as `.example.org` that ends it."""
        patterns = (pattern.lower().removeprefix("*") for pattern in self.server_names)
        return any(name.endswith(each) if each.startswith(".") else name == each for each in patterns)
