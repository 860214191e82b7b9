"""A participant's own log in play. It settles their pay in the transaction that ends their play."""

from collections.abc import Awaitable, Callable, Container, Iterator, Sequence
from functools import partial
from typing import Any

from torbel.engine import answers, events
from torbel.engine.answers import Submission
from torbel.engine.driver import Driver
from torbel.engine.events import Answered, Asked, Event
from torbel.engine.state import Ask
from torbel.engine.values import Json, decode, encode
from torbel.history.visits import result_at, step_of
from torbel.payments.claims import claim_of
from torbel.payments.earnings import earnings
from torbel.payments.models import LedgerEntry
from torbel.play.live_session import LiveSession
from torbel.play.log import LiveLog
from torbel.play.presence import Presence
from torbel.play.society_log import SocietyLog
from torbel.recruiters.base import forget_submission, look_soon
from torbel.recruiters.registry import recruiter_for
from torbel.sessions import solos, starting_vars
from torbel.sessions.entry import forget
from torbel.sessions.models import Draft, Participant, Solo
from torbel.sessions.steps import SCREENED, steps
from torbel.storage.database import in_database
from torbel.storage.logs import Append
from torbel.studies.design import Design


class Visit(LiveLog):
    def __init__(
        self,
        session: LiveSession,
        design: Design,
        participant: Participant,
        load_society: Callable[[int], Awaitable[SocietyLog]],
        tell_lobby: Callable[["Visit"], None],
    ) -> None:
        super().__init__(session, design, participant.log, design.language)
        self.participant = participant.pk
        self.token = participant.token
        self.treatment, self.appointment = participant.treatment, participant.appointment
        self._load_society = load_society
        self._tell_lobby = partial(tell_lobby, self)
        self.presence = Presence(self._tell_lobby)
        self.driver = Driver(partial(steps, design, self.participant), self.state.texts)

    def step(self, name: str) -> Ask | None:
        return step_of(self.state, name)

    def result(self, name: str) -> Any:
        return result_at(self.state, name)

    def open_step(self, name: str) -> Ask | None:
        return next((ask for ask in self.state.open.values() if ask.event.name == name), None)

    @property
    def lobby(self) -> Ask | None:
        return self.open_step("lobby")

    @property
    def society_log(self) -> int | None:
        seating = self.result("lobby")
        return int(seating["log"]) if seating else None

    async def society(self) -> SocietyLog | None:
        """Caught up. None until they are seated."""
        if self.society_log is None:
            return None
        society = await self._load_society(self.society_log)
        await society.settled()
        return society

    @property
    def starts(self) -> float | None:
        """The time that they booked, by the session's clock."""
        return self.appointment and self.appointment - self.session.row.stood_still

    def deadline(self, step: Ask) -> float | None:
        booking = self.design.study.appointments
        if booking and self.starts and step.event.name == "lobby":
            return max(step.opened, self.starts) + booking.late_minutes * 60
        return self.session.deadline(step)

    def seating(self, society: int, log: int) -> Append:
        assert self.lobby
        seating = {"society": society, "log": log}
        return self.prepare([self._by_platform(self.lobby, seating).event])

    async def finish_play(self, outcome: str, society: SocietyLog) -> None:
        def propose() -> Submission | None:
            play = self.open_step("play")
            return (
                self._by_platform(play, society.result(self.participant, outcome)) if play else None
            )

        self.nudge(stale=True)
        await self.submit(propose)

    async def leave(self, outcome: str) -> None:
        """Withdraw or be removed at any step, with the pay earned so far."""

        def before_seating() -> Submission | None:
            if self.state.outcome is None and self.society_log is None:
                declines = outcome == "withdrew" and not self.result("consent")
                return Submission(events.Stopped("declined" if declines else outcome))
            return None

        await self.submit(before_seating)
        if society := await self.society():
            await self.finish_play(outcome, society)
            await society.set_away(self.participant, True)

    async def reload_token(self) -> None:
        """Pages that have an earlier link are then shut out."""
        tokens = Participant.objects.values_list("token", flat=True)
        self.token = await in_database(tokens.get, pk=self.participant)
        self.notify()

    async def flag(self, ask: str, signal: str) -> None:
        def propose() -> Submission | None:
            new = self.state.outcome is None and (ask, signal) not in self.state.flags
            return Submission(events.Flagged(ask, signal)) if new else None

        await self.submit(propose)

    def automatic(self, clock: float) -> Iterator[Submission]:
        assert self.driver
        if self.society_log is None and (self.session.row.full or self.driver.error):
            yield Submission(events.Stopped("full"))
        elif self.driver.error and (result := self.result("play")):
            # An upgrade changed the steps under this visit. Their pay stands, so let them go.
            yield Submission(events.Stopped(result["outcome"]))
        for ask in self.state.open.values():
            if self.session.overdue(self.deadline(ask)):
                yield answers.defaulted(ask, "timeout", clock)

    def next_due(self) -> float | None:
        return self.deadline(self.lobby) if self.lobby else super().next_due()

    def summary(self, coming: Sequence[Event]) -> dict[str, Any]:
        names = [ask.event.name for ask in self.state.open.values()]
        names += [event.name for event in coming if isinstance(event, Asked)]
        summary = {"step": names[-1] if names else "", "consented": bool(self.result("consent"))}
        play = self._result_in(coming) or self.result("play")
        return summary | ({"cut_short": True} if play and play["cut_short"] else {})

    def effects(self, coming: Sequence[Event]) -> list[Callable[[], object]]:
        if play := self._result_in(coming):
            return [partial(self._settle, play["outcome"], play)]
        endings = (event for event in coming if isinstance(event, events.Ended | events.Stopped))
        records = (e for e in coming if isinstance(e, events.Recorded) and e.table == SCREENED)
        return [
            *(partial(self._keep_answers, record.row["values"]) for record in records),
            *(partial(self._settle, event.outcome, None) for event in endings),
        ]

    def _keep_answers(self, logged: Json) -> None:
        values = decode(logged, self.state.texts)
        plain = {name: str(v) if isinstance(v, str) else v for name, v in values.items()}
        starting_vars.add(self.session.id, self.participant, encode(plain))

    def _result_in(self, coming: Sequence[Event]) -> Any:
        play = self.open_step("play")
        given = (e for e in coming if play and isinstance(e, Answered) and e.ask == play.event.id)
        return next((decode(event.applied, {}) for event in given), None)

    def notify(self, people: Container[int | None] | None = None) -> None:
        self._tell_lobby()
        super().notify(people)

    def _settle(self, outcome: str, play: dict[str, Any] | None) -> None:
        me, design = Participant.objects.filter(pk=self.participant), self.design
        if not me.filter(outcome="").update(outcome=outcome):
            return
        Draft.objects.filter(pk=self.participant).delete()
        if play and design.afterwards:
            own = Solo.objects.filter(participant=self.participant)
            solos.end(self.session.id, own, finished=bool(play.get("later")))
        if claim := claim_of(self.session.row, self.id, self.state, outcome, play):
            if claim.terms != outcome:
                me.update(paid_as=claim.terms)
            LedgerEntry.objects.bulk_create(
                earnings(design.study.payment, self.participant, claim, design.language)
            )
        elif outcome == "declined" and not recruiter_for(self.session.row).needs_id_of_decliner:
            forget(self.participant)
            forget_submission(self.participant)
        if design.study.participants.from_crowd:
            look_soon(self.session.id)

    def _by_platform(self, ask: Ask, value: Json) -> Submission:
        seconds = round(self.session.clock() - ask.opened, 3)
        return Submission(Answered(ask.event.id, "platform", encode(value), seconds=seconds))
