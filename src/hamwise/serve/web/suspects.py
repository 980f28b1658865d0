"""The page of suspect lessons, whose labels the rest of the ledger contradicts, and settling them."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from hamwise.errors import InputError
from hamwise.formatting.senders import is_id
from hamwise.review import messages, suspects
from hamwise.serve.web import notices
from hamwise.serve.web.forms import form
from hamwise.serve.web.inputs import filter_of, number, values
from hamwise.serve.web.navigation import back, here, link, page_query
from hamwise.serve.web.rendering import PAGE, render
from hamwise.values import LABELS, Label


def _list(request: Request) -> Response:
    spam_filter, start = filter_of(request), number(page_query(request, "start"), "start", 0)
    found = suspects.listed(spam_filter)
    shown = found[start : start + PAGE]
    return render(
        request,
        "suspects",
        suspects=shown,
        entries=messages.by_id(spam_filter, [suspect.id for suspect in shown]),
        back=here(request),
        first=link(request, "/suspects") if start else "",
        following=link(request, "/suspects", start=start + PAGE) if len(found) > start + PAGE else "",
    )


def _settle(request: Request, body: bytes) -> Response:
    """Take the parameters `ham` and `spam`, each with the ids of the suspects that really are that."""
    spam_filter, given = filter_of(request), values(body, *LABELS)
    labels: dict[str, Label] = {id: label for label in LABELS for id in given.get(label, "").split()}
    # Any lesson can be settled: a refit may have changed the list since the page was drawn.
    named = [
        lesson
        for id in labels
        if len(id) == 32 and is_id(id)
        for lesson in suspects.lessons_by_id(spam_filter, id)
    ]
    if not named:
        raise InputError("Nothing was changed. That lesson is no longer in the ledger.")
    labels = {lesson.id: labels[lesson.id] for lesson in named}
    notice = notices.settled(request, named, labels, suspects.settle(spam_filter, labels))
    return notices.redirect(request, back(request) or link(request, "/suspects"), notice)


ROUTES = [Route("/suspects", _list), Route("/suspects/settle", form(_settle), methods=["POST"])]
