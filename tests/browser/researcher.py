"""The researcher's interventions, made from another process as the console makes them."""

import asyncio

_INTERVENE = """
from decimal import Decimal
from torbel.sessions.interventions import intervene
from torbel.storage.models import Session

session = Session.objects.get(pk={session!r})
for action, details in {actions!r}:
    if "person" in details:
        details["participant"] = session.participants.get(token=details.pop("person"))
    if "amount" in details:
        details["amount"] = Decimal(details["amount"])
    intervene(session, action, "test", **details)
"""


async def intervene(server, session, **actions):
    """As `intervene(server, session, pause={}, move={"person": token})`, in that order."""
    code = _INTERVENE.format(session=session, actions=list(actions.items()))
    done = await asyncio.to_thread(server.command, "shell", "--no-imports", "-c", code)
    assert done.returncode == 0, done.stderr


def token_of(page):
    return page.url.rstrip("/").rpartition("/")[2]
