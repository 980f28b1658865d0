"""Make pages from templates. Each holds its style and script, so nothing is served without an access key."""

import base64
import hashlib
import os
import re
from contextlib import suppress
from datetime import date, datetime
from functools import partial
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import HTMLResponse

from hamwise.errors import HamwiseError
from hamwise.filter import Filter
from hamwise.formatting.explanation_steps import (
    AGAINST_SHARES,
    is_against_shares,
    odds,
    percent,
    ratio,
    ratio_note,
    score,
    shares,
)
from hamwise.formatting.senders import short_addresses, short_name, subject_line
from hamwise.formatting.token_kinds import describe
from hamwise.review import messages
from hamwise.serve.web import navigation, notices
from hamwise.settings import find_home
from hamwise.system import command_line
from hamwise.wording import printable

PAGE = 25  # rows of a list

# Controls, and the marks that turn the direction of text round.
_STEERING = re.compile("[\0-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def _inline(*names: str) -> Markup:
    return Markup("".join((files(__package__) / "assets" / name).read_text("utf-8") for name in names))


def _source(inline: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(inline.encode()).digest()).decode()}'"


def _as_text(value: object) -> object:
    """Make control characters visible. Everything that a template prints passes here, and is then escaped."""
    return _STEERING.sub(lambda found: printable(found[0]), value) if type(value) is str else value


def _when(seconds: float) -> str:
    moment = datetime.fromtimestamp(seconds)
    return f"Today {moment:%H:%M}" if moment.date() == date.today() else f"{moment.day} {moment:%b %H:%M}"


def _command(spam_filter: Filter, words: str) -> str:
    """Write a command that acts on the same home and user as the page, in any shell."""
    names_home = os.environ.get("HAMWISE_HOME") or spam_filter.home != find_home()
    return command_line(spam_filter.home if names_home else None, spam_filter.user, words)


_STYLE, _SCRIPT = _inline("frame.css", "parts.css"), _inline("page.js", "marking.js")
POLICY = (
    f"default-src 'none'; style-src {_source(_STYLE)}; script-src {_source(_SCRIPT)}; img-src data:; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

_TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    finalize=_as_text,
    undefined=StrictUndefined,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals.update(style=_STYLE, script=_SCRIPT, ratio_note=ratio_note, score=score)
_TEMPLATES.globals.update(AGAINST_SHARES=AGAINST_SHARES, is_against_shares=is_against_shares, shares=shares)
_TEMPLATES.filters.update(
    number="{:,}".format,
    odds=odds,
    percent=percent,
    describe=describe,
    ratio=ratio,
    short_addresses=short_addresses,
    short_name=short_name,
    subject_line=subject_line,
    when=_when,
)


def render(request: Request, name: str, status: int = 200, /, **context: object) -> HTMLResponse:
    """Fill in a template. Its `viewer` is None for someone who has not signed in."""
    context |= {"viewer": getattr(request.state, "viewer", None), "notice": ""}
    if context["viewer"] is not None:
        context |= _signed_in(request)
    response = HTMLResponse(_TEMPLATES.get_template(f"{name}.html").render(context), status)
    notices.clear(request, response)
    return response


def _signed_in(request: Request) -> dict[str, object]:
    spam_filter, users = request.state.filter, []
    if not request.state.viewer:
        with suppress(HamwiseError):  # this may be the page that reports a broken store
            users = messages.users(request.state.site, navigation.MAX_USERS_OFFERED)
    return {
        "user": spam_filter.user,  # whose mail the page shows; "" for everyone's
        "model": spam_filter.model,  # whose ledger its forms change; "" for the site's
        "narrowed": navigation.narrowing(request),
        "users": users,
        "notice": notices.waiting(request),
        "link": partial(navigation.link, request),
        "action": partial(navigation.action, request),
        "command": partial(_command, spam_filter),
    }
