"""What both games measure: returns, and what players learned."""

from collections.abc import Iterator, Sequence
from operator import itemgetter

from torbel.engine.findings import Finding, Outcome
from torbel_experiments.commons.findings.teams import (
    BY_TRIAL,
    OURS,
    Team,
    by_agent,
    of_players,
    of_teams,
    rates,
    total,
)


def returns(teams: Sequence[Team]) -> Iterator[Finding]:
    note = "What all players earned in a trial."
    yield of_teams("Team points", teams, lambda team: total(team, "points"), note)
    points = of_players("Points", teams, itemgetter("points"), "What one player earned in a trial.")
    yield points
    yield from by_agent(points)
    note = f"0 if all earned the same, and 0.8 if one of five earned everything. {OURS}"
    yield of_teams("Gini of points", teams, gini, note)
    note = "The share of a trial's apples that its top eater ate: 20% if five ate alike."
    yield of_teams("Top eater's share", teams, lambda team: top_share(team, "apples"), note, True)


def learning(teams: Sequence[Team]) -> Iterator[Finding]:
    note = f"The share of the rule that a player had right in the quiz after a trial. {OURS}"
    quiz = of_players("Rule known, by quiz", teams, itemgetter("quiz"), note, True)
    yield quiz
    yield from by_agent(quiz)
    note = (
        "The share of the three recipes that a player had seen work, or of the payoffs that they "
        f"had tasted, by the end of a trial. {OURS}"
    )
    yield of_players("Rule seen, by evidence", teams, itemgetter("discovery"), note, True)
    note = "The share of actions or goals asked for that had no valid answer in time."
    yield Outcome("Invalid replies", rates(teams, "invalid", "asks"), note, True, BY_TRIAL)


def gini(team: Team) -> float | None:
    points = [float(row["points"]) for row in team]
    gaps = sum(abs(one - other) for one in points for other in points)
    return gaps / (2 * len(points) * sum(points)) if any(points) else None


def top_share(team: Team, column: str) -> float | None:
    whole = total(team, column)
    return max(row[column] for row in team) / whole if whole else None
