"""Where societies stand, from their rows' summaries, with no replay."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from torbel.console.templatetags.console import who
from torbel.engine import events
from torbel.engine.events import Occupant, Place, Seated
from torbel.live.models import Entry, Session, Society

_SEATED = '{"event":"seated"'
_OUTCOMES = {
    "completed": ("Completed", ""),
    "ended": ("Ended early", "plain"),
    "fault": ("Stopped by a fault", "danger"),
}


@dataclass
class Standing:
    society: Society
    parts: int
    waiting_for: list[str] = field(default_factory=list)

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


def standings(societies: Iterable[Society], parts: int) -> list[Standing]:
    societies = list(societies)
    waiting = {s.log_id: s.log.summary.get("waiting", []) for s in societies if not s.log.outcome}
    seats = _occupants([log for log, seats in waiting.items() if seats])
    return [
        Standing(s, parts, _names(seats[s.log_id, seat] for seat in waiting.get(s.log_id, ())))
        for s in societies
    ]


def _occupants(logs: list[int]) -> dict[tuple[int, int], Occupant]:
    """By log and seat. Seats change hands between generations, so the design cannot say."""
    seatings = Entry.objects.filter(log_id__in=logs, event__startswith=_SEATED)
    return {
        (log, event.seat): event.occupant
        for log, stored in seatings.order_by("sequence").values_list("log_id", "event")
        if isinstance(event := events.load(stored), Seated)
    }


def _names(occupants: Iterable[Occupant]) -> list[str]:
    people_first = sorted(occupants, key=lambda o: (o.kind != "person", o.participant, o.agent))
    counts = Counter(map(who, people_first))
    return [f"{count} × {name}" if count > 1 else name for name, count in counts.items()]
