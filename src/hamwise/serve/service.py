"""Start the service: check the settings, open the listening sockets, and fork the workers."""

import gc
import logging
import os
import socket
from contextlib import ExitStack, suppress
from functools import partial
from tempfile import TemporaryDirectory

from hamwise.errors import SettingsError
from hamwise.filter import Filter, read
from hamwise.serve.addresses import listening, split
from hamwise.serve.counters import FRONT_ENDS, FrontEnd
from hamwise.serve.foreground import serve_until_stopped
from hamwise.serve.rspamd import read_password
from hamwise.serve.supervisor import Supervisor
from hamwise.serve.web import check_http
from hamwise.serve.worker import work
from hamwise.settings import Settings, find_home, load_settings
from hamwise.settings.service import MAX_WORKERS
from hamwise.system import WINDOWS, usable_cores
from hamwise.verdict.history import remembering_in_background

DEFAULT_SPAMD = "127.0.0.1:783"  # where spamc and Exim look unless they are told otherwise

_MANY_FILES = 1 << 20  # open files; Linux's default ceiling, used where the hard limit is unlimited
_WARM_UP = b"From: a@example.org\nContent-Type: text/html\n\n<a href='https://example.org/'>link</a>\n"

log = logging.getLogger("hamwise")


def run(
    home: "str | os.PathLike[str] | None" = None,
    *,
    spamd: str = "",
    milter: str = "",
    http: str = "",
    rspamd: str = "",
    workers: int = 0,
) -> None:
    """Serve until SIGTERM. Call it from the main thread, with no store open: it forks.

    If no address is given, those of the settings are used. The log goes to the `hamwise` logger.
    """
    folder = find_home(home)
    settings = load_settings(folder)
    addresses = _addresses((spamd, milter, rspamd, http), settings)
    if WINDOWS and addresses.keys() != {"http"}:
        raise SettingsError(
            "spamd, the milter and rspamd's protocol need a Unix system, such as Linux. "
            "On Windows, use `serve --http ADDR`."
        )
    if "http" in addresses:
        check_http()
    password = read_password(folder, settings.rspamd) if "rspamd" in addresses else b""
    Filter(folder, settings=settings).close()  # fails now if an extra is missing; opens no store
    count = 1 if WINDOWS else workers or settings.service.workers or min(usable_cores(), MAX_WORKERS)
    group = settings.service.socket_group
    with ExitStack() as resources:
        sockets = {
            name: [
                found for one in split(several) for found in resources.enter_context(listening(one, group))
            ]
            for name, several in addresses.items()
        }

        def ready() -> None:
            places = ", ".join(f"{name} on {_shown(name, one)}" for name in sockets for one in sockets[name])
            log.info("Serving %s. Workers: %d. Home: %s", places, count, folder)
            _tell_systemd()

        def stop_listening() -> None:
            for found in sockets.values():
                for listener in found:
                    listener.close()

        if WINDOWS:  # it cannot fork, so this process is the one worker
            with Filter(folder, settings=settings) as spam_filter, remembering_in_background(spam_filter):
                spam_filter.refit_in_background()
                serve_until_stopped(spam_filter, sockets["http"], ready)
            return
        metrics = resources.enter_context(_metrics_folder()) if "http" in sockets else ""
        _prepare_to_fork()
        Supervisor(partial(work, folder, settings, password, sockets, metrics)).run(
            count, ready, stop_listening
        )


def _addresses(given: tuple[str, ...], settings: Settings) -> dict[FrontEnd, str]:
    """Choose the addresses: those given, or else those in the settings, or else spamd's default."""
    if not any(given):
        given = settings.spamd.listen, settings.milter.listen, settings.rspamd.listen, settings.http.listen
    chosen = {name: address for name, address in zip(FRONT_ENDS, given, strict=True) if address}
    return chosen or {"spamd": DEFAULT_SPAMD}


def _shown(name: FrontEnd, listener: socket.socket) -> str:
    """Format a listening socket's address for the log."""
    if listener.family not in (socket.AF_INET, socket.AF_INET6):
        return str(listener.getsockname())
    host, port = listener.getsockname()[:2]
    place = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    return f"http://{place}/" if name == "http" else place


def _metrics_folder() -> TemporaryDirectory[str]:
    """Make the folder for the workers' counts: in systemd's RuntimeDirectory if any, as /tmp gets cleaned."""
    return TemporaryDirectory(
        prefix="hamwise-metrics-", dir=os.environ.get("RUNTIME_DIRECTORY", "").partition(":")[0] or None
    )


def _prepare_to_fork() -> None:
    """Load the parsers once, so that the workers share them, and raise the limit on open files."""
    import resource  # Windows has no such module

    read(_WARM_UP)
    gc.freeze()
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    with suppress(ValueError, OSError):  # the usual 1,024 files are fewer than the connections allowed
        resource.setrlimit(resource.RLIMIT_NOFILE, (most if 0 < most < _MANY_FILES else _MANY_FILES, most))


def _tell_systemd() -> None:
    """Tell systemd that the service is ready, if systemd started it."""
    if place := os.environ.get("NOTIFY_SOCKET"):
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
            systemd.sendto(b"READY=1", "\0" + place[1:] if place.startswith("@") else place)
