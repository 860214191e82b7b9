"""A society's log in play: its bots, its time-outs, its models' jobs and its people's release."""

import logging
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import msgspec

from torbel.engine import GameError, answers, events
from torbel.engine.answers import Submission
from torbel.engine.driver import Driver
from torbel.engine.events import Answered, Asked, Event, Occupant, Withdrawn
from torbel.engine.society import Plan
from torbel.engine.state import Ask, SeatState
from torbel.engine.view import ask_view, view_of
from torbel.live import tasks
from torbel.live.caller import Work
from torbel.live.log import LiveLog
from torbel.live.models import Job, Log, Session, Society
from torbel.studies.players import best_of, draws, scripted
from torbel_agents.player import Reply
from torbel_agents.prompts import build_prompt

if TYPE_CHECKING:
    from torbel.live.hub import Hub, LiveSession

logger = logging.getLogger(__name__)

# How long people wait for a broken game, or a session that paused itself, before a paid exit.
PATIENCE_SECONDS = 600


class SocietyLog(LiveLog):
    def __init__(self, hub: "Hub", session: "LiveSession", society: Society) -> None:
        super().__init__(hub, session, society.log)
        self.number = society.number
        self._row = society.log
        self._people: set[int] = set(society.seated or ())
        self._unreleased = set(self._people)
        self._queued: set[str] = set()
        self._error: Exception | None = None
        self._plan: Plan | None = None
        if society.log.outcome:
            return
        try:
            lineup = session.design.lineup(society.treatment, society.number, society.seated or ())
            self._plan = session.design.plan(society.treatment, society.number, lineup)
            self.driver = Driver(self._plan.script, self.state.texts)
        except (GameError, ValueError) as error:
            self._error = error

    @property
    def fault(self) -> str:
        error = self._error or (self.driver and self.driver.error)
        return str(error) if error else ""

    def seat_of(self, participant: int) -> SeatState | None:
        seats = self.state.seats.values()
        return next((s for s in seats if s.seated.occupant.participant == participant), None)

    async def set_away(self, participant: int, away: bool) -> None:
        def propose() -> Submission | None:
            seat = self.seat_of(participant)
            if seat is None or seat.away == away or self.state.outcome:
                return None
            return Submission(events.Attendance(seat.seated.seat, away))

        await self.submit(propose)

    def automatic(self, clock: float) -> Iterator[Submission]:
        if self.session.row.state == Session.State.ENDED:
            yield Submission(events.Stopped("ended"))
        elif self.fault:
            if clock >= (self.next_due() or float("inf")):
                yield Submission(events.Stopped("fault"))
        elif self._row.fault_clock is not None:
            # The game was mended. The time that it lay broken does not count against anyone.
            yield Submission(events.Extended(clock - self._row.fault_clock))
        elif self.session.running:
            yield from self._dropouts()
            for ask in self.state.open.values():
                if submission := self._answer_for(ask, clock):
                    yield submission

    def next_due(self) -> float | None:
        if not self.fault or self.state.outcome:
            return super().next_due()
        since = self._row.fault_clock
        return since + PATIENCE_SECONDS if since is not None and self._people else None

    def _dropouts(self) -> Iterator[Submission]:
        limit = self.session.design.study.participants.dropout_after
        for number, seat in self.state.seats.items():
            if seat.missed >= limit and not seat.away:
                yield Submission(events.Attendance(number, away=True))

    def _answer_for(self, ask: Ask, clock: float) -> Submission | None:
        assert self._plan
        seat = self.state.seats[ask.event.seat]
        occupant = seat.seated.occupant
        if occupant.kind in ("bot", "recording"):
            try:
                return scripted(self.session.design, self._plan, self.number, seat, ask)
            except GameError as error:
                self._error = error
                return None
        if not seat.away and (ask.due is None or clock < ask.due):
            return None
        if occupant.kind == "model":
            return answers.defaulted(ask, "model_failure", clock, "deadline")
        return answers.defaulted(ask, "timeout", clock)

    def from_model(self, id: str, replies: Sequence[Reply]) -> Submission | None:
        ask, clock = self.state.open.get(id), self.session.clock()
        if ask is None or self._plan is None or self.fault:
            return None
        candidates = [reply.value for reply in replies if not reply.failure]
        if not candidates:
            return answers.defaulted(ask, "model_failure", clock, replies[0].failure)
        agent = self.session.design.models[self._occupant(ask).agent]
        try:
            return answers.chosen(ask, best_of(self._plan, agent, ask, candidates), "model", clock)
        except Exception as error:
            self._error = GameError.caused_by(error)
            return None

    def summary(self, coming: Sequence[Event]) -> dict[str, Any]:
        waiting = {id: ask.event.seat for id, ask in self.state.open.items()}
        place, sources = self.state.place, self.state.sources.copy()
        for event in coming:
            if isinstance(event, Asked):
                waiting[event.id], place = event.seat, event.place
            elif isinstance(event, Answered | Withdrawn):
                del waiting[event.ask]
                if isinstance(event, Answered) and not self.state.open[event.ask].event.aside:
                    sources[event.source] += 1
        return {
            "place": msgspec.to_builtins(place),
            "waiting": sorted(set(waiting.values())),
            "sources": sources,
        }

    def effects(self, coming: Sequence[Event]) -> list[Callable[[], object]]:
        if isinstance(next(iter(coming), None), events.Stopped):
            return [lambda: Job.objects.filter(log_id=self.id).delete()]
        effects: list[Callable[[], object]] = []
        closed = [e.ask for e in coming if isinstance(e, Answered | Withdrawn)]
        if asks := [id for id in closed if self._is_for_model(id)]:
            effects.append(lambda: Job.objects.filter(log_id=self.id, ask__in=asks).delete())
        if self._row.fault and not self.fault and coming:
            effects.append(partial(self._store_fault, "", None))
        return effects

    def _is_for_model(self, id: str) -> bool:
        ask = self.state.open.get(id)
        return ask is not None and self._occupant(ask).kind == "model"

    def _occupant(self, ask: Ask) -> Occupant:
        return self.state.seats[ask.event.seat].seated.occupant

    def _store_fault(self, fault: str, clock: float | None) -> None:
        Log.objects.filter(pk=self.id).update(fault=fault, fault_clock=clock)
        self._row.fault, self._row.fault_clock = fault, clock

    async def at_rest(self) -> None:
        if self.state.outcome is None and not self.fault:
            await self._queue_jobs()
        elif self.state.outcome is None and self._row.fault != self.fault:
            logger.error("Society %s of %s is paused. %s", self.number, self.session.id, self.fault)
            append = self.prepare([])
            since = self._row.fault_clock or append.clock
            append.effects.append(partial(self._store_fault, self.fault, since))
            await self.write(append)
            self.notify()
        for participant in sorted(self._unreleased):
            await self._release(participant)

    async def _queue_jobs(self) -> None:
        self._queued &= self.state.open.keys()
        asks = [id for id in self.state.open if id not in self._queued and self._is_for_model(id)]
        if asks:
            jobs = [self._job(self.state.open[id]) for id in asks]
            append = self.prepare([])
            append.effects.append(lambda: Job.objects.bulk_create(jobs, ignore_conflicts=True))
            await self.write(append)
            self._queued.update(asks)
            tasks.call_models.delay(self.session.id)

    def _job(self, ask: Ask) -> Job:
        assert self._plan
        agent, shown = self._occupant(ask).agent, ask_view(ask)
        spec = self.session.design.models[agent]
        view = view_of(self.state, ask.event.seat)
        prompt = build_prompt(view, shown, spec, self._plan.game_of(ask).memory)
        return Job(
            session_id=self.session.id,
            log_id=self.id,
            ask=ask.event.id,
            agent=agent,
            work=Work.of(prompt, shown.field, draws(self._plan, spec, ask)),
            due=ask.due,
        )

    async def _release(self, participant: int) -> None:
        """Pass a person who has finished here back to their own log, which settles their pay."""
        seat = self.seat_of(participant)
        if self.state.outcome is None and (seat or not self.state.seats):
            return
        visit = await self.hub.visit(participant)
        await visit.finish_play("dropped" if seat and seat.away else "completed", self)
        self._unreleased.discard(participant)
