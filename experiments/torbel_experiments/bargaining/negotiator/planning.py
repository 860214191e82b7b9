"""Drawing turns, and rollouts to choose among them, for many talks at once."""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

import torch
from torch import Tensor

from torbel_experiments.bargaining.negotiator.model import (
    CHOICE,
    NO_DEAL,
    Model,
    goal,
    own_words,
    padded,
)
from torbel_experiments.bargaining.negotiator.selfplay import (
    Readers,
    Rules,
    likeliest,
    luck_of,
    play,
    speak,
    walks_away,
)
from torbel_experiments.bargaining.negotiator.words import SELECTION, THEM, YOU, flipped
from torbel_experiments.bargaining.scenarios import possible_partners
from torbel_experiments.bargaining.splits import Counts, Values, rest, worth

_CHUNK = 128


class Situation(NamedTuple):
    """All that a side knows when it is to move. The partner's values are not in it."""

    pool: Counts
    values: Values
    tokens: tuple[int, ...] = ()
    turns: int = 0
    may_end: bool = False


class Step(NamedTuple):
    """What a move adds to the talk. It ends the talk if its last token is <selection>."""

    tokens: tuple[int, ...]
    walks: bool = False


def _readers(model: Model, situations: Sequence[Situation]) -> Readers:
    start = Readers.start(model, [goal(each.pool, each.values) for each in situations])
    return start.read([each.tokens for each in situations])


def entries(model: Model, situations: Sequence[Situation]) -> list[Counts]:
    """What each side takes, after a talk that has ended."""
    return likeliest(_readers(model, situations).choice())


def _by_length(talks: Sequence[Sequence[int]]) -> list[list[int]]:
    order = sorted(range(len(talks)), key=lambda row: len(talks[row]))
    return [order[start : start + _CHUNK] for start in range(0, len(order), _CHUNK)]


def draw(
    model: Model, situations: Sequence[Situation], count: int, rules: Rules, random: Random
) -> list[list[Step]]:
    """`count` moves for each situation."""
    readers = _readers(model, situations)
    ended = readers.step(torch.full((len(readers),), YOU))
    ended = ended.step(torch.full((len(readers),), SELECTION))
    walks = walks_away(ended.choice(), torch.tensor([each.turns for each in situations]), rules)
    rows = torch.arange(len(situations)).repeat_interleave(count)
    may_end = torch.tensor([each.may_end for each in situations])
    turns = speak(readers[rows], may_end[rows], luck_of(random))
    steps = [
        Step(tuple(turn), walking and turn[-1] == SELECTION)
        for turn, walking in zip(turns, walks[rows].tolist(), strict=True)
    ]
    return [steps[start : start + count] for start in range(0, len(steps), count)]


def partners(
    model: Model, situations: Sequence[Situation], count: int, random: Random
) -> list[list[Values]]:
    """Values for the partner, drawn from the valid ones by how likely they make its words."""
    possible = [possible_partners(each.pool, each.values) for each in situations]
    pairs = [(each, v) for each, values in zip(situations, possible, strict=True) for v in values]
    goals = torch.tensor([goal(each.pool, values) for each, values in pairs])
    talks = [[*flipped(each.tokens), THEM] for each, _ in pairs]
    fits = torch.empty(len(pairs))
    for rows in _by_length(talks):
        tokens, lengths = padded([talks[row] for row in rows], multiple=8)
        words = model.next_word(model.read(goals[rows], tokens)[0]).log_softmax(2)
        likely = words.gather(2, tokens.roll(-1, 1)[..., None])[..., 0]
        fits[rows] = (likely * own_words(tokens, lengths)).sum(1)
    shares = (each.softmax(0).tolist() for each in torch.split(fits, list(map(len, possible))))
    return [random.choices(v, share, k=count) for v, share in zip(possible, shares, strict=True)]


def expected(
    model: Model,
    situations: Sequence[Situation],
    steps: Sequence[Sequence[Step]],
    playouts: int,
    rules: Rules,
    random: Random,
) -> list[list[float]]:
    """The mean score after each step, if the model plays on against its model of a partner."""
    pairs = list(dict.fromkeys((row, step) for row, each in enumerate(steps) for step in each))
    partner = model.partner or model
    # Every step meets the same partners, so that few playouts suffice.
    drawn = zip(situations, partners(partner, situations, playouts, random), strict=True)
    imagined = [
        Situation(each.pool, values, tuple(flipped(each.tokens)))
        for each, several in drawn
        for values in several
    ]
    rows = torch.tensor([row for row, _ in pairs])
    mine = _readers(model, situations)[rows].read([step.tokens for _, step in pairs])
    mine = mine[torch.arange(len(pairs)).repeat_interleave(playouts)]
    theirs = _readers(partner, imagined)
    theirs = theirs[(rows[:, None] * playouts + torch.arange(playouts)).flatten()]
    tried = [(situations[row], step) for row, step in pairs for _ in range(playouts)]
    theirs = theirs.read([flipped(step.tokens) for _, step in tried])

    own, other = mine.choice(), theirs.choice()
    walked = torch.tensor([step.walks for _, step in tried])
    if (going := torch.tensor([step.tokens[-1] != SELECTION for _, step in tried])).any():
        turns = torch.tensor([side.turns + 1 for side, _ in tried])[going]
        my_turn = torch.zeros(len(turns), dtype=torch.bool)
        played = play(mine[going], theirs[going], my_turn, turns, rules, luck_of(random))
        (own[going], other[going]), walked[going] = played.choices, played.walked
    scores = _scores([side for side, _ in tried], own, other) * ~walked
    means = dict(zip(pairs, scores.view(-1, playouts).mean(1).tolist(), strict=True))
    return [[means[row, step] for step in each] for row, each in enumerate(steps)]


def _scores(sides: Sequence[Situation], own: Tensor, other: Tensor) -> Tensor:
    """What a side's entry is worth, times the chance that the partner's fits it."""
    takes = list(zip(sides, likeliest(own), strict=True))
    fitting = torch.tensor([[CHOICE[rest(side.pool, take)]] for side, take in takes])
    chances = other[:, :NO_DEAL].softmax(1).gather(1, fitting)[:, 0]
    return chances * torch.tensor([worth(take, side.values) for side, take in takes])
