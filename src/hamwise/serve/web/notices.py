"""Sentences that say what an action did. Each is made from what the store reported, never from the request.

After a form, the sentence travels to the next page in a cookie that is read once. So a link cannot make a
page claim anything, and a reload does not repeat the claim.
"""

from urllib.parse import quote, unquote

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from hamwise.filter import Filter
from hamwise.formatting.senders import short_addresses, shortened, subject_line
from hamwise.review.ledger import Reversal
from hamwise.review.messages import Entry
from hamwise.review.suspects import described
from hamwise.serve.web.inputs import cookie_name, filter_of
from hamwise.values import Change, Label, Lesson, opposite

_SUBJECT_CHARS = 60  # of a subject that a notice quotes
_MAX_COOKIE_CHARS = 1500  # nginx allows 4 KiB for all the headers of an answer
_SECONDS = 60  # for the browser to follow the redirect
_WATCHER = " The watcher will file the message to match."


def redirect(request: Request, address: str, notice: str) -> Response:
    """Send the browser to a page, which will show this notice."""
    while len(value := quote(notice, errors="replace")) > _MAX_COOKIE_CHARS:
        notice = shortened(notice, len(notice) * 3 // 4)
    response = RedirectResponse(address, 303)
    response.set_cookie(_cookie(request), value, max_age=_SECONDS, httponly=True, samesite="strict")
    return response


def waiting(request: Request) -> str:
    """Return the notice that the last form left for this page, if any."""
    return unquote(request.cookies.get(_cookie(request), "")) if request.method == "GET" else ""


def clear(request: Request, response: Response) -> None:
    if waiting(request):
        response.delete_cookie(_cookie(request))


def marked(request: Request, entry: Entry, label: Label, change: Change, now: str) -> str:
    """Say what a mark did. `now` is the message's present verdict."""
    named, where = _quoted(entry.senders.partition("\n")[0], entry.subject), _ledger(request)
    if change.relabelled:
        done = f"Learned {named} as {label} instead of {opposite(label)}{where}."
    elif change.learned:
        done = f"Learned {named} as {label}{where}."
    elif change.known:
        done = f"{named} was already learned as {label}{where}."
    else:
        return f"{named} was not learned."
    effect = _refit(filter_of(request)) or f" The verdict is now {now}."
    return done + effect + _WATCHER * bool(entry.accounts)


def reversed_(request: Request, first: int, last: int, reversal: Reversal, *, redo: bool) -> str:
    """Say what an undo or a redo did to each message."""
    which = f"Batch {last} is" if first == last else f"Batches {first} to {last} are"
    state = ("redone" if redo else "undone") + _ledger(request)
    if not reversal.batches:
        return f"Nothing changed. {which} {'not undone' if redo else 'already undone'}."
    change = reversal.change
    effects = {
        "no longer learned": change.forgotten,
        "learned again": change.learned,
        "back under the other label": change.relabelled,
        "learned under the same label as before": change.known,
        "unchanged, because a later batch has the last word": change.skipped,
    }
    if sum(effects.values()) == 1 and reversal.messages:
        message = reversal.messages[0]
        what = f"{_quoted(message.sender, message.subject)} is {max(effects, key=effects.__getitem__)}"
    else:
        counted = (f"{n:,} {'message is' if n == 1 else 'messages are'} {e}" for e, n in effects.items() if n)
        what = "; ".join(counted) or "none of its lessons was left to change"
    return f"{which} {state}: {what}." + _WATCHER * reversal.moved + _refit(filter_of(request))


def settled(request: Request, named: list[Lesson], labels: dict[str, Label], change: Change) -> str:
    where = _ledger(request)
    if not change.batch:
        return "That is settled already." if len(named) == 1 else f"These {len(named)} are settled already."
    if len(named) == 1:
        [lesson] = named
        which = _quoted(*described(lesson))
        done = f"{'Relabelled' if change.relabelled else 'Kept'} {which} as {labels[lesson.id]}{where}."
    else:
        done = f"Settled {len(named)} suspects{where}: {change.relabelled} relabelled, {change.known} kept."
    return done + " The Ledger can undo this." + _refit(filter_of(request))


def _refit(spam_filter: Filter) -> str:
    return " Verdicts will follow when the refit under way is done." * spam_filter.status().needs_rebuild


def _quoted(sender: str, subject: str) -> str:
    subject = f"“{shortened(subject_line(subject), _SUBJECT_CHARS)}”"
    return f"{subject} from {short_addresses([sender])}" if sender else subject


def _ledger(request: Request) -> str:
    """Return " for USER" if an administrator is changing a user's ledger, and otherwise ""."""
    model = filter_of(request).model
    return f" for {model}" if model != request.state.viewer else ""


def _cookie(request: Request) -> str:
    return cookie_name(request, "hamwise-notice")
