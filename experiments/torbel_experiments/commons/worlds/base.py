"""What both worlds share: players, trials, moving and seeing."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import ClassVar

from . import geometry
from .codes import GROUND
from .events import Ate, Blocked, Deed, Event, PickedUp, Shot, Zapped
from .geometry import MOVES, Action, Cell, Facing, Size
from .rules import MAPS, Split, draw_rule_number
from .sight import Figure, View

START_FACINGS: tuple[Facing, ...] = ("south", "east", "north")


@dataclass(slots=True)
class Body:
    """One player in one trial. `frozen` and `cooldown` are steps still to wait."""

    cell: Cell
    facing: Facing
    score: float = 0.0
    pair: tuple[int, ...] = ()
    frozen: int = 0
    cooldown: int = 0


class World(ABC):
    """An episode: one map, rule and set of colours, fixed by the seed, played for several trials.

    A new world stands at the start of trial 0. `time` counts the trial's steps so far, `steps` is
    its limit, `bodies` has each player's state and `grid` each cell's code. Only `view` and
    `witnessed` are fit to show to a player.
    """

    NAME: ClassVar[str]
    SIZE: ClassVar[Size]
    STEPS: ClassVar[int]
    ACTIONS: ClassVar[tuple[Action, ...]]
    MOST_PLAYERS: ClassVar[int]
    RULES: ClassVar[int]

    spawns: tuple[Cell, ...]

    def __init__(
        self, seed: int | str, players: int = 5, split: Split = "held_out", steps: int | None = None
    ) -> None:
        if not 1 <= players <= self.MOST_PLAYERS:
            raise ValueError(f"{self.NAME} takes 1 to {self.MOST_PLAYERS} players, not {players}.")
        if split not in MAPS:
            raise ValueError(f"The split is 'train' or 'held_out', not {split!r}.")
        if steps is not None and steps < 1:
            raise ValueError(f"A trial needs at least one step, not {steps}.")
        self.seed, self.players, self.split = seed, players, split
        self.steps = steps or self.STEPS
        rng = Random(f"{self.NAME}/{seed}")
        self.map_number = rng.choice(MAPS[split])
        self.rule_number = draw_rule_number(self.RULES, split, rng)
        self._configure(rng)
        self.reset(0)

    def reset(self, trial: int) -> None:
        """Start a trial. Nothing of an earlier one remains."""
        self.trial, self.time = trial, 0
        self._rng = Random(f"{self.NAME}/{self.seed}/{trial}")
        self.grid = dict.fromkeys(geometry.all_cells(self.SIZE), GROUND)
        self._lay_out()
        self.bodies = [
            Body(cell, self._rng.choice(START_FACINGS))
            for cell in self._rng.sample(self.spawns, self.players)
        ]

    def step(self, actions: Sequence[int]) -> list[Event]:
        """Carry out one action for each player, all at once, and say what happened, in order.

        An action that is not `legal` just now counts as staying.
        """
        if self.over:
            raise ValueError("The trial is over: reset the world first.")
        if len(actions) != self.players or any(each not in self.ACTIONS for each in actions):
            raise ValueError(
                f"A step takes {self.players} actions from 0 to {len(self.ACTIONS) - 1},"
                f" not {actions!r}."
            )
        allowed = [
            action if action in self.legal(player) else Action.STAY
            for player, action in enumerate(actions)
        ]
        events = list(self._play(allowed))
        self.time += 1
        return events

    @property
    def over(self) -> bool:
        return self.time >= self.steps

    @property
    def scores(self) -> list[float]:
        """Each player's points in this trial."""
        return [body.score for body in self.bodies]

    def figures(self) -> list[Figure]:
        return [
            Figure(player, body.cell, body.facing, body.frozen > 0)
            for player, body in enumerate(self.bodies)
        ]

    def board(self) -> list[list[str]]:
        """Every cell's code from above, by row and column. The players are in `figures`."""
        rows, columns = self.SIZE
        return [[self.grid[row, column] for column in range(columns)] for row in range(rows)]

    def view(self, player: int) -> View:
        me, grid = self.bodies[player], self.grid
        cells = {cell: grid[cell] for cell in geometry.window(me.cell, me.facing, self.SIZE)}
        others = tuple(
            Figure(other, body.cell, body.facing, body.frozen > 0)
            for other, body in enumerate(self.bodies)
            if body is not me and body.cell in cells
        )
        return View(
            self.NAME, self.SIZE, self.trial, self.time, player, me.cell, me.facing, cells, others,
            me.score, me.pair, me.frozen, me.cooldown,
        )  # fmt: skip

    def witnessed(self, player: int, events: Iterable[Event]) -> list[Event]:
        """What a player saw of the step just made, from where it left them.

        Others' pick-ups, pairs and points are never seen, nor anything out of view.
        """
        me = self.bodies[player]
        in_view = geometry.window(me.cell, me.facing, self.SIZE)
        seen: list[Event] = []
        for event in events:
            mine = isinstance(event, Deed) and event.player == player
            if not mine and (isinstance(event, PickedUp | Blocked) or event.cell not in in_view):
                continue
            match event:
                case Ate() if not mine:
                    event = replace(event, points=None)
                case Shot() if not mine:
                    hits = tuple(hit for hit in event.hits if hit.cell in in_view)
                    event = replace(event, hits=hits, pair=None)
                case Zapped(by=int(shooter)) if self.bodies[shooter].cell not in in_view:
                    event = replace(event, by=None)
            seen.append(event)
        return seen

    @abstractmethod
    def legal(self, player: int) -> tuple[Action, ...]:
        """The actions that this player can take in the next step."""

    @abstractmethod
    def _configure(self, rng: Random) -> None:
        """Fix the episode's map, rule and colours."""

    @abstractmethod
    def _lay_out(self) -> None:
        """Fill the grid as a trial starts."""

    @abstractmethod
    def _play(self, actions: Sequence[int]) -> Iterable[Event]: ...

    def _occupied(self) -> set[Cell]:
        return {body.cell for body in self.bodies}

    def _move(self, actions: Sequence[int]) -> Iterable[Event]:
        cells = [body.cell for body in self.bodies]
        wanted = [
            geometry.destination(cell, action, self.SIZE)
            for cell, action in zip(cells, actions, strict=True)
        ]
        ends = geometry.resolve_moves(cells, wanted, self._rng)
        for player, (body, action) in enumerate(zip(self.bodies, actions, strict=True)):
            if action not in MOVES:
                body.facing = geometry.turned(body.facing, action)
            elif ends[player] == body.cell:
                yield Blocked(player, body.cell)
            body.cell = ends[player]
