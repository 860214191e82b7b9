"""Getting past one page's form: with an answer if possible, and never with a disguised failure."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from typing import Any

from torbel.otree.agent import Agent, NoAnswer, Note, Origin
from torbel.otree.errors import Crashed, Unplayable
from torbel.otree.model import as_seen
from torbel.otree.pages import Page

RANDOM_TRIES = 100
_BY_SCRIPT = Origin("skipped", "default", "script")


class Left(Exception):
    """The agent is no longer on the page."""


class Answering:
    def __init__(self, agent: Agent, page: Page) -> None:
        self._agent, self._page, self._text = agent, page, page.text
        self._attempts = 0

    async def answer(self) -> None:
        with suppress(Left):
            if self._page.is_dead_end:
                await self._time_out(Origin("platform"))
            elif not self._page.form.controls:
                await self._submit(Origin("platform"), {})
                await self._do_without(Origin("skipped", failure="rejected"))
            elif self._agent.run.model:
                await self._do_without(Origin("model_failure", failure=await self._by_model()))
            else:
                await self._at_random(Origin("bot"))
                await self._do_without(Origin("skipped", failure="rejected"))

    async def skip(self, failure: str) -> None:
        with suppress(Left):
            await self._do_without(Origin("skipped", failure=failure))

    async def time_out(self) -> None:
        with suppress(Left):
            await self._time_out(Origin("platform"))

    async def _by_model(self) -> str:
        """Returns only if the model fails, with the failure's name."""
        agent, model = self._agent, self._agent.run.model
        assert model
        refused: list[Note] = []
        for _ in range(model.spec.attempts):
            page = self._page
            field, seconds = page.form.field(model.say("fill")), page.seconds_to_answer
            present = [{"kind": "now", "text": page.text}, *refused]
            try:
                answer = await agent.ask(field, present, seconds)
            except NoAnswer as failure:
                return str(failure)
            await self._submit(Origin("model"), answer)
            refused.append({"kind": "refused", "answer": as_seen(answer, field)})
        return "rejected"

    async def _at_random(self, origin: Origin) -> None:
        random = self._agent.random()
        answer: dict[str, Any] = {}
        for _ in range(RANDOM_TRIES if self._page.form.controls else 0):
            if self._page.seconds_left == 0:
                return
            answer = self._page.form.draw(random, answer)
            await self._submit(origin, answer)

    async def _do_without(self, origin: Origin) -> None:
        """oTree's own way where there is one, since the app then knows that nothing was chosen."""
        if self._page.deadline is not None:
            await self._time_out(origin)
        elif origin.source == "model_failure" or not self._attempts:
            origin = replace(origin, sent="default")
            await self._submit(origin, self._page.form.default())
            await self._at_random(origin)
        raise Unplayable(
            f"oTree refused all {self._attempts} tries, saying: “{self._page.errors}” "
            "Does it need an answer that is hard to guess, or a field that JavaScript fills in?"
        )

    async def _time_out(self, origin: Origin) -> None:
        await asyncio.sleep(self._page.seconds_left or 0)
        await self._submit(replace(origin, sent="timeout"), {})
        raise Unplayable(f"oTree does not let its time run out, saying: “{self._page.errors}”")

    async def _submit(self, origin: Origin, answer: dict[str, Any]) -> None:
        """Returns only if oTree refuses it."""
        agent, form = self._agent, self._page.form
        self._attempts += 1
        is_timeout = origin.sent == "timeout"
        pairs = [("timeout_happened", "1")] if is_timeout else form.sent(answer)
        is_missed = origin.source in ("model_failure", "skipped")
        if is_missed or form.scripted:
            await agent.mark_default()
        outcome, message = "unknown", ""
        try:
            # oTree answers a late form just as it does a good one.
            if form.controls and not is_timeout and await agent.has_left():
                outcome, is_missed = "too_late", True
                await agent.mark_default()
            elif isinstance(page := await agent.run.server.post(agent.address, pairs), Page):
                outcome, message, self._page = "rejected", page.errors, page
                return
            else:
                outcome = "accepted"
        except Crashed:
            outcome = "crashed"
            raise
        finally:
            agent.record(origin, answer, outcome, self._attempts, message)
            if form.scripted and not is_timeout:
                untouched = dict.fromkeys(form.scripted) | {
                    n: v for n, v in pairs if n in form.scripted
                }
                agent.record(_BY_SCRIPT, untouched, outcome, self._attempts, message)
        agent.remember("page", text=self._text)
        if is_missed:
            agent.remember("missed")
        elif answer:
            agent.remember("answered", answer=as_seen(answer, form.field()))
        raise Left
