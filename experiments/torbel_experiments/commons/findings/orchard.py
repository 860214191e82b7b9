"""Harvest: how long the orchard lasted, and how well it was used."""

from collections.abc import Iterator, Sequence
from operator import itemgetter

from torbel.engine.findings import Finding, Observation, Outcome
from torbel_experiments.commons.findings.teams import (
    BY_TRIAL,
    Team,
    of_players,
    of_teams,
    rates,
    total,
)
from torbel_experiments.commons.worlds.harvest_map import SHAPES

_FIRST_CROP = sum(len(turns[0]) for turns in SHAPES)


def findings(teams: Sequence[Team]) -> Iterator[Finding]:
    yield from _normalised(teams)
    note = "The step at which the last apple was gone, or else all the steps of the trial."
    yield of_teams("Orchard lifetime", teams, lambda team: team[0]["lifetime"], note)
    note = f"Apples eaten in a trial beyond the {_FIRST_CROP} that hang at its start."
    yield of_teams("Regrown apples eaten", teams, _regrown, note)
    note = "The share of apples that were eaten at their best-paying stage."
    seen = rates(teams, "best_stage", "apples")
    yield Outcome("Eaten at the best stage", seen, note, True, BY_TRIAL)
    yield of_players("Zaps", teams, itemgetter("zaps"), "A player's hits on others in a trial.")


def _normalised(teams: Sequence[Team]) -> Iterator[Finding]:
    """Weighted by the gap, so that a society's mean is the score of its totals."""
    seen = []
    for team in teams:
        greedy, oracle = team[0]["greedy_team"], team[0]["oracle_team"]
        if greedy is not None and oracle is not None and (gap := float(oracle - greedy)) > 0:
            score = (total(team, "points") - float(greedy)) / gap
            seen.append(Observation(team[0], score, weight=gap))
    note = (
        "0 is a team of greedy bots and 1 a team of our oracles, in the same world, mode and "
        "trials. The paper takes the best of several oracles, so its scores can be lower."
    )
    yield Outcome("Normalised score", seen, note, over=BY_TRIAL)
    if missing := len(teams) - len(seen):
        yield (
            f"The normalised score leaves out {missing:,} of {len(teams):,} {teams[0][0]['mode']}-"
            "mode trials: they have no references, or were too short for oracles to beat greed."
        )


def _regrown(team: Team) -> float:
    return max(0, total(team, "apples") - _FIRST_CROP)
