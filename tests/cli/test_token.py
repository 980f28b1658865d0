"""`hamwise token` and `hamwise review`."""

import signal
from urllib.parse import urlsplit

import pytest
from support import mail
from support.commands import call, complaint, finish, started, steered
from support.programs import eventually
from support.web import Client, running


def create(home, *flags):
    return mail.records(call(home, "--json", "token", "create", *flags))[0]


def listed(home, *flags):
    return mail.records(call(home, "--json", "token", "list", *flags))


def test_a_token_opens_the_api_until_it_is_revoked(any_home):
    made = create(any_home, "--user", "Ann+x@Example.org", "--note", "phone")
    with running(any_home) as site:
        api = site.stranger.bearing(made["token"])
        assert api.get("/v1/status").json["user"] == "ann@example.org"
        assert call(any_home, "token", "revoke", made["id"].upper()).returncode == 0
        assert api.get("/v1/status").status == 401
    assert listed(any_home) == []


def test_the_secret_is_printed_alone_once_and_stored_nowhere(home):
    [secret] = call(home, "token", "create", "--note", "prometheus").stdout.split()
    shown = call(home, "token", "list").stdout
    assert b"an administrator  prometheus" in shown
    for place in (shown, *(path.read_bytes() for path in home.iterdir())):
        assert secret.removeprefix(b"hamwise_")[:12] not in place


def test_a_found_secret_can_be_revoked_and_is_not_repeated(home):
    secret = create(home)["token"]
    revoked, again = (call(home, "token", "revoke", secret) for _ in range(2))
    assert listed(home) == []
    assert "No access key has that id" in complaint(again)
    assert secret.encode() not in revoked.stdout + revoked.stderr + again.stderr


def test_with_a_user_only_that_users_tokens_are_listed_or_revoked(home):
    ann, bob = (create(home, "--user", user) for user in ("ann", "bob"))
    assert [token["id"] for token in listed(home, "--user", "ann")] == [ann["id"]]
    complaint(call(home, "--user", "ann", "token", "revoke", bob["id"]))
    assert len(listed(home)) == 2


@pytest.mark.parametrize(
    ("flags", "cause"), [(("--user", ""), "--user is empty"), (("--note", "a\nb"), "one line")]
)
def test_a_mistake_makes_no_token(home, flags, cause):
    assert cause in complaint(call(home, "token", "create", *flags), 2)
    assert listed(home) == []


def test_review_opens_a_link_that_works_once_and_leaves_no_token(home, tmp_path):
    browser, opened = tmp_path / "browser", tmp_path / "opened"
    browser.write_text(f'#!/bin/sh\necho "$1" > {opened}.new && mv {opened}.new {opened}\n')
    browser.chmod(0o755)
    with started(home, "--user", "ann", "review", first=f"os.environ['BROWSER'] = '{browser}'") as process:
        eventually(opened.exists)
        link = urlsplit(opened.read_text().strip())
        assert link.hostname == "127.0.0.1"
        stranger, path = Client(link.port), f"{link.path}?{link.query}"
        assert stranger.get("/").status == stranger.ask("HEAD", path).status == 401
        assert "<bdi>ann</bdi>" in stranger.following(stranger.get(path)).get("/").text
        assert "has been used" in stranger.get(path).cause
        process.send_signal(signal.SIGINT)
        assert finish(process).returncode == 0
    assert listed(home) == []


def test_review_without_its_extra_says_how_to_install_it(home):
    assert "[web]" in complaint(steered(home, "review", first="sys.modules['uvicorn'] = None"))
