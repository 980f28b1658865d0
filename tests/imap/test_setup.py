"""Set-up from the address alone. Every provider's server is replaced by the tests' own, on loopback."""

import io
import sys

import keyring
import pytest
from keyring.backend import KeyringBackend
from keyring.backends import fail
from support.imap_account import sample, spam
from support.imap_providers import Gmail, ICloud
from support.imap_server import APP_PASSWORD, PASSWORD

import hamwise
from hamwise.cli import main
from hamwise.imap.accounts import providers
from hamwise.imap.accounts.settings_file import checked_account
from hamwise.settings import load_settings
from hamwise.verdict.levels import outlook


class Memory(KeyringBackend):
    priority = 0

    def __init__(self):
        super().__init__()
        self.kept = {}

    def get_password(self, service, username):
        return self.kept.get((service, username))

    def set_password(self, service, username, password):
        self.kept[service, username] = password

    def delete_password(self, service, username):
        del self.kept[service, username]


@pytest.fixture(autouse=True)
def ring(monkeypatch):
    """Never the machine's own keyring."""
    monkeypatch.setattr(keyring.core, "_keyring_backend", memory := Memory())
    return memory


@pytest.fixture
def account(mailbox_at, tmp_path, monkeypatch, capsys):
    """Makes an account whose address belongs to a known provider, and `mailbox.set_up` to run set-up."""

    def made(profile, domain):
        mailbox = mailbox_at(profile, home=tmp_path / "new")
        if profile is not ICloud:  # which logs in by the local part
            mailbox.client.logout()
            mailbox.user += f"@{domain}"
            mailbox.client = mailbox.server.client(mailbox.user)
            for folder in mailbox.profile.folders:
                mailbox.client.create_folder(folder)
        mailbox.address = f"{mailbox.user.partition('@')[0]}@{domain}"
        (mailbox.home / "hamwise.toml").unlink()
        local = [one._replace(host="127.0.0.1", port=mailbox.proxy.port) for one in providers.PROVIDERS]
        monkeypatch.setattr(providers, "PROVIDERS", local)
        monkeypatch.setenv("SSL_CERT_FILE", str(mailbox.server.ca_file))  # as one of the system's authorities

        def set_up(*answers, arguments=(mailbox.address,)):
            monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("\r\n".join(answers).encode())))
            status = main(["--home", str(mailbox.home), "watch", "--setup", *map(str, arguments)])
            return status, "".join(capsys.readouterr())

        mailbox.set_up = set_up
        return mailbox

    return made


@pytest.mark.parametrize(
    ("profile", "domain", "names"), [(Gmail, "gmail.com", "mx.google.com"), (ICloud, "me.com", ".icloud.com")]
)
def test_an_address_and_a_password_are_enough_for_a_filtered_inbox(account, ring, profile, domain, names):
    mailbox = account(profile, domain)
    mailbox.add(*sample("spam"), folder=profile.junk)
    mailbox.add(*sample("ham"), folder=profile.archive)
    status, said = mailbox.set_up(APP_PASSWORD)
    assert (status, "app password" in said, mailbox.lessons()) == (0, True, (40, 40)), said
    with hamwise.open(mailbox.home) as spam_filter:
        forecast = outlook(spam_filter).in_force
    assert f"hold about {forecast.spam_unsure:.0%} of your spam and {forecast.ham_unsure:.0%} of" in said
    assert load_settings(mailbox.home).accounts["mail"].authserv_id == names
    assert list(ring.kept.values()) == [APP_PASSWORD]
    assert APP_PASSWORD not in said + (mailbox.home / "hamwise.toml").read_text()
    raw = mailbox.add(spam())
    mailbox.check()
    assert mailbox.held(profile.junk)[40:] == [raw]


def test_without_a_keyring_the_password_goes_in_a_private_file_and_can_be_replaced(account, monkeypatch):
    monkeypatch.setattr(keyring.core, "_keyring_backend", fail.Keyring())
    mailbox = account(Gmail, "gmail.com")
    assert mailbox.set_up(APP_PASSWORD, "no")[0] == 1
    assert not list(mailbox.home.glob("mail.*"))
    assert mailbox.set_up(APP_PASSWORD, "yes", "no", "yes", "yes")[0] == 0
    path = mailbox.home / "mail.password"
    assert (path.stat().st_mode & 0o777, load_settings(mailbox.home).accounts["mail"].unsure_folder) == (
        0o600,
        "Unsure",
    )
    assert load_settings(mailbox.home).accounts["mail"].digest
    assert (mailbox.set_up("wrong")[0], path.read_text()) == (1, f"{APP_PASSWORD}\n")
    assert (mailbox.set_up(PASSWORD)[0], path.read_text(encoding="utf-8")) == (0, f"{PASSWORD}\n")
    mailbox.check()


@pytest.mark.parametrize("has_keyring", [True, False])
def test_removing_the_account_removes_the_password_that_set_up_stored(
    account, ring, monkeypatch, has_keyring
):
    if not has_keyring:
        monkeypatch.setattr(keyring.core, "_keyring_backend", fail.Keyring())
    mailbox = account(Gmail, "gmail.com")
    assert mailbox.set_up(APP_PASSWORD)[0] == 0
    for flags, is_kept in ((["--dry-run"], True), ([], False)):
        assert main(["--home", str(mailbox.home), "watch", "--remove", "mail", *flags]) == 0
        assert bool(ring.kept or (mailbox.home / "mail.password").exists()) == is_kept


@pytest.mark.parametrize(
    ("domain", "host"),
    [
        ("gmx.com", "imap.gmx.com"),
        ("zoho.eu", "imap.zoho.eu"),
        ("hotmail.co.za", "outlook.office365.com"),
        ("windowslive.com", "outlook.office365.com"),
    ],
)
def test_a_providers_regional_domains_give_the_right_server(domain, host):
    assert providers.provider_of(f"ann@{domain}").host == host


def test_a_wrong_password_is_stored_nowhere(account, ring):
    mailbox = account(ICloud, "icloud.com")
    status, said = mailbox.set_up("wrong-secret")
    assert (status, "refused the login" in said, ring.kept) == (1, True, {})
    assert not (mailbox.home / "hamwise.toml").exists()


def test_for_an_unknown_domain_it_asks_for_the_server_and_takes_a_password_file(account, monkeypatch):
    mailbox = account(ICloud, "example.org")
    monkeypatch.setattr(providers, "PROVIDERS", ())
    answers = (mailbox.address, "127.0.0.1", str(mailbox.proxy.port), mailbox.user)
    assert mailbox.set_up(*answers, arguments=["--password-file", mailbox.home / "password"])[0] == 0
    mailbox.check()


@pytest.mark.parametrize("provider", providers.PROVIDERS, ids=lambda provider: provider.host)
def test_each_provider_is_found_by_its_domains_and_gives_valid_settings(provider):
    for domain in provider.domains.split():
        assert (
            providers.provider_of(f"Ann@{domain.upper()}") == providers.provider_at(provider.host) == provider
        )
    checked_account({"host": provider.host, "username": "ann", "authserv_id": provider.authserv_id})
