"""Pages from templates. Style and script stand in each page, so nothing is served without a token."""

import base64
import hashlib
import re
from datetime import date, datetime
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import HTMLResponse

from hamwise.engines.chain import probability
from hamwise.formatting.explanation_steps import odds, percent, ratio
from hamwise.values import printable

# Controls, and the marks that turn the direction of text round.
_STEERING = re.compile("[\0-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def _inline(*names: str) -> Markup:
    return Markup("".join((files(__package__) / "assets" / name).read_text("utf-8") for name in names))


def _source(inline: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(inline.encode()).digest()).decode()}'"


def _as_text(value: object) -> object:
    """Applied to everything that a template prints, before it is escaped."""
    return _STEERING.sub(lambda found: printable(found[0]), value) if type(value) is str else value


def _when(seconds: float) -> str:
    moment = datetime.fromtimestamp(seconds)
    return f"Today {moment:%H:%M}" if moment.date() == date.today() else f"{moment.day} {moment:%b %H:%M}"


def _short_percent(log_odds: float) -> str:
    share = probability(log_odds)
    return ">99.9%" if share > 0.999 else "<0.1%" if share < 0.001 else f"{share:.1%}"


_STYLE, _SCRIPT = _inline("frame.css", "parts.css"), _inline("page.js")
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
_TEMPLATES.globals.update(style=_STYLE, script=_SCRIPT)
_TEMPLATES.filters.update(
    number="{:,}".format,
    odds=odds,
    percent=percent,
    probability=probability,
    ratio=ratio,
    short_percent=_short_percent,
    when=_when,
)


def render(request: Request, name: str, status: int = 200, /, **context: object) -> HTMLResponse:
    """`viewer` is a user's name, "" for an administrator, or None for a stranger."""
    viewer = request.state.filter.user if hasattr(request.state, "filter") else None
    return HTMLResponse(_TEMPLATES.get_template(f"{name}.html").render(context, viewer=viewer), status)
