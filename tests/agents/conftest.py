import os

import httpx2
import pytest

from tests.support.providers import StandIn
from torbel_agents import asking, player


@pytest.fixture
async def server(monkeypatch):
    """A stand-in at every provider's address, with dummy keys in place of any real ones."""
    for name in list(os.environ):
        if name.startswith(("ANTHROPIC_", "OPENAI_", "GOOGLE_", "GEMINI_", "OPENROUTER_")):
            monkeypatch.delenv(name)
    monkeypatch.setattr(asking, "FIRST_WAIT", 0.001)
    # On a stalled machine, a connection that timed out would be one call more than was scripted.
    monkeypatch.setattr("torbel_agents.wire.TIMEOUT", httpx2.Timeout(24 * 3600))
    with StandIn() as stand_in:
        for name, value in stand_in.environment().items():
            monkeypatch.setenv(name, value)
        yield stand_in
        await player.close()


class Calls(list):
    async def log(self, call):
        self.append(call)

    @property
    def failures(self):
        return [call.failure for call in self]


@pytest.fixture
def calls():
    return Calls()
