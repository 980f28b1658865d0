"""Who a page is for, and the addresses that keep that as a person moves between pages.

The *viewer* is whoever signed in: a user's name, or "" for an administrator. An administrator may narrow
the pages to one user with the parameter `user`, and then sees and changes what that user would.
"""

import re
import secrets
from urllib.parse import parse_qsl, urlencode

from starlette.exceptions import HTTPException
from starlette.requests import Request

from hamwise.filter import Filter
from hamwise.review import messages
from hamwise.serve.web.inputs import Values, filter_of, query

MAX_USERS_OFFERED = 500  # in the administrator's list of suggestions; any other name can be typed

_COMMON = ("user", "viewer", "back", "once")
_LOCAL = re.compile(r"/(?![/\\])[!-~]{0,4000}")  # a browser takes `//host` and `/\host` for another site


def narrowed(request: Request, own: Filter) -> Filter:
    """Return the filter that a page acts on, after checking that a form was drawn for this viewer."""
    given = _common(request)
    if request.method == "POST" and given.get("viewer", own.user) != own.user:
        raise HTTPException(
            409,
            f"Nothing was changed. This page was drawn for {given['viewer'][:80] or 'the administrator'}, "
            f"but this browser has since signed in as {own.user or 'the administrator'}. Reload the page.",
        )
    if not (name := given.get("user", "").strip()) or name == own.user:
        return own
    theirs = own.for_user(name)
    if own.user and theirs.user != own.user:
        raise HTTPException(403, "Only an administrator can look at another user's pages.")
    if not own.user and theirs.user != name and name in messages.users(own, limit=2**31):
        theirs.user = name  # it has become an alias, but still has lessons or mail of its own
    if not own.user and not messages.is_user(own, theirs.user):
        raise HTTPException(
            404,
            f"There is no user {name[:80]!r}. Check the spelling, or choose one from the list.",
        )
    return theirs


def page_query(request: Request, *known: str) -> Values:
    """Read a page's own parameters. An empty one, as a form sends it, counts as not given."""
    return {
        name: value for name, value in query(request, *known, *_COMMON).items() if name in known and value
    }


def link(request: Request, path: str, **parameters: object) -> str:
    """Make the address of a page, for the same user as this one. Empty parameters are left out."""
    given = {name: value for name, value in {"user": narrowing(request), **parameters}.items() if value}
    return f"{path}?{urlencode(given)}" if given else path


def action(request: Request, path: str, **parameters: object) -> str:
    """Make the address for a form, which says who it was drawn for and whose ledger it changes."""
    address = link(request, path, **parameters)
    drawn = urlencode({"viewer": request.state.viewer, "once": secrets.token_hex(4)})  # see `forms.py`
    return f"{address}{'&' if '?' in address else '?'}{drawn}"


def narrowing(request: Request) -> str:
    """Name the user to whom an administrator has narrowed the page, if any."""
    return filter_of(request).user if getattr(request.state, "viewer", None) == "" else ""


def here(request: Request) -> str:
    """Give the address that was asked for."""
    path, given = request.scope["raw_path"].decode("latin-1"), request.scope["query_string"].decode("latin-1")
    return local(f"{path}?{given}" if given else path) or "/"


def origin_page(request: Request) -> str:
    """Give the page to return to after signing in or after an error."""
    if request.method == "GET" and request.scope["path"] != "/sign-in":
        return here(request)
    return back(request) or page_of_form(request)


def page_of_form(request: Request) -> str:
    """Give the page that has the form for this address: `/ledger` for `/ledger/undo`."""
    path = local(request.scope["raw_path"].decode("latin-1").rpartition("/")[0]) or "/"
    user = _common(request).get("user")
    return f"{path}?{urlencode({'user': user})}" if user else path


def back(request: Request) -> str:
    """Give the address of the list from which the person came, or "" if the request names none."""
    return local(_common(request).get("back", ""))


def local(address: str) -> str:
    """Return an address if it stays on this site, and otherwise ""."""
    return address if _LOCAL.fullmatch(address) else ""


def _common(request: Request) -> Values:
    pairs = parse_qsl(request.scope["query_string"].decode(errors="replace"), keep_blank_values=True)
    return {name: value for name, value in pairs if name in _COMMON}
