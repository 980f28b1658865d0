"""The Ledger page: what has been taught, and undoing or redoing it."""

import math
from functools import partial

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from hamwise.review import ledger
from hamwise.serve.web import notices
from hamwise.serve.web.forms import form
from hamwise.serve.web.inputs import filter_of, number, real, values
from hamwise.serve.web.navigation import back, here, link, page_query
from hamwise.serve.web.rendering import PAGE, render
from hamwise.verdict import levels

_LESSONS = 200  # on a page of one entry's lessons; each takes a line


def _ledger(request: Request) -> Response:
    spam_filter, given = filter_of(request), page_query(request, "before", "at")
    before = real(given, "at") if "at" in given else math.inf, number(given, "before", 0)
    entries, following = ledger.listed(spam_filter, before, PAGE + 1), ""
    if len(entries) > PAGE:
        last = entries[PAGE - 1].run
        following = link(request, "/ledger", at=repr(last.time), before=last.last)
    return render(
        request,
        "ledger",
        entries=entries[:PAGE],
        suspects=levels.outlook(spam_filter).suspects,
        back=here(request),
        first=link(request, "/ledger") if "before" in given else "",
        following=following,
    )


def _lessons(request: Request) -> Response:
    """List all the messages of one entry."""
    spam_filter, given = filter_of(request), page_query(request, "first", "batch", "start")
    first, last, start = number(given, "first"), number(given, "batch"), number(given, "start", 0)
    found = ledger.messages_of(spam_filter, spam_filter.model, first, last, start, _LESSONS)
    more = ledger.messages_of(spam_filter, spam_filter.model, first, last, start + _LESSONS, _LESSONS)
    page = partial(link, request, "/ledger/lessons", first=first, batch=last)
    return render(
        request,
        "lessons",
        which=f"batch {last}" if first == last else f"batches {first} to {last}",
        messages=found,
        back=here(request),
        first=page() if start else "",
        following=page(start=start + _LESSONS) if more else "",
    )


def _reverse(request: Request, body: bytes, *, redo: bool) -> Response:
    given = values(body, "batch", "first")
    last = number(given, "batch")
    first = number(given, "first", last)
    reversal = ledger.reverse(filter_of(request), first, last, redo=redo)
    notice = notices.reversed_(request, first, last, reversal, redo=redo)
    return notices.redirect(request, back(request) or link(request, "/ledger"), notice)


ROUTES = [
    Route("/ledger", _ledger),
    Route("/ledger/lessons", _lessons),
    Route("/ledger/undo", form(partial(_reverse, redo=False)), methods=["POST"]),
    Route("/ledger/redo", form(partial(_reverse, redo=True)), methods=["POST"]),
]
