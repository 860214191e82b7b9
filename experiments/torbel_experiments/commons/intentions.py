"""The goals that a player names in steps mode. They move nothing, and are only given back."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from torbel.engine import Message, Note, Phrase, Rows
from torbel_experiments.commons import words
from torbel_experiments.commons.worlds import Cell, View
from torbel_experiments.commons.worlds.events import Ate, Event, PickedUp, Shot
from torbel_experiments.commons.worlds.geometry import distance

KINDS = {
    "cleanup": {"move": "go to", "fire": "fire at", "pick_up": "pick up at", "wait": "wait at"},
    "harvest": {"move": "go to", "eat": "eat at", "wait": "wait at", "zap": "fire at"},
}
STALE_STEPS = 40
_KEPT = {"cleanup": 5, "harvest": 8}


class Intention(NamedTuple):
    kind: str
    cell: Cell
    reason: str
    since: int


class Intentions:
    def __init__(self, world: str) -> None:
        self.current: Intention | None = None
        self.past: deque[tuple[Intention, str]] = deque(maxlen=_KEPT[world])
        self._kinds = KINDS[world]

    def adopt(self, goal: Intention) -> None:
        """To name the same goal again is to keep it."""
        if self.current and (self.current.kind, self.current.cell) != (goal.kind, goal.cell):
            self._close("done" if self.current.kind == "wait" else "abandoned")
        self.current = self.current or goal

    def review(self, view: View, witnessed: Sequence[Event]) -> None:
        if self.current and _met(self.current, view, witnessed):
            self._close("done")
        elif self.current and view.step - self.current.since >= STALE_STEPS:
            self._close("stale")

    def messages(self, view: View) -> list[Message]:
        shown: list[Message] = []
        if goal := self.current:
            far = distance(view.cell, goal.cell)
            now = "Your goal: {goal}. Its distance: {n}. Your reason: {reason}"
            shown.append(Note(now, goal=self._named(goal), n=far, reason=goal.reason or None))
        if self.past:
            rows = [[self._named(goal), fate] for goal, fate in self.past]
            shown.append(Rows("Your last goals", rows))
        return shown

    def _named(self, goal: Intention) -> Phrase:
        return Phrase("{kind} {cell}", kind=self._kinds[goal.kind], cell=words.at(goal.cell))

    def _close(self, fate: str) -> None:
        assert self.current
        self.past.append((self.current, fate))
        self.current = None


def _met(goal: Intention, view: View, witnessed: Sequence[Event]) -> bool:
    if goal.kind == "move":
        return view.cell == goal.cell
    for event in witnessed:
        match event, goal.kind:
            case Shot(player=view.player, hits=hits), "fire" | "zap":
                return any(hit.cell == goal.cell for hit in hits)
            case (Ate(player=view.player), "eat") | (PickedUp(player=view.player), "pick_up"):
                return event.cell == goal.cell
    return False
