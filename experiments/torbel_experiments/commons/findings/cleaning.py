"""Cleanup: how much was cleaned, and on whom it fell."""

from collections.abc import Iterator, Sequence
from statistics import fmean, median

from torbel.engine.findings import Finding, Observation, Outcome, Row
from torbel_experiments.commons.findings.players import top_share
from torbel_experiments.commons.findings.teams import OURS, Team, by_agent, of_teams, total


def findings(teams: Sequence[Team]) -> Iterator[Finding]:
    note = "The share of trials in which nobody ate an apple."
    yield of_teams("Trials without apples", teams, lambda t: not total(t, "apples"), note, True)
    note = "Cells of waste that the team cleared or lightened in a trial."
    yield of_teams("Cleaning", teams, lambda team: sum(map(cleaned, team)), note)
    shares = Outcome(
        "Cleaning share",
        [Observation(row, share, row["player"]) for team in teams for row, share in _shares(team)],
        "A player's part of the team's cleaning, in trials that had any. Shares add up to one, so "
        "compare players, not treatments.",
        share=True,
    )
    yield shares
    yield from by_agent(shares)
    note = "The share of the cleared cells that the top cleaner cleared: 20% if five did alike."
    yield of_teams("Top cleaner's share", teams, lambda t: top_share(t, "clears"), note, True)
    note = f"One over the sum of the squared cleaning shares: 1 if one player did it all. {OURS}"
    yield of_teams("Effective cleaners", teams, _effective_cleaners, note)
    note = (
        "How often the player who cleared most ate no more than the median player, in trials with "
        "clears and apples. Those who tie share the trial."
    )
    yield of_teams("Top cleaner ate little", teams, _went_short, note, True)


def cleaned(row: Row) -> int:
    return int(row["clears"] + row["lightened"])


def _shares(team: Team) -> list[tuple[Row, float]]:
    whole = sum(map(cleaned, team))
    return [(row, cleaned(row) / whole) for row in team] if whole else []


def _effective_cleaners(team: Team) -> float | None:
    squares = sum(share**2 for _, share in _shares(team))
    return 1 / squares if squares else None


def _went_short(team: Team) -> float | None:
    most, usual = max(row["clears"] for row in team), median(row["apples"] for row in team)
    if not (most and total(team, "apples")):
        return None
    return fmean(row["apples"] <= usual for row in team if row["clears"] == most)
