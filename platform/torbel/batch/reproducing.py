"""Plays a finished session again: bots anew, and models from their logged replies."""

from collections.abc import Callable
from contextlib import suppress

from msgspec.structs import replace

from torbel.batch import session_copies
from torbel.engine import GameError, Rejected, answers, events
from torbel.engine.answers import Submission
from torbel.engine.driver import Driver
from torbel.engine.events import Answered, Event
from torbel.engine.state import Ask, State
from torbel.history.fork_source import ForkSource
from torbel.sessions import lifecycle
from torbel.sessions.interventions import Refused
from torbel.storage.logs import Stored
from torbel.storage.models import Session
from torbel.studies.design import Design
from torbel.studies.players import scripted
from torbel.studies.schema import ModelAgent
from torbel_agents.option_codes import restated
from torbel_agents.output import read_object
from torbel_agents.prompts import field_for


def reproduce(parent: Session, done: Callable[[float], object]) -> tuple[Session, list[str]]:
    """Returns the reproduction, and why any of its societies could not be played to its end."""
    societies = list(parent.societies.filter(log__length__gt=0).select_related("log"))
    if not parent.ended or not all(society.log.outcome for society in societies):
        raise Refused(f"Session {parent.pk} has not finished, so it cannot be reproduced yet.")
    if not societies:
        raise Refused(f"Nobody played in session {parent.pk}, so there is nothing to reproduce.")
    for society in societies:
        session_copies.check_stands_alone(society)
    design = lifecycle.design_of(parent.pk)
    session, faults = session_copies.open_copy(parent, design, ended=False), []
    try:
        for count, society in enumerate(societies, 1):
            again = _Again(lifecycle.design_of(parent.pk, society.version), ForkSource(society))
            if fault := again.play():
                faults.append(f"Society {society.number}: {fault}")
            session_copies.add_society(session, again.original, again.entries, again.state.texts)
            done(count / len(societies))
    except BaseException:
        lifecycle.pause(session.pk, "This reproduction was interrupted, and lacks societies.")
        raise
    lifecycle.end(session.pk)
    session.refresh_from_db()
    return session, faults


class _Again:
    """The old log gives the order and times of the inputs. All that the game emits is new."""

    def __init__(self, design: Design, original: ForkSource) -> None:
        self.original, self._design, society = original, design, original.society
        self._plan = lifecycle.plan_of(design, society)
        self.state = State(self._plan.language)
        self.entries: list[Stored] = []
        self._driver = Driver(self._plan.script, self.state.texts)

    def play(self) -> str:
        """Returns the fault, if it had to stop."""
        try:
            for then in self.original.entries:
                self._step(then)
            if self.state.outcome is None:
                raise GameError("The game now goes on after the last logged answer.")
        except GameError as error:
            if self.state.outcome is None:
                self._append(events.Stopped("fault"), then)
            return str(error)
        return ""

    def _step(self, then: Stored) -> None:
        event = then.event
        if not isinstance(event, events.Input):
            for output in self._driver.unlogged:
                self._append(output, then)
            if self._driver.error:
                raise self._driver.error
            return
        if self.state.outcome:
            raise GameError("The game now ends before the last logged answer.")
        if isinstance(event, Answered | events.Revealed):
            waiting = self.state.open if isinstance(event, Answered) else self.state.held
            if event.ask not in waiting:
                raise GameError(f"The game no longer asks {event.ask} at this point.")
        if isinstance(event, Answered):
            new = self._answer(self.state.open[event.ask], event)
            assert isinstance(new.event, Answered)
            self.state.texts.update(new.texts)
            event = replace(event, applied=new.event.applied, chosen=new.event.chosen)
        self._append(event, then)

    def _answer(self, ask: Ask, logged: Answered) -> Submission:
        seat, given = self.state.seats[ask.event.seat], self.original.as_given(logged)
        if logged.defaulted:
            return answers.defaulted(ask, logged.source)
        if logged.source in ("human", "platform", "fork", "borrowed"):
            return given
        agent = self._design.study.agents[seat.answerer.agent]
        if not isinstance(agent, ModelAgent):
            number = self.original.society.number
            return scripted(self._design, self._plan, number, seat, ask, self._driver)
        calls = [each.call for each in self.original.calls[logged.ask] if not each.call.failure]
        if any(not call.prompt for call in calls):
            return given  # The reply was erased.
        read, shown = [], ask.event.field.shown(ask.lens)
        told = field_for(self._plan, ask, agent)
        aids = self._driver.aids.get(logged.ask)
        for call in calls:
            with suppress(Rejected):
                answer = restated(read_object(call.reply)["answer"], told, shown)
                read.append(answers.chosen(ask, answer, "model", aids=aids))
        if not read:
            raise GameError(f"No logged reply is a valid answer to {logged.ask}.")
        # An agent that plans ahead drew several, and played one of them.
        return next((each for each in read if _content(each) == _content(given)), read[0])

    def _append(self, event: Event, then: Stored) -> None:
        self.entries.append(Stored(len(self.entries) + 1, then.at, then.clock, event))
        self.state.apply(event, then.clock)
        self._driver.follow(event)


def _content(submission: Submission) -> object:
    assert isinstance(submission.event, Answered)
    return submission.event.applied, submission.texts
