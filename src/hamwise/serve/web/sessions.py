"""Signing in and out. Sessions are kept in the store, so every worker knows them."""

import logging

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from hamwise.admin import access_keys, mail_passwords
from hamwise.admin.access_keys import AccessKey
from hamwise.errors import HamwiseError, InputError
from hamwise.serve.web.inputs import cookie_name, form_body, query, taking, values
from hamwise.serve.web.navigation import back, origin_page
from hamwise.serve.web.rendering import render
from hamwise.wording import printable

_COOKIE = "hamwise"

log = logging.getLogger("hamwise")


def cookie(request: Request) -> str:
    """Return the secret of the browser's session, or "" if it has none."""
    return request.cookies.get(cookie_name(request, _COOKIE), "")


def sign_in_page(request: Request, status: int, cause: str, typed_name: str = "") -> Response:
    """Draw the sign-in page. It asks for a mail password only where none could be overheard."""
    has_server, is_private = bool(request.state.site.settings.http.imap_server), _is_private(request)
    return render(
        request,
        "sign-in",
        status,
        cause=cause,
        back=origin_page(request),
        typed_name=typed_name,
        asks_password=has_server and is_private,
        needs_https=has_server and not is_private,
    )


def _is_private(request: Request) -> bool:
    """Say whether the browser reaches us over TLS, which ends at a proxy, or without leaving its computer.

    A browser names the scheme in the Origin of a form. Before that it shows only by Sec-Fetch-Site, which it
    sends on no other connection.
    """
    if mail_passwords.is_loopback(request.url.hostname or ""):
        return True
    if request.method == "POST":
        return request.headers.get("origin", "").startswith("https:")
    return "sec-fetch-site" in request.headers


def _with_code(request: Request) -> Response:
    code = query(request, "code", "back").get("code")
    if not code or request.method == "HEAD":  # a link checker must not use up the code
        raise HTTPException(401, "")
    if key := access_keys.spend_code(request.state.site, code):
        return _signed_in(request, key)
    raise HTTPException(401, "This link has been used, or is too old. Run `hamwise review` again.")


def _sign_in(request: Request, body: bytes) -> Response:
    if request.method != "POST":
        return _with_code(request)
    given = values(body, "token", "name", "password")
    if "password" in given:
        return _with_password(request, given.get("name", ""), given["password"])
    if key := access_keys.find(request.state.site, given.get("token", "")):
        return _signed_in(request, key)
    raise HTTPException(401, "This access key is unknown, or has been revoked.")


def _with_password(request: Request, name: str, password: str) -> Response:
    site, client = request.state.site, request.client.host if request.client else ""
    if not site.settings.http.imap_server:
        return sign_in_page(request, 403, "This service takes no mail passwords. Use an access key.")
    if not _is_private(request):
        return sign_in_page(request, 403, "A mail password is taken only over HTTPS.")
    try:
        if key := mail_passwords.key_for(site, name, password, client):
            return _signed_in(request, key)
    except InputError as error:
        status = 429 if isinstance(error, mail_passwords.TooManyTries) else 403
        return sign_in_page(request, status, str(error), name)
    except HamwiseError as error:
        log.error("Someone could not sign in: %s", printable(str(error)))
        return sign_in_page(request, 503, "Your password cannot be checked just now. Try again later.", name)
    log.warning("Someone gave a wrong name or password.")  # the name may be a password in the wrong field
    return sign_in_page(request, 401, "The name or the password is wrong.", name)


def _signed_in(request: Request, key: AccessKey) -> Response:
    access_keys.end_session(request.state.site, cookie(request))  # the new cookie replaces the old one
    response = RedirectResponse(back(request) or "/", 303)
    response.set_cookie(
        cookie_name(request, _COOKIE),
        access_keys.start_session(request.state.site, key),
        max_age=access_keys.SESSION_SECONDS,
        httponly=True,
        samesite="lax",
        secure=request.headers.get("origin", "").startswith("https:"),
    )
    return response


def _sign_out(request: Request) -> Response:
    access_keys.end_session(request.state.site, cookie(request))
    response = RedirectResponse("/", 303)
    response.delete_cookie(cookie_name(request, _COOKIE))
    return response


ROUTES = [
    Route("/sign-in", taking(form_body, _sign_in), methods=["GET", "POST"]),
    Route("/sign-out", _sign_out, methods=["POST"]),
]
