"""The `[http]` and `[history]` sections. `docs/review.md` describes them."""

from typing import Annotated, NamedTuple

from hamwise.settings.rules import Count, Rule, between

_HOST = Rule(
    lambda host: host and not set(host) & set("/:* "), "a host name, without a scheme, port or wildcard"
)


class Http(NamedTuple):
    """`[http]`: where the review page and the API listen, and the host names that they answer to."""

    listen: str = ""
    hosts: tuple[Annotated[str, _HOST], ...] = ()


class History(NamedTuple):
    """`[history]`: how long verdicts are kept for the review page, and how many."""

    days: Annotated[int, between(0, 365)] = 14
    max_messages: Count = 100_000
