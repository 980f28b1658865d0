import pytest
from support.windows import Windows


@pytest.fixture(scope="session")
def _wine_running(tmp_path_factory):
    """Keep one program open. Wine's services then start once, and do not hold a test's pipes open."""
    with Windows(tmp_path_factory.mktemp("wine")).started("cmd") as process:
        process.stdout.readline()
        yield


@pytest.fixture
def windows(_wine_running, tmp_path):
    """Its home is that of the `home` fixture, which is trained only if the test asks for it."""
    return Windows(tmp_path)
