import pytest

from tests.console.researcher import new_researcher, signed_in, with_superuser
from tests.support.server import Torbel


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    """One server for all of the console's tests, with one superuser."""
    program = Torbel(tmp_path_factory.mktemp("console"))
    program.environment["TORBEL_MODEL_ENDPOINTS"] = f"{program.url}/no-model/v1"
    with program as running:
        yield with_superuser(running)
    assert "Traceback" not in running.log


@pytest.fixture(scope="package")
def http(server):
    with signed_in(server) as client:
        yield client


@pytest.fixture(scope="package")
def owner(server, http):
    with new_researcher(server, http, "owner") as researcher:
        yield researcher


@pytest.fixture(scope="package")
def other(server, http):
    with new_researcher(server, http, "other") as researcher:
        yield researcher
