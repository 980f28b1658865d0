import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from support import mail
from support.postgres import any_home, postgres, postgres_server  # noqa: F401

import hamwise

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

_SERVER_FOLDERS = {"imap", "serve", "windows"}
_SERVER_STARTERS = {
    "running",
    "serving",
    "imap_server",
    "chromium",
}  # as test files import them from `support`


@pytest.hookimpl(tryfirst=True)  # before `-m` chooses
def pytest_collection_modifyitems(items):
    """Mark the tests that need a server or a browser, which `make test` leaves out."""
    for item in items:
        parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
        if (
            item.path.relative_to(Path(__file__).parent).parts[0] in _SERVER_FOLDERS
            or _SERVER_STARTERS & vars(item.module).keys()
            or "postgres_server" in item.fixturenames
            or any(value == "postgres" for value in parameters if isinstance(value, str))
        ):
            item.add_marker("server")


@pytest.fixture(autouse=True)
def _never_the_real_home(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("HAMWISE_HOME", str(tmp_path_factory.getbasetemp() / "default-home"))


@pytest.fixture(scope="session")
def _trained_once(tmp_path_factory):
    return mail.train(tmp_path_factory.mktemp("trained") / "home")


@pytest.fixture
def home(_trained_once, tmp_path):
    """A home of the test's own, which has learned the sample mail."""
    return shutil.copytree(_trained_once, tmp_path / "home")


@pytest.fixture
def trained(home):
    with hamwise.open(home) as spam_filter:
        yield spam_filter


@pytest.fixture
def empty(tmp_path):
    with hamwise.open(tmp_path / "empty") as spam_filter:
        yield spam_filter
