"""Check every request before it reaches a route, and add the security headers to every answer."""

import ipaddress
import logging
import re

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hamwise.admin import access_keys
from hamwise.errors import HamwiseError, InputError
from hamwise.filter import Filter, cause_of
from hamwise.limits import KIB
from hamwise.serve.counters import Counters
from hamwise.serve.web import navigation, sessions
from hamwise.serve.web.rendering import POLICY, render

MAX_HEAD_BYTES = 64 * KIB  # the address and headers; browsers send other local services' cookies too

_OPEN = ("/healthz", "/sign-in")
_FOR_PROGRAMS = ("/v1/", "/metrics", "/healthz")
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+?)\.?)(?::[0-9]{1,5})?", re.ASCII)
_HEADERS = [
    (b"content-security-policy", POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),  # with `no-referrer` our own forms would have no origin
    (b"cross-origin-opener-policy", b"same-origin"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]
_CODES = {401: "unauthorized", 403: "forbidden", 404: "not-found", 413: "too-large", 431: "too-large"}
_ROUTER_ERRORS = {
    "Not Found": "There is nothing at this address.",
    "Method Not Allowed": "This address does not take that method. The Allow header lists its methods.",
}


class Guard:
    """The application: it finds out who is calling, so that no route can forget to.

    A route finds the filter to act on in `request.state.filter`, and who signed in in `request.state.viewer`.
    """

    def __init__(self, routes: ASGIApp, spam_filter: Filter, counters: Counters) -> None:
        self._routes = routes
        self._site = spam_filter.for_user(None)
        idle_seconds = spam_filter.settings.service.idle_seconds
        self._state = {"site": self._site, "counters": counters, "idle_seconds": idle_seconds}
        self._hosts = {"localhost", *(host.lower().rstrip(".") for host in spam_filter.settings.http.hosts)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        # With `app` set, the router raises its errors instead of answering them in plain text.
        scope.update(app=self, state=dict(self._state))
        request = Request(scope)
        try:
            self._check_head(request)
            if scope["path"] not in _OPEN:
                await run_in_threadpool(self._admit, request)
            await self._routes(scope, receive, send_guarded)
        except ClientDisconnect:
            pass
        except Exception as error:
            refusal = await run_in_threadpool(_refusal, request, error)
            await refusal(scope, receive, send_guarded)

    def _check_head(self, request: Request) -> None:
        scope, headers = request.scope, request.headers
        pieces = [scope["raw_path"], scope["query_string"], *map(b"".join, headers.raw)]
        if sum(map(len, pieces)) > MAX_HEAD_BYTES:
            raise HTTPException(431, f"The address and headers are over {MAX_HEAD_BYTES:,} bytes.")
        host = headers.get("host", "").lower()
        if not self._is_ours(host, (scope.get("server") or [""])[0]):
            raise InputError(
                f"The Host header, {host[:100]!r}, does not name this service. "
                "If it should, add the name to `http.hosts` in hamwise.toml."
            )
        if request.method in ("GET", "HEAD"):
            return
        # Refuse posts from other sites. A browser always names the origin; a program need not.
        origin = headers.get("origin")
        if origin is None and ("authorization" in headers or not sessions.cookie(request)):
            return
        if origin not in (f"http://{host}", f"https://{host}"):
            raise HTTPException(
                403,
                "This request comes from another site. Behind a proxy, pass the Host header on unchanged.",
            )

    def _is_ours(self, host: str, local_address: str) -> bool:
        """Check the Host header, against DNS rebinding: another site can make its own name lead here."""
        if not (parts := _HOST.fullmatch(host)):
            return False
        name = parts[1] or parts[2]
        try:
            return name in self._hosts or name == local_address or ipaddress.ip_address(name).is_loopback
        except ValueError:
            return False

    def _admit(self, request: Request) -> None:
        request.state.filter = own = self._authenticate(request)
        request.state.viewer = own.user
        if not _is_for_programs(request):
            request.state.filter = navigation.narrowed(request, own)

    def _authenticate(self, request: Request) -> Filter:
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            granted = access_keys.find(self._site, secret)
            cause = "This access key is unknown, or has been revoked. `hamwise token create` makes one."
        elif _is_for_programs(request):
            granted = None
            cause = "Send the header `Authorization: Bearer KEY`. `hamwise token create` makes an access key."
        else:
            secret = sessions.cookie(request)
            granted = access_keys.of_session(self._site, secret) if secret else None
            # A cookie ends with its session. But only an open page sends a form, or lets its script ask.
            from_open_page = request.method == "POST" or request.headers.get("accept") == "*/*"
            cause = "Your session has ended. Sign in again." if secret or from_open_page else ""
        if not granted:
            raise HTTPException(401, cause)
        try:
            return access_keys.filter_for(self._site, granted.owner)
        except InputError as error:
            raise HTTPException(403, str(error)) from None


def _is_for_programs(request: Request) -> bool:
    return str(request.scope["path"]).startswith(_FOR_PROGRAMS)


def _refusal(request: Request, error: Exception) -> Response:
    """Turn an error into an answer: JSON for a program, and a page for a person."""
    headers: dict[str, str] = {}
    if isinstance(error, HTTPException):
        status, cause = error.status_code, _ROUTER_ERRORS.get(error.detail, error.detail)
        code = _CODES.get(status, InputError.code)
        headers.update(error.headers or {})
    elif isinstance(error, InputError):
        status, cause, code = 400, str(error), error.code
    else:
        status, code = (503, error.code) if isinstance(error, HamwiseError) else (500, HamwiseError.code)
        cause = cause_of(error)
        logging.getLogger("hamwise").error("An HTTP request failed: %s", cause)
        if not hasattr(request.state, "filter"):  # the cause tells of paths and hosts
            cause = "The service cannot answer just now. Its log has the cause."
    if status == 405 and request.method == "GET" and not _is_for_programs(request):
        return RedirectResponse(navigation.page_of_form(request), 303)  # someone reloaded a form's address
    if status == 401:
        headers["www-authenticate"] = 'Bearer realm="hamwise"'
    response: Response
    if _is_for_programs(request):
        response = JSONResponse({"error": cause, "code": code}, status)
    elif status == 401:
        response = sessions.sign_in_page(request, status, cause)
    else:
        back = navigation.origin_page(request) if request.method == "POST" else "/"
        response = render(request, "error", status, cause=cause, back=back)
    response.headers.update(headers)
    return response
