"""One agent: where it is, what it remembers, and what goes on record about it."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any, Literal

from torbel.engine import Field
from torbel.engine.fields import Reading
from torbel.otree.errors import BridgeError
from torbel.otree.pages import Address
from torbel.otree.run import Run
from torbel.otree.seating import Participant
from torbel_agents.budget import OverBudget

State = Literal["playing", "waiting", "parked", "stuck", "finished", "left"]
Note = Mapping[str, Any]


@dataclass(frozen=True)
class Origin:
    """Who is behind a submission, whether it is their answer, and if not then why."""

    source: Literal["model", "bot", "model_failure", "skipped", "platform"]
    sent: Literal["answer", "default", "timeout", "nothing"] = "answer"
    failure: str = ""


class NoAnswer(Exception):
    """The model gave none. The argument names the failure."""


class Agent:
    def __init__(self, run: Run, who: Participant, memory: list[Note], defaults: str) -> None:
        self.run, self.who = run, who
        self.address = self.last_page = Address("")
        self.state: State = "playing"
        self.looked = 0.0  # When it last found that it could not go on.
        self._memory, self._defaults = memory, defaults

    @property
    def page_name(self) -> str:
        return f"{self.address.app}/{self.address.name}"

    @property
    def where(self) -> dict[str, object]:
        return {
            "session": self.run.seating.session,
            "id_in_session": self.who.id_in_session,
            "participant": self.who.code,
            "app": self.address.app,
            "page": self.address.name,
            "page_index": self.address.index,
        }

    def random(self, purpose: str = "") -> Random:
        seed = self.run.setup.seed
        return Random(f"{seed}/{self.who.id_in_session}/{self.address.index}/{purpose}")

    def become(self, state: State) -> None:
        self.state, self.run.moved = state, time.monotonic()

    async def pause(self) -> None:
        """Between two looks at a page that holds it. The more agents, the more seldom they look."""
        self.looked = time.monotonic()
        longest = min(20, max(1, len(self.run.seating.agents) / 5))
        await asyncio.sleep(min(longest, longest / 10 + (self.looked - self.run.moved) / 4))

    async def has_left(self) -> bool:
        """Whether the researcher, or oTree's timer, has moved it on."""
        return await self.run.server.where(self.who.code) != self.address

    def remember(self, kind: str, **content: object) -> None:
        if self.run.model:
            note = {"participant": self.who.code, "kind": kind, **content}
            self._memory.append(note)
            self.run.records.add_line("memory", note)

    async def ask(self, field: Field[Any], present: Sequence[Note], seconds: float | None) -> Any:
        run = self.run
        assert run.model
        try:
            reply = await run.model.ask(self.where, self._memory, present, field, seconds)
        except OverBudget as error:
            reached = f"The spending cap is reached. {error}"
            if not run.has_people:
                raise BridgeError(f"{reached} Raise --max-cost.") from None
            run.report(self.address, reached, "The agents send defaults from")
            raise NoAnswer("budget") from None
        for other in sorted(run.model.served_by):
            run.warn(f"ALARM: {other} is replying, and not {run.model.spec.model}.")
        if reply.failure:
            run.warn(f"The model failed at {self.page_name} ({reply.failure}).")
            raise NoAnswer(reply.failure)
        return field.parse(reply.value, Reading(language=run.setup.language))

    async def mark_default(self) -> None:
        """Tell oTree that this page's values are no choice, before it gets them."""
        mark = f"{self.page_name}/{self.address.index}"
        if mark not in self._defaults.split():
            self._defaults = f"{self._defaults} {mark}".strip()
            route = f"participant_vars/{self.who.code}"
            await self.run.server.api(route, vars={"torbel_defaults": self._defaults})

    def record(
        self, origin: Origin, answer: Note, outcome: str, attempt: int = 1, message: str = ""
    ) -> None:
        how = vars(origin) | {"outcome": outcome, "attempt": attempt, "message": message}
        for name, value in answer.items() or [("", None)]:
            self.run.records.add_row("answers", self.where | how | {"field": name, "value": value})
        if outcome == "accepted" and origin.source != "platform":
            self.run.sources[origin.source] += 1
