"""The API under /v1. It answers in the JSON of the command line; `openapi.py` describes it."""

import time

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from hamwise.errors import InputError
from hamwise.filter import Filter, deliver, read
from hamwise.formatting.json_records import explanation_record, status_record, verdict_record
from hamwise.serve.counters import FrontEnd
from hamwise.serve.web.inputs import Values, choice, filter_of, message_body, number, query, taking
from hamwise.serve.web.openapi import DEFAULT_TOP, DESCRIPTION
from hamwise.text import Text
from hamwise.values import ENGINES, LABELS, Reading
from hamwise.verdict import levels

_SOURCE: FrontEnd = "http"


def _classify(request: Request, body: bytes) -> Response:
    given, started = query(request, "user", "text", "engine"), time.perf_counter()
    spam_filter, engine, reading = _acting(request, given), _engine(given), _reading(body, given)
    # Trying another engine is no delivery, so it is not kept in the history.
    verdict, _, _, error = deliver(spam_filter, reading, source=None if engine else _SOURCE, engine=engine)
    request.state.counters.verdict(_SOURCE, verdict.label, time.perf_counter() - started)
    if error:
        raise error
    return JSONResponse(verdict_record(verdict, _SOURCE))


def _explain(request: Request, body: bytes) -> Response:
    given = query(request, "user", "text", "engine", "top")
    spam_filter, top = _acting(request, given), number(given, "top", DEFAULT_TOP)
    explanation = spam_filter.explain(_reading(body, given), engine=_engine(given), top=top)
    return JSONResponse(explanation_record(explanation, _SOURCE))


def _learn(request: Request, body: bytes) -> Response:
    given = query(request, "user", "text", "label")
    spam_filter, label = _acting(request, given), choice(given, "label", LABELS)
    change = spam_filter.learn(_reading(body, given), label, note=_SOURCE, origin="http")
    if change.batch:
        request.state.counters.lesson(_SOURCE, label)
    return JSONResponse(change._asdict())


def _forget(request: Request, body: bytes) -> Response:
    given = query(request, "user", "text", "id")
    spam_filter = _acting(request, given)
    _is_text(given)  # a wrong value is refused even where there is no body to read
    if not body and "id" not in given:
        raise InputError("Send the message to forget as the body, or its id as `id`.")
    ids = [*([given["id"]] if "id" in given else []), *([_reading(body, given).id] if body else [])]
    return JSONResponse(spam_filter.forget_ids(ids, note=_SOURCE, origin="http")._asdict())


def _status(request: Request) -> Response:
    spam_filter = _acting(request, query(request, "user"))
    return JSONResponse(status_record(spam_filter.status(), levels.outlook(spam_filter)))


def _description(request: Request) -> Response:
    return JSONResponse(DESCRIPTION)


def _acting(request: Request, given: Values) -> Filter:
    """Return the filter of the user that the request names, which only an administrator may choose."""
    caller = filter_of(request)
    named = caller.for_user(given["user"]) if "user" in given else caller
    if caller.user and named.user != caller.user:
        raise HTTPException(403, "A user's access key cannot act for anyone else. Leave `user` out.")
    return named


def _engine(given: Values) -> str | None:
    return choice(given, "engine", ENGINES) if "engine" in given else None


def _reading(body: bytes, given: Values) -> Reading:
    """Read the body as mail, or with `text=true` as plain text."""
    if not body or body.isspace():
        raise InputError("The body is empty. Send the raw message: curl --data-binary @message.eml.")
    if not _is_text(given):
        return read(body)
    try:
        return read(Text(body.decode("utf-8-sig")))
    except UnicodeDecodeError:
        raise InputError("With `text=true` the body must be UTF-8. Send it in that encoding.") from None


def _is_text(given: Values) -> bool:
    return "text" in given and choice(given, "text", ("true", "false")) == "true"


ROUTES = [
    Route("/v1/classify", taking(message_body, _classify), methods=["POST"]),
    Route("/v1/explain", taking(message_body, _explain), methods=["POST"]),
    Route("/v1/learn", taking(message_body, _learn), methods=["POST"]),
    Route("/v1/forget", taking(message_body, _forget), methods=["POST"]),
    Route("/v1/status", _status),
    Route("/v1/openapi.json", _description),
]
