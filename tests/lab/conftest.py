import pytest

from tests.console.researcher import signed_in, with_superuser
from tests.lab.staff import LAN_NAME
from tests.support.server import Torbel


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    """It listens on loopback, and believes itself to be at a LAN's address, over plain HTTP."""
    program = Torbel(tmp_path_factory.mktemp("lab"))
    program.public = program.environment["TORBEL_URL"] = f"http://{LAN_NAME}:{program.port}"
    with program as running:
        yield with_superuser(running)
    assert "Traceback" not in running.log


@pytest.fixture(scope="package")
def http(server):
    with signed_in(server) as client:
        yield client
