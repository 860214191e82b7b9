from dataclasses import dataclass

import pytest

from tests.console.researcher import Researcher, api_client, new_token, signed_in, with_superuser
from tests.support.crowd import crowd_study, pay, play
from tests.support.server import Torbel
from torbel.rehearsal.stand_in.prolific import Prolific


@pytest.fixture(scope="module")
def stand_in(database):
    """One for each database, since it keeps what a server has set up with it."""
    with Prolific(balance=10**7) as running:
        yield running


@pytest.fixture
def prolific(stand_in):
    yield stand_in
    stand_in.reset()


@pytest.fixture(scope="module")
def site(stand_in, tmp_path_factory, database):
    """A server that has the stand-in's token."""
    with Torbel(tmp_path_factory.mktemp("site"), **stand_in.environment, **database()) as running:
        yield running
    assert "Traceback" not in running.log
    assert stand_in.TOKEN not in running.log


@pytest.fixture(scope="module")
def boss(site):
    with signed_in(with_superuser(site)) as http, api_client(site, new_token(http)) as api:
        yield Researcher("researcher", http, api)


@dataclass
class Published:
    site: Torbel
    prolific: Prolific
    session: str
    url: str
    id: str

    @property
    def study(self):
        return self.prolific.studies[self.id]

    def start(self, participant=None):
        return self.prolific.start(self.id, participant)

    async def finish(self, way=play, submit=True):
        """One person takes part, and hands in the code from their last page."""
        submission = self.start()
        page = await way(submission.link)
        if submit:
            submission.complete(page["code"])
        return submission

    def pay(self, *flags):
        return pay(self.site, self.session, *flags)


@pytest.fixture
def publish(site, prolific):
    """Opens a Prolific study, and publishes it. Afterwards, the server stops polling it."""

    def publish(tables="", **options):
        session, url = site.open(crowd_study("prolific", tables, **options))
        published = site.json("recruit", session, "--yes")
        return Published(site, prolific, session, url, published["study"])

    yield publish
    site.sql("UPDATE recruiters_listing SET due = NULL")
