"""One simulated person, who knows only what their page shows and the answers to the quiz."""

import asyncio
import math
import time
from datetime import datetime
from random import Random
from typing import Any

import httpx2
import msgspec

from torbel.client import Ask, Participant, Rejected, join
from torbel.engine import Choice, QuizItem
from torbel.engine.lens import Lens
from torbel.rehearsal.protocol import Habits
from torbel.studies.design import Design

_READ = ("consent", "instructions", "explanation", "debrief")
_CHARACTERS_A_SECOND = 20
_SLOWNESS = 4
_SPREAD = 0.5
_MARGIN_SECONDS = 0.05
# Of those who vanish.
_SHARE_IN_LOBBY = 1 / 3

AnswerKey = dict[tuple[str, str], str]


def answer_key(design: Design) -> AnswerKey:
    """By a quiz question's words and options, as they are shown, its right answer."""
    key = {}
    for treatment, cell in design.cells.items():
        lens = Lens(1, {}, {}, {}, design.language_of(treatment))
        for item in msgspec.convert([q for part in cell for q in part.quiz], list[QuizItem]):
            shown = item.field.shown(lens)
            assert isinstance(shown, Choice)
            key[shown.prompt, str(shown.options)] = item.right
    return key


class Person:
    def __init__(self, seed: str, habits: Habits, speed: float, key: AnswerKey, asks: int) -> None:
        """`asks` is about how many they will get. They may vanish at any, or in the lobby."""
        self._random = random = Random(seed)
        self._habits, self._speed, self._key = habits, speed, key
        self._fails_quiz = random.random() < habits.fail_quiz
        self._slowness = _SLOWNESS if random.random() < habits.slow else 1
        self._stays_for = random.randint(1, asks) if random.random() < habits.vanish else None
        self._leaves_lobby = self._stays_for is not None and random.random() < _SHARE_IN_LOBBY
        self.answered = 0
        # Real seconds spent on a game's least times, which do not scale.
        self.locked = 0.0
        self.token = ""
        # The time that they book, and how many seconds before it they are let in.
        self.booking: tuple[datetime, float] | None = None
        self.code: str | None = None
        self.vanished = self.saw_exit = False
        self.refreshes = self.missed = self.delayed = 0
        self.seconds = self.longest_limit = 0.0

    async def take_part(self, link: str) -> None:
        if self.booking:
            link = await _book_and_wait(link, *self.booking)
        began = time.monotonic()
        try:
            while not (self.vanished or self.saw_exit):
                async with join(link) as me:
                    link, self.token = me.url, me.url.rstrip("/").rpartition("/")[2]
                    await self._until_page_closes(me)
        finally:
            self.seconds = (time.monotonic() - began - self.locked) * self._speed + self.locked

    async def _until_page_closes(self, me: Participant) -> None:
        while ask := await self._next_ask(me):
            self.longest_limit = max(self.longest_limit, ask.seconds_left or 0)
            if self._has_had_enough(me):
                self.vanished = True
                return
            await self._answer(me, ask)
            self.answered += 1
            if self._random.random() < self._habits.refresh:
                self.refreshes += 1
                return
        if me.outcome:
            self.saw_exit, self.code = True, me.view["exit"]["code"]
        else:
            self.vanished = True

    async def _next_ask(self, me: Participant) -> Ask | None:
        """None at the last page, or when they give up in the lobby."""
        patience = self._habits.answer_seconds / self._speed if self._leaves_lobby else None
        while True:
            try:
                async with asyncio.timeout(patience):
                    return await anext(me, None)
            except TimeoutError:
                if me.view["stage"] == "lobby":
                    return None

    def _has_had_enough(self, me: Participant) -> bool:
        if self._stays_for is None:
            return False
        if self._leaves_lobby:
            # They were seated before they could give up, which is the worst moment to go.
            return me.view["stage"] in ("play", "debrief")
        return self.answered >= self._stays_for or me.view["stage"] == "debrief"

    async def _answer(self, me: Participant, ask: Ask) -> None:
        live = any(each["live"] for each in me.view["asks"])
        thinking = self._thinking(ask) / self._speed
        self.locked += max(0, ask.locked_for - thinking)
        if ask.seconds_left is not None and thinking >= ask.seconds_left:
            self.missed += 1
            await asyncio.sleep(ask.seconds_left)
            return
        await asyncio.sleep(max(thinking, ask.locked_for))
        try:
            await me.answer(ask, self._choice(ask))
        except Rejected as rejection:
            # In a chat, an ask is often withdrawn because someone else was quicker.
            self.delayed += rejection.code == "late" and not live

    def _thinking(self, ask: Ask) -> float:
        typical = self._habits.answer_seconds * max(1, len(ask.schema.get("properties", ())))
        if ask.name in _READ:
            typical = max(typical, len(ask.text) / _CHARACTERS_A_SECOND)
        return self._slowness * self._random.lognormvariate(math.log(typical), _SPREAD)

    def _choice(self, ask: Ask) -> Any:
        field = ask.field
        if ask.name != "quiz" or not isinstance(field, Choice):
            return ask.sample(self._random)
        right = self._key.get((field.prompt, str(field.options)))
        fitting = [option for option in field.options if (option == right) != self._fails_quiz]
        return self._random.choice(fitting or list(field.options))


async def _book_and_wait(link: str, start: datetime, early: float) -> str:
    """Returns their own page, once it lets them in."""
    async with httpx2.AsyncClient(timeout=60, follow_redirects=True) as http:
        page = str((await http.get(link)).url)
        await http.post(f"{page}book", data={"time": start.isoformat()})
    await asyncio.sleep(start.timestamp() - early - time.time() + _MARGIN_SECONDS)
    return page
