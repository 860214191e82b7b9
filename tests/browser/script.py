"""The real page with a stand-in for the server, for frames and orders that no game here sends."""

import asyncio
import json
from pathlib import Path
from urllib.parse import urlsplit

from tests.support.people import within
from torbel.play import page_assets
from torbel.studies.games import static_folders

STATIC = Path(__file__).parents[2] / "static"
PLACE = {"part": 1, "round": 2, "rounds": 5}
_VIEW = {
    "stage": "play",
    "you": "Player 1",
    "title": "A game",
    "instructions": "<p>Share the pot.</p>",
    "place": PLACE,
    "pins": [],
    "history": {"from": 0, "entries": []},
    "asks": [],
    "lobby": None,
    "waiting": None,
    "messages": [],
    "signals": False,
    "paused": False,
    "away": False,
    "exit": None,
}


def ask(id, field, **changes):
    timing = {"seconds": 60, "seconds_left": 60, "locked_for": 0, "live": False}
    plain = {"id": id, "name": "ask", "field": field, "place": PLACE, "show": [], "facts": {}}
    return plain | timing | changes


def told(start, *messages):
    return {"from": start, "entries": [{"place": PLACE, "message": each} for each in messages]}


class Script:
    def __init__(self, page):
        self.page = page
        self.socket = None
        self._sockets = asyncio.Queue()
        self._heard = asyncio.Queue()

    async def start(self, language="en", **view):
        await self.page.route("**/*", lambda route: _serve(route, language))
        await self.page.route_web_socket("**/socket*", self._accept)
        await self.page.goto("http://127.0.0.1/p/token/")
        await self.connected(**view)

    async def connected(self, **view):
        """Wait for the page's next socket, and send it a whole view."""
        self.socket = await within(self._sockets.get())
        self.send("view", **_VIEW | view)

    def send(self, type, **frame):
        self.socket.send(json.dumps({"type": type, **frame}))

    async def pass_time(self, seconds):
        """Run an installed clock forward, never so far in silence that the page reconnects."""
        for _ in range(seconds):
            self.send("pong")
            await self.page.clock.run_for(1000)

    async def heard(self):
        """The page's next frame, pings aside."""
        return await within(self._heard.get())

    def _accept(self, socket):
        def hear(text):
            frame = json.loads(text)
            if frame["type"] == "ping":
                socket.send(json.dumps({"type": "pong"}))
            else:
                self._heard.put_nowait(frame)

        socket.on_message(hear)
        self._sockets.put_nowait(socket)


def _shell(language):
    styles = ["torbel.css", *page_assets.of_games("styles.css")]
    scripts = [*page_assets.of_games("widgets.js"), "play/main.js"]
    return (
        f'<!doctype html><html lang="{language}"><meta charset="utf-8"><title>A study</title>'
        '<link rel="icon" href="/favicon.svg"><script id="wording" type="application/json">'
        f"{json.dumps(page_assets.wording(language))}</script>"
        + "".join(f'<link rel="stylesheet" href="/{style}">' for style in styles)
        + "".join(f'<script type="module" src="/{script}"></script>' for script in scripts)
        + '<div id="page"></div>'
    )


async def _serve(route, language):
    path = urlsplit(route.request.url).path[1:]
    folder, _, name = path.rpartition("/")
    if path.startswith("p/"):
        policy = {"Content-Security-Policy": "default-src 'self'"}
        await route.fulfill(body=_shell(language), content_type="text/html", headers=policy)
    else:
        await route.fulfill(path=static_folders().get(folder, STATIC / folder) / name)
