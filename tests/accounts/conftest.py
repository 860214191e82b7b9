from itertools import count

import pytest

from tests.console.researcher import new_researcher, signed_in, with_superuser
from tests.support.providers import StandIn
from tests.support.server import Torbel
from torbel.rehearsal.stand_in.prolific import Prolific

_NUMBERS = count(1)


@pytest.fixture(scope="package")
def services():
    with StandIn() as provider, Prolific() as prolific:
        yield provider, prolific


@pytest.fixture
def provider(services):
    services[0].requests.clear()
    return services[0]


@pytest.fixture(scope="package")
def server(tmp_path_factory, services):
    """It has keys of its own for the stand-ins of the providers and of Prolific."""
    provider, prolific = services
    environment = provider.environment() | prolific.environment
    environment["TORBEL_MODEL_ENDPOINTS"] = f"{provider.url()}=OPENAI_API_KEY"
    environment["OPENAI_ORG_ID"] = "the-servers-organisation"
    environment["AWS_ENDPOINT_URL_MTURK"] = provider.url()
    environment |= dict.fromkeys(("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"), "dummy-aws-key")
    environment["AWS_EC2_METADATA_DISABLED"] = "true"
    with Torbel(tmp_path_factory.mktemp("accounts"), **environment) as running:
        yield with_superuser(running)
    assert "Traceback" not in running.log


@pytest.fixture(scope="package")
def boss(server):
    with signed_in(server) as client:
        yield client


@pytest.fixture
def ann(server, boss):
    """Newly invited, with nothing."""
    with new_researcher(server, boss, f"ann-{next(_NUMBERS)}") as researcher:
        yield researcher
