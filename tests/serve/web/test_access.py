"""Who gets in, and what each can reach."""

import pytest
from support import mail
from support.web import remembered, running

from hamwise.admin import access_keys
from hamwise.filter import read
from hamwise.serve.web.app import ROUTES
from hamwise.verdict.sender_lists import lists

ANN, BOB = "ann@example.org", "bob@example.org"
PRIVATE = mail.message("quillfeather " * 3, "Quillfeather", "quillfeather@example.net")
OTHER = mail.message("Nothing to hide.")

# What to send to each route, and its status for a user who aims at another's message, batch or list.
REQUESTS = {
    ("GET", "/"): ("?q=example", None, 200),
    ("GET", "/messages/{message}"): ("", None, 404),
    ("POST", "/messages/{message}/mark"): ("", {"action": "spam"}, 404),
    ("GET", "/why"): ("", None, 200),
    ("POST", "/why/text"): ("", {"message": OTHER}, 200),
    ("POST", "/why/file"): ("", OTHER, 200),
    ("GET", "/overview"): ("", None, 200),
    ("POST", "/overview/level"): ("", {"level": "bold"}, 303),
    ("GET", "/suspects"): ("", None, 200),
    ("POST", "/suspects/settle"): ("", {"spam": read(PRIVATE).id}, 400),
    ("GET", "/ledger"): ("", None, 200),
    ("GET", "/ledger/lessons"): ("?first=1&batch=1", None, 200),
    ("POST", "/ledger/undo"): ("", {"batch": 1}, 400),
    ("POST", "/ledger/redo"): ("", {"batch": 1}, 400),
    ("GET", "/lists"): ("", None, 200),
    ("POST", "/lists/change"): ("", {"kind": "block", "remove": "quillfeather.example"}, 303),
    ("POST", "/sign-out"): ("", b"", 303),
    ("POST", "/v1/classify"): (f"?user={ANN}", PRIVATE, 403),
    ("POST", "/v1/explain"): (f"?user={ANN}", PRIVATE, 403),
    ("POST", "/v1/learn"): (f"?user={ANN}&label=spam", PRIVATE, 403),
    ("POST", "/v1/forget"): (f"?user={ANN}", PRIVATE, 403),
    ("GET", "/v1/status"): (f"?user={ANN}", None, 403),
    ("GET", "/v1/openapi.json"): ("", None, 200),
    ("GET", "/metrics"): ("", None, 403),
}
every_route = pytest.mark.parametrize("route", REQUESTS, ids=" ".join)


def is_page(route):
    return not route[1].startswith(("/v1/", "/metrics"))


def state(site):
    filters = [site.filter, site.filter.for_user(ANN)]
    return remembered(site.filter), [(f.log(), f.status(), lists.entries(f, "block")) for f in filters]


@pytest.fixture(scope="module")
def ask(shared_site):
    """Ann has a message, a batch and a list. No request made through this may show or change them."""
    page = shared_site.deliver(PRIVATE, ANN)
    ann = shared_site.person(ANN)
    ann.post(f"{page}/mark", {"action": "ham"})
    ann.post("/lists/change", {"kind": "block", "add": "quillfeather.example"})
    for path in ("/?q=example", page, "/overview", "/ledger", "/lists"):
        assert "quillfeather" in ann.get(path).text.lower(), path
    before = state(shared_site)

    def asked(client, route, **headers):
        (method, path), (query, body, _) = route, REQUESTS[route]
        answer = client.ask(method, path.replace("/messages/{message}", page) + query, body, **headers)
        assert "quillfeather" not in answer.text.lower()
        assert state(shared_site) == before
        return answer

    return asked


def test_no_route_is_left_out_of_these_tests():
    served = {(method, route.path) for route in ROUTES for method in route.methods - {"HEAD"}}
    assert served - set(REQUESTS) == {("GET", "/healthz"), ("GET", "/sign-in"), ("POST", "/sign-in")}


@every_route
def test_a_route_is_closed_without_a_token(shared_site, ask, route):
    answer = ask(shared_site.stranger, route)
    assert answer.status == 401
    assert answer.headers["www-authenticate"].startswith("Bearer")


@every_route
def test_a_route_is_closed_to_a_revoked_token_and_its_session(shared_site, ask, route):
    token = shared_site.token()
    person = shared_site.stranger.signed_in(token)
    assert person.get("/why").status == 200
    shared_site.revoke(token)
    assert ask(person, route).status == 401
    answer = ask(shared_site.stranger.bearing(token), route)
    assert answer.status == 401
    assert "revoked" in answer.cause


@every_route
def test_a_route_gives_another_user_nothing(shared_site, ask, route):
    for client in [shared_site.program(BOB), *([shared_site.person(BOB)] if is_page(route) else [])]:
        assert ask(client, route).status == REQUESTS[route][2]


@every_route
def test_a_route_is_closed_under_a_foreign_host(shared_site, ask, route):
    answer = ask(shared_site.program(), route, Host="elsewhere.example")
    assert answer.status == 400
    assert "http.hosts" in answer.cause


@pytest.mark.parametrize("route", [route for route in REQUESTS if route[0] == "POST"], ids=" ".join)
def test_another_site_cannot_post_with_the_cookie(shared_site, ask, route):
    ann = shared_site.person(ANN)
    for origin in ("https://elsewhere.example", "http://127.0.0.1:1", "null", None):
        answer = ask(ann, route, Origin=origin)
        assert answer.status == 403
        assert "another site" in answer.cause


@pytest.mark.parametrize("route", list(filter(is_page, REQUESTS)), ids=" ".join)
def test_a_user_cannot_narrow_a_page_to_another(shared_site, ask, route):
    (method, path), before = route, state(shared_site)
    answer = shared_site.person(BOB).ask(method, f"{path.format(message=1)}?user={ANN}", REQUESTS[route][1])
    assert (answer.status, state(shared_site)) == (403, before)


def test_the_cookie_does_not_open_the_api(shared_site):
    assert shared_site.person().get("/v1/status").status == 401


def test_a_user_cannot_name_the_site_or_forget_for_another(shared_site, ask):
    bob, before = shared_site.program(BOB), state(shared_site)
    assert bob.post("/v1/learn?label=spam&user=", OTHER).status == 403
    assert bob.post(f"/v1/forget?id={read(PRIVATE).id}").json["forgotten"] == 0
    assert state(shared_site) == before


def test_an_administrator_sees_all_mail_and_acts_for_anyone(shared_site, ask):
    assert "Quillfeather" in shared_site.person().get("/").subjects
    assert shared_site.program().get(f"/v1/status?user={ANN}").json["ham"] == 1


def test_a_users_token_never_reaches_the_site_when_layers_are_off(home):
    with running(home, "[users]\nlayers = false") as site:
        answer = site.program(ANN).post("/v1/learn?label=spam", OTHER)
        assert (answer.status, site.filter.status().spam) == (403, 40)
        assert "users.layers" in answer.cause


def test_a_later_alias_does_not_lead_to_another_users_model(home, trained):
    with running(home) as site:
        page, token = site.deliver(OTHER, BOB), site.token(BOB)
    trained.for_user(ANN).learn(OTHER, "spam")
    with running(home, f'[users.aliases]\n"{BOB}" = "{ANN}"') as site:
        bob = site.stranger.bearing(token)
        assert bob.get("/v1/status").json["spam"] == 0
        answer = bob.get(page)
    assert answer.status == 200
    assert "has been learned" not in answer.text


@pytest.mark.parametrize(
    ("host", "status"),
    [
        *((host, 200) for host in ("localhost", "LocalHost.:8", "[::1]:8", "Mail.example.org:443")),
        *((host, 400) for host in ("", "localhost.example", "127.0.0.1.example", "192.0.2.1", "a@localhost")),
    ],
)
def test_only_the_services_own_names_are_answered(home, host, status):
    with running(home, '[http]\nhosts = ["mail.example.org"]') as site:
        assert site.stranger.get("/healthz", Host=host).status == status


@pytest.mark.parametrize("path", ["/", "/nowhere", "/sign-in", "/v1/status", "/healthz"])
def test_every_answer_carries_the_strict_policy(shared_site, path):
    headers = shared_site.person().get(path).headers
    policy = dict(rule.split(" ", 1) for rule in headers["content-security-policy"].split("; "))
    assert policy["default-src"] == policy["frame-ancestors"] == policy["base-uri"] == "'none'"
    for kind in ("script-src", "style-src"):
        assert [source[:8] for source in policy[kind].split()] == ["'sha256-"]
    assert (headers["cache-control"], headers["x-content-type-options"]) == ("no-store", "nosniff")
    assert "access-control-allow-origin" not in headers


def test_signing_in_and_out_on_either_store(any_home):
    with running(any_home) as site:
        assert site.stranger.post("/sign-in", {"token": "hamwise_0"}).status == 401
        token = site.token()
        assert site.stranger.post("/sign-in", {"token": token}, Origin="https://a.example").status == 403
        person = site.stranger.signed_in(f" {token}\r\n")
        assert [person.get(path).status for path in ("/", "/overview", "/ledger", "/lists")] == [200] * 4
        assert person.post("/sign-out").status == 303
        assert "session has ended" in person.get("/").cause


def test_the_cookie_is_hidden_from_scripts_and_secure_behind_tls(shared_site):
    token = shared_site.token()
    for scheme, secure in (("http", False), ("https", True)):
        headers = {"Host": "localhost", "Origin": f"{scheme}://localhost"}
        cookie = shared_site.stranger.post("/sign-in", {"token": token}, **headers).headers["set-cookie"]
        assert {"HttpOnly", "SameSite=lax"} <= set(cookie.split("; "))
        assert ("Secure" in cookie.split("; "), token in cookie) == (secure, False)


def test_codes_and_sessions_expire_and_neither_stands_for_the_other(site, monkeypatch):
    stranger, code, session = site.stranger, access_keys.make_code, access_keys.start_session
    key, name = access_keys.find(site.filter, site.token()), f"hamwise-{stranger.port}"

    def statuses(code, session):
        link = f"/sign-in?code={code(site.filter, key)}"
        cookie = f"{name}={session(site.filter, key)}"
        return stranger.get(link).status, stranger.get("/", Cookie=cookie).status

    assert statuses(code, session) == (303, 200)
    assert statuses(session, code) == (401, 401)
    for lifetime in ("CODE_SECONDS", "SESSION_SECONDS"):
        monkeypatch.setattr(access_keys, lifetime, 0)
    assert statuses(code, session) == (401, 401)
