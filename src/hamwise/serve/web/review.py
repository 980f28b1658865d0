"""The pages of recent mail: the list, one message, and marking it."""

import math
from urllib.parse import urlencode

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from hamwise.errors import InputError
from hamwise.review import messages as review
from hamwise.review.messages import Reviewed
from hamwise.serve.web import why
from hamwise.serve.web.inputs import Values, choice, filter_of, form_body, number, query, taking, values
from hamwise.serve.web.rendering import render
from hamwise.store.recent import Entry, Order, Recent
from hamwise.values import LABELS, Reading

PAGE = 25
MAX_SEARCH_CHARS = 200


def _list(request: Request) -> Response:
    spam_filter, given = filter_of(request), query(request, "q", "order", "after", "at")
    text = given.get("q", "").strip()
    if len(text) > MAX_SEARCH_CHARS:
        raise InputError(f"A search may have at most {MAX_SEARCH_CHARS} characters.")
    newest = "order" in given and choice(given, "order", ("doubtful", "newest")) == "newest"
    order: Order = "time" if newest else "place"
    found, rows, following = [], [], ""
    if spam_filter.history.days:
        with review.recent(spam_filter) as history:
            found = _find(history, text, order, given)
            rows = review.reviewed(spam_filter, history, found[:PAGE])
    view: Values = {name: given[name] for name in ("q", "order") if name in given}
    if len(found) > PAGE:
        last = found[PAGE - 1]
        following = "/?" + urlencode({**view, "at": getattr(last, order), "after": last.seq})
    return render(
        request,
        "review",
        rows=rows,
        text=text,
        newest=newest,
        first="/?" + urlencode(view) if "after" in given else "",
        following=following,
        days=spam_filter.history.days,
        missing=spam_filter.status().missing,
    )


def _find(history: Recent, text: str, order: Order, given: Values) -> list[Entry]:
    """One more than a page, to tell whether another follows."""
    after = number(given, "after") if "after" in given else None
    if text:
        return history.search(text, after, PAGE + 1)
    if after is None:
        return history.page(order, None, PAGE + 1)
    try:
        at = float(given.get("at", ""))
    except ValueError:
        at = math.nan
    if not math.isfinite(at):
        raise InputError("`at` must be a number. Go back to the first page.")
    return history.page(order, (at, after), PAGE + 1)


def _one(request: Request) -> tuple[Reviewed, Reading]:
    """Another user's message is answered just as one that never was."""
    spam_filter = filter_of(request)
    if spam_filter.history.days:
        with review.recent(spam_filter) as history:
            if entry := history.get(number(request.path_params, "message")):
                return review.reviewed(spam_filter, history, [entry])[0], history.reading(entry)
    raise HTTPException(404, "This message is not in the history. It may have expired, or been forgotten.")


def _message(request: Request) -> Response:
    row, reading = _one(request)
    theirs = review.judge_of(filter_of(request), row.entry)
    return render(request, "message", row=row, why=why.explain(theirs, reading))


def _mark(request: Request, body: bytes) -> Response:
    spam_filter, given = filter_of(request), values(body, "action", "answer")
    action = choice(given, "action", (*LABELS, "undo"))
    row, reading = _one(request)
    if action == "undo":
        if not row.batch:
            raise HTTPException(409, "There is no mark on this message to undo.")
        review.undo(spam_filter, row.batch)
    else:
        label = choice(given, "action", LABELS)
        if review.mark(spam_filter, row.entry, reading, label).batch:
            request.state.counters.lesson("http", label)
    if given.get("answer") == "row":
        return render(request, "row", row=_one(request)[0])
    return RedirectResponse(f"/messages/{row.entry.seq}", 303)


ROUTES = [
    Route("/", _list),
    Route("/messages/{message}", _message),
    Route("/messages/{message}/mark", taking(form_body, _mark), methods=["POST"]),
]
