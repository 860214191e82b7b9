"""How a study's bots, recordings and planning agents come to an answer."""

import inspect
from collections.abc import Sequence
from dataclasses import replace
from random import Random
from typing import Any

from torbel.engine import answers
from torbel.engine.answers import Submission
from torbel.engine.driver import Driver
from torbel.engine.errors import MISTAKES, GameError
from torbel.engine.game import Bot, Game
from torbel.engine.own_code import load_function
from torbel.engine.society import Plan
from torbel.engine.state import Ask, SeatState
from torbel.engine.time_limit import limited
from torbel.engine.view import ask_view
from torbel.studies.design import Design
from torbel.studies.schema import BotAgent, ModelAgent


def scripted(
    design: Design, plan: Plan, society: int, seat: SeatState, ask: Ask, driver: Driver
) -> Submission:
    """The answer of a bot or a recording. Raises `GameError` if it has none."""
    name = seat.answerer.agent
    agent = design.study.agents[name]
    if not isinstance(agent, BotAgent):
        return design.recordings[name].answer(society, ask, seat.asks)
    game = plan.game_of(ask)
    bot = _own_bot(design, game, agent.bot) if ":" in agent.bot else game.bot(agent.bot)
    if agent.rollouts:
        bot = game.planning(bot, agent.rollouts.candidates, agent.rollouts.playouts)
    return answers.by_bot(ask, bot, plan.seed, game.aids_for(agent.bot, ask, driver))


def _own_bot(design: Design, game: Game[Any], reference: str) -> Bot:
    name = reference.rpartition(":")[2]
    policy = load_function(reference, design.files.__getitem__)
    try:
        inspect.signature(policy).bind("ask", "random")
    except TypeError:
        raise GameError(f"A bot takes two parameters. Write def {name}(ask, random).") from None
    return replace(game, bots={name: policy}).bot(name)


def draws(plan: Plan, agent: ModelAgent, ask: Ask) -> int:
    plans = ask.event.name in plan.game_of(ask).planners
    return agent.rollouts.candidates if agent.rollouts and plans else 1


def best_of(plan: Plan, agent: ModelAgent, ask: Ask, candidates: Sequence[object]) -> object:
    if agent.rollouts is None or len(candidates) == 1:
        return candidates[0]
    planner = plan.game_of(ask).planners[ask.event.name]
    random = Random(f"{plan.seed}/rollouts/{ask.event.id}")
    try:
        return limited(planner, ask_view(ask), candidates, agent.rollouts.playouts, random)
    except MISTAKES as error:
        raise GameError.caused_by(error) from error
