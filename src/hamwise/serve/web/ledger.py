"""The Ledger page: what has been taught, and undoing or redoing it."""

import math
from functools import partial

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from hamwise.review import ledger
from hamwise.serve.web import notices
from hamwise.serve.web.inputs import filter_of, form_body, number, real, taking, values
from hamwise.serve.web.navigation import back, here, link, page_query
from hamwise.serve.web.rendering import PAGE, render
from hamwise.verdict import levels


def _ledger(request: Request) -> Response:
    # The last release put `undone` and `skipped` in the address. They are accepted, and claim nothing.
    spam_filter, given = filter_of(request), page_query(request, "before", "at", "undone", "skipped")
    before = real(given, "at") if "at" in given else math.inf, number(given, "before", 0)
    if "before" in given and "at" not in given:  # such an address names only a batch
        older = spam_filter.log(1, before=before[1])
        before = older[0].time if older else 0.0, before[1]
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


def _reverse(request: Request, body: bytes, *, redo: bool) -> Response:
    given = values(body, "batch", "first")
    last = number(given, "batch")
    first = number(given, "first", last)
    reversal = ledger.reverse(filter_of(request), first, last, redo=redo)
    notice = notices.reversed_(request, first, last, reversal, redo=redo)
    return notices.redirect(request, back(request) or link(request, "/ledger"), notice)


ROUTES = [
    Route("/ledger", _ledger),
    Route("/ledger/undo", taking(form_body, partial(_reverse, redo=False)), methods=["POST"]),
    Route("/ledger/redo", taking(form_body, partial(_reverse, redo=True)), methods=["POST"]),
]
