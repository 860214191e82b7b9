import gc

import pytest
from hypothesis import settings

from tests.support.server import Torbel
from tests.support.services import PostgreSQL

pytest_plugins = ["tests.support.local_model"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


ON_BOTH_DATABASES = ("live", "payments", "recruiters")


def pytest_generate_tests(metafunc):
    if (
        "database" in metafunc.fixturenames
        and metafunc.definition.path.parent.name in ON_BOTH_DATABASES
    ):
        metafunc.parametrize("database", ["sqlite", "postgresql"], indirect=True, scope="module")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests run in parallel, in groups that share a server or the local model, slowest first."""

    def group(item):
        folder = item.path.parent.name
        if "local_model" in item.fixturenames:
            return "model"
        return folder if folder in ("console", "lab") else f"{folder}-{item.path.stem}"

    slow = ("model", "console", "live", "lab", "browser", "participants", "commands")
    ranks = {name: rank for rank, name in enumerate(slow)}
    items.sort(key=lambda item: ranks.get(group(item).partition("-")[0], len(slow)))
    for item in items:
        item.add_marker(pytest.mark.xdist_group(group(item)))


def pytest_collection_finish():
    """Sweeping all that was imported takes long, and the simulated people stand still meanwhile."""
    gc.freeze()
    gc.set_threshold(50_000, 20, 20)


@pytest.fixture(scope="session")
def postgresql():
    with PostgreSQL() as running:
        yield running


@pytest.fixture(scope="module")
def database(request):
    """A function that gives the environment for a new, empty database."""
    if getattr(request, "param", "sqlite") == "sqlite":
        return dict
    return request.getfixturevalue("postgresql").environment


@pytest.fixture
def torbel(tmp_path, database):
    """The program with an empty home of its own. Any server that it starts is ended afterwards."""
    program = Torbel(tmp_path, **database())
    yield program
    program.kill()


@pytest.fixture(scope="module")
def server(tmp_path_factory, database):
    """One running server for a module's tests, each of which opens its own session."""
    with Torbel(tmp_path_factory.mktemp("server"), **database()) as running:
        yield running
    assert "Traceback" not in running.log
