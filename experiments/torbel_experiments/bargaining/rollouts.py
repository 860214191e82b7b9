"""Picks among candidate moves by playing each out against a stand-in for the partner."""

from collections.abc import Mapping, Sequence
from random import Random
from typing import Any

from torbel.engine import AskView
from torbel_experiments.bargaining.bots import ME, PARTNER, talk_so_far, understood
from torbel_experiments.bargaining.scenarios import possible_partners
from torbel_experiments.bargaining.splits import Values, claims_worthless, counts_in, rest, worth
from torbel_experiments.bargaining.styles import FAIR
from torbel_experiments.bargaining.talk import Move, Talk


def plan_move(ask: AskView, candidates: Sequence[Any], playouts: int, random: Random) -> object:
    """The candidate with the best mean score. Of equals, the first."""
    talk, mine = talk_so_far(ask.facts, ask.language), counts_in(ask.facts["values"])
    # Every candidate meets the same stand-ins with the same luck, so that few playouts suffice.
    partners = random.choices(_plausible_partners(talk, mine), k=playouts)
    trials = [(theirs, random.random()) for theirs in partners]
    moves = [_as_move(talk, each, ask.language)._replace(words="") for each in candidates]
    totals = {
        move: sum(_play_out(talk, move, (mine, theirs), Random(luck)) for theirs, luck in trials)
        for move in dict.fromkeys(moves)
    }
    return candidates[moves.index(max(totals, key=totals.__getitem__))]


def _plausible_partners(talk: Talk, mine: Values) -> list[Values]:
    """Of the valid values, those that best fit what the partner has asked for: the least often
    less than half, or something worthless."""
    demands = talk.demands(PARTNER)

    def misfits(values: Values) -> int:
        return sum(
            worth(take, values) < FAIR.floor or claims_worthless(take, values) for take in demands
        )

    fits = {values: misfits(values) for values in possible_partners(talk.pool, mine)}
    fewest = min(fits.values())
    return [values for values, count in fits.items() if count == fewest]


def _as_move(talk: Talk, answer: Mapping[str, Any], language: str) -> Move:
    action = answer["action"]
    if action == "accept":
        return Move(ME, action, talk.offered(ME))
    take = counts_in(answer) if action == "offer" else None
    return understood(talk, Move(ME, action, take, answer["message"]), language)


def _play_out(start: Talk, first: Move, values: tuple[Values, Values], random: Random) -> int:
    """After the first move, both sides play as the fair bot does."""
    talk = start.copy()
    last = talk.add(first)
    while not talk.ending:
        side = 1 - last.side
        last = talk.add(FAIR.move(talk, side, values[side], random))
    if last.action == "no_deal":
        return 0
    if last.action == "accept" and last.take:
        return worth(last.take if last.side == ME else rest(talk.pool, last.take), values[ME])
    own, other = (FAIR.select(talk, side, values[side]) for side in (ME, PARTNER))
    return worth(own, values[ME]) if rest(talk.pool, own) == other else 0
