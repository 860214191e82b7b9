"""All that one player has lived through. It is fed only their own views and what they witnessed."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from torbel.engine import Message, Phrase, Rows
from torbel_experiments.commons import words
from torbel_experiments.commons.evidence import CleanupEvidence, Evidence, HarvestEvidence
from torbel_experiments.commons.notebook import Notebook
from torbel_experiments.commons.tally import Tally
from torbel_experiments.commons.worlds import Knowledge, View
from torbel_experiments.commons.worlds.codes import TINTED, WATER, letter
from torbel_experiments.commons.worlds.events import Deed, Event, Regrew, Rotted
from torbel_experiments.commons.worlds.geometry import neighbours

_WET = frozenset({WATER, *TINTED})


@dataclass
class TrialSeen:
    """`tallies` is by player, the observer included."""

    tallies: dict[int, Tally] = field(default_factory=lambda: defaultdict(Tally))
    changes: Counter[type] = field(default_factory=Counter)


class Experience:
    """What outlives a trial: `evidence`, `notebook`, `earlier`, and the places in `knowledge`."""

    def __init__(self, view: View, revealed: Sequence[Message] = ()) -> None:
        self.player, self.world = view.player, view.world
        self.knowledge = Knowledge(view)
        self.evidence: Evidence = (
            CleanupEvidence() if view.world == "cleanup" else HarvestEvidence()
        )
        self.notebook = Notebook()
        self.earlier: list[TrialSeen] = []
        self.trial = TrialSeen()
        # What the player saw of the last step.
        self.witnessed: Sequence[Event] = ()
        self._revealed = revealed

    @property
    def view(self) -> View:
        return self.knowledge.view

    @property
    def own(self) -> Tally:
        return self.trial.tallies[self.player]

    def observe(self, view: View, witnessed: Sequence[Event] = ()) -> None:
        self.knowledge.update(view)
        self.evidence.observe(self.knowledge, witnessed)
        self.witnessed, tallies = witnessed, self.trial.tallies
        for event in witnessed:
            if isinstance(event, Deed):
                tallies[event.player].count(event, view.step)
            else:
                self.trial.changes[type(event)] += 1
        around = neighbours(view.size)
        for player, cell in ((self.player, view.cell), *((o.player, o.cell) for o in view.others)):
            tally = tallies[player]
            tally.steps_seen += 1
            if view.step and self.world == "cleanup":
                tally.by_river += not _WET.isdisjoint(map(view.cells.get, around[cell]))

    def end_trial(self) -> None:
        self.evidence.end_trial()
        self.earlier.append(self.trial)
        self.trial, self.witnessed = TrialSeen(), ()

    def lasting(self) -> list[Message]:
        """The evidence, the notebook and the earlier trials."""
        return [*self.evidence_messages(), self.notebook.message(), *self.earlier_messages()]

    def evidence_messages(self) -> list[Message]:
        return [*self.evidence.messages(), *self._revealed]

    def earlier_messages(self) -> list[Message]:
        return [self._summary(n, trial) for n, trial in enumerate(self.earlier, 1)]

    def others_messages(self) -> list[Message]:
        rows = [
            [
                letter(player),
                Phrase(
                    "last seen at {cell} facing {facing} after step {step}, sightings {n}",
                    cell=words.at(figure.cell),
                    facing=figure.facing,
                    step=step,
                    n=self.trial.tallies[player].steps_seen,
                ),
                self.trial.tallies[player].deeds(self.world),
            ]
            for player, (figure, step) in sorted(self.knowledge.others.items())
        ]
        return [Rows("What you have seen of the others in this trial", rows)] if rows else []

    def _summary(self, number: int, trial: TrialSeen) -> Message:
        own = trial.tallies[self.player]
        rows: list[list[object]] = [
            ["Your own", Phrase("points {n}", n=own.points), own.deeds(self.world)],
        ]
        for player, tally in sorted(trial.tallies.items()):
            if player != self.player:
                seen = Phrase("Seen of {letter}", letter=letter(player))
                rows.append([seen, tally.deeds(self.world)])
        if self.world == "harvest":
            rows.append(["Regrowths seen", trial.changes[Regrew]])
            rows.append(["Rots seen", trial.changes[Rotted]])
        return Rows(Phrase("Results of trial {n}", n=number), rows)
