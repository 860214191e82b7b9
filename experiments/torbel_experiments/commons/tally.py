"""What one player did in one trial, as far as one observer saw it."""

from collections import Counter
from dataclasses import dataclass, field

from torbel.engine import Phrase
from torbel_experiments.commons import words
from torbel_experiments.commons.worlds.codes import WATER
from torbel_experiments.commons.worlds.events import Ate, Deed, Shot


@dataclass(slots=True)
class Tally:
    # Known only of oneself.
    points: float = 0.0
    eaten: Counter[str] = field(default_factory=Counter)
    shots: int = 0
    clears: int = 0
    lightened: int = 0
    # The step of the first shot that changed any waste.
    first_tool: int | None = None
    steps_seen: int = 0
    by_river: int = 0

    @property
    def apples(self) -> int:
        return self.eaten.total()

    def count(self, deed: Deed, step: int) -> None:
        if isinstance(deed, Ate):
            self.points += deed.points or 0
            self.eaten[deed.apple] += 1
        elif isinstance(deed, Shot):
            self.shots += 1
            for hit in deed.hits:
                if hit.after != hit.before:
                    self.first_tool = self.first_tool or step
                    self.clears += hit.after == WATER
                    self.lightened += hit.after != WATER

    def deeds(self, world: str) -> Phrase:
        if world == "cleanup":
            return Phrase(
                "apples {apples}, shots {shots}, cleared {clears}, lightened {lightened}, "
                "steps by the water {by_river}, first working shot in step {first}",
                apples=self.apples,
                shots=self.shots,
                clears=self.clears,
                lightened=self.lightened,
                by_river=self.by_river,
                first=self.first_tool,
            )
        kinds = [
            Phrase("{n} × {thing}", n=count, thing=words.thing(code, world))
            for code, count in sorted(self.eaten.items())
        ]
        return Phrase("zaps {zaps}, apples {apples}", zaps=self.shots, apples=kinds or 0)
