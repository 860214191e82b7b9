import pytest
from hypothesis import settings

from tests.support.server import Torbel

pytest_plugins = ["tests.support.local_model"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests run in parallel by file, except that one process has the local model to itself."""
    for item in items:
        uses_model = "local_model" in item.fixturenames
        item.add_marker(
            pytest.mark.xdist_group("model" if uses_model else item.nodeid.split("::")[0])
        )


@pytest.fixture
def torbel(tmp_path):
    """The program with an empty home of its own. Any server that it starts is ended afterwards."""
    program = Torbel(tmp_path)
    yield program
    program.kill()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """One running server for a module's tests, each of which opens its own session."""
    with Torbel(tmp_path_factory.mktemp("server")) as running:
        yield running
    assert "Traceback" not in running.log
