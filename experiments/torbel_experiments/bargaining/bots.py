"""Scripted bargainers. Each one's first line is the strategy that it writes."""

from collections.abc import Mapping
from random import Random
from typing import Any

from torbel.engine import AskView, Bot
from torbel.engine.language import ENGLISH
from torbel_experiments.bargaining.phrases import agrees, read_demand, say_demand, spoken
from torbel_experiments.bargaining.splits import by_kind, counts_in
from torbel_experiments.bargaining.styles import FAIR, HARDLINER, PUSHOVER, Style
from torbel_experiments.bargaining.talk import Move, Talk

ME, PARTNER = 0, 1
_NOTHING = (0, 0, 0)


def fair(ask: AskView, random: Random) -> object:
    """I open high and concede step by step, down to half of what the pool is worth to me."""
    return _answer(FAIR, ask, random)


def hardliner(ask: AskView, random: Random) -> object:
    """I demand nearly everything I value, repeat it, and walk away rather than concede."""
    return _answer(HARDLINER, ask, random)


def pushover(ask: AskView, random: Random) -> object:
    """I ask for about half, and accept whatever I am offered."""
    return _answer(PUSHOVER, ask, random)


def talk_so_far(facts: Mapping[str, Any], language: str = ENGLISH) -> Talk:
    """The talk from the asked player's side, with the splits that its words name filled in."""
    talk = Talk(counts_in(facts["pool"]), facts["max_turns"], facts["no_deal_after"])
    for seen in facts["moves"]:
        take = counts_in(seen["take"]) if seen["take"] else None
        side = ME if seen["yours"] else PARTNER
        talk.add(understood(talk, Move(side, seen["action"], take, seen["message"]), language))
    return talk


def understood(talk: Talk, move: Move, language: str = ENGLISH) -> Move:
    if move.take or move.action not in ("say", "end"):
        return move
    if agrees(move.words, language):
        return move._replace(take=talk.offered(move.side))
    return move._replace(take=read_demand(talk.pool, move.words, language))


def _answer(style: Style, ask: AskView, random: Random) -> object:
    talk = talk_so_far(ask.facts, ask.language)
    if ask.name == "reading":
        last = talk.moves[-1]
        action = "accept" if last.action == "accept" else "offer" if last.take else "neither"
        return {"action": action, **by_kind(last.take or _NOTHING)}
    values = counts_in(ask.facts["values"])
    if ask.name == "selection":
        return by_kind(style.select(talk, ME, values))
    move = style.move(talk, ME, values, random)
    answer = {"message": _words(talk, move, ask.language), "action": _action(move, ask.facts)}
    return {**answer, **by_kind(move.take or _NOTHING)} if ask.facts["offers"] else answer


def _action(move: Move, facts: Mapping[str, Any]) -> str:
    if not facts["offers"]:
        return {"offer": "say", "accept": "end"}.get(move.action, move.action)
    if not move.take:
        return move.action
    # A split that the partner put only in words cannot be accepted, but it can be offered back.
    return "accept" if by_kind(move.take) == facts["offered"] else "offer"


def _words(talk: Talk, move: Move, language: str) -> str:
    if not move.take:
        return spoken(language, "We are too far apart. No deal.")
    demand = say_demand(talk.pool, move.take, language)
    if move.action == "accept":
        return spoken(language, "Deal. {demand}", demand=demand)
    last = talk.moves[-1] if talk.moves else None
    unread = last and last.side == PARTNER and last.words and not last.take
    asking = "{demand} How many of each do you want?"
    return spoken(language, asking, demand=demand) if unread else demand


BOTS: dict[str, Bot] = {bot.__name__: bot for bot in (fair, hardliner, pushover)}
