"""Where societies stand, from their rows' summaries, with no replay."""

from collections import Counter
from dataclasses import dataclass

from torbel.engine.events import Occupant, Place
from torbel.history.wording import who
from torbel.play.chains import ABANDONED
from torbel.storage.models import Session, Society
from torbel.studies.design import Design
from torbel.studies.schema import HUMAN

_OUTCOMES = {
    "completed": ("Completed", ""),
    "ended": ("Ended early", "plain"),
    "dropout": ("Ended by a dropout", "warn"),
    "fault": ("Stopped by a fault", "danger"),
}


@dataclass
class Standing:
    society: Society
    design: Design

    @property
    def parts(self) -> int:
        return len(self.design.study.parts)

    @property
    def in_play(self) -> bool:
        ended = self.society.log.outcome or self.society.session.state == Session.State.ENDED
        return self.society.seated is not None and not ended

    @property
    def waiting(self) -> dict[int, Occupant]:
        """By seat, whoever must answer next."""
        summary = {} if self.society.log.outcome else self.society.log.summary
        agents, people = summary.get("agents", {}), summary.get("people", {})
        return {
            int(seat): Occupant(HUMAN, "person", people.get(seat))
            if agent == HUMAN
            else self.design.occupant(agent)
            for seat, agent in agents.items()
        }

    @property
    def waiting_for(self) -> list[str]:
        order = sorted(
            self.waiting.values(), key=lambda o: (o.kind != "person", o.participant, o.agent)
        )
        counts = Counter(map(who, order))
        return [f"{count} × {name}" if count > 1 else name for name, count in counts.items()]

    @property
    def needs(self) -> str:
        """What a society that has not started waits for."""
        society, count = self.society, self.society.people
        if society.log.outcome:
            return ""
        if society.generation > 1 and not society.follows_id:
            return f"Generation {society.generation - 1}"
        if not self.design.afterwards:
            return f"{count} {'person' if count == 1 else 'people'} from the lobby"
        states = Counter(solo.state for solo in society.solos.all() if solo.participant_id)
        return f"{states['finished']} of {count} finished, {states['playing']} deciding"

    @property
    def place(self) -> Place:
        return Place(**self.society.log.summary.get("place", {}))

    @property
    def percent(self) -> int:
        completed = self.society.log.outcome == "completed"
        return 100 if completed else int(100 * self.place.progress(self.parts))

    @property
    def status(self) -> tuple[str, str]:
        """A badge's words and its tone."""
        log, state = self.society.log, self.society.session.state
        if ABANDONED in log.summary:
            return "Abandoned", "warn"
        if log.outcome:
            return _OUTCOMES.get(log.outcome, (log.outcome.capitalize(), "plain"))
        if log.fault:
            return "Fault", "danger"
        if state == Session.State.ENDED:
            return "Ended early" if log.length else "Never started", "plain"
        if self.society.seated is None:
            return "Needs people", "plain"
        if not log.length:
            return "Queued", "plain"
        return ("Paused", "warn") if state == Session.State.PAUSED else ("Playing", "live")
