"""Studies and simulated people for tests against a real server."""

import asyncio
import json
import time
from contextlib import asynccontextmanager
from itertools import count

import httpx2
from websockets.asyncio.client import connect

from torbel.client import join
from torbel.rehearsal.person import answer_key
from torbel.studies.reader import read_study

BOTS = ("cooperator", "defector", "random")
# Sessions of one study share a balance of treatments, so each test has a study of its own.
_NUMBERS = count(1)


def study(players, part='game = "donor"\ngenerations = 1\nrounds = 2', top="", people="", more=""):
    """A study file's text. `players` is the inside of the treatment's table."""
    bots = "".join(f'[agents.{bot}]\nbot = "{bot}"\n' for bot in BOTS)
    return f"""
name = "test-{next(_NUMBERS)}"
seed = 1
{top}
[payment]
currency = "GBP"
base = "3.00"
per_point = "0.013"
max_bonus = "6.00"
[participants]
consent = "consent.md"
{people}
{bots}
{more}
[[treatments]]
name = "only"
players = {{ {players} }}
[[parts]]
{part}
"""


def knowing_the_rules(study_file):
    """A way of answering that gets the study's quizzes right, and is otherwise random."""
    right = answer_key(read_study(study_file))

    def choose(ask):
        if ask.name == "quiz":
            return right[ask.field.prompt, str(ask.field.options)]
        return ask.sample()

    return choose


async def within(awaitable, seconds=60):
    async with asyncio.timeout(seconds):
        return await awaitable


async def finish(me, choose=lambda ask: ask.sample(), patience=120):
    async with asyncio.timeout(patience):
        async for ask in me:
            await me.answer(ask, choose(ask))
    return me


async def take_part(url, id, choose=lambda ask: ask.sample(), patience=120):
    async with join(f"{url}?id={id}") as me:
        return await finish(me, choose, patience)


async def reach(me, name):
    """Answer until an ask of that name comes, and return it unanswered."""
    async with asyncio.timeout(60):
        async for ask in me:
            if ask.name == name:
                return ask
            await me.answer(ask, ask.sample())
    raise AssertionError(f"left as {me.outcome} before {name}")


async def until(look, seconds=30):
    async with asyncio.timeout(seconds):
        while True:
            began = time.monotonic()
            if seen := look():
                return seen
            # A look that asks the server for a page must not keep it busy.
            await asyncio.sleep(min(0.02 + 10 * (time.monotonic() - began), 0.3))


async def enter_lobby(me):
    answering = asyncio.create_task(finish(me))
    await until(lambda: me.view["stage"] in ("lobby", "play", "exit"))
    await asyncio.sleep(0.05)
    answering.cancel()
    await asyncio.gather(answering, return_exceptions=True)


class Wire:
    """A bare socket, which sends only what the test tells it to."""

    def __init__(self, socket):
        self.socket = socket
        self.frames = []
        self.view = {}

    async def send(self, **frame):
        await self.socket.send(json.dumps(frame))

    async def expect(self, wanted):
        async with asyncio.timeout(30):
            while True:
                self.frames.append(frame := json.loads(await self.socket.recv()))
                if frame["type"] == "view":
                    self.view |= frame
                if wanted(frame):
                    return frame

    async def reply(self):
        return await self.expect(lambda frame: frame["type"] in ("receipt", "rejected"))

    async def enter_lobby(self):
        while self.view.get("stage") != "lobby":
            for ask in self.view.get("asks", ()):
                await self.send(type="answer", ask=ask["id"], value=True)
            await self.expect(lambda frame: frame["type"] == "view")


@asynccontextmanager
async def wire(url, id):
    page = httpx2.get(f"{url}?id={id}", timeout=60).next_request.url
    async with connect(f"ws{str(page).removeprefix('http')}socket", open_timeout=60) as socket:
        yield Wire(socket)
