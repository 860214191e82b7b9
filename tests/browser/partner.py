"""A second person, with no browser, for whom the first can be made to wait."""

import asyncio
from contextlib import asynccontextmanager

from torbel.client import Rejected, join


@asynccontextmanager
async def partner(link, stops_at, in_round=None):
    """Plays along. At an ask named `stops_at`, waits until the event that this yields is set."""
    go_on = asyncio.Event()

    async def play():
        async with join(f"{link}?id=partner") as me:
            async for ask in me:
                if ask.name == stops_at and in_round in (None, ask.round):
                    await go_on.wait()
                try:
                    await me.answer(ask, "" if ask.name == "chat" else ask.sample())
                except Rejected as why:
                    assert why.code == "late", why

    playing = asyncio.create_task(play())
    try:
        yield go_on
    finally:
        playing.cancel()
        await asyncio.wait([playing])
        if not playing.cancelled():
            playing.result()
