import asyncio
import gc
import os
import ssl
from functools import partial
from importlib.util import find_spec

import pytest
from hypothesis import settings

from tests.support.browser import browsing, launched
from tests.support.needs import needs
from tests.support.server import Torbel
from tests.support.services import PostgreSQL

pytest_plugins = ["tests.support.local_model", "tests.support.negotiators"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
Torbel.takes_shortcuts = True
gc.set_threshold(50_000, 20, 20)
# Every HTTP client would load the file of certificates, in 25 ms. A folder is read only at need.
os.environ.pop("SSL_CERT_FILE", None)
os.environ.setdefault("SSL_CERT_DIR", ssl.get_default_verify_paths().openssl_capath)


ON_BOTH_DATABASES = ("live", "payments", "recruiters")
DATABASES = ["sqlite", "postgresql"]
# Without --both, these run on PostgreSQL, since they are about locks, and the others on SQLite.
ABOUT_LOCKS = ("test_books", "test_crashes", "test_ledger", "test_lobby")


def pytest_addoption(parser):
    parser.addoption("--both", action="store_true", help="play and pay on both databases")


def pytest_generate_tests(metafunc):
    test = metafunc.definition
    if "database" in metafunc.fixturenames and test.path.parent.name in ON_BOTH_DATABASES:
        metafunc.parametrize("database", DATABASES, indirect=True, scope="module")


def is_wanted(item):
    """A long test runs on the one database that its mark names."""
    if long := item.get_closest_marker("long"):
        return database_of(item) == long.args[0]
    if item.path.parent.name not in ON_BOTH_DATABASES or item.config.getoption("--both"):
        return True
    return database_of(item) in ("", "postgresql" if item.path.stem in ABOUT_LOCKS else "sqlite")


def database_of(item):
    return item.callspec.params.get("database", "") if hasattr(item, "callspec") else ""


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """Tests run in parallel, in groups that share a server or the local model, slowest first."""

    def group(item):
        folder = item.path.parent.name
        if "local_model" in item.fixturenames:
            return "model"
        if folder in ("console", "lab") and "server" in item.fixturenames:
            return folder
        return f"{folder}-{item.path.stem}-{database_of(item)}"

    config.hook.pytest_deselected(items=[item for item in items if not is_wanted(item)])
    items[:] = filter(is_wanted, items)
    slow = (
        "model",
        "site",
        "console",
        "recruiters",
        "live",
        "lab",
        "browser",
        "participants",
        "commands",
    )
    ranks = {name: rank for rank, name in enumerate(slow)}
    # Tests that only compute run beside those that mostly wait, so that no core stands idle.
    ranks |= {"bargaining": ranks["recruiters"], "commons": ranks["live"], "donor": ranks["live"]}
    last = len(slow)
    items.sort(key=lambda item: (ranks.get(group(item).partition("-")[0], last), item.path.stem))
    for item in items:
        item.add_marker(pytest.mark.xdist_group(group(item)))


def pytest_collection_finish():
    """Sweeping all that was imported takes long, and the simulated people stand still meanwhile."""
    gc.freeze()


@pytest.fixture(autouse=True)
async def _end_tasks():
    """The tests share one event loop, so that they can share Chromium."""
    before = asyncio.all_tasks()
    yield
    left = asyncio.all_tasks() - before - {asyncio.current_task()}
    for task in left:
        task.cancel()
    await asyncio.gather(*left, return_exceptions=True)


@pytest.fixture(scope="session")
async def _chromium():
    async with launched() as running:
        yield running


@pytest.fixture
async def browser(_chromium):
    async with browsing(_chromium) as own:
        yield own


@pytest.fixture(scope="session")
def learning():
    needs(find_spec("torch"), 'This needs the extra "learning".')


@pytest.fixture(scope="session")
def postgresql():
    with PostgreSQL() as running:
        yield running


@pytest.fixture(scope="session")
def migrated_postgresql(postgresql, tmp_path_factory):
    template = postgresql.environment()
    Torbel(tmp_path_factory.mktemp("template"), **template).json("erase", "--expired")
    return partial(postgresql.environment, template["DATABASE_URL"].rpartition("/")[2])


@pytest.fixture(scope="module")
def database(request):
    """A function that gives the environment for a new, empty database."""
    if getattr(request, "param", "sqlite") == "sqlite":
        return dict
    return request.getfixturevalue("migrated_postgresql")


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
