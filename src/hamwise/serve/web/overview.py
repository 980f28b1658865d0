"""The Overview page: how the filter is doing, what it has learned, and choosing a level."""

import math

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from hamwise.formatting import forecasts
from hamwise.review import overview
from hamwise.serve.web import notices
from hamwise.serve.web.forms import form
from hamwise.serve.web.inputs import choice, filter_of, values
from hamwise.serve.web.navigation import link
from hamwise.serve.web.rendering import render
from hamwise.values import LEVELS
from hamwise.verdict import levels

_CLUES = 12  # for each class
_LEAST_LOST, _MOST_LOST = 1e-4, 0.1  # the ends of the bar for good mail, as levels.html states them


def _overview(request: Request) -> Response:
    spam_filter = filter_of(request)
    return render(
        request,
        "overview",
        days=overview.days(spam_filter),
        is_full=overview.is_history_full(spam_filter),
        most=spam_filter.settings.history.max_messages,
        remembering=spam_filter.history.days,
        status=spam_filter.status(),
        strongest=overview.strongest(spam_filter, _CLUES),
        outlook=levels.outlook(spam_filter),
        forecasts=forecasts,
        spam_place=lambda share: round(100 * share, 1),
        ham_place=_ham_place,
    )


def _ham_place(share: float) -> float:
    """Place a share of good mail on its bar, in per cent. The scale is logarithmic, as shares are small."""
    within = min(max(share, _LEAST_LOST), _MOST_LOST)
    return round(100 * math.log(within / _LEAST_LOST) / math.log(_MOST_LOST / _LEAST_LOST), 1)


def _set_level(request: Request, body: bytes) -> Response:
    spam_filter, given = filter_of(request), values(body, "level")
    levels.set_level(spam_filter, None if given.get("level") == "default" else choice(given, "level", LEVELS))
    outlook, whose = levels.outlook(spam_filter), spam_filter.user or "the site"
    notice = f"The level for {whose} is now {outlook.level}. {forecasts.expectation(outlook)}"
    return notices.redirect(request, link(request, "/overview"), notice)


ROUTES = [
    Route("/overview", _overview),
    Route("/overview/level", form(_set_level), methods=["POST"]),
]
