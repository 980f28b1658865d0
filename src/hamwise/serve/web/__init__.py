"""The review page and the HTTP API. Nothing of the `web` extra is imported until it is needed."""

import asyncio
import socket
from importlib.util import find_spec

from hamwise.errors import missing_extra
from hamwise.filter import Filter
from hamwise.serve.counters import Counters


def check_http() -> None:
    """Raise `SettingsError` if the `web` extra is not installed."""
    if not all(map(find_spec, ("starlette", "uvicorn", "jinja2", "prometheus_client"))):
        raise missing_extra("Serving HTTP", "web")


async def serve_http(
    spam_filter: Filter, sockets: list[socket.socket], counters: Counters, stopping: asyncio.Event
) -> None:
    """Answer on these listening sockets until `stopping` is set, and then finish the requests in hand."""
    from hamwise.serve.web.app import serve

    await serve(spam_filter, sockets, counters, stopping)
