"""How a study's bots, learned policies, recordings and planning agents come to an answer."""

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
from torbel.studies.learned_play import Move, Work, needs_policy, partner_for, planning, untrained
from torbel.studies.schema import BotAgent, LearnedAgent, ModelAgent


def scripted(
    design: Design, plan: Plan, society: int, seat: SeatState, ask: Ask, driver: Driver
) -> Submission:
    """The answer of a bot, a learned policy or a recording. Raises `GameError` if it has none.
    A log in play takes a `learned_move` first, since that would hold up its thread."""
    name = seat.answerer.agent
    agent = design.study.agents[name]
    if design.policies and (move := learned_move(design, plan, name, ask, driver)):
        return move.at_once()
    if isinstance(agent, LearnedAgent):
        return untrained(ask, driver.aids.get(ask.event.id))
    if not isinstance(agent, BotAgent):
        return design.recordings[name].answer(society, ask, seat.asks)
    game = plan.game_of(ask)
    bot = _bot(design, game, agent.bot)
    if agent.rollouts and not agent.rollouts.partner:
        bot = game.planning(bot, agent.rollouts.candidates, agent.rollouts.playouts)
    return answers.by_bot(ask, bot, plan.seed, game.aids_for(agent.bot, ask, driver))


def learned_move(design: Design, plan: Plan, name: str, ask: Ask, driver: Driver) -> Move | None:
    """None if that agent's answer needs no learned policy, or is a language model's."""
    agent, game = design.study.agents[name], plan.game_of(ask)
    if isinstance(agent, ModelAgent) or not needs_policy(design, plan, agent, ask):
        return None
    if isinstance(agent, BotAgent):
        aids, bot = game.aids_for(agent.bot, ask, driver), _bot(design, game, agent.bot)
        return Move(design, plan, name, ask, aids, bot)
    # A policy is never an oracle.
    return Move(design, plan, name, ask, game.aids_for("", ask, driver), None)


def _bot(design: Design, game: Game[Any], reference: str) -> Bot:
    if ":" not in reference:
        return game.bot(reference)
    name = reference.rpartition(":")[2]
    policy = load_function(reference, design.files.__getitem__)
    try:
        inspect.signature(policy).bind("ask", "random")
    except TypeError:
        raise GameError(f"A bot takes two parameters. Write def {name}(ask, random).") from None
    return replace(game, bots={name: policy}).bot(name)


def draws(design: Design, plan: Plan, agent: ModelAgent, ask: Ask) -> int:
    if agent.rollouts is None:
        return 1
    if agent.rollouts.partner:
        return agent.rollouts.candidates if partner_for(design, plan, agent, ask) else 1
    return agent.rollouts.candidates if ask.event.name in plan.game_of(ask).planners else 1


def against_partner(
    design: Design, plan: Plan, agent: ModelAgent, ask: Ask, candidates: Sequence[object]
) -> Work | None:
    """Picks among a model's candidates, where a learned partner plays them out."""
    partner = partner_for(design, plan, agent, ask)
    if not (partner and agent.rollouts and len(candidates) > 1):
        return None
    return planning(design, partner, ask, candidates, agent.rollouts, _random(plan, ask))


def _random(plan: Plan, ask: Ask) -> Random:
    return Random(f"{plan.seed}/rollouts/{ask.event.id}")


def best_of(plan: Plan, agent: ModelAgent, ask: Ask, candidates: Sequence[object]) -> object:
    if agent.rollouts is None or len(candidates) == 1:
        return candidates[0]
    planner = plan.game_of(ask).planners[ask.event.name]
    random = _random(plan, ask)
    try:
        return limited(planner, ask_view(ask), candidates, agent.rollouts.playouts, random)
    except MISTAKES as error:
        raise GameError.caused_by(error) from error
