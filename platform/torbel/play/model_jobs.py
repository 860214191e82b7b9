"""A society's side of its models' asks: a job for each, and an answer from each reply."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import cast

import msgspec

from torbel.engine import answers
from torbel.engine.answers import Submission
from torbel.engine.driver import Aids
from torbel.engine.events import Answered, Event, Intervened, Stopped, Withdrawn
from torbel.engine.fields import AnyField
from torbel.engine.society import Plan
from torbel.engine.state import Ask, State
from torbel.play.model_worker import Work
from torbel.storage.database import query
from torbel.storage.models import ModelCall
from torbel.studies.design import Design
from torbel.studies.players import best_of, draws
from torbel.studies.schema import ModelAgent
from torbel_agents.player import Reply
from torbel_agents.prompts import prompt_for

_DROP = "DELETE FROM live_job WHERE log_id = %s"
_EXTEND = "UPDATE live_job SET due = due + %s WHERE log_id = %s"


def work_for(
    design: Design, plan: Plan, state: State, agent: ModelAgent, ask: Ask, refusal: str = ""
) -> str:
    prompt = prompt_for(plan, state, ask, agent, refusal)
    field = cast(AnyField, ask.event.field.shown(ask.lens))
    listeners = (state.seats[seat].seated.occupant.kind for seat in ask.seated.serves)
    streams = prompt.speaks and "person" in listeners
    return msgspec.json.encode(
        Work(prompt, field, draws(design, plan, agent, ask), streams)
    ).decode()


def answer_from(
    plan: Plan,
    agent: ModelAgent,
    ask: Ask,
    replies: Sequence[Reply],
    clock: float,
    aids: Aids | None,
) -> Submission:
    """Raises `Refused` if the game's check will not take it."""
    candidates = [reply.value for reply in replies if not reply.failure]
    if not candidates:
        return answers.defaulted(ask, "model_failure", clock, replies[0].failure)
    return answers.chosen(ask, best_of(plan, agent, ask, candidates), "model", clock, aids)


def shortened_asks(session: str) -> int:
    """How many asks lost history to a model's context."""
    calls = ModelCall.objects.filter(session_id=session, call__regex='"dropped":[1-9]')
    return calls.values("log", "ask").distinct().count()


def effects(log: int, coming: Sequence[Event]) -> Iterator[Callable[[], object]]:
    """A job ends with its ask, and is extended with it."""
    for event in coming:
        match event:
            case Answered() | Withdrawn():
                yield partial(query, f"{_DROP} AND ask = %s", log, event.ask)
            case Stopped():
                yield partial(query, _DROP, log)
            case Intervened(action="extend", seat=None):
                yield partial(query, _EXTEND, event.amount, log)
