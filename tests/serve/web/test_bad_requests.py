"""Oversized and malformed requests get a 4xx that names the cause."""

import socket

import hypothesis
import pytest
import requests
import schemathesis
from hypothesis import strategies as st
from schemathesis.specs.openapi import checks
from support import mail
from support.service import rest_of
from support.web import PATIENCE, running

from hamwise.serve.web.app import ROUTES
from hamwise.serve.web.guard import MAX_HEAD_BYTES
from hamwise.serve.web.inputs import MAX_FORM_BYTES, MAX_SIGN_IN_BYTES
from hamwise.serve.web.openapi import DESCRIPTION

HAM = mail.clear_ham()
CHECKS = [
    schemathesis.checks.not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
    checks.negative_data_rejection,
]

schemathesis.openapi.media_type("message/rfc822", st.sampled_from(mail.sample("new")) | st.binary())


def exchange(site, data):
    """All that comes back before the service hangs up."""
    with socket.create_connection(("127.0.0.1", site.stranger.port), PATIENCE) as client:
        client.sendall(data)
        return rest_of(client)


def test_the_description_is_valid_and_has_every_route_for_programs(shared_site):
    served = shared_site.program().get("/v1/openapi.json").json
    schemathesis.openapi.from_dict(served).validate()
    routes = {route.path for route in ROUTES if route.path.startswith("/v1/")} - {"/v1/openapi.json"}
    assert set(served["paths"]) == routes | {"/healthz", "/metrics"}


@pytest.mark.parametrize("path", [path for path in DESCRIPTION["paths"] if path.startswith("/v1/")])
@pytest.mark.parametrize("mode", list(schemathesis.GenerationMode))
def test_generated_requests_are_answered_as_described(shared_site, path, mode):
    schema = schemathesis.openapi.from_dict(shared_site.program().get("/v1/openapi.json").json)
    [operation] = [schema[path][method] for method in DESCRIPTION["paths"][path]]
    headers, statuses = {"Authorization": f"Bearer {shared_site.token()}"}, set()

    @hypothesis.seed(7)
    @hypothesis.settings(max_examples=25)
    @hypothesis.given(operation.as_strategy(generation_mode=mode))
    def check(case):
        # An object or a number is sent as its text, which is a valid body of this type.
        hypothesis.assume(case.media_type != "text/plain" or isinstance(case.body, str))
        answer = case.call(base_url=shared_site.url, headers=headers, session=session)
        case.validate_response(answer, checks=CHECKS)
        statuses.add(answer.status_code)
        assert answer.status_code == 200 or answer.json()["error"].endswith(".")

    with requests.Session() as session:
        session.trust_env = False  # no proxy
        check()
    assert (200 if mode.is_positive else 400) in statuses


@pytest.mark.parametrize(
    ("path", "body", "headers", "status", "cause"),
    [
        ("/v1/classify", b" \r\n", {}, 400, "body is empty"),
        ("/v1/classify", b"{}", {"Content_Type": "application/json"}, 415, "raw message"),
        ("/v1/classify", HAM, {"Content_Encoding": "gzip"}, 415, "uncompressed"),
        ("/v1/classify?engine=best", HAM, {}, 400, "`engine` must be one of tuned"),
        ("/v1/classify?user=%ff", HAM, {}, 400, "UTF-8"),
        ("/v1/classify?user=a%00", HAM, {}, 400, "printable"),
        ("/v1/explain?top=-1", HAM, {}, 400, "`top` must be a whole number"),
        ("/v1/learn", HAM, {}, 400, "`label` must be one of ham, spam"),
        ("/v1/learn?label=ham&usr=ann", HAM, {}, 400, "no parameter 'usr'"),
        ("/v1/learn?label=ham&label=spam", HAM, {}, 400, "twice"),
        ("/v1/forget", b"", {}, 400, "or its id"),
        ("/v1/forget?id=12", b"", {}, 400, "32 hexadecimal digits"),
        ("/v1/classify", None, {}, 405, "method"),
        ("/v1/nothing", None, {}, 404, "nothing at this address"),
        ("/?q=" + "a" * 201, None, {}, 400, "at most 200"),
        ("/?order=best", None, {}, 400, "`order`"),
        ("/?after=1&at=nan", None, {}, 400, "`at`"),
        ("/messages/" + "9" * 30, None, {}, 400, "whole number"),
        ("/messages/1/mark", {"action": "junk"}, {}, 400, "`action`"),
        ("/why/text", {"message": " "}, {}, 400, "empty"),
        ("/ledger/undo", {"batch": 10**9}, {}, 400, "no batch"),
        ("/lists/change", {"kind": "block", "add": "what?"}, {}, 400, "neither an address"),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) else "",
)
def test_a_malformed_request_is_told_the_cause(shared_site, path, body, headers, status, cause):
    answer = shared_site.program().ask("GET" if body is None else "POST", path, body, **headers)
    assert answer.status == status
    assert cause in answer.cause


def test_no_value_in_a_pages_query_or_form_is_a_fault(site):
    person, page = site.person("ann"), site.deliver(HAM, "ann")
    queries = ["/?q=", "/?after=1&at=", "/?at=1&after=", "/ledger?before=", "/lists?start="]
    forms = [("/why/text", "message", {}), ("/ledger/undo", "batch", {}), (f"{page}/mark", "action", {})]
    forms += [("/lists/change", name, {"kind": "allow"}) for name in ("add", "remove")]
    syntax = st.text('a1 "*:^(){}-+,.@<\0', max_size=12)

    @hypothesis.settings(max_examples=25)
    @hypothesis.given(st.text() | syntax | st.integers().map(str))
    def check(text):
        answers = [person.get(query + requests.utils.quote(text, safe="")) for query in queries]
        answers += [person.post(path, {name: text, **rest}) for path, name, rest in forms]
        assert {answer.status for answer in answers} <= {200, 303, 400}

    check()


def test_a_body_over_its_limit_is_refused_whether_or_not_it_says_so(home):
    with running(home, "[service]\nmax_message_bytes = 2048") as site:
        api = site.program()
        assert api.post("/v1/classify", b"a" * 2048).status == 200
        for client, path, limit in (
            *((api, path, 2048) for path in ("/v1/classify", "/v1/learn?label=ham", "/why/file")),
            (api, "/why/text", MAX_FORM_BYTES),
            (site.stranger, "/sign-in", MAX_SIGN_IN_BYTES),
        ):
            for body in (b"a" * (limit + 1), iter([b"a" * limit, b"a"])):
                answer = client.post(path, body)
                assert answer.status == 413
                assert f"{limit:,} bytes" in answer.cause
        assert site.filter.status().ham == 40


def test_headers_over_the_limit_are_refused(shared_site):
    answer = shared_site.program().get("/v1/status", X_Note="a" * MAX_HEAD_BYTES)
    assert answer.status in (400, 431)  # by whether they came in one piece
    assert f"{MAX_HEAD_BYTES:,} bytes" in answer.text


def test_what_is_not_http_is_told_so(shared_site):
    answer = exchange(shared_site, b"CHECK SPAMC/1.5\r\n\r\n")
    assert answer.startswith(b"HTTP/1.1 400")
    assert b"not well-formed HTTP" in answer


def test_a_client_that_stalls_is_dropped_and_teaches_nothing(home):
    with running(home, "[service]\nidle_seconds = 0.3") as site:
        head = f"POST /v1/learn?label=ham HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {site.token()}"
        assert exchange(site, head.encode()) == b""
        answer = exchange(site, f"{head}\r\nContent-Length: 9999\r\n\r\n".encode() + HAM)
        assert (answer[:12], site.filter.status().ham) == (b"HTTP/1.1 408", 40)


def test_a_connection_past_the_limit_is_turned_away(home):
    with running(home, "[service]\nmax_connections = 1") as site:
        assert site.stranger.get("/healthz", Connection="close").status == 200
        with socket.create_connection(("127.0.0.1", site.stranger.port)):
            assert site.stranger.get("/healthz").status == 503
