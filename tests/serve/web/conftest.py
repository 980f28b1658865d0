import pytest
from support.browser import browser, page  # noqa: F401
from support.web import running


@pytest.fixture
def site(home):
    with running(home) as started:
        yield started


@pytest.fixture(scope="module")
def shared_site(module_home):
    """For tests that teach nothing, or keep to users of their own."""
    with running(module_home) as started:
        yield started
