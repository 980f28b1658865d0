import time
from contextlib import ExitStack
from functools import cache

import pytest
from support import imap_server
from support.imap_account import Mailbox
from support.imap_proxy import proxy_for

from hamwise.imap import runner
from hamwise.imap.steps import retries
from hamwise.limits import DAY


@pytest.fixture(scope="session")
def server_with():
    """A Dovecot that offers only these capabilities, or with None all of its own."""
    with ExitStack() as servers:

        @cache
        def started(capabilities):
            settings = (
                "" if capabilities is None else f"imap_capability = IMAP4rev1 MULTIAPPEND {capabilities}\n"
            )
            return servers.enter_context(imap_server.running(settings))

        yield started


@pytest.fixture
def mailbox_on(server_with, home):
    """Makes a mailbox that is watched through `mailbox.proxy`."""
    with ExitStack() as stack:

        def made(capabilities=None, home=home, **options):
            mailbox = Mailbox(server_with(capabilities), home, **options)
            stack.callback(lambda: mailbox.client.logout())
            mailbox.proxy = stack.enter_context(proxy_for(mailbox.server))
            mailbox.configure(port=mailbox.proxy.port)
            return mailbox

        yield made


@pytest.fixture
def mailbox(mailbox_on):
    """Empty, past its first run, with a trained home."""
    made = mailbox_on()
    made.check()
    return made


@pytest.fixture
def second(mailbox, mailbox_on):
    """Another account that the same home watches."""
    made = mailbox_on(name="work", beside=mailbox)
    made.check()
    return made


@pytest.fixture
def days_pass(seconds_pass):
    return lambda days: seconds_pass(days * DAY)


@pytest.fixture
def short_pauses(monkeypatch):
    monkeypatch.setattr(runner, "FIRST_PAUSE", 0.05)
    monkeypatch.setattr(retries, "FIRST_PAUSE", 0.05)


@pytest.fixture
def seconds_pass(monkeypatch):
    """Returns a function that puts the clock forward."""

    def later(seconds):
        clock = time.time
        monkeypatch.setattr(time, "time", lambda: clock() + seconds)

    return later


@pytest.fixture
def mailbox_at(mailbox_on):
    """Makes a mailbox at an imitation of a provider, which is `mailbox.profile`."""

    def made(profile_class, **options):
        profile = profile_class()
        mailbox = mailbox_on(folders=profile.folders, **options)
        mailbox.profile = profile
        profile.attach(mailbox)
        return mailbox

    return made
