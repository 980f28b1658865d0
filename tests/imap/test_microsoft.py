"""Signing in by device code, with the real msal against a stand-in for Microsoft."""

import io
import sys

import pytest
from support.imap_account import spam
from support.imap_providers import Microsoft
from support.imap_server import APP_PASSWORD
from support.microsoft_sign_in import CLIENT_ID, signing_in

from hamwise.cli import main


@pytest.fixture
def mailbox(mailbox_at, monkeypatch, capsys):
    for name in ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):  # they would overrule `ca_file`
        monkeypatch.delenv(name, raising=False)
    mailbox = mailbox_at(Microsoft)
    (mailbox.home / "hamwise.toml").unlink()

    def set_up():
        answers = ("127.0.0.1", mailbox.proxy.port, mailbox.user, mailbox.server.ca_file)
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("\n".join(map(str, answers)).encode())))
        flags = ["--client-id", CLIENT_ID, "--authority", mailbox.microsoft.authority]
        status = main(["--home", str(mailbox.home), "watch", "--setup", "ann@example.org", *flags])
        return status, "".join(capsys.readouterr())

    mailbox.set_up = set_up
    with signing_in(mailbox.server) as mailbox.microsoft:
        yield mailbox


def refresh_tokens(mailbox):
    return [form["refresh_token"] for form in mailbox.microsoft.forms if "refresh_token" in form]


def test_it_signs_in_by_a_code_and_renews_a_token_that_has_ended_or_is_refused(mailbox, seconds_pass):
    status, said = mailbox.set_up()
    assert (status, "enter ABCD1234" in said, APP_PASSWORD in said) == (0, True, False), said
    assert {"offline_access", "https://outlook.office.com/IMAP.AccessAsUser.All"} <= set(
        mailbox.microsoft.forms[0]["scope"].split()
    )
    [cache] = mailbox.home.glob("microsoft-*")
    assert cache.stat().st_mode & 0o777 == 0o600
    raw, before = mailbox.add(spam()), refresh_tokens(mailbox)
    mailbox.check()
    assert (mailbox.held(Microsoft.junk), refresh_tokens(mailbox)) == ([raw], before)

    seconds_pass(3600)
    mailbox.check()
    mailbox.proxy.spoil("AUTHENTICATE", "NO AUTHENTICATE failed.")
    mailbox.check()
    assert len(set(refresh_tokens(mailbox))) == len(before) + 2  # each renewal uses the latest

    assert main(["--home", str(mailbox.home), "watch", "--remove", "mail"]) == 0
    assert not cache.exists()


def test_a_sign_in_that_was_revoked_says_how_to_sign_in_again(mailbox, seconds_pass):
    mailbox.set_up()
    mailbox.microsoft.error = "invalid_grant"
    seconds_pass(3600)
    assert not mailbox.watch()
    assert "has ended (AADSTS1: No). Run `hamwise watch --setup" in mailbox.said("problem")
    mailbox.microsoft.error = ""
    assert mailbox.set_up()[0] == 0
    mailbox.check()


def test_a_sign_in_that_is_refused_saves_nothing(mailbox):
    mailbox.microsoft.error = "access_denied"
    status, said = mailbox.set_up()
    assert (status, "refused the sign-in: AADSTS1: No." in said) == (1, True), said
    assert not [*mailbox.home.glob("microsoft-*"), *mailbox.home.glob("*.toml")]
