"""The pages that need no history: a pasted message, the overview, the ledger and the sender lists."""

import re

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from hamwise.errors import InputError
from hamwise.filter import read
from hamwise.filter.sender_lists import lists
from hamwise.review import messages as review
from hamwise.review import overview
from hamwise.serve.web import why
from hamwise.serve.web.inputs import choice, filter_of, form_body, message_body, number, query, taking, values
from hamwise.serve.web.rendering import render
from hamwise.serve.web.review import PAGE
from hamwise.values import LIST_KINDS

_CLUES = 12
_LISTED = 50  # entries of each list on a page


def _paste(request: Request) -> Response:
    return render(request, "paste", why=None)


def _pasted(request: Request, body: bytes) -> Response:
    return _dropped(request, values(body, "message").get("message", "").lstrip().encode())


def _dropped(request: Request, raw: bytes) -> Response:
    if not raw or raw.isspace():
        raise InputError("The message is empty. Paste its text, or choose a file.")
    return render(request, "paste", why=why.explain(filter_of(request), read(raw), raw))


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


def _ledger(request: Request) -> Response:
    given = query(request, "before", "undone", "skipped")
    before = number(given, "before") if "before" in given else None
    batches = filter_of(request).log(PAGE + 1, before=before)
    return render(
        request,
        "ledger",
        batches=batches[:PAGE],
        marked=review.marked(filter_of(request), batches[:PAGE]),
        first="/ledger" if before else "",
        following=f"/ledger?before={batches[-2].number}" if len(batches) > PAGE else "",
        undone=number(given, "undone", 0),
        skipped=number(given, "skipped", 0),
    )


def _undo(request: Request, body: bytes) -> Response:
    batch = number(values(body, "batch"), "batch")
    change = review.undo(filter_of(request), batch)
    return RedirectResponse(f"/ledger?undone={batch}&skipped={change.skipped}", 303)


def _lists(request: Request, typed: dict[str, str] | None = None, cause: str = "") -> Response:
    start = number(query(request, "start"), "start", 0)
    entries = {kind: lists.entries(filter_of(request), kind) for kind in LIST_KINDS}
    more = max(map(len, entries.values())) > start + _LISTED
    return render(
        request,
        "lists",
        400 if cause else 200,
        entries={kind: found[start : start + _LISTED] for kind, found in entries.items()},
        sizes={kind: len(found) for kind, found in entries.items()},
        first="/lists" if start else "",
        following=f"/lists?start={start + _LISTED}" if more else "",
        typed=typed or {},
        cause=cause,
    )


def _change_list(request: Request, body: bytes) -> Response:
    given = values(body, "kind", "add", "remove", "unverified")
    spam_filter, kind, typed = filter_of(request), choice(given, "kind", LIST_KINDS), given.get("add", "")
    try:
        if "remove" in given:
            lists.remove(spam_filter, kind, [given["remove"]])
        else:
            # Spaces part entries too, except in `Ann Lee <ann@example.org>`.
            parts = re.split(r"[,;\n]", typed)
            entries = [entry for part in parts for entry in ([part] if "<" in part else part.split())]
            lists.add(spam_filter, kind, entries or [typed], unverified="unverified" in given)
    except InputError as error:
        return _lists(request, {kind: typed}, str(error))
    return RedirectResponse("/lists", 303)


ROUTES = [
    Route("/why", _paste),
    Route("/why/text", taking(form_body, _pasted), methods=["POST"]),
    Route("/why/file", taking(message_body, _dropped), methods=["POST"]),
    Route("/overview", _overview),
    Route("/ledger", _ledger),
    Route("/ledger/undo", taking(form_body, _undo), methods=["POST"]),
    Route("/lists", _lists),
    Route("/lists/change", taking(form_body, _change_list), methods=["POST"]),
]
