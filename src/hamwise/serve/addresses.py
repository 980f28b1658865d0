"""Listen on, or connect to, `host:port` or the path of a Unix socket."""

import errno
import os
import re
import socket
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from hamwise.errors import SettingsError
from hamwise.system import WINDOWS

_LOOPBACK = "127.0.0.1"
_BACKLOG = 4096  # connections that may wait to be accepted; this is Linux's own default ceiling
_TCP = re.compile(r"(?:(?:\[([0-9A-Fa-f:.]+)\]|([\w.-]*)):)?([0-9]{1,5})", re.ASCII)
_ADVICE = {
    errno.EADDRINUSE: "Stop what is listening there, or choose another address.",
    errno.EACCES: "Choose a port from 1024 up, or a path that you may write to.",
    errno.ENOENT: "Make its folder first.",
}


def split(addresses: str) -> list[str]:
    """Split a `listen` setting into its comma-separated addresses."""
    return [address.strip() for address in addresses.strip(", ").split(",")]


def parse(address: str) -> str | tuple[str, int]:
    """Parse an address into a socket's path, or a host and port. A bare port is on the loopback."""
    tcp = _TCP.fullmatch(address)
    if tcp and 0 < int(tcp[3]) < 2**16:
        return tcp[1] or tcp[2] or _LOOPBACK, int(tcp[3])
    if address.isprintable() and ":" not in address and ("/" in address or address.endswith(".sock")):
        if WINDOWS:
            raise SettingsError(f"{address[:200]!r} is a Unix socket, which Windows lacks. Write HOST:PORT.")
        return os.path.expanduser(address)
    raise SettingsError(
        f"{address[:200]!r} is not an address. Write HOST:PORT, such as 127.0.0.1:7830, "
        "or the path of a socket, such as ./spamd.sock."
    )


def connect(address: str, seconds: float) -> socket.socket:
    """Open a client socket, whose connecting, reading and writing each time out after `seconds`."""
    place = parse(address)
    if isinstance(place, tuple):
        return socket.create_connection(place, seconds)
    with ExitStack() as on_failure:
        client = on_failure.enter_context(socket.socket(socket.AF_UNIX))
        client.settimeout(seconds)
        client.connect(place)
        on_failure.pop_all()
    return client


@contextmanager
def listening(address: str, group: str) -> Iterator[list[socket.socket]]:
    """Listen on `address` until the block ends, with a socket for each IP address that its host has.

    A Unix socket is open only to its owner and to `group`, and is removed at the end.
    """
    place = parse(address)
    with ExitStack() as stack:
        try:
            sockets = (
                _bind_tcp(*place, stack) if isinstance(place, tuple) else _bind_unix(place, group, stack)
            )
        except (OSError, UnicodeError) as error:
            number = getattr(error, "errno", None) or 0
            cause = os.strerror(number) if number > 0 else getattr(error, "strerror", None) or error
            advice = _ADVICE.get(number, "Choose another address.")
            raise SettingsError(f"Cannot listen on {address}: {cause}. {advice}") from error
        for listener in sockets:
            listener.setblocking(False)
        yield sockets


def _bind_tcp(host: str, port: int, stack: ExitStack) -> list[socket.socket]:
    found = {(info[0], info[4]) for info in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)}
    return [
        stack.enter_context(socket.create_server(place, family=family, backlog=_BACKLOG))
        for family, place in sorted(found)
    ]


def _bind_unix(path: str, group: str, stack: ExitStack) -> list[socket.socket]:
    import grp  # Windows has no such module

    _remove_if_dead(path)
    listener = stack.enter_context(socket.socket(socket.AF_UNIX))
    listener.bind(path)
    stack.callback(_remove_if_dead, path, listener)
    os.chmod(path, 0o660)
    if group:
        try:
            os.chown(path, -1, grp.getgrnam(group).gr_gid)
        except (KeyError, ValueError, PermissionError):
            raise SettingsError(
                f"Cannot give {path} to the group {group!r}. Set `service.socket_group` to a group "
                "that exists, and that this user is in."
            ) from None
    listener.listen(_BACKLOG)  # last, so that nobody connects before the permissions are set
    return [listener]


def _remove_if_dead(path: str, ours: socket.socket | None = None) -> None:
    """Close `ours`, and delete the file at `path` if it is a socket on which nothing listens any more."""
    if ours:
        ours.close()
    with suppress(OSError), socket.socket(socket.AF_UNIX) as client:
        client.setblocking(False)
        if stat.S_ISSOCK(os.lstat(path).st_mode) and client.connect_ex(path) == errno.ECONNREFUSED:
            os.unlink(path)
