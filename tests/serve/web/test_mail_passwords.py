"""Signing in with the mail password, against a real Dovecot."""

import time

import pytest
from playwright.sync_api import expect
from support import imap_server
from support.imap_server import PASSWORD
from support.programs import free_port
from support.web import running

import hamwise
from hamwise.admin import access_keys, mail_passwords
from hamwise.store.ledger import sign_in_tries


@pytest.fixture(scope="module")
def imap():
    with imap_server.running() as server:
        yield server


def settings(url, ca_file="", more=""):
    return f'{more}\n[http]\nhosts = ["spam.example.org"]\nimap_server = "{url}"\nimap_ca_file = "{ca_file}"'


@pytest.fixture
def site(home, imap):
    aliases = '[users.aliases]\nroot = ""\n"ann@example.org" = "ann"'
    with running(home, settings(f"imaps://127.0.0.1:{imap.port}", imap.ca_file, aliases)) as started:
        yield started


def sign_in(site, name, password=PASSWORD, **headers):
    return site.stranger.post("/sign-in", {"name": name, "password": password}, **headers)


def test_a_user_signs_in_as_themselves_and_no_password_is_kept(site, home, caplog):
    assert sign_in(site, "guessed-secret", "guessed-secret").status == 401
    for name in ("ann", " Ann@example.org"):
        person = site.stranger.following(sign_in(site, name))
        assert "<bdi>ann</bdi>" in person.get("/").text
    assert person.get("/?user=bob").status == 403
    kept = b"".join(path.read_bytes() for path in home.iterdir()) + caplog.text.encode()
    assert PASSWORD.encode() not in kept and b"guessed-secret" not in kept
    [key] = access_keys.listed(site.filter)
    access_keys.revoke(site.filter, key)
    assert person.get("/").status == 401


@pytest.mark.parametrize("name", ["", " ", "root", "ann+x", "ann\0bob", "ann\r\n1 NOOP", "a" * 400])
def test_no_name_leads_to_an_administrator_or_to_another_user(site, name):
    assert sign_in(site, name).status == 401
    assert access_keys.listed(site.filter) == []


def test_without_layers_a_user_is_refused(home, imap):
    with running(home, settings(f"imap://127.0.0.1:{imap.plain_port}", more="users.layers = false")) as site:
        assert sign_in(site, "ann").status == 403


def test_wrong_passwords_are_limited_for_a_name_until_a_pause_has_passed(site, monkeypatch):
    for _ in range(6):
        assert sign_in(site, "bob").status == 303
    answers = [sign_in(site, f"Bob@{number}.example", "wrong").status for number in range(6)]
    assert answers == [401] * 5 + [429]
    assert (sign_in(site, "bob").status, sign_in(site, "cat").status) == (429, 303)
    later = time.time() + sign_in_tries.WINDOW_SECONDS + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert sign_in(site, "bob").status == 303


def test_tries_are_limited_for_a_client_in_both_stores(any_home):
    with hamwise.open(any_home) as spam_filter:
        store = spam_filter.store
        taken = [sign_in_tries.take(store, f"user{number}", "192.0.2.1") for number in range(51)]
        assert taken == [True] * 50 + [False]
        assert sign_in_tries.take(store, "ann", "192.0.2.2")
        sign_in_tries.give_back(store, "user0", "192.0.2.1")
        assert sign_in_tries.take(store, "ann", "192.0.2.1")


def test_a_password_is_asked_for_and_taken_only_over_https_or_loopback(site):
    host = "spam.example.org"
    assert 'name="password"' not in site.stranger.get("/", Host=host).text
    assert 'name="password"' in site.stranger.get("/", Host=host, Sec_Fetch_Site="none").text
    assert sign_in(site, "ann", Host=host, Origin=f"http://{host}").status == 403
    assert sign_in(site, "ann", Host=host).status == 403
    assert sign_in(site, "ann", Host=host, Origin=f"https://{host}").status == 303


@pytest.mark.parametrize(("trusted", "status"), [(True, 303), (False, 503)])
def test_another_host_gets_the_password_only_after_starttls(home, imap, monkeypatch, trusted, status):
    monkeypatch.setattr(mail_passwords, "is_loopback", lambda host: False)
    url = f"imap://127.0.0.1:{imap.plain_port}"
    with running(home, settings(url, imap.ca_file if trusted else "")) as site:
        headers = {"Host": "spam.example.org", "Origin": "https://spam.example.org"}
        assert sign_in(site, f"starttls{status}", **headers).status == status
    assert (f"user=<starttls{status}>" in imap.log()) == trusted


def test_a_server_that_is_down_costs_no_tries_and_is_named_only_in_the_log(home, caplog):
    with running(home, settings(f"imap://127.0.0.1:{free_port()}")) as site:
        answers = [sign_in(site, "ann") for _ in range(6)]
    assert {answer.status for answer in answers} == {503}
    assert "127.0.0.1" not in answers[0].cause
    assert "`http.imap_server`" in caplog.text


def test_without_a_server_no_password_is_taken(home):
    with running(home) as site:
        assert 'name="password"' not in site.stranger.get("/").text
        assert sign_in(site, "ann").status == 403


def test_a_person_mistypes_and_then_signs_in_in_a_browser(site, page):
    page.goto(f"{site.url}/ledger")
    page.get_by_label("User name").fill("dan")
    for password in ("wrong", PASSWORD):
        page.get_by_label("Mail password").fill(password)
        with page.expect_navigation():
            page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Ledger")
