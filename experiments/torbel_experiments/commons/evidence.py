"""The record that the game keeps for a player, over all trials: observations, never inferences."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from torbel.engine import Message, Note, Phrase, Rows
from torbel_experiments.commons import words
from torbel_experiments.commons.worlds import Cell, Knowledge
from torbel_experiments.commons.worlds.codes import TINTED, TREE, WATER
from torbel_experiments.commons.worlds.events import Ate, Event, Regrew, Ripened, Rotted, Shot
from torbel_experiments.commons.worlds.geometry import nearby

_WAITS_KEPT, _STAGES_KEPT = 8, 6


class CleanupEvidence:
    def __init__(self) -> None:
        # By the pair held and the waste hit: "cleared", "lightened" and "unchanged".
        self.shots: dict[tuple[tuple[int, ...], str], Counter[str]] = defaultdict(Counter)

    def observe(self, known: Knowledge, events: Sequence[Event]) -> None:
        for event in events:
            if isinstance(event, Shot) and event.pair is not None:
                for hit in event.hits:
                    if hit.before in TINTED and not hit.immune:
                        effects = {hit.before: "unchanged", WATER: "cleared"}
                        self.shots[event.pair, hit.before][effects.get(hit.after, "lightened")] += 1

    def end_trial(self) -> None:
        """Nothing here belongs to one trial."""

    def found(self) -> int:
        """How many shades the player has changed."""
        worked = (key for key, n in self.shots.items() if n["cleared"] or n["lightened"])
        return len({code for _, code in worked})

    def messages(self) -> list[Message]:
        if not self.shots:
            return [Note("Your record is empty: no shot of yours has met waste yet.")]
        rows = [
            [
                Phrase(
                    "{pair} on {thing}", pair=words.pair(pair), thing=words.thing(code, "cleanup")
                ),
                *(counts[effect] for effect in ("cleared", "lightened", "unchanged")),
            ]
            for (pair, code), counts in sorted(self.shots.items())
        ]
        return [Rows("What your shots did", rows, ["cleared", "lightened", "unchanged"])]


class Wait(NamedTuple):
    steps: int
    nearby: int
    # Whether the tree was in view throughout. If not, it may have borne sooner.
    watched: bool


class HarvestEvidence:
    """Its tables are by an apple's code."""

    def __init__(self) -> None:
        self.payoffs: dict[str, float] = {}
        self.tasted: Counter[str] = Counter()
        self.waits: dict[str, deque[Wait]] = defaultdict(lambda: deque(maxlen=_WAITS_KEPT))
        self.never_refilled: Counter[str] = Counter()
        self.stages: deque[int] = deque(maxlen=_STAGES_KEPT)
        self.rots = 0
        self.codes_seen: set[str] = set()
        # These three are of this trial. A clock is an apple's look, and the step when it took it.
        self.clocks: dict[Cell, tuple[str, int]] = {}
        self._emptied: dict[Cell, tuple[str, int, int]] = {}
        self._watched: set[Cell] = set()

    def observe(self, known: Knowledge, events: Sequence[Event]) -> None:
        cells, now = known.view.cells, known.view.step
        self.codes_seen.update(cells.values())
        self._watched &= cells.keys()
        for event in events:
            if isinstance(event, Ate):
                self._eaten(event, known)
            elif isinstance(event, Regrew | Ripened | Rotted):
                self._changed(event, now)
        for tree in [tree for tree in self._emptied if cells.get(tree, TREE) != TREE]:
            self._refilled(tree, now)

    def end_trial(self) -> None:
        self.never_refilled.update(code for code, _, _ in self._emptied.values())
        self.clocks, self._emptied, self._watched = {}, {}, set()

    def found(self) -> int:
        return len(self.payoffs)

    def messages(self) -> list[Message]:
        shown: list[Message] = [Note("You have eaten no apple yet.")]
        if self.payoffs:
            rows = [[_apple(c), pay, self.tasted[c]] for c, pay in sorted(self.payoffs.items())]
            shown = [Rows("What apples paid you", rows, ["points each", "times eaten"])]
        if kinds := sorted({*self.waits, *self.never_refilled}):
            # The list comes last, since commas also part the cells of a row in a prompt.
            waits = [
                [_apple(c), self.never_refilled[c], _waits(self.waits.get(c, ()))] for c in kinds
            ]
            columns = ["never seen to bear again", "steps until it bore again"]
            shown.append(Rows("Trees after you saw their apple eaten", waits, columns))
        if self.stages or self.rots:
            seen = "Steps that the last stages you watched lasted: {steps}. Rots seen: {rots}."
            shown.append(Note(seen, steps=list(self.stages) or None, rots=self.rots))
        return shown

    def _eaten(self, event: Ate, known: Knowledge) -> None:
        if event.points is not None:
            self.payoffs[event.apple] = event.points
            self.tasted[event.apple] += 1
        tree = event.cell
        self._refilled(tree, known.view.step)
        apples = sum(known.at(cell) in TINTED for cell in nearby(tree))
        self._emptied[tree] = event.apple, known.view.step, apples
        self.clocks.pop(tree, None)
        self._watched.add(tree)

    def _changed(self, event: Regrew | Ripened | Rotted, now: int) -> None:
        tree = event.cell
        self._refilled(tree, now)
        if (clock := self.clocks.pop(tree, None)) and tree in self._watched:
            self.stages.append(now - clock[1])
        if isinstance(event, Rotted):
            self.rots += 1
        else:
            self.clocks[tree] = event.apple, now
        self._watched.add(tree)

    def _refilled(self, tree: Cell, now: int) -> None:
        if tree in self._emptied:
            code, since, apples = self._emptied.pop(tree)
            self.waits[code].append(Wait(now - since, apples, tree in self._watched))


Evidence = CleanupEvidence | HarvestEvidence


def _apple(code: str) -> Phrase | str:
    return words.thing(code, "harvest")


def _waits(waits: Iterable[Wait]) -> Phrase:
    return Phrase("{waits}", waits=[*map(_wait, waits)] or None)


def _wait(wait: Wait) -> Phrase:
    steps = str(wait.steps) if wait.watched else f"≤{wait.steps}"
    return Phrase("{steps} (apples nearby: {n})", steps=steps, n=wait.nearby)
