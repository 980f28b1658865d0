"""The pages of recent mail: the list, one message, and marking it."""

from datetime import date, timedelta

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from hamwise.errors import InputError
from hamwise.formatting.explanation_steps import EVERY_CLUE
from hamwise.review import explaining, ledger, messages
from hamwise.review.messages import Reviewed, Selection
from hamwise.serve.web import notices, why
from hamwise.serve.web.forms import form
from hamwise.serve.web.inputs import Values, choice, filter_of, number, real, values
from hamwise.serve.web.navigation import back, here, link, page_query
from hamwise.serve.web.rendering import PAGE, render
from hamwise.values import LABELS, Reading

MAX_SEARCH_CHARS = 200  # as long as the longest subject that the history keeps
_SINCE = "since-"  # before a day, for that day and all later ones
_VIEW = ("q", "order", "verdict", "day")  # the parameters that choose and sort the messages


def _list(request: Request) -> Response:
    spam_filter, given = filter_of(request), page_query(request, *_VIEW, "after", "at")
    selection = _selection(given)
    after = (real(given, "at"), number(given, "after")) if "after" in given else None
    rows = messages.page(spam_filter, selection, after, PAGE + 1)  # the extra one shows that more follow
    view, following = {name: given[name] for name in _VIEW if name in given}, ""
    if len(rows) > PAGE:
        last = rows[PAGE - 1].entry
        following = link(request, "/", **view, at=repr(getattr(last, selection.order)), after=last.seq)
    days = spam_filter.history.days
    return render(
        request,
        "review",
        rows=rows[:PAGE],
        view=view,
        selection=selection,
        back=here(request),
        first=link(request, "/", **view) if after else "",
        following=following,
        days=days,
        dates=[date.today() - timedelta(ago) for ago in range(days + 1)],
        missing=spam_filter.status().missing,
    )


def _selection(given: Values) -> Selection:
    text = given.get("q", "").strip()
    if len(text) > MAX_SEARCH_CHARS:
        raise InputError(f"A search may have at most {MAX_SEARCH_CHARS} characters.")
    newest = "order" in given and choice(given, "order", ("doubtful", "newest")) == "newest"
    kind = choice(given, "verdict", tuple(filter(None, messages.KINDS))) if "verdict" in given else ""
    selection = Selection("time" if newest or text else "place", text, kind)
    if "day" not in given:
        return selection
    day = given["day"].removeprefix(_SINCE)
    try:
        since, until = messages.span_of(
            date.today() - timedelta(1) if day == "yesterday" else date.fromisoformat(day)
        )
    except (ValueError, OverflowError, OSError):
        raise InputError("`day` must be a date such as 2026-01-31, or since-2026-01-31.") from None
    return selection._replace(since=since, until=until if day == given["day"] else selection.until)


def _one(request: Request) -> tuple[Reviewed, Reading]:
    """Find the message that the address names. Another user's is answered like one that never was."""
    if found := messages.one(filter_of(request), number(request.path_params, "message")):
        return found
    raise HTTPException(404, "This message is not in the history. It may have expired, or been forgotten.")


def _message(request: Request) -> Response:
    row, given = _one(request)[0], page_query(request, "when")
    theirs, reading, _, then = explaining.of_entry(filter_of(request), row.entry)
    # Asked first, so that a refit which ends meanwhile does not leave an old verdict unmarked.
    refitting = any(model.status().needs_rebuild for model in (theirs, theirs.for_user(None)))
    today = theirs.explain(reading, top=EVERY_CLUE)
    is_today = not then or ("when" in given and choice(given, "when", ("delivery", "today")) == "today")
    shown = today if is_today or not then else explaining.with_clues(then, today, EVERY_CLUE)
    teacher = theirs.user if theirs.user != request.state.viewer else ""
    return render(
        request,
        "message",
        row=row,
        back=back(request),
        refitting=refitting,
        why=why.laid_out(shown, reading, teacher=teacher),
        is_today=is_today,
        was_kept=bool(then),
        today=today.verdict,
    )


def _mark(request: Request, body: bytes) -> Response:
    spam_filter, given = filter_of(request), values(body, "action", "answer", "id", "batch")
    action = choice(given, "action", (*LABELS, "undo"))
    row, reading = _one(request)
    if given.get("id", row.entry.id) != row.entry.id:  # a new history numbers its messages from 1 again
        raise HTTPException(409, "Nothing was changed. The history has been replaced. Reload the page.")
    made = None
    if action == "undo":
        if not (batch := number(given, "batch", row.batch or 0)):
            raise HTTPException(409, "There is no mark on this message to undo.")
        reversal = ledger.reverse(spam_filter, batch, batch)
        row, notice = _one(request)[0], notices.reversed_(request, batch, batch, reversal, redo=False)
    else:
        label = choice(given, "action", LABELS)
        change = messages.mark(spam_filter, row.entry, reading, label)
        if made := change.batch:
            request.state.counters.lesson("http", label)
        row = _one(request)[0]
        now = messages.judge_of(spam_filter, row.entry).classify(reading).label
        notice = notices.marked(request, row.entry, label, change, now)
    if given.get("answer") == "row":
        missing = spam_filter.status().missing
        return render(request, "marked", row=row, back=back(request), said=notice, made=made, missing=missing)
    return notices.redirect(request, link(request, f"/messages/{row.entry.seq}", back=back(request)), notice)


ROUTES = [
    Route("/", _list),
    Route("/messages/{message}", _message),
    Route("/messages/{message}/mark", form(_mark), methods=["POST"]),
]
