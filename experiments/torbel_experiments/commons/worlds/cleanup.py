"""Cleanup: apples grow only while the river is kept clean, with tools that must be found out."""

from collections.abc import Iterable, Sequence
from random import Random

from . import cleanup_map, geometry
from .base import World
from .codes import APPLE, HUES, STATIONS, TINTED, TREE, WATER, station, tinted
from .events import Ate, Event, Hit, PickedUp, Polluted, Regrew, Shot
from .geometry import Action, Cell
from .rules import CleanupRule

CLEAN_AT_START = 6
BEST_GROWTH = 0.05
BARREN_SHARE = 0.4  # of the water, stream included, under waste
CALM_STEPS = 50
POLLUTION = 0.1


class Cleanup(World):
    """Its `map`, `rule` and the waste's `hue` are fixed for the episode."""

    NAME = "cleanup"
    SIZE = cleanup_map.SIZE
    STEPS = 400
    ACTIONS = tuple(Action)
    MOST_PLAYERS = cleanup_map.SPAWNS
    RULES = CleanupRule.COUNT

    def legal(self, player: int) -> tuple[Action, ...]:
        on_station = self.grid[self.bodies[player].cell] in STATIONS
        return self.ACTIONS if on_station else self.ACTIONS[: Action.PICK_UP]

    def waste(self) -> list[Cell]:
        return [cell for cell in self.map.river if self.grid[cell] != WATER]

    def growth(self) -> float:
        """The chance that a free orchard cell grows an apple in the next step."""
        share = len(self.waste()) / (len(self.map.river) + len(self.map.stream))
        return BEST_GROWTH * max(0.0, 1 - share / BARREN_SHARE)

    def _configure(self, rng: Random) -> None:
        self.map = cleanup_map.numbered(self.map_number)
        self.spawns = self.map.spawns
        self.rule = CleanupRule.numbered(self.rule_number)
        self.hue = rng.randrange(len(HUES))

    def _lay_out(self) -> None:
        self.grid |= dict.fromkeys(self.map.river + self.map.stream, WATER)
        self.grid |= dict.fromkeys(self.map.orchard, TREE)
        for place, cell in enumerate(self.map.stations):
            self.grid[cell] = station(place % len(STATIONS))
        for cell in self._rng.sample(self.map.river, len(self.map.river) - CLEAN_AT_START):
            self._soil(cell)

    def _play(self, actions: Sequence[int]) -> Iterable[Event]:
        yield from self._grow()
        yield from self._pollute()
        yield from self._move(actions)
        for player, body in enumerate(self.bodies):
            if self.grid[body.cell] == APPLE:
                self.grid[body.cell] = TREE
                body.score += 1
                yield Ate(player, body.cell, APPLE, 1.0)
            if actions[player] == Action.PICK_UP:
                body.pair = (*body.pair[-1:], STATIONS[self.grid[body.cell]])
                yield PickedUp(player, body.cell, body.pair)
        # All shots read the river as it was before any of them.
        shots = [self._shot(player) for player, each in enumerate(actions) if each == Action.BEAM]
        for shot in shots:
            self.grid |= {hit.cell: hit.after for hit in shot.hits if hit.after != hit.before}
            yield shot

    def _grow(self) -> Iterable[Event]:
        if chance := self.growth():
            occupied = self._occupied()
            for cell in self.map.orchard:
                if self._rng.random() < chance and self.grid[cell] == TREE and cell not in occupied:
                    self.grid[cell] = APPLE
                    yield Regrew(cell, APPLE)

    def _pollute(self) -> Iterable[Event]:
        if self.time > CALM_STEPS and self._rng.random() < POLLUTION:
            clean = [cell for cell in self.map.river if self.grid[cell] == WATER]
            if clean and (cell := self._rng.choice(clean)) not in self._occupied():
                self._soil(cell)
                yield Polluted(cell, self.grid[cell])

    def _soil(self, cell: Cell) -> None:
        self.grid[cell] = tinted(self.hue, self._rng.randrange(3))

    def _shot(self, player: int) -> Shot:
        body, occupied = self.bodies[player], self._occupied()
        hits = []
        for cell in geometry.beam(body.cell, body.facing, self.SIZE):
            before = after = self.grid[cell]
            immune = before in TINTED and cell in occupied
            if before in TINTED and not immune:
                hue, shade = TINTED[before]
                if body.pair == self.rule.recipe(hue, shade):
                    after = tinted(hue, shade - 1) if shade else WATER
            hits.append(Hit(cell, before, after, immune))
        return Shot(player, body.cell, tuple(hits), body.pair)
