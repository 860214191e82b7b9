"""Live pages. Only an app's own code knows their messages, so the researcher writes an adapter."""

import asyncio
import inspect
import json
import runpy
import time
import traceback
from itertools import count
from pathlib import Path
from typing import Any

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import WebSocketException

from torbel.analysis.exports.cells import as_json
from torbel.engine import Field
from torbel.engine.fields import Reading
from torbel.engine.lens import Lens
from torbel.otree.agent import Agent, NoAnswer, Origin
from torbel.otree.answering import Left
from torbel.otree.errors import BridgeError, Unplayable
from torbel.otree.model import as_seen
from torbel.otree.pages import Page
from torbel.otree.run import Adapter


class LivePage:
    """What an adapter is given."""

    def __init__(self, agent: Agent, page: Page, socket: ClientConnection) -> None:
        self.text, self.js_vars = page.text, page.js_vars
        self._agent, self._page, self._socket = agent, page, socket
        self._asks = count(1)

    async def send(self, message: object) -> None:
        """As `liveSend`."""
        await self._socket.send(as_json(message).decode())
        self._log("sent", message)

    async def receive(self) -> Any:
        """What `liveRecv` would get next."""
        while True:
            try:
                async with asyncio.timeout(2):
                    frame = json.loads(await self._socket.recv())
                break
            except TimeoutError:
                self._agent.looked = time.monotonic()
                if await self._agent.has_left():
                    raise Left from None
        if not frame["otree_success"]:
            raise Unplayable("its live_method crashed. oTree's own log says why.")
        self._log("received", frame["live_method_payload"])
        return frame["live_method_payload"]

    def show(self, text: str) -> None:
        """Tell the model what a person would now see."""
        self._agent.remember("page", text=str(text))

    async def ask(self, name: str, field: Field[Any]) -> Any:
        """The agent's answer, or the field's default if the model fails."""
        agent, attempt = self._agent, next(self._asks)
        answer, shown = field.fallback(), field.shown(Lens(0, {}, {}, {}))
        if not agent.run.model:
            origin = Origin("bot")
            answer = shown.parse(shown.sample(agent.random(str(attempt))), Reading())
        else:
            present = [{"kind": "now", "text": self.text}]
            try:
                answer = await agent.ask(shown, present, self._page.seconds_to_answer)
                origin = Origin("model")
                agent.remember("answered", answer={name: as_seen(answer, shown)})
            except NoAnswer as failure:
                origin = Origin("model_failure", "default", str(failure))
                await agent.mark_default()
        agent.record(origin, {name: answer}, "accepted", attempt)
        return answer

    def _log(self, direction: str, message: object) -> None:
        self._agent.become("playing")
        entry = {**self._agent.where, "direction": direction, "message": message}
        self._agent.run.records.add_line("live_messages", entry)


async def play_live(agent: Agent, page: Page) -> bool:
    """Whether the adapter came to its end before the page did."""
    if page.has_trials:
        raise Unplayable("it runs trials, which need a browser.")
    if not (adapter := agent.run.adapters.get(agent.page_name)):
        raise Unplayable("it is a live page, and needs an adapter (--adapter FILE).")
    url = f"ws{agent.run.server.url.removeprefix('http')}/{page.live_path.lstrip('/')}"
    timer = asyncio.timeout(page.seconds_left)
    try:
        async with timer, connect(url, proxy=None, open_timeout=60, ping_timeout=None) as socket:
            await adapter(LivePage(agent, page, socket))
    except (BridgeError, Unplayable):
        raise
    except Left:
        return False
    except (WebSocketException, ConnectionError) as error:
        raise Unplayable(f"its socket failed ({error}).") from None
    except Exception as error:  # The researcher's code may raise anything.
        if timer.expired():
            return False
        file = adapter.__code__.co_filename
        raise Unplayable(f"its adapter failed. {_describe(error, file)}") from None
    return True


def load_adapters(file: Path) -> dict[str, Adapter]:
    if not file.is_file():
        raise BridgeError(f"There is no file {file}.")
    try:
        adapters = runpy.run_path(str(file)).get("PAGES")
    except Exception as error:
        raise BridgeError(f"{file} cannot be loaded. {_describe(error, str(file))}") from None
    if not isinstance(adapters, dict) or not all(
        "/" in str(page) and inspect.isfunction(play) and inspect.iscoroutinefunction(play)
        for page, play in adapters.items()
    ):
        raise BridgeError(f'{file} must set PAGES = {{"app/Page": an async function}}.')
    return adapters


def _describe(error: Exception, file: str) -> str:
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == file]
    where = f"Line {frames[-1].lineno}: " if frames else ""
    return f"{where}{type(error).__name__}: {error}"
