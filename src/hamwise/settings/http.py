"""The `[http]` and `[history]` sections. `docs/settings.md` describes them."""

import re
from typing import Annotated, NamedTuple

from hamwise.settings.rules import Count, Rule, between

_HOST = Rule(
    lambda host: host and not set(host) & set("/:* "), "a host name, without a scheme, port or wildcard"
)


def _is_imap_server(url: str) -> object:
    found = re.fullmatch(
        r"imaps?://(?:\[[0-9A-Fa-f:.]+\]|[A-Za-z0-9][A-Za-z0-9._-]*)(?::([0-9]{1,5}))?/?", url
    )
    return found and 0 < int(found[1] or 1) < 2**16


_IMAP_SERVER = Rule(_is_imap_server, "imaps://HOST or imap://HOST, with :PORT if it is not the usual one")


class Http(NamedTuple):
    """`[http]`: where the review page and the API listen, their host names, and who may sign in."""

    listen: str = ""
    hosts: tuple[Annotated[str, _HOST], ...] = ()
    imap_server: Annotated[str, _IMAP_SERVER] = ""  # it checks the mail passwords of those who sign in
    imap_ca_file: Annotated[str, Rule(str.isprintable, "a file's path")] = ""


class History(NamedTuple):
    """`[history]`: how long verdicts are kept for the review page, and how many."""

    days: Annotated[int, between(0, 365)] = 14
    max_messages: Count = 100_000
