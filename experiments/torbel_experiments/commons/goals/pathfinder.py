"""Carries out a goal, one action at a time, from nothing but what its player has seen."""

from collections.abc import Collection, Iterable

from torbel_experiments.commons.goals.goal import ANY, STAGE_SETS, Goal
from torbel_experiments.commons.worlds import Action, Cell, Facing, Knowledge, Pair
from torbel_experiments.commons.worlds.codes import (
    HUES,
    TINTED,
    TREE,
    WATER,
    letter,
    station,
)
from torbel_experiments.commons.worlds.events import Event, Shot
from torbel_experiments.commons.worlds.geometry import (
    FACINGS,
    beam,
    distance,
    move_to,
    nearby,
    neighbours,
    shortest_path,
    turn_to,
    window,
)
from torbel_experiments.commons.worlds.policies import explore

# After this many steps, a place or a player that is out of sight is worth another look.
_STALE = 10


class Pathfinder:
    """One player's, for one trial. `known` is kept up to date by the caller."""

    def __init__(self, known: Knowledge) -> None:
        self.known = known
        self._useless: set[tuple[tuple[int, ...], str]] = set()
        self.begin(Goal())

    def begin(self, goal: Goal) -> None:
        self.goal = goal
        self._setting_out = True

    def observe(self, events: Iterable[Event]) -> None:
        """Remember which waste a pair left unchanged, so as not to fire at it for ever."""
        for event in events:
            if isinstance(event, Shot) and event.pair is not None:
                failed = (hit for hit in event.hits if hit.before == hit.after and not hit.immune)
                self._useless.update((event.pair, hit.before) for hit in failed)

    def action(self) -> Action:
        goal, view = self.goal, self.known.view
        if view.frozen:
            return Action.STAY
        if goal.cell:
            return self._go(goal.cell)
        if goal.pair and view.pair != goal.pair:
            return self._craft(goal.pair)
        match goal.kind:
            case "clean" | "craft":
                return self._clean()
            case "eat":
                return self._eat()
            case "zap":
                return self._zap()
        return Action.STAY

    def _go(self, cell: Cell) -> Action:
        view = self.known.view
        if self._setting_out and cell not in view.cells:
            turn = turn_to(view.facing, _bearing(view.cell, cell))
            if turn != Action.STAY:
                return turn
        self._setting_out = False
        return self._walk({cell})

    def _craft(self, pair: Pair) -> Action:
        view = self.known.view
        wanted = station(pair[1] if view.pair[-1:] == pair[:1] else pair[0])
        if view.cells[view.cell] == wanted:
            return Action.PICK_UP
        stations = set(self.known.where({wanted}))
        return self._walk(stations - self._others() or stations) if stations else self._explore()

    def _clean(self) -> Action:
        pair = self.known.view.pair
        codes = {code for code in TINTED if (pair, code) not in self._useless}
        if waste := set(self.known.where(codes)) - self._others() - {self.known.view.cell}:
            return self._fire_at(waste)
        return self._watch(self.known.where({WATER, *TINTED}))

    def _eat(self) -> Action:
        goal, known, apples = self.goal, self.known, self._apples()
        if known.view.world == "cleanup":
            return self._walk(apples) if apples else self._watch(known.where({TREE}))
        wanted = {
            cell
            for cell in apples
            if goal.hue in (ANY, HUES[TINTED[known.at(cell)][0]])
            and len(apples.intersection(nearby(cell))) >= goal.neighbours
        }
        ready = {cell for cell in wanted if TINTED[known.at(cell)][1] in STAGE_SETS[goal.stage]}
        # An apple that others hem in can be had only by eating one that was not asked for.
        if ready and (path := self._path(ready, apples | self._others())):
            return move_to(known.view.cell, path[0])
        return self._watch(sorted(wanted)) if wanted - ready else self._explore()

    def _zap(self) -> Action:
        now = self.known.view.step
        targets = {
            figure.cell
            for figure, seen in self.known.others.values()
            if self.goal.player in (ANY, letter(figure.player))
            and not figure.frozen
            and (seen == now or (now - seen < _STALE and figure.cell not in self.known.view.cells))
        }
        return self._fire_at(targets) if targets else self._explore()

    def _fire_at(self, targets: set[Cell]) -> Action:
        view = self.known.view
        for facing in (view.facing, *FACINGS):
            if not targets.isdisjoint(beam(view.cell, facing, view.size)):
                if facing != view.facing:
                    return turn_to(view.facing, facing)
                return Action.STAY if view.cooldown else Action.BEAM
        return self._walk(self._beside(targets) - self._apples())

    def _watch(self, places: Collection[Cell]) -> Action:
        """Keep these places in sight, from beside them: nothing grows under a player."""
        if not places:
            return self._explore()
        view, seen_at = self.known.view, self.known.seen_at
        stale = [cell for cell in places if view.step - seen_at.get(cell, -_STALE) >= _STALE]
        if stale:
            target = min(stale, key=lambda cell: distance(view.cell, cell))
            for facing in (view.facing, *FACINGS):
                if target in window(view.cell, facing, view.size):
                    return turn_to(view.facing, facing)
            return self._walk({target})
        trees = self.known.where({TREE})
        return self._walk(self._beside(places).difference(places, trees, self._apples()))

    def _explore(self) -> Action:
        return explore(self.known, self._apples() | self._others())

    def _walk(self, goals: set[Cell]) -> Action:
        """Around other apples if there is a way, since stepping on one eats it."""
        others = self._others()
        path = self._path(goals, others | self._apples())
        if path is None:
            path = self._path(goals, others)
        return move_to(self.known.view.cell, path[0]) if path else Action.STAY

    def _path(self, goals: set[Cell], avoid: set[Cell]) -> list[Cell] | None:
        return shortest_path(self.known.view.cell, goals, self.known.view.size, avoid)

    def _beside(self, cells: Iterable[Cell]) -> set[Cell]:
        around = neighbours(self.known.view.size)
        return {each for cell in cells for each in around[cell]} - self._others()

    def _apples(self) -> set[Cell]:
        return set(self.known.apples())

    def _others(self) -> set[Cell]:
        return {figure.cell for figure in self.known.view.others}


def _bearing(start: Cell, end: Cell) -> Facing:
    down, right = end[0] - start[0], end[1] - start[1]
    if abs(down) > abs(right):
        return "south" if down > 0 else "north"
    return "east" if right > 0 else "west"
