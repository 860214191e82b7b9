"""Before play: whether a design's models would run as described, and whether they answer."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from decimal import Decimal

from torbel.studies.design import Design
from torbel_agents import player
from torbel_agents.budget import NOTHING, Budget, OverBudget
from torbel_agents.calls import Call
from torbel_agents.keys import Credit, UnusableKey
from torbel_agents.player import ModelUnavailable
from torbel_agents.spec import ModelSpec


def vet_models(design: Design, cap: Decimal | None) -> None:
    """Needs no key, and makes no call. Raises `ModelUnavailable`."""
    for agent, spec in design.models.items():
        with _blaming(agent):
            asyncio.run(player.vet(spec, capped=cap is not None))


def check_models(
    design: Design,
    cap: Decimal | None,
    spent: Decimal = NOTHING,
    unsure: Decimal = NOTHING,
    credit_for: Callable[[ModelSpec], Credit] = lambda spec: Credit(),
) -> list[tuple[str, Call]]:
    """One small call to each model, with the agent that it was made for."""
    vet_models(design, cap)
    calls, budget = [], Budget(cap, spent, unsure)

    async def check(agent: str, credit: Credit) -> None:
        async def keep(call: Call) -> None:
            budget.settle(call)
            calls.append((agent, call))

        try:
            await player.check(design.models[agent], keep, budget.permit, design.media, credit)
        except OverBudget as error:
            # A run just pauses at its first call. People must not be seated for that.
            if design.study.has_people:
                raise ModelUnavailable(f"{error} Raise max_cost, or lower max_tokens.") from None

    for agent in _one_for_each_model(design):
        with _blaming(agent):
            asyncio.run(check(agent, credit_for(design.models[agent])))
    return calls


def _one_for_each_model(design: Design) -> list[str]:
    """A provider that takes the highest temperature and `max_tokens` will take the others."""
    alike = defaultdict(list)
    for agent, spec in design.models.items():
        model: tuple[object, ...] = (
            spec.model,
            spec.base_url,
            spec.api_key_env,
            spec.thinking,
            spec.output,
        )
        model += spec.sees, repr(spec.extra), spec.logprobs
        alike[model].append((spec.temperature or 0, spec.max_tokens, agent))
    return [max(agents, key=lambda each: each[:2])[2] for agents in alike.values()]


@contextmanager
def _blaming(agent: str) -> Iterator[None]:
    try:
        yield
    except (ModelUnavailable, UnusableKey) as error:
        raise ModelUnavailable(f"The agent {agent!r} cannot play. {error}") from None
