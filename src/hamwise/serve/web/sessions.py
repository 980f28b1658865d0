"""Signing in and out. Sessions are kept in the store, so every worker knows them."""

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from hamwise.admin import access_keys
from hamwise.admin.access_keys import AccessKey
from hamwise.serve.web.inputs import cookie_name, form_body, query, taking, values
from hamwise.serve.web.navigation import back

_COOKIE = "hamwise"


def cookie(request: Request) -> str:
    """Return the secret of the browser's session, or "" if it has none."""
    return request.cookies.get(cookie_name(request, _COOKIE), "")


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
    if key := access_keys.find(request.state.site, values(body, "token").get("token", "")):
        return _signed_in(request, key)
    raise HTTPException(401, "This access key is unknown, or has been revoked.")


def _signed_in(request: Request, key: AccessKey) -> Response:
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
