"""Which servers are up. A deadline counts only once every one of them has been seen after it.

If all were down, the sessions' clocks stood still. If one was, its people had to reconnect, and the
open deadlines are extended.
"""

import logging
import time
from dataclasses import dataclass
from decimal import Decimal

from django.db.models import Exists, OuterRef, QuerySet

from torbel.infra.locks import exclusive_transaction
from torbel.sessions import lifecycle
from torbel.sessions.models import Participant
from torbel.storage.database import query
from torbel.storage.models import Intervention, Server, Session

logger = logging.getLogger(__name__)

AUTHOR = "server"
# For a page to notice, and to reconnect through the proxy.
_GRACE_SECONDS = 10


@dataclass(frozen=True)
class Roll:
    # Unix time up to which every server is known to have been serving.
    all_up_until: float
    others: int


def roll(address: str) -> Roll:
    beats = _beats()
    return Roll(min(beats.values(), default=0), len(beats.keys() - {address}))


def beat(address: str, interrupted: bool) -> bool:
    """Say that this server is up. `interrupted` if it has just started, or lost the database.

    Returns whether people may have been cut off until now.
    """
    with exclusive_transaction("beat"):
        now = time.time()
        beats = _beats()
        missed = {
            name: last
            for name, last in beats.items()
            if last < now - lifecycle.OUTAGE_SECONDS or (name == address and interrupted)
        }
        live = Session.objects.filter(
            batch=False, state__in=[Session.State.OPEN, Session.State.PAUSED]
        )
        all_down = len(missed) == len(beats)
        lifecycle.beat(live, outage=all_down and interrupted)
        if all_down:
            # The others get a moment to come back, before they are taken for dead.
            Server.objects.update(heartbeat=now)
        elif missed:
            _extend(live, now - min(missed.values()) + _GRACE_SECONDS)
            Server.objects.filter(pk__in=missed).delete()
        if not Server.objects.filter(pk=address).update(heartbeat=now):
            Server.objects.create(address=address, heartbeat=now)
    return bool(missed) and all_down


def _beats() -> dict[str, float]:
    return dict(query("SELECT address, heartbeat FROM live_server"))


def _extend(live: QuerySet[Session], seconds: float) -> None:
    people = Participant.objects.filter(session=OuterRef("pk"), outcome="")
    running = live.filter(Exists(people), state=Session.State.OPEN)
    for session in running.values_list("pk", flat=True):
        logger.warning("A server was lost, so session %s gets %.0f s more.", session, seconds)
        Intervention.objects.create(
            session_id=session,
            action=Intervention.Action.EXTEND,
            amount=Decimal(round(seconds)),
            text="A server was lost.",
            author=AUTHOR,
        )
