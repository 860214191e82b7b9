"""What the presence board shows, from rows alone."""

from dataclasses import dataclass
from functools import cached_property

from torbel.sessions.assignment import upcoming
from torbel.sessions.lifecycle import design_of
from torbel.sessions.models import Participant
from torbel.storage.models import Session
from torbel.web.console.outcomes import ending_name, with_ending
from torbel.web.lab.models import Room, Seat, Sitting
from torbel.web.lab.pay_sheet import Sheet

_STEPS = {
    "": ("At consent", "plain"),
    "consent": ("At consent", "plain"),
    "survey": ("At the screening", "plain"),
    "instructions": ("Reading", "warn"),
    "lobby": ("Ready", ""),
    "play": ("Playing", "live"),
}


@dataclass(frozen=True)
class Place:
    """One tile of the board."""

    seat: Seat
    sitting: Sitting | None
    ending: str = ""

    @property
    def label(self) -> str:
        return self.sitting.label if self.sitting else self.seat.label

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
    def at_debrief(self) -> bool:
        """Pay is settled before the debrief, which they should still be left to read."""
        return bool(self.participant and self.participant.outcome and not self.left)

    @property
    def left(self) -> bool:
        return bool(self.participant and self.participant.log.outcome)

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
        if self.left:
            return "Finished" if self.ending == "completed" else ending_name(self.ending), "plain"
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
        people = with_ending(self.session.participants.all())
        endings = dict(people.values_list("sitting__seat", "ending"))
        return [Place(seat, sittings.get(seat.pk), endings.get(seat.pk, "")) for seat in seats]

    @property
    def free_places(self) -> list[Place]:
        """Where someone can be moved to."""
        return [
            place
            for place in self.places
            if not (place.active or place.at_debrief)
            and not (place.participant and place.participant.pk in self.unpaid)
        ]

    @property
    def at_debrief(self) -> list[str]:
        return [place.seat.label for place in self.places if place.at_debrief]

    @property
    def connected(self) -> int:
        return sum(place.connected for place in self.places)

    @cached_property
    def unseated(self) -> list[Participant]:
        """Those who have consented and have no society yet, by whichever link they came."""
        people = self.session.participants.select_related("log")
        return list(people.filter(outcome="", society=None, log__summary__consented=True))

    @cached_property
    def ready(self) -> list[Participant]:
        return [p for p in self.unseated if p.present and p.log.summary.get("step") == "lobby"]

    @property
    def not_ready(self) -> int:
        return len(self.unseated) - len(self.ready)

    @cached_property
    def unstarted(self) -> list[int]:
        """How many people each society that is still to start needs, in their order."""
        return [society.people for society in upcoming(self.session)]

    @cached_property
    def fills(self) -> int:
        """How many societies the lobby would seat now."""
        left = len(self.ready)
        for filled, people in enumerate(self.unstarted):
            if left < people:
                return filled
            left -= people
        return len(self.unstarted)

    @property
    def left_over(self) -> int:
        return len(self.unseated) - sum(self.unstarted[: self.fills])

    @property
    def can_start(self) -> bool:
        """Or close the seating, once it has started."""
        session = self.session
        seats = session.state == Session.State.OPEN and not session.full
        return seats and bool(self.fills or session.seating)

    @property
    def version(self) -> str:
        """All that the confirmation of a start says."""
        figures = (len(self.ready), self.fills, len(self.unstarted), self.left_over)
        return "/".join(map(str, (self.session.seating, *figures)))

    @property
    def playing(self) -> int:
        return self.session.participants.filter(outcome="", society__isnull=False).count()

    @cached_property
    def unpaid(self) -> set[int]:
        return {line.account.participant.pk for line in Sheet(self.session).unpaid}
