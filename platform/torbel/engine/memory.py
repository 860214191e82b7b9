"""Models write summaries of what they have seen, which then stand in for it in their prompts."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from torbel.engine import events
from torbel.engine.driver import Driver, NextAnswer
from torbel.engine.events import Place, Seated
from torbel.engine.fields import Text
from torbel.engine.values import Decision, Seat, encode

TABLE = "memories"
SUMMARY_LENGTH = 1500
_REQUEST = (
    "Write a summary of all that you have seen so far, for your own use. It will replace that "
    "history and any earlier summary, so keep whatever you will need. No other player sees it."
)


@dataclass(frozen=True)
class Summaries:
    """An agent writes one of its own accord once it has been told `every` more messages."""

    every: int
    max_length: int = SUMMARY_LENGTH


class Memories:
    """The summaries of one log. An agent whose habit is None has no memory to summarise."""

    def __init__(self, driver: Driver, habits: Mapping[str, Summaries | None]) -> None:
        self.piled_up: Counter[int] = Counter()
        self._driver, self._habits = driver, habits
        self._writing: dict[str, tuple[events.Asked, Seated]] = {}
        # The game's asks that wait for the summary beside them.
        self._held_up: set[str] = set()

    async def summarise(
        self,
        writers: Mapping[str, Seated],
        max_length: int,
        place: Place,
        seconds: float | None,
        wait: bool,
    ) -> None:
        """At the game's request. `writers` are by the ask id that each has set aside for it."""
        for ask, seated in writers.items():
            if self._kept_by(seated):
                self._open(ask, seated, max_length, place, seconds, wait)
        for ask in writers:
            await self.wait_beside(ask)

    def open_beside(
        self, ask: events.Asked, seated: Seated, seconds: float | None, with_people: bool
    ) -> None:
        """Among agents, play waits for a summary, so that later prompts do not depend on timing.
        People and races never wait."""
        if habit := self.due(seated):
            wait = not (ask.race or with_people)
            self._open(ask.id, seated, habit.max_length, ask.place, seconds, wait)

    async def wait_beside(self, ask: str) -> None:
        if ask in self._held_up:
            self._held_up.remove(ask)
            await self._written(_summary_id(ask))

    def due(self, seated: Seated) -> Summaries | None:
        habit = self._habits.get(seated.occupant.agent)
        if not (habit and self._kept_by(seated) and self.piled_up[seated.seat] >= habit.every):
            return None
        return None if any(by is seated for _, by in self._writing.values()) else habit

    def forget(self, seat: int) -> None:
        """The seat's player has gone. A summary that the game does not wait for is called off."""
        self.piled_up[seat] = 0
        for id, (ask, _) in list(self._writing.items()):
            if ask.seat == seat and self._driver.cancel(id):
                del self._writing[id]
                self._driver.emit(events.Withdrawn(id))

    def _kept_by(self, seated: Seated) -> bool:
        occupant = seated.occupant
        forgetful = self._habits.get(occupant.agent, True) is None
        return occupant.kind == "model" and not seated.role and not forgetful

    def _open(
        self,
        beside: str,
        seated: Seated,
        max_length: int,
        place: Place,
        seconds: float | None,
        wait: bool,
    ) -> None:
        id, field = _summary_id(beside), Text(_REQUEST, max_length)
        limit = seconds if wait else None
        ask = events.Asked(
            id, seated.seat, "memory", field, place, seconds=limit, aside=True, remembers=True
        )
        self.piled_up[seated.seat] = 0
        self._writing[id] = ask, seated
        self._driver.emit(ask)
        if wait:
            self._held_up.add(beside)
        else:
            self._driver.detach(self._written(id))

    async def _written(self, id: str) -> None:
        answer = await NextAnswer([id])
        ask, seated = self._writing.pop(id)
        row = {
            "seat": Seat(ask.seat),
            "agent": seated.occupant.agent,
            "summary": None if answer.defaulted else answer.applied,
            "source": Decision(id, answer.defaulted),
        }
        self._driver.emit(events.Recorded(TABLE, encode(row), ask.place, id.partition("/")[0]))


def _summary_id(ask: str) -> str:
    """The id of the summary that goes with an ask. It takes no number from the game's own asks."""
    return "m.".join(ask.rsplit(".", 1))
