"""Endpoints for forms. One that is sent twice, as by a double tap, acts once and gets the same answer twice.

`navigation.action` gives each form's address a random `once`, so the same form on a page that was drawn later
is another form. A repeat that reaches another worker is carried out again; all forms are safe to repeat.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import NamedTuple

from starlette.requests import Request
from starlette.responses import Response

from hamwise.serve.web.inputs import form_body, taking

_SECONDS = 30  # for which a form counts as a repeat: longer than anyone waits before trying again


class _Sent(NamedTuple):
    form: tuple[str, int]  # its address, and the hash of its body
    time: float
    answer: asyncio.Future[Response]


# The last form that each person sent to each service. Only the last one can be a repeat.
_last: dict[tuple[object, str], _Sent] = {}


def form(answer: Callable[[Request, bytes], Response]) -> Callable[[Request], Awaitable[Response]]:
    """Make the endpoint for a form. `answer` runs in a thread, with the form's body."""

    async def body_of(request: Request) -> bytes:
        return bytes(request.state.form)

    act = taking(body_of, answer)

    async def endpoint(request: Request) -> Response:
        request.state.form = await form_body(request)
        who, now = (request.app, request.state.viewer), time.monotonic()
        this = str(request.url), hash(request.state.form)
        sent = _last.get(who)
        if sent and sent.form == this and now - sent.time < _SECONDS and "once" in request.query_params:
            with suppress(Exception):  # a form that failed is tried again
                return await asyncio.shield(sent.answer)
        for key, old in list(_last.items()):
            if now - old.time >= _SECONDS:
                _last.pop(key, None)
        sent = _last[who] = _Sent(this, now, asyncio.ensure_future(act(request)))
        return await asyncio.shield(sent.answer)

    return endpoint
