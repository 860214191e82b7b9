import pytest

from tests.console.researcher import PASSWORD, USERNAME, signed_in
from tests.lab.staff import LAN_NAME
from tests.support.server import Torbel


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    """It listens on loopback, and believes itself to be at a LAN's address, over plain HTTP."""
    program = Torbel(tmp_path_factory.mktemp("lab"), DJANGO_SUPERUSER_PASSWORD=PASSWORD)
    program.public = program.environment["TORBEL_URL"] = f"http://{LAN_NAME}:{program.port}"
    with program as running:
        made = running.command(
            "createsuperuser", "--no-input", "--username", USERNAME, "--email", "r@example.org"
        )
        assert made.returncode == 0, made.stderr
        yield running
    assert "Traceback" not in running.log


@pytest.fixture(scope="package")
def http(server):
    with signed_in(server) as client:
        yield client
