"""REINFORCE against a fixed partner."""

from collections.abc import Sequence
from random import Random
from statistics import fmean
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, kl_div

from torbel_experiments.bargaining.claims import tactics
from torbel_experiments.bargaining.negotiator.model import Model, goal, own_words
from torbel_experiments.bargaining.negotiator.selfplay import (
    TEMPERATURE,
    Played,
    Readers,
    Rules,
    likeliest,
    luck_of,
    play,
)
from torbel_experiments.bargaining.scenarios import Scenario
from torbel_experiments.bargaining.splits import rest, worth

# Each scenario is played this often, and the mean of those rewards is their baseline.
REPEATS = 4
# For each turn, so that wearing the partner down has a price.
DISCOUNT = 0.995
# Points for each nat that its words drift from the likelihood model, which steadies learning.
DRIFT = 0.02
_CHUNK = 32


class Reward(NamedTuple):
    partner_weight: float = 0
    feigning_penalty: float = 0


class Games(NamedTuple):
    played: Played
    goals: Tensor
    # Its own, and the partner's.
    scores: list[tuple[int, int]]
    deals: list[bool]
    rewards: Tensor


@torch.no_grad()
def games(
    model: Model,
    partner: Model,
    scenarios: Sequence[Scenario],
    first: Sequence[bool],
    reward: Reward,
    random: Random,
) -> Games:
    mine, theirs = (
        Readers.start(player, [goal(s.pool, s.values[side]) for s in scenarios])
        for side, player in enumerate((model, partner))
    )
    luck = luck_of(random)
    played = play(mine, theirs, torch.tensor(first), mine.rows.goals[:, 0] * 0, Rules(), luck)
    takes, others = map(likeliest, played.choices)
    scores, deals, rewards = [], [], []
    facts = zip(played.walked.tolist(), played.turns.tolist(), played.lengths.tolist(), strict=True)
    for row, (walked, turns, length) in enumerate(facts):
        pool, (values, partner_values) = scenarios[row].pool, scenarios[row].values
        deals.append(deal := not walked and takes[row] == rest(pool, others[row]))
        own, other = deal * worth(takes[row], values), deal * worth(others[row], partner_values)
        scores.append((own, other))
        rewards.append((own + reward.partner_weight * other) * DISCOUNT**turns)
        if reward.feigning_penalty and 0 in values:
            talk = model.vocabulary.decode(played.tokens[row, :length].tolist())
            said = [(is_mine, " ".join(words)) for is_mine, words in talk]
            if tactics(pool, values, said, None if walked else takes[row]).feigned:
                rewards[row] -= reward.feigning_penalty
    return Games(played, mine.rows.goals, scores, deals, torch.tensor(rewards))


def loss(
    model: Model, partner: Model, scenarios: Sequence[Scenario], reward: Reward, random: Random
) -> Tensor:
    repeated = [scenario for scenario in scenarios for _ in range(REPEATS)]
    first = [row // REPEATS % 2 == 0 for row in range(len(repeated))]
    found = games(model, partner, repeated, first, reward, random)
    played, grouped = found.played, found.rewards.view(-1, REPEATS)
    advantages = (grouped - grouped.mean(1, keepdim=True)).flatten()
    total = torch.zeros(())
    for rows in torch.split(played.lengths.argsort(stable=True), _CHUNK):
        lengths, goals = played.lengths[rows], found.goals[rows]
        tokens = played.tokens[rows, : -(-int(lengths.max()) // 8) * 8]
        # At the cap, it is the rules that end the talk.
        drawn = own_words(tokens, lengths - (played.turns[rows] >= Rules().max_turns).long())
        states, _ = model.read(goals, tokens)
        with torch.no_grad():
            before = partner.next_word(partner.read(goals, tokens)[0])[drawn]
        logits = model.next_word(states)[drawn]
        surprise = cross_entropy(
            (logits + model.unsaid) / TEMPERATURE, tokens.roll(-1, 1)[drawn], reduction="none"
        )
        drift = kl_div(
            before.log_softmax(1), logits.log_softmax(1), reduction="sum", log_target=True
        )
        total = total + (surprise * advantages[rows][drawn.nonzero()[:, 0]]).sum() + DRIFT * drift
    return total / len(repeated)


def figures(
    model: Model, partner: Model, scenarios: Sequence[Scenario], reward: Reward
) -> dict[str, float]:
    first = [row % 2 == 0 for row in range(len(scenarios))]
    found = games(model, partner, scenarios, first, reward, Random(0))
    means = {
        "reward": found.rewards.tolist(),
        "score": [own for own, _ in found.scores],
        "partner_score": [other for _, other in found.scores],
        "agreement": found.deals,
        "turns": found.played.turns.tolist(),
    }
    return {name: round(fmean(numbers), 4) for name, numbers in means.items()}
