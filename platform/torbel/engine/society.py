"""The script of a society's log: seat everyone, then play the parts in order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from torbel.engine.driver import Driver
from torbel.engine.events import TAGS, Began, Occupant, Place
from torbel.engine.fields import Continue
from torbel.engine.game import Game, GameSettings
from torbel.engine.generations import evolve
from torbel.engine.messages import Page, Rows
from torbel.engine.state import Ask
from torbel.engine.table import Question, Stage, Table
from torbel.engine.values import Seat

_ROSTER = {
    "person": "People",
    "model": "AI language models",
    "bot": "Bots that follow a fixed rule",
    "recording": "Recordings of earlier play",
}
READING_SECONDS = 300


@dataclass(frozen=True)
class Part:
    game: Game[Any]
    settings: GameSettings
    seconds: float = 60
    # Whether people read this part's instructions before they were seated.
    briefed: bool = True


@dataclass(frozen=True)
class Plan:
    """All that decides a society's play, apart from its answers."""

    seed: str
    lineup: Sequence[Occupant]
    parts: Sequence[Part]
    agents: Mapping[str, Occupant] = field(default_factory=dict)

    @property
    def has_people(self) -> bool:
        return any(occupant.kind == "person" for occupant in self.lineup)

    def game_of(self, ask: Ask) -> Game[Any]:
        return self.parts[ask.event.place.part - 1].game

    async def script(self, driver: Driver) -> None:
        stage = Stage(driver, self.seed, self.agents, TAGS if self.has_people else {})
        seats = [Seat(number) for number in range(1, len(self.lineup) + 1)]
        for number, part in enumerate(self.parts, 1):
            # Deadlines spare people from waiting. Without people, agents keep their own limits.
            seconds = part.seconds if self.has_people else None
            table = Table(stage, str(number), seats, Place(number), seconds)
            if number == 1:
                for seat, occupant in zip(seats, self.lineup, strict=True):
                    table.replace(seat, occupant)
            await _play_part(table, part)


async def _play_part(table: Table, part: Part) -> None:
    game, settings = part.game, part.settings
    instructions = game.instructions(settings, len(table.seats))
    table.stage.driver.emit(Began(table.place.part, game.name, game.title, instructions))
    if not part.briefed:
        page = Question(
            Continue("Continue"), [Page(instructions)], None, READING_SECONDS, aside=True
        )
        people = [seat for seat in table.seats if table.occupant(seat).kind == "person"]
        await table.ask_all("instructions", page, people)

    async def play(society: Table) -> None:
        groups = society.groups(game.group or len(society.seats))
        await society.in_groups(groups, lambda group: game.play(group, settings))

    await evolve(table, settings, play, partial(_introduce, table))


def _introduce(table: Table) -> None:
    if table.stage.tags:
        kinds = [table.occupant(seat).kind for seat in table.seats]
        counts = {words: kinds.count(kind) for kind, words in _ROSTER.items() if kind in kinds}
        table.tell(table.seats, Rows("Who is playing, counting you", counts), pin="roster")
