"""A study with every default and every file filled in: what a session freezes and runs."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from random import Random
from typing import Any

from pydantic import BaseModel, ConfigDict

from torbel.engine.events import Kind, Occupant
from torbel.engine.society import Part, Plan
from torbel.studies.games import find_game
from torbel.studies.recordings import Recording
from torbel.studies.schema import HUMAN, BotAgent, ModelAgent, RecordedAgent, Study

_KINDS: dict[type, Kind] = {ModelAgent: "model", BotAgent: "bot", RecordedAgent: "recording"}


class FrozenPart(BaseModel):
    """One part as one treatment plays it."""

    game: str
    source_hash: str
    seconds: float
    settings: dict[str, Any]
    instructions: str
    agents: list[str] = []


class Design(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    study: Study
    seed: int
    folder: str
    consent: str
    debrief: str
    cells: dict[str, list[FrozenPart]]
    files: dict[str, bytes] = {}

    @cached_property
    def briefing(self) -> dict[int, str]:
        """By part, the instructions that all treatments share. Only these precede the lobby."""
        cells = [self.cells[t.name] for t in self.study.treatments if t.people]
        return {
            number: versions[0].instructions
            for number, versions in enumerate(zip(*cells, strict=True), 1)
            if len({part.instructions for part in versions}) == 1
        }

    @cached_property
    def models(self) -> dict[str, ModelAgent]:
        """The model agents that can take a seat."""
        used = {name for t in self.study.treatments for name, n in t.players.items() if n}
        used |= {name for cell in self.cells.values() for part in cell for name in part.agents}
        agents = self.study.agents.items()
        return {
            name: spec for name, spec in agents if name in used and isinstance(spec, ModelAgent)
        }

    @cached_property
    def recordings(self) -> dict[str, Recording]:
        return {
            name: Recording(agent.recorded, self.files[agent.recorded])
            for name, agent in self.study.agents.items()
            if isinstance(agent, RecordedAgent)
        }

    def assignment(self) -> list[str]:
        """Each society's treatment, in seeded blocks that hold every treatment once."""
        random = Random(f"{self.seed}/assignment")
        names = [treatment.name for treatment in self.study.treatments]
        return [n for _ in range(self.study.societies) for n in random.sample(names, len(names))]

    def lineup(self, treatment: str, society: int, participants: Sequence[int]) -> list[Occupant]:
        people = iter(participants)
        lineup = [
            Occupant(HUMAN, "person", next(people)) if name == HUMAN else self._occupant(name)
            for name, count in self.study.treatment(treatment).players.items()
            for _ in range(count)
        ]
        if self.study.shuffle_seats:
            Random(f"{self.seed}/{society}/seats").shuffle(lineup)
        return lineup

    def plan(self, treatment: str, society: int, lineup: Sequence[Occupant]) -> Plan:
        """Loads the games' code, so this alone can fail for a design that once was valid."""
        parts = []
        for number, frozen in enumerate(self.cells[treatment], 1):
            game = find_game(frozen.game, Path(self.folder))
            settings = game.settings.model_validate(frozen.settings, context=self.files.__getitem__)
            parts.append(Part(game, settings, frozen.seconds, number in self.briefing))
        agents = {name: self._occupant(name) for name in self.study.agents}
        return Plan(f"{self.seed}/{society}", lineup, parts, agents)

    def _occupant(self, name: str) -> Occupant:
        return Occupant(name, _KINDS[type(self.study.agents[name])])
