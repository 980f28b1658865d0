"""The Overview page: how the filter is doing, and what it has learned."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from hamwise.review import overview
from hamwise.serve.web.inputs import filter_of
from hamwise.serve.web.rendering import render

_CLUES = 12  # for each class


def _overview(request: Request) -> Response:
    spam_filter = filter_of(request)
    return render(
        request,
        "overview",
        days=overview.days(spam_filter),
        remembering=spam_filter.history.days,
        status=spam_filter.status(),
        strongest=overview.strongest(spam_filter, _CLUES),
    )


ROUTES = [Route("/overview", _overview)]
