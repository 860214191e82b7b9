"""What a twin is given: what is known about a person, and their situation at each decision."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from torbel.engine import variables
from torbel.engine.events import Answered, Asked, Began, Recorded, Told
from torbel.engine.fields import Continue, Hold
from torbel.engine.questionnaire.questions import DECLINED
from torbel.engine.state import Ask, State
from torbel.engine.values import decode
from torbel.history import stored
from torbel.history.default_exposure import side_by_side
from torbel.history.exposure import trace_in
from torbel.history.records import DecisionRecord, LogReader
from torbel.sessions import entry
from torbel.sessions.lifecycle import design_of
from torbel.sessions.models import Solo, Twin
from torbel.storage.models import Session, Society
from torbel.studies.schema import ModelAgent
from torbel_agents.personas import typed


@dataclass
class Known:
    """A person's starting variables and survey answers."""

    values: dict[str, Any]
    # Those of the answers that they gave after a decision in a game.
    late: set[str]

    def late_in(self, names: Iterable[str]) -> list[str]:
        late = {name.casefold() for name in self.late}
        return [name for name in names if name.casefold() in late]


@dataclass
class Situation:
    """A decision that a person made. `state` is as it stood just before, until the next is read."""

    participant: int
    ask: Ask
    state: State
    first: bool


def spec_of(twin: Twin) -> ModelAgent:
    return ModelAgent.model_validate_json(twin.spec)


def ended_societies(session: Session) -> list[Society]:
    seated = session.societies.filter(people__gt=0, seated__isnull=False)
    return list(seated.exclude(log__outcome="").order_by("number"))


def without_twins(session: Session) -> set[int]:
    """Those who withdrew or were erased, and those who may yet withdraw."""
    left = session.participants.filter(outcome__in=["", "withdrew"]).values_list("pk", flat=True)
    erased = entry.erasures(session.pk).values_list("participant", flat=True)
    return {*left, *filter(None, erased)}


def known_in(society: Society) -> dict[int, Known]:
    """By participant. What a game put in their variables is left out, since it may hold the very
    answer that is to be predicted."""
    found: dict[int, Known] = defaultdict(lambda: Known({}, set()))
    texts, played, in_game = stored.texts(society.log_id), False, False
    for record in LogReader().stream(stored.slim_events(society.log_id)):
        match record:
            case Began():
                in_game = record.scored
            case DecisionRecord():
                played |= not record.aside
            case Recorded() if person := record.row.get("participant"):
                if record.table == "surveys" and not in_game:
                    name, value = record.row["question"], record.row["answer"]
                elif record.table == variables.TABLE and not (played and in_game):
                    name, value = record.row["name"], record.row["value"]
                else:
                    continue
                found[person].values[name] = _as_in_a_table(decode(value, texts))
                found[person].late |= {name} if played else set()
    return found


def _as_in_a_table(value: object) -> object:
    """So that a twin and a persona with the same answers get the same text. On one line, a
    person's words cannot pose as a part of the prompt."""
    if isinstance(value, list):
        value = ", ".join(map(str, value))
    if isinstance(value, str):
        return None if value == DECLINED else typed(" ".join(value.split()))
    return value


def withheld_in(society: Society, without: set[int]) -> set[str] | None:
    """The asks of those people, and all asks that came after their words were shown. None for
    every ask, where the society inherited what one of them wrote."""
    before = society
    while before.follows:
        before = before.follows
        if without.intersection(before.seated or ()):
            return None
    alone = society.solos.values_list("participant", flat=True)
    gone = without.intersection([*(society.seated or ()), *alone])
    return {ask for person in gone for asks in trace_in(society, person) for ask in asks}


def situations_in(society: Society) -> Iterator[Situation]:
    """Someone who was matched afterwards saw their own log, and not their group's."""
    design = design_of(society.session_id, society.version)
    inherits = bool(society.follows_id) or any(
        part.settings.get("ancestors") for part in design.cells[society.treatment]
    )
    alone = society.solos.filter(state=Solo.State.FINISHED).exclude(participant=None)
    uninformed = set() if inherits else _uninformed(society.log_id)
    apart = design.is_apart(society.treatment)
    for log in [solo.log_id for solo in alone] if apart else [society.log_id]:
        state = State(design.language_of(society.treatment))
        state.texts.update(stored.texts(log))
        for each in stored.entries(log):
            if isinstance(event := each.event, Answered) and event.source == "human":
                ask = state.open[event.ask]
                decides = not (ask.event.aside or isinstance(ask.event.field, Continue | Hold))
                if decides and (person := ask.seated.occupant.participant):
                    yield Situation(person, ask, state, event.ask in uninformed)
            state.apply(event, each.clock)


def _uninformed(log: int) -> set[str]:
    """The asks that no decision can have led to. A log does not say what a message rests on, so
    any earlier decision counts, unless it was made in a group that played side by side."""
    found: set[str] = set()
    decided: set[str] = set()
    waiting: dict[str, Asked] = {}

    def follows_a_decision(ask: str) -> bool:
        return any(not side_by_side(ask.partition("/")[0], branch) for branch in decided)

    for each in stored.entries(log):
        match event := each.event:
            case Asked() if not (event.aside or isinstance(event.field, Hold)):
                waiting[event.id] = event
                found |= set() if follows_a_decision(event.id) else {event.id}
            case Answered() if waiting.pop(event.ask, None):
                decided.add(event.ask.partition("/")[0])
            case Told():
                told = (id for id in found & waiting.keys() if waiting[id].seat in event.audience)
                found -= {id for id in told if follows_a_decision(id)}
    return found
