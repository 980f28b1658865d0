"""The settings of `hamwise serve`. `docs/settings.md` describes them."""

from typing import Annotated, NamedTuple

from hamwise.limits import KIB, MAX_MESSAGE_BYTES, MIB
from hamwise.settings.rules import Probability, Rule, between

MAX_WORKERS = 256  # each is a process with its own connections to the store, so a typing slip is refused


def _is_network(text: str) -> bool:
    import ipaddress  # slow to import, and few homes have `learn_from`

    try:
        ipaddress.ip_network(text, strict=False)
    except ValueError:
        return False
    return True


_Network = Annotated[str, Rule(_is_network, "an IP address, or a network such as 192.0.2.0/24")]


class Service(NamedTuple):
    """`[service]`: the processes, and the limits on their clients."""

    workers: Annotated[int, between(1, MAX_WORKERS)] = 0  # 0 means one for each core
    max_connections: Annotated[int, between(1, 100_000)] = 500  # Postfix opens at most 100 by default
    max_message_bytes: Annotated[int, between(KIB, MAX_MESSAGE_BYTES)] = 64 * MIB  # Gmail sends 35 MB
    idle_seconds: Annotated[float, between(0.1, 3600)] = 30
    socket_group: str = ""


class Spamd(NamedTuple):
    """`[spamd]`: where the spamd protocol is served, and who may teach over TCP."""

    listen: str = ""
    learn_from: tuple[_Network, ...] = ()


class Milter(NamedTuple):
    """`[milter]`: where the milter listens, and the probabilities from which it stops spam."""

    listen: str = ""
    reject_cutoff: Probability = 0  # 0 means never
    quarantine_cutoff: Probability = 0


class Rspamd(NamedTuple):
    """`[rspamd]`: where rspamd's protocol is served, the password for lessons, and when spam is rejected."""

    listen: str = ""
    password_file: Annotated[str, Rule(str.isprintable, "a file's path")] = ""  # without one, no lessons
    reject_cutoff: Probability = 0  # 0 means never
