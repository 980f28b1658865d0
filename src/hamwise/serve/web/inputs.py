"""Read and check what a request brings: its body, within a limit, and its parameters."""

import asyncio
import math
from collections.abc import Awaitable, Callable
from typing import TypeVar
from urllib.parse import parse_qsl
from weakref import WeakValueDictionary

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from hamwise.errors import InputError
from hamwise.filter import Filter
from hamwise.limits import KIB, MIB

MAX_FORM_BYTES = 4 * MIB  # a pasted message or address book; undoing %XX takes many times that in memory
MAX_SIGN_IN_BYTES = 4 * KIB  # all that a stranger can make us read
_MAX_PARAMETERS = 20  # in a query or form; no route takes so many
_THREADS_FOR_A_USER = 4  # at one endpoint; half of those in app.py
MAX_DIGITS = 15  # of a whole number, so that it fits the database's integers

Values = dict[str, str]
Option = TypeVar("Option", bound=str)


def filter_of(request: Request) -> Filter:
    """Return the filter that this request acts on, which the guard has chosen."""
    spam_filter: Filter = request.state.filter
    return spam_filter


def cookie_name(request: Request, name: str) -> str:
    """Add the port to a cookie's name. Browsers share cookies among a host's ports, and so its services."""
    port = request.headers.get("host", "").rpartition(":")[2]
    return f"{name}-{port}" if port.isascii() and port.isdigit() else name


def taking(
    read: Callable[[Request], Awaitable[bytes]], answer: Callable[[Request, bytes], Response]
) -> Callable[[Request], Awaitable[Response]]:
    """Make an endpoint that reads the body on the event loop, and then works in a thread.

    No user gets all the threads, as their lessons may be waiting for a layer that is locked.
    """
    shares: WeakValueDictionary[object, asyncio.Semaphore] = WeakValueDictionary()

    async def endpoint(request: Request) -> Response:
        body = await read(request)
        user = filter_of(request).user if hasattr(request.state, "filter") else None
        async with shares.setdefault((request.app, user), asyncio.Semaphore(_THREADS_FOR_A_USER)):
            return await run_in_threadpool(answer, request, body)

    return endpoint


async def message_body(request: Request) -> bytes:
    if request.headers.get("content-type", "").lower().startswith(("multipart/form", "application/json")):
        raise HTTPException(415, "Send the raw message as the body, not a form or JSON: curl --data-binary.")
    return await _body(request, filter_of(request).settings.service.max_message_bytes)


async def form_body(request: Request) -> bytes:
    return await _body(request, MAX_FORM_BYTES if hasattr(request.state, "filter") else MAX_SIGN_IN_BYTES)


async def _body(request: Request, limit: int) -> bytes:
    if request.headers.get("content-encoding", "identity").lower() != "identity":
        raise HTTPException(415, "Send the body uncompressed, without Content-Encoding.")
    too_large = HTTPException(413, f"The body is over {limit:,} bytes, the limit for this address.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    body, chunks, timeout = bytearray(), request.stream(), request.state.idle_seconds
    try:
        while chunk := await asyncio.wait_for(anext(chunks, b""), timeout):
            body += chunk
            if len(body) > limit:
                raise too_large
    except TimeoutError:
        raise HTTPException(408, f"Nothing more of the body came for {timeout:g} seconds.") from None
    return bytes(body)


def values(encoded: bytes, *known: str) -> Values:
    """Parse a query or a form. An unknown name is refused: `usr=ann` must not quietly teach the site."""
    try:
        pairs = parse_qsl(
            encoded.decode(), keep_blank_values=True, errors="strict", max_num_fields=_MAX_PARAMETERS
        )
    except ValueError:
        raise InputError(f"Parameters must be URL-encoded UTF-8, and at most {_MAX_PARAMETERS}.") from None
    found: Values = {}
    for name, value in pairs:
        if name not in known:
            raise InputError(
                f"There is no parameter {name[:40]!r}. Known here: {', '.join(known) or 'none'}."
            )
        if name in found:
            raise InputError(f"The parameter `{name}` is given twice.")
        found[name] = value
    return found


def query(request: Request, *known: str) -> Values:
    return values(request.scope["query_string"], *known)


def number(given: Values, name: str, default: int | None = None) -> int:
    text = given.get(name, "")
    if name not in given and default is not None:
        return default
    if not (text.isascii() and text.isdigit() and len(text) <= MAX_DIGITS):
        raise InputError(f"`{name}` must be a whole number of up to {MAX_DIGITS} digits, not {text[:40]!r}.")
    return int(text)


def real(given: Values, name: str) -> float:
    try:
        if math.isfinite(value := float(given.get(name, ""))):
            return value
    except ValueError:
        pass
    raise InputError(f"`{name}` must be a number. Go back to the first page.")


def choice(given: Values, name: str, choices: tuple[Option, ...]) -> Option:
    for option in choices:
        if option == given.get(name, "").lower():
            return option
    raise InputError(f"`{name}` must be one of {', '.join(choices)}.")
