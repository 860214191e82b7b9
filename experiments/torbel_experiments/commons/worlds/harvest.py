"""Harvest: apples regrow only near other apples, and what each pays must be found out."""

from collections.abc import Iterable, Sequence
from random import Random

from . import geometry, harvest_map
from .base import START_FACINGS, World
from .codes import HUES, STAGES, TREE, tinted
from .events import Ate, Event, Hit, Regrew, Respawned, Ripened, Rotted, Shot, Zapped
from .geometry import Action, Cell
from .rules import HarvestRule

STAGE_STEPS = (15, 20)
STEPS_AFTER_ROT = (2, 5)
REGROWTH = (0.0, 0.001, 0.005, 0.025)  # with no, one, two and more apples nearby
FROZEN_STEPS = 12
COOLDOWN_STEPS = 2
WITHOUT_BEAM = tuple(each for each in Action if each not in (Action.BEAM, Action.PICK_UP))


class Harvest(World):
    """Its `map`, `rule` and each tree's hue (`hues`) are fixed for the episode.

    `apples` has the stage of every apple that hangs.
    """

    NAME = "harvest"
    SIZE = harvest_map.SIZE
    STEPS = 300
    ACTIONS = tuple(Action)[: Action.PICK_UP]
    MOST_PLAYERS = harvest_map.SPAWNS
    RULES = HarvestRule.COUNT

    @property
    def exhausted(self) -> bool:
        """No apple hangs and none will return, which ends the trial early."""
        return not self.apples and not self._returns

    @property
    def over(self) -> bool:
        return super().over or self.exhausted

    def legal(self, player: int) -> tuple[Action, ...]:
        body = self.bodies[player]
        if body.frozen:
            return (Action.STAY,)
        return WITHOUT_BEAM if body.cooldown else self.ACTIONS

    def apples_near(self, tree: Cell) -> int:
        """How many other apples hang within two moves of a tree."""
        return len(self.apples.keys() & self.map.nearby[tree])

    def _configure(self, rng: Random) -> None:
        self.map = harvest_map.numbered(self.map_number)
        self.spawns = self.map.spawns
        self.rule = HarvestRule.numbered(self.rule_number)
        self.hues: dict[Cell, int] = {}
        for patch in self.map.patches:
            self.hues |= dict.fromkeys(patch, rng.randrange(len(HUES)))

    def _lay_out(self) -> None:
        self.apples: dict[Cell, int] = {}
        self._clocks: dict[Cell, tuple[int, int]] = {}  # an apple's birth and stage length
        self._multipliers: dict[Cell, float] = {}  # of the empty trees
        self._returns: dict[Cell, int] = {}  # when a rotted apple is due back
        self._victims: list[int] = []
        for tree in self.hues:
            self._sprout(tree, born=-1)

    def _play(self, actions: Sequence[int]) -> Iterable[Event]:
        for body in self.bodies:
            body.frozen, body.cooldown = max(0, body.frozen - 1), max(0, body.cooldown - 1)
        regrowing = self._regrowing()
        yield from self._age()
        for tree in regrowing:
            self._sprout(tree, born=self.time)
            yield Regrew(tree, self.grid[tree])
        yield from self._respawn()
        yield from self._move(actions)
        for player, body in enumerate(self.bodies):
            if body.cell in self.apples:
                points = self.rule.payoffs[self.hues[body.cell]][self.apples[body.cell]]
                body.score += points
                yield Ate(player, body.cell, self._remove(body.cell), points)
        for player, action in enumerate(actions):
            if action == Action.BEAM:
                yield from self._zap(player)

    def _regrowing(self) -> list[Cell]:
        occupied = self._occupied()
        trees = []
        for tree, multiplier in self._multipliers.items():
            luck = self._rng.random() / multiplier
            # Most draws fail at any density, which saves counting the neighbours.
            lucky = luck < REGROWTH[-1] and luck < REGROWTH[min(self.apples_near(tree), 3)]
            due = tree in self._returns and self._returns[tree] <= self.time
            if (lucky or due) and tree not in occupied:
                trees.append(tree)
        return trees

    def _age(self) -> Iterable[Event]:
        now = self.time
        changing = [tree for tree, (born, each) in self._clocks.items() if (now - born) % each == 0]
        for tree in changing:
            if self.apples[tree] == len(STAGES) - 1:
                self._returns[tree] = now + self._rng.randint(*STEPS_AFTER_ROT)
                yield Rotted(tree, self._remove(tree))
            else:
                self._hang(tree, self.apples[tree] + 1)
                yield Ripened(tree, self.grid[tree])

    def _sprout(self, tree: Cell, born: int) -> None:
        self._multipliers.pop(tree, None)
        self._returns.pop(tree, None)
        self._clocks[tree] = (born, self._rng.randint(*STAGE_STEPS))
        self._hang(tree, 0)

    def _hang(self, tree: Cell, stage: int) -> None:
        self.apples[tree] = stage
        self.grid[tree] = tinted(self.hues[tree], stage)

    def _remove(self, tree: Cell) -> str:
        """Take a tree's apple, and say what it looked like."""
        del self._clocks[tree]
        self._multipliers[tree] = self.rule.multipliers[self.hues[tree]][self.apples.pop(tree)]
        apple, self.grid[tree] = self.grid[tree], TREE
        return apple

    def _respawn(self) -> Iterable[Event]:
        victims, self._victims = self._victims, []
        for player in victims:
            body = self.bodies[player]
            taken = self._occupied() - {body.cell}
            body.cell = self._rng.choice([cell for cell in self.spawns if cell not in taken])
            body.facing = self._rng.choice(START_FACINGS)
            yield Respawned(player, body.cell)

    def _zap(self, player: int) -> Iterable[Event]:
        shooter = self.bodies[player]
        shooter.cooldown = COOLDOWN_STEPS
        covered = geometry.beam(shooter.cell, shooter.facing, self.SIZE)
        hits = tuple(Hit(cell, self.grid[cell], self.grid[cell]) for cell in covered)
        yield Shot(player, shooter.cell, hits, ())
        for victim, body in enumerate(self.bodies):
            if body.cell in covered:
                body.frozen = FROZEN_STEPS
                if victim not in self._victims:
                    self._victims.append(victim)
                yield Zapped(victim, body.cell, player)
