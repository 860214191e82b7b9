"""Opens a fork: a society's log up to one decision, with another answer there."""

import re
from decimal import Decimal
from functools import partial
from typing import Any

from django.db import transaction
from pydantic import ValidationError

from torbel.batch import session_copies
from torbel.engine import Rejected, answers
from torbel.engine.answers import Submission
from torbel.engine.driver import Driver
from torbel.engine.events import Answered, Asked, dump
from torbel.engine.society import Plan
from torbel.engine.state import Ask, State
from torbel.engine.values import decode
from torbel.funding.credit import credit_for, payer_of
from torbel.history.fork_source import ForkSource
from torbel.sessions import lifecycle
from torbel.sessions.interventions import Refused
from torbel.storage.logs import Stored
from torbel.storage.models import Session, Society
from torbel.studies.design import Design
from torbel.studies.model_checks import check_models
from torbel.studies.policy_checks import agent_problems
from torbel.studies.schema import Agent, BotAgent, ModelAgent, RecordedAgent

_HINT = "Give a value from the `decision` column of its decisions.csv."


def open_fork(
    parent: Session,
    decision: str,
    answer: object,
    stand_in: str = "",
    fresh: bool = False,
    max_cost: Decimal | None = None,
) -> Session:
    """With the answer that was given, the fork is whole already, and has ended.

    Unless `fresh`, an unfinished fork with the same change is returned, and not bought again.
    """
    society, id = _locate(parent, decision)
    session_copies.check_stands_alone(society)
    design = lifecycle.design_of(parent.pk, society.version)
    plan = lifecycle.plan_of(design, society)
    original = ForkSource(society)
    asks = _replay(plan, original)
    ask = asks.get(id)
    if ask is None or ask.answer is None or ask.event.aside:
        raise Refused(f"Session {parent.pk} has no decision {decision!r}. {_HINT}")
    if plan.has_people and any(each.event.continuous for each in asks.values()):
        raise Refused("People played this in real time, and a fork could not keep their timing.")
    if stand_in:
        design = _with_stand_in(design, plan, stand_in)
        treatment = design.study.treatment(society.treatment)
        for _, problem in agent_problems(design, treatment, stand_in):
            raise Refused(f"{stand_in!r} cannot stand in. {problem.rstrip('.')}.")
    entries, texts = original.entries, original.texts
    if change := _change(original, ask, answer, decision):
        if not fresh and (begun := _unfinished(parent, decision, design.stand_in, change)):
            return begun
        at = next(n for n, stored in enumerate(entries) if stored.event is ask.answer)
        later = (asks[e.event.id] for e in entries[at:] if isinstance(e.event, Asked))
        if not design.stand_in and any(map(_needs_a_person, later)):
            raise Refused(
                "People played on after this decision, and their answers hold only while what "
                "they saw is unchanged. Name an agent to play for them from there: --stand-in AGENT"
            )
        last = Stored(at + 1, entries[at].at, entries[at].clock, change.event)
        entries = [*entries[:at], last]
        replaced = original.as_given(ask.answer).texts
        texts = {key: text for key, text in texts.items() if key not in replaced} | change.texts
    cap = parent.max_cost if max_cost is None else max_cost
    credit = partial(credit_for, payer_of(parent.pk))
    checks = check_models(design, cap, credit_for=credit) if change else []
    with transaction.atomic():
        session = session_copies.open_copy(parent, design, ended=not change, decision=decision)
        session_copies.add_society(session, original, entries, texts)
        lifecycle.record_checks(session, checks)
    return session


def _locate(parent: Session, decision: str) -> tuple[Society, str]:
    parts = re.fullmatch(r"s([0-9]{1,9})/(.+)", decision)
    society = parts and parent.societies.filter(number=int(parts[1])).first()
    if not (parts and society):
        raise Refused(f"Session {parent.pk} has no decision {decision!r}. {_HINT}")
    if not society.log.outcome:
        raise Refused(f"Society {society.number} has not ended, so it cannot be forked yet.")
    return society, parts[2]


def _replay(plan: Plan, original: ForkSource) -> dict[str, Ask]:
    """Raises `GameError` unless the game still does what the log says."""
    state = State(plan.language)
    state.texts.update(original.texts)
    driver = Driver(plan.script, state.texts)
    for stored in original.entries:
        state.apply(stored.event, stored.clock)
        driver.follow(stored.event)
    if driver.error:
        raise driver.error
    return {ask.event.id: ask for seat in state.seats.values() for ask in seat.asks}


def _change(original: ForkSource, ask: Ask, raw: object, decision: str) -> Submission | None:
    """None if it is what was applied before."""
    assert ask.answer
    try:
        new = answers.chosen(ask, raw, "recorded")  # As recordings do, it names true seats.
    except Rejected as rejection:
        name = ask.event.name
        raise Refused(f"That is no valid answer to {decision} ({name}). {rejection}") from None
    assert isinstance(new.event, Answered)
    if decode(new.event.applied, new.texts) == decode(ask.answer.applied, original.texts):
        return None
    return answers.forked(new, ask.answer.hold)


def _unfinished(parent: Session, decision: str, stand_in: str, new: Submission) -> Session | None:
    """The latest fork with this very change that has not ended."""
    for fork in parent.offshoots.filter(forked_at=decision, ended=None).order_by("-created"):
        begun = ForkSource(fork.societies.get())
        same = any(dump(stored.event) == dump(new.event) for stored in begun.entries)
        same = same and new.texts.items() <= begun.texts.items()
        if same and lifecycle.design_of(fork.pk).stand_in == stand_in:
            return fork
    return None


def _needs_a_person(ask: Ask) -> bool:
    return ask.seated.occupant.kind == "person" and not ask.event.aside


def _with_stand_in(design: Design, plan: Plan, name: str) -> Design:
    if design.stand_in not in ("", name):
        raise Refused(
            f"{design.stand_in!r} stands in for this fork's people, and so for its forks. "
            "For another stand-in, fork the first session."
        )
    agent = design.study.agents.get(name) or _new_agent(design, plan, name)
    if isinstance(agent, RecordedAgent):
        raise Refused(f"{name!r} is a recording, which cannot answer what it was never asked.")
    if isinstance(agent, ModelAgent) and agent.personas:
        raise Refused(f"{name!r} has personas, which only players get. Name another stand-in.")
    if isinstance(agent, ModelAgent) and name not in design.models:
        agent = agent.model_copy(update={"quiz": False})  # A quiz would change the script.
    study = design.study.model_copy(update={"agents": {**design.study.agents, name: agent}})
    fields: dict[str, Any] = {field: getattr(design, field) for field in Design.model_fields}
    fields |= {"study": study, "stand_in": name}
    # Not a copy, which would keep its cached list of models.
    return Design.model_construct(None, **fields)


def _new_agent(design: Design, plan: Plan, name: str) -> Agent:
    bots = {"random"}.union(*(part.game.bots for part in plan.parts))
    if name in bots:
        return BotAgent(bot=name)
    if ":" in name:
        try:
            return ModelAgent(model=name)
        except ValidationError as error:
            raise Refused(f"{name!r} cannot stand in. {error.errors()[0]['msg']}") from None
    known = ", ".join(sorted(bots | set(design.study.agents)))
    raise Refused(f"There is no agent {name!r}. Name a model as provider:name, or one of: {known}.")
