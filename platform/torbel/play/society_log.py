"""A society's log in play: who answers each ask, and when its people are let go."""

import dataclasses
import logging
from collections.abc import Awaitable, Callable, Container, Iterator, Sequence
from functools import partial
from typing import Any

from msgspec.structs import replace

from torbel.engine import GameError, answers, events, variables
from torbel.engine.answers import Refused, Submission
from torbel.engine.assistance import REPLY, TALK, is_in_play
from torbel.engine.driver import Driver
from torbel.engine.events import Answered, Event, Occupant
from torbel.engine.fields import Hold
from torbel.engine.learning import LearningError
from torbel.engine.society import Plan
from torbel.engine.state import Ask, SeatState, State
from torbel.history.inheritance import Origin
from torbel.payments.result import result_of, seat_of
from torbel.play import chains, model_jobs
from torbel.play.live_session import LiveSession
from torbel.play.log import LEASE_SECONDS, LiveLog, outcome_in
from torbel.play.model_worker import wake_workers
from torbel.play.policy_moves import PolicyMoves
from torbel.play.summary import summary_of
from torbel.sessions import drafts, starting_vars
from torbel.sessions.lifecycle import plan_of, record_edit
from torbel.storage.database import in_database
from torbel.storage.logs import Append
from torbel.storage.models import Job, Log, Session, Society
from torbel.studies.design import Design
from torbel.studies.games import as_now
from torbel.studies.players import against_partner, learned_move, scripted
from torbel_agents.player import Reply

logger = logging.getLogger(__name__)

# How long people wait for a broken game, or a session that paused itself, before a paid exit.
PATIENCE_SECONDS = 600

# Takes a participant who has finished here, with their outcome, back to their own log.
Release = Callable[[int, str, "SocietyLog"], Awaitable[None]]


class SocietyLog(LiveLog):
    _result_of = staticmethod(result_of)

    def __init__(
        self,
        session: LiveSession,
        design: Design,
        society: Society,
        release: Release,
        origin: Origin | None = None,
    ) -> None:
        """`design` is of the society's own version."""
        super().__init__(session, design, society.log, design.language_of(society.treatment))
        self._origin = origin or Origin()
        self.number = society.number
        self.treatment = design.study.treatment(society.treatment)
        self._society = society
        self._release = release
        self._row = society.log
        self._edits: list[str] = []
        self._unreleased: set[int] = set(filter(None, society.seated or ()))
        self._replaced_while_away: set[int | None] = set()
        self._queued: set[str] = set()
        # By ask, read once its time is up.
        self._drafts: dict[str, object] = {}
        # By ask: why the game's check refused each of a model's answers, and a job to try again.
        self._refusals: dict[str, list[str]] = {}
        self._retries: dict[str, str] = {}
        # By ask, an assistant's reply as far as it is written.
        self._written: dict[str, str] = {}
        self._policy_moves = PolicyMoves(bool(society.people) and not session.row.batch, self.nudge)
        self._starting_vars: dict[int, dict[str, Any]] | None = None
        self._error: Exception | None = None
        self._plan: Plan | None = None
        # The sources that it runs on.
        self._sources = design.sources
        self._load(design)

    def _load(self, design: Design) -> None:
        try:
            if not self._row.outcome:
                self._plan = self._planned(design)
                self._edits = design.edits(self.treatment.name, self._plan)
            self._begin()
        except (GameError, ValueError) as error:
            self._error, self._plan = error, None
            self._begin()

    def _planned(self, design: Design) -> Plan:
        plan = plan_of(design, self._society)
        return dataclasses.replace(plan, inheritance=self._origin.inheritance)

    def _script(self, plan: Plan) -> Callable[[Driver], Any]:
        return plan.script

    def _begin(self) -> None:
        # Only people look back, and a fork, which compares itself with its parent.
        keeps_past = bool(self._society.people or self.session.row.parent_id)
        self.state = State(self.state.language, keeps_past, self._origin.survivors)
        self.state.texts.update(self._origin.texts)
        self.driver = Driver(self._script(self._plan), self.state.texts) if self._plan else None

    def start_afresh(self) -> None:
        """Forget all, to read it again from the log."""
        self.length, self._stale = 0, True
        self._begin()

    def _try_mending(self) -> None:
        """A session keeps its own copy of a game, but one that is broken takes the files'."""
        if (
            self.fault
            and not self.state.outcome
            and (now := as_now(self._sources)) != self._sources
        ):
            self._sources, self._error = now, None
            self.length, self._stale = 0, True
            self._load(self.design.as_in_folder)

    @property
    def fault(self) -> str:
        error = self._error or (self.driver and self.driver.error)
        return str(error) if error else ""

    def halt(self, error: GameError) -> None:
        self._error = error

    # People.

    def seat_of(self, participant: int) -> SeatState | None:
        return seat_of(self.state, participant)

    async def set_away(self, participant: int, away: bool) -> None:
        def propose() -> Submission | None:
            seat = self.seat_of(participant)
            if seat is None or seat.away == away or seat.dismissed or self.state.outcome:
                return None
            return (
                self._absence(seat)
                if away
                else Submission(events.Attendance(seat.seated.seat, False))
            )

        await self.submit(propose)

    def _absence(self, seat: SeatState) -> Submission:
        design = self.design
        agent = design.study.substitute(self.treatment)
        substitute = design.occupant(agent) if agent else None
        return Submission(events.Attendance(seat.seated.seat, True, substitute))

    def result(self, participant: int, outcome: str) -> dict[str, Any]:
        stopped = outcome == "withdrew" and bool(self.fault or not self.session.running)
        design, broken = self.design, self._row.fault_clock
        result = self._result_of(design, self._society, self.state, participant, outcome, stopped)
        return result | ({"seconds_broken": int(self.session.clock() - broken)} if broken else {})

    @property
    def shows_points(self) -> bool:
        """Whether its players know all the points that they have been paid so far."""
        begun = self._plan.parts[: self.state.place.part] if self._plan else None
        return begun is not None and all(p.game.shows_points or not p.game.scored for p in begun)

    async def _release_if_finished(self, participant: int) -> None:
        seat = self.seat_of(participant)
        playing = not seat.dismissed if seat else not self.state.seats
        if playing and self.state.outcome is None:
            return
        outcome = "dropped" if self._has_dropped(participant) else "completed"
        await self._release(participant, outcome, self)
        self._unreleased.discard(participant)

    def _has_dropped(self, participant: int) -> bool:
        seat = self.seat_of(participant)
        return seat.away if seat else participant in self._replaced_while_away

    # Inputs that nobody sends.

    def automatic(self, clock: float) -> Iterator[Submission]:
        if self.session.row.state == Session.State.ENDED:
            yield Submission(events.Stopped("ended"))
        elif self.fault:
            if clock >= (self.next_due() or float("inf")):
                yield Submission(events.Stopped("fault"))
        elif self._row.fault_clock is not None:
            # The game was mended. The time that it lay broken does not count against anyone.
            yield Submission(events.Intervened("extend", amount=clock - self._row.fault_clock))
        elif self.session.running:
            yield from self._dropouts()
            if self.ending:
                # Even if this has to wait for the next commit, no default may go in meanwhile.
                yield Submission(events.Stopped("dropout"))
                return
            for id, ask in self.state.held.items():
                if ask.answer and clock >= ask.opened + ask.answer.hold:
                    yield Submission(events.Revealed(id))
            if self._waits_for_policies():
                return
            for ask in self.state.open.values():
                if submission := self._answer_for(ask, clock):
                    yield submission

    def next_due(self) -> float | None:
        if not self.fault or self.state.outcome:
            # If this process dies with a move half made, another must come to make it.
            lease = [self.session.clock() + LEASE_SECONDS] if self._policy_moves else []
            due = super().next_due()
            return min(lease if due is None else [*lease, due], default=None)
        since = self._row.fault_clock
        return since + PATIENCE_SECONDS if since is not None and self.treatment.people else None

    def keeps_deadline(self, ask: Ask) -> bool:
        if ask.event.continuous:
            return bool(ask.event.timer)
        id = ask.event.id
        return ask.advanced or not (id in self._policy_moves or self._is_for_model(id))

    def _has_rung(self, timer: Ask, clock: float) -> bool:
        """An agent's next action, unlike a close, need not wait for answers on their way."""
        return (
            clock >= (timer.due or 0) if timer.event.continuous else self.session.overdue(timer.due)
        )

    async def _read_starting_vars(self) -> None:
        wanted = any(ask.event.name == variables.ASK for ask in self.state.open.values())
        if wanted and self._starting_vars is None:
            people = self._society.seated or ()
            self._starting_vars = await in_database(starting_vars.of, self.session.id, people)
            self.nudge()

    async def _read_drafts(self) -> None:
        asks = self.state.open.values()
        late = [ask for ask in asks if drafts.has_draft(ask) and self.session.overdue(ask.due)]
        if {ask.event.id for ask in late} != self._drafts.keys():
            self._drafts = await in_database(drafts.read, late)
            self.nudge()

    def _dropouts(self) -> Iterator[Submission]:
        return (self._absence(seat) for seat in self._absentees() if not seat.away)

    def _absentees(self) -> Iterator[SeatState]:
        if not self._society.people:
            return iter(())
        policy = self.design.study.participants
        limit = policy.dropout_after
        seats = self.state.seats.values()
        people = [s for s in seats if s.seated.occupant.kind == "person" and not s.dismissed]
        # Under "end" those who are away count, or the last of several to vanish would have stayed.
        if sum(not seat.away or self._ends_on_dropout for seat in people) == 1:
            # Nobody waits for the last person, and without them the game would be over at once.
            limit *= 2
        return (seat for seat in people if seat.away or seat.missed >= limit)

    @property
    def _ends_on_dropout(self) -> bool:
        return self.design.study.participants.dropout == "end" or bool(self._society.chain)

    @property
    def ending(self) -> bool:
        """Whether a dropout is about to end the society. Its last asks are then shown to nobody."""
        if not self._ends_on_dropout or not self.session.running:
            return False
        needed = (ask for seat in self._absentees() for ask in seat.open.values())
        return not self.fault and any(is_in_play(ask.event) for ask in needed)

    def _answerer(self, ask: Ask) -> Occupant:
        """A substitute plays a person's game, but takes none of their quizzes or surveys."""
        seat = self.state.seats[ask.event.seat]
        return seat.seated.occupant if ask.event.aside else seat.answerer

    def _answer_for(self, ask: Ask, clock: float) -> Submission | None:
        assert self._plan and self.driver
        seat, kind = self.state.seats[ask.event.seat], self._answerer(ask).kind
        overdue = self.session.overdue(ask.due)
        advanced = "advanced" if ask.advanced else ""
        if ask.event.timer:
            closing = self.state.closings.get(ask.event.race)
            return answers.rung(ask, closing) if self._has_rung(ask, clock) else None
        if isinstance(ask.event.field, Hold):
            return self._end_of_hold(ask)
        if ask.event.continuous and kind in ("person", "model"):
            return None
        if kind == "person" and drafts.has_draft(ask) and not seat.away:
            if not (overdue and ask.event.id in self._drafts):
                return None
            return answers.unfinished(ask, self._drafts[ask.event.id], clock, advanced)
        if kind == "person":
            late = overdue or seat.away
            return answers.defaulted(ask, "timeout", clock, advanced) if late else None
        if kind == "model":
            # Its worker keeps its deadline, so that a worker's death is not the model's failure.
            cut_off = advanced and overdue
            return answers.defaulted(ask, "timeout", clock, advanced) if cut_off else None
        try:
            if ask.event.id not in self._policy_moves:
                given = scripted(self.design, self._plan, self.number, seat, ask, self.driver)
                return self.paced(ask, given)
            if made := self._policy_moves.answer(ask.event.id):
                return self.paced(ask, made)
        except GameError as error:
            self._error = error
        return answers.defaulted(ask, "timeout", clock, advanced) if advanced and overdue else None

    def _waits_for_policies(self) -> bool:
        """Starts the moves that need a learned policy. With no people, no answer goes in until
        all are made, so that which of them is quickest changes nothing."""
        if not self.design.policies:
            return False
        assert self._plan and self.driver
        moves, asks = self._policy_moves, self.state.open.values()
        agents = {
            ask.event.id: answerer.agent
            for ask in asks
            if (answerer := self._answerer(ask)).kind in ("bot", "learned")
            and not isinstance(ask.event.field, Hold)
        }
        moves.keep_only(agents)
        for id in (id for id in agents if id not in moves):
            ask = self.state.open[id]
            try:
                if move := learned_move(self.design, self._plan, agents[id], ask, self.driver):
                    moves.start(ask, move)
            except (GameError, LearningError) as error:
                self._error = GameError(str(error))
                return True
        return moves.busy and not moves.people_wait

    @property
    def idle(self) -> bool:
        return super().idle and not self._policy_moves.busy

    def _end_of_hold(self, ask: Ask) -> Submission | None:
        if ask.event.name != variables.ASK:
            return self.paced(ask, answers.defaulted(ask, "platform", ask.opened))
        if self._starting_vars is None:
            return None
        # A preview's or a demo's person came by no link.
        usual = self.design.typical_vars or {}
        values = self._starting_vars.get(ask.seated.occupant.participant or 0, usual)
        return answers.brought(ask, values, self.design.named_values)

    def paced(self, ask: Ask, submission: Submission) -> Submission:
        """The answer as it is logged: under its true source, and held if seats are hidden."""
        answer, seat = submission.event, self.state.seats[ask.event.seat]
        assert isinstance(answer, Answered)
        by_person = answer.source == "human"
        if seat.substitute and answer.source in ("bot", "learned", "model"):
            answer = replace(answer, source="substitute")
        if self._plan and self._plan.paced and not (seat.seated.role or ask.event.continuous):
            hold = self.session.pace.hold(ask, by_person, self._plan.seed)
            answer = replace(answer, hold=hold if hold > answer.seconds else 0.0)
        return Submission(answer, submission.texts)

    def _follow(self, event: Event, clock: float) -> None:
        if isinstance(event, Answered) and event.source == "human":
            self.session.pace.observe(self.state.open[event.ask].event.name, event.seconds)
        elif isinstance(event, events.Seated) and (seat := self.state.seats.get(event.seat)):
            if seat.away and seat.seated.occupant != event.occupant:
                self._replaced_while_away.add(seat.seated.occupant.participant)
        elif (
            isinstance(event, events.Intervened)
            and not event.by
            and self.length >= self._row.length
        ):
            self._row.fault, self._row.fault_clock = "", None  # Mended since the row was read.
        super()._follow(event, clock)

    def concerned(self, events: Sequence[Event]) -> Container[int | None] | None:
        """A sealed answer changes nothing for the others."""
        answered = {event.ask for event in events if isinstance(event, Answered)}
        if len(answered) < len(events) or not self.watchers:
            return None
        seats = self.state.seats.values()
        asks = (ask for seat in seats for ask in seat.asks[-len(seat.open) - len(answered) :])
        people = {a.event.id: a.seated.occupant.participant for a in asks if a.event.id in answered}
        return set(people.values()) if len(people) == len(answered) else None

    # Models.

    async def planned(self, id: str, replies: Sequence[Reply]) -> Sequence[Reply]:
        """Only the best of them, where the model plans against a learned partner."""
        if not self.design.policies or len(replies) == 1:
            return replies
        await self.settled()
        if self._plan is None or self.fault or not self._is_for_model(id):
            return replies
        ask = self.state.open[id]
        agent = self.design.models[self._answerer(ask).agent]
        candidates = [reply.value for reply in replies if not reply.failure]
        try:
            work = against_partner(self.design, self._plan, agent, ask, candidates)
            return [Reply(await self._policy_moves.run(work))] if work else replies
        except Exception as error:
            if self._policy_moves.failure(error):
                return [Reply(failure="policy")]
            self._error = GameError.caused_by(error)
            return replies

    def from_model(self, id: str, replies: Sequence[Reply]) -> Submission | None:
        if self._plan is None or self.fault or not self._is_for_model(id):
            return None
        ask = self.state.open[id]
        try:
            return self._from_model(self._plan, ask, replies)
        except Exception as error:
            self._error = GameError.caused_by(error)
            return None

    def _from_model(self, plan: Plan, ask: Ask, replies: Sequence[Reply]) -> Submission | None:
        id, clock = ask.event.id, self.session.clock()
        agent = self.design.models[self._answerer(ask).agent]
        try:
            answer = model_jobs.answer_from(plan, agent, ask, replies, clock, self.aids_of(ask))
        except Refused as why:
            refusals = self._refusals.setdefault(id, [])
            refusals.append(why.worded(plan.language.code))
            if len(refusals) < agent.attempts:
                self._retries[id] = model_jobs.work_for(
                    self.design, plan, self.state, agent, ask, refusals[-1]
                )
                return None
            answer = answers.defaulted(ask, "model_failure", clock, "invalid")
        self._refusals.pop(id, None)
        return self.paced(ask, answer)

    def work_after_refusal(self, id: str) -> str | None:
        return self._retries.pop(id, None)

    def show_written(self, id: str, text: str) -> None:
        self._written = {k: v for k, v in self._written.items() if k in self.state.open}
        if (ask := self.state.open.get(id)) and self._written.get(id) != text:
            self._written[id] = text
            self.notify({self.state.seats[_addressee(ask)].seated.occupant.participant})

    def being_written(self, seat: SeatState) -> dict[str, str]:
        """By assistant, the reply to that seat that it is working on."""
        if not any(ask.event.name == TALK for ask in seat.open.values()):
            return {}
        replies = (ask for ask in self.state.open.values() if ask.event.name == REPLY)
        own = (ask for ask in replies if _addressee(ask) == seat.seated.seat)
        return {ask.seated.role: self._written.get(ask.event.id, "") for ask in own}

    def returned_to_person(self, id: str) -> bool:
        return id in self.state.open and not self._is_for_model(id)

    def _is_for_model(self, id: str) -> bool:
        ask = self.state.open.get(id)
        return bool(
            ask and self._answerer(ask).kind == "model" and not isinstance(ask.event.field, Hold)
        )

    async def _queue_jobs(self) -> None:
        assert self._plan
        self._queued = set(filter(self._is_for_model, self._queued))
        rows = []
        for id, ask in self.state.open.items():
            if id not in self._queued and self._is_for_model(id):
                agent = self._answerer(ask).agent
                try:
                    work = model_jobs.work_for(
                        self.design, self._plan, self.state, self.design.models[agent], ask
                    )
                except Exception as error:
                    self._error = GameError(
                        f"No prompt can be written for {ask.event.name!r}: {error!r}"
                    )
                    return
                where = {"session_id": self.session.id, "log_id": self.id}
                timing = {"due": ask.due, "seconds": ask.due and ask.due - ask.opened}
                if ask.event.continuous and ask.due:
                    # It runs from when a worker takes it, and so outlasts the close.
                    timing = {"due": ask.opened, "seconds": ask.event.seconds}
                rows.append(Job(**where, **timing, ask=id, agent=agent, work=work))
        if rows:
            append = self.prepare([])
            append.effects.append(lambda: Job.objects.bulk_create(rows, ignore_conflicts=True))
            await self.write(append)
            self._queued.update(row.ask for row in rows)
            wake_workers(self.session.id, self.session.row.batch)

    # What is stored beside the log.

    def summary(self, coming: Sequence[Event]) -> dict[str, Any]:
        abandoned = {chains.ABANDONED: True} if self._is_abandoned(coming) else {}
        return summary_of(self.state, coming) | abandoned

    def _is_abandoned(self, coming: Sequence[Event]) -> bool:
        outcome = self._society.chain and (outcome_in(coming) or self.state.outcome)
        return bool(outcome and chains.is_abandoned(self.state, outcome))

    def prepare(self, coming: Sequence[Event], texts: dict[str, str] | None = None) -> Append:
        inherited = self._origin.texts if coming and not self.length else {}
        return super().prepare(coming, inherited | (texts or {}))

    def effects(self, coming: Sequence[Event]) -> list[Callable[[], object]]:
        effects = list(model_jobs.effects(self.id, coming)) if self.design.models else []
        if any(isinstance(event, events.Intervened) and not event.by for event in coming):
            effects.append(partial(self._store_fault, "", None))
        if self._society.chain and outcome_in(coming):
            effects.append(partial(chains.pass_on, self._society, self._is_abandoned(coming)))
        return effects

    def _store_fault(self, fault: str, clock: float | None) -> None:
        Log.objects.filter(pk=self.id).update(fault=fault, fault_clock=clock)

    async def _catch_up(self) -> None:
        await super()._catch_up()
        self._try_mending()
        if self._stale:
            await super()._catch_up()

    async def at_rest(self) -> None:
        self._policy_moves.keep_only(() if self.state.outcome else self.state.open)
        self._try_mending()
        if self._stale:
            return self.nudge()
        while self._edits:
            await in_database(record_edit, self._society, self._edits[-1])
            self._edits.pop()
        if self.state.outcome is None and not self.fault:
            await self._queue_jobs()
        if self.fault and self.state.outcome is None and self._row.fault != self.fault:
            logger.error("Society %s of %s is paused. %s", self.number, self.session.id, self.fault)
            append = self.prepare([])
            since = self._row.fault_clock or append.clock
            append.effects.append(partial(self._store_fault, self.fault, since))
            await self.write(append)
            self._row.fault, self._row.fault_clock = self.fault, since
            self.notify()
        await self._read_drafts()
        await self._read_starting_vars()
        for participant in sorted(self._unreleased):
            await self._release_if_finished(participant)
        return None


def _addressee(reply: Ask) -> int:
    return int(reply.event.facts["for"]["$seat"])
