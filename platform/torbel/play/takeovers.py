"""Tells this server's pages when another browser asks for their place, or has taken it."""

import asyncio

from torbel.play.hub import Hub
from torbel.play.visit import Visit
from torbel.sessions import browsers
from torbel.storage.database import in_database


async def pass_on_takeovers(hub: Hub) -> None:
    turns, requests = await in_database(browsers.news)
    asked = []
    for visit in [log for log in hub.logs.values() if isinstance(log, Visit)]:
        presence, request = visit.presence, requests.get(visit.participant)
        turn = max(presence.turn, turns.get(visit.participant, 0))
        if (turn, request) != (presence.turn, presence.request):
            presence.turn, presence.request = turn, request
            visit.notify()
        if request and presence.here:
            asked.append(presence.confirm())  # A laptop that sleeps must not keep its owner out.
    await asyncio.gather(*asked)
