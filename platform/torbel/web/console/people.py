"""Where a participant stands. Their link and their outside id are never part of it."""

from dataclasses import dataclass
from typing import Any

from torbel.sessions.models import Participant
from torbel.web.console.outcomes import ending_name

STEPS = {
    "": "Page not opened yet",
    "consent": "At consent",
    "survey": "At the screening",
    "instructions": "Reading instructions",
    "quiz": "At the quiz",
    "explanation": "At the quiz",
    "lobby": "In the lobby",
    "play": "Playing",
}


def step_name(step: str | None) -> str:
    return STEPS.get(step or "") or str(step).capitalize()


@dataclass
class Person:
    participant: Participant
    ending: str = ""
    erased: bool = False

    @property
    def label(self) -> str:
        """Their seat in a lab's room, if they have one."""
        return self.participant.sitting.label if hasattr(self.participant, "sitting") else ""

    @property
    def step(self) -> str:
        log = self.participant.log
        return "exit" if log.outcome else str(log.summary.get("step", ""))

    @property
    def status(self) -> str:
        return ending_name(self.ending) or step_name(self.step)

    @property
    def seat(self) -> int | None:
        people = self._of_society("people")
        return next((int(seat) for seat in people if people[seat] == self.participant.pk), None)

    @property
    def away(self) -> bool:
        return not self.participant.outcome and self.seat in self._of_society("away")

    @property
    def awaited(self) -> bool:
        return not self.participant.outcome and self.seat in self._of_society("waiting")

    def _of_society(self, key: str) -> Any:
        society = self.participant.society
        return society.log.summary.get(key, ()) if society else ()
