"""The Senders page: the allow and block lists."""

from functools import partial

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from hamwise.errors import InputError
from hamwise.serve.web import notices
from hamwise.serve.web.forms import form
from hamwise.serve.web.inputs import choice, filter_of, number, values
from hamwise.serve.web.navigation import back, link, page_query
from hamwise.serve.web.rendering import render
from hamwise.values import LIST_KINDS, Listed
from hamwise.verdict.sender_lists import lists

_LISTED = 50  # entries of each list on a page
_NAMED = 3  # entries that a notice names


def _lists(request: Request, typed: dict[str, str] | None = None, cause: str = "") -> Response:
    spam_filter, start = filter_of(request), number(page_query(request, "start"), "start", 0)
    owners = [spam_filter, spam_filter.for_user(None)] if spam_filter.user else [spam_filter]
    entries = {kind: [e for owner in owners for e in lists.entries(owner, kind)] for kind in LIST_KINDS}
    more = max(map(len, entries.values())) > start + _LISTED
    return render(
        request,
        "lists",
        400 if cause else 200,
        entries={kind: found[start : start + _LISTED] for kind, found in entries.items()},
        sizes={kind: len(found) for kind, found in entries.items()},
        shown=lists.shown,
        warnings=partial(lists.warnings, spam_filter),
        back=link(request, "/lists", start=start),
        first=link(request, "/lists") if start else "",
        following=link(request, "/lists", start=start + _LISTED) if more else "",
        typed=typed or {},
        cause=cause,
    )


def _change(request: Request, body: bytes) -> Response:
    given = values(body, "kind", "add", "remove", "unverified")
    spam_filter, kind, typed = filter_of(request), choice(given, "kind", LIST_KINDS), given.get("add", "")
    which = f"the {kind} list" + (
        f" of {spam_filter.user}" if spam_filter.user != request.state.viewer else ""
    )
    try:
        if "remove" in given:
            removed = lists.remove(spam_filter, kind, [given["remove"]])
            notice = f"Removed {_named(removed)} from {which}." if removed else f"That was not on {which}."
        else:
            added = lists.add(
                spam_filter, kind, lists.split(typed) or [typed], unverified="unverified" in given
            )
            notice = " ".join([f"Added {_named(added)} to {which}.", *lists.warnings(spam_filter, added)])
    except InputError as error:
        return _lists(request, {kind: typed}, str(error))
    return notices.redirect(request, back(request) or link(request, "/lists"), notice)


def _named(entries: list[Listed]) -> str:
    more = f" and {len(entries) - _NAMED:,} more" if len(entries) > _NAMED else ""
    return ", ".join(lists.shown(listed.entry) for listed in entries[:_NAMED]) + more


ROUTES = [Route("/lists", _lists), Route("/lists/change", form(_change), methods=["POST"])]
