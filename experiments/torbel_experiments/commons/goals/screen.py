"""What a seat is shown at a pause: words for people and models, and a film for people's pages."""

from collections import defaultdict

from torbel.engine import Message, Note, Phrase, Rows, Seat
from torbel_experiments.commons import surroundings, words
from torbel_experiments.commons.diary import Diary
from torbel_experiments.commons.experience import Experience
from torbel_experiments.commons.goals.film import Film
from torbel_experiments.commons.goals.goal import Goal
from torbel_experiments.commons.settings import Settings
from torbel_experiments.commons.talk import Talk
from torbel_experiments.commons.worlds import View
from torbel_experiments.commons.worlds.codes import APPLE, STATIONS, TINTED, letter


class Screen:
    """For one trial. `kind` is the kind of the seat's occupant: a bot needs neither."""

    def __init__(self, experience: Experience, settings: Settings, kind: str) -> None:
        self._experience, self._settings, self._kind = experience, settings, kind
        self.begin_window(None)

    def begin_window(self, refusal: Phrase | None) -> None:
        """`refusal` says why the last edit to the notebook changed nothing."""
        self._began = self._experience.view.step
        self._refusal = [Note("{why}", why=refusal)] if refusal else []
        self._diary = Diary()
        self._film = Film(self._experience.knowledge) if self._kind == "person" else None

    def add(self, action: int) -> None:
        if self._kind != "bot":
            self._diary.write(self._experience, action, asked=True)
        if self._film:
            self._film.add(self._experience.witnessed)

    @property
    def seconds(self) -> float:
        """How long the window takes to play, with the pause after it."""
        ticks, settings = self._experience.view.step - self._began, self._settings
        return round(ticks / settings.ticks_per_second + settings.pause, 3) if ticks else 0

    def shown(self, goal: Goal, talk: Talk, seat: Seat) -> tuple[list[Message], dict[str, object]]:
        """An ask's messages and facts."""
        if self._kind == "bot":
            return [], {}
        experience, view, settings = self._experience, self._experience.view, self._settings
        records = [*experience.evidence_messages(), *experience.earlier_messages(), *self._refusal]
        progress = Note(
            "You are {letter}. Steps played in this trial: {step} of {steps}. Your points in it: "
            "{points}. Your goal so far: {goal}.",
            letter=letter(view.player),
            step=view.step,
            steps=settings.steps,
            points=view.score,
            goal=goal.phrase(),
        )
        said = talk.messages()
        messages = [
            *records,
            experience.notebook.message(),
            progress,
            *surroundings.now(experience),
            *_things(view),
            *experience.others_messages(),
            *self._diary.messages(),
            *said,
        ]
        if not self._film:
            return messages, {}
        heard = {"messages": len(said), "latest": talk.latest.get(seat)}
        return messages, {
            "world": view.world,
            "step": self._began,
            "steps": settings.steps,
            "seconds": self.seconds,
            "tick_seconds": round(1 / settings.ticks_per_second, 3),
            "rows": self._film.rows,
            "frames": self._film.frames,
            "goal": goal.phrase(),
            "destination": goal.cell,
            "notebook": [[n, entry.text] for n, entry in experience.notebook.entries.items()],
            "records": len(records),
            **({"talk": heard} if said or settings.talk_during else {}),
        }


def _things(view: View) -> list[Message]:
    """Where things are, for those who cannot read a map: a screen reader, or a small model."""
    places = defaultdict(list)
    for cell, code in view.cells.items():
        if code == APPLE or code in TINTED or code in STATIONS:
            places[code].append(words.at(cell))
    rows = [[words.thing(code, view.world), " ".join(places[code])] for code in sorted(places)]
    return [Rows("Where things are in your view", rows)] if rows else []
