"""What the presence board shows, from rows alone."""

from dataclasses import dataclass
from functools import cached_property

from torbel.console.templatetags.console import plain
from torbel.lab.models import Room, Seat, Sitting
from torbel.lab.sheet import Sheet
from torbel.live.assignment import upcoming
from torbel.live.models import Session
from torbel.live.sessions import design_of
from torbel.participants.models import Participant

_STEPS = {
    "": ("At consent", "plain"),
    "consent": ("At consent", "plain"),
    "instructions": ("Reading", "warn"),
    "lobby": ("Ready", ""),
    "play": ("Playing", "live"),
}
_OUTCOMES = {"completed": "Finished", "full": "Not seated", "unmatched": "Not seated"}


@dataclass(frozen=True)
class Place:
    """One tile of the board."""

    seat: Seat
    sitting: Sitting | None

    @property
    def participant(self) -> Participant | None:
        return self.sitting.participant if self.sitting and not self.sitting.no_show else None

    @property
    def connected(self) -> bool:
        return self.participant.present if self.participant else self.seat.connected

    @property
    def active(self) -> bool:
        """Someone has consented here, and has not finished."""
        consented = self.sitting is not None and self.sitting.consented
        return consented and self.participant is not None and not self.participant.outcome

    @property
    def empty(self) -> bool:
        """Nobody is known to have sat down here, though the computer may be on."""
        if self.sitting is None:
            return True
        return bool(self.participant and not (self.participant.outcome or self.sitting.consented))

    @property
    def status(self) -> tuple[str, str]:
        """A badge's words and its tone."""
        if self.sitting is None:
            return "Empty", "plain"
        if self.sitting.no_show:
            return "No-show", "danger"
        if self.participant is None:
            return "Out of use", "plain"
        step = self.participant.log.summary.get("step", "")
        # Pay is settled before the debrief, which they should still be left to read.
        if (outcome := self.participant.outcome) and self.participant.log.outcome:
            return _OUTCOMES.get(outcome, plain(outcome)), "plain"
        return _STEPS.get(step, (step.capitalize(), "warn"))


class Board:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.study = design_of(session.pk).study
        self.room = Room.objects.filter(session=session).first()

    @cached_property
    def places(self) -> list[Place]:
        taken = Sitting.objects.filter(session=self.session).select_related(
            "participant__log", "participant__society"
        )
        sittings = {sitting.seat_id: sitting for sitting in taken if sitting.seat_id}
        seats = self.room.seats.all() if self.room else Seat.objects.filter(pk__in=sittings)
        return [Place(seat, sittings.get(seat.pk)) for seat in seats]

    @property
    def connected(self) -> int:
        return sum(place.connected for place in self.places)

    @cached_property
    def unseated(self) -> list[Participant]:
        """Those who have consented and have no society yet, by whichever link they came."""
        people = self.session.participants.select_related("log")
        return list(people.filter(outcome="", society=None, log__summary__consented=True))

    @cached_property
    def ready(self) -> int:
        return sum(p.present and p.log.summary.get("step") == "lobby" for p in self.unseated)

    @property
    def not_ready(self) -> int:
        return len(self.unseated) - self.ready

    @cached_property
    def unstarted(self) -> list[int]:
        """How many people each society that is still to start needs, in their order."""
        return [society.people for society in upcoming(self.session)]

    @cached_property
    def fills(self) -> int:
        """How many societies the lobby would seat now."""
        left = self.ready
        for filled, people in enumerate(self.unstarted):
            if left < people:
                return filled
            left -= people
        return len(self.unstarted)

    @property
    def left_over(self) -> int:
        return len(self.unseated) - sum(self.unstarted[: self.fills])

    @property
    def playing(self) -> int:
        return self.session.participants.filter(outcome="", society__isnull=False).count()

    @property
    def owed(self) -> int:
        return len(Sheet(self.session).unpaid)
