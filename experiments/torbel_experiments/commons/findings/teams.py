"""The rows of each trial, gathered, and outcomes made of them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean
from typing import Any

from torbel.engine.findings import (
    Finding,
    Listing,
    Number,
    Observation,
    Outcome,
    Row,
    observed,
    society_of,
)

# The players of one world in one trial.
Team = list[Row]

BY_TRIAL = ("trial",)
OURS = "This definition is ours: we could not confirm the paper's."


def teams_in(rows: Iterable[Row]) -> list[Team]:
    teams: dict[tuple[Any, ...], Team] = defaultdict(list)
    met: Counter[tuple[Any, ...]] = Counter()
    for row in rows:
        trial = *society_of(row), row["generation"], row["trial"]
        # Each subsociety has a world of its own, with the same letters.
        met[trial, row["letter"]] += 1
        # With no round, a trial is nobody's if a substitute played any of the game.
        teams[trial, met[trial, row["letter"]]].append({**row, "round": None})
    return list(teams.values())


def total(team: Team, column: str) -> float:
    return float(sum(row[column] for row in team))


def of_teams(
    name: str,
    teams: Sequence[Team],
    value: Callable[[Team], Number | None],
    note: str,
    share: bool = False,
) -> Outcome:
    seen = [Observation(team[0], number) for team in teams if (number := value(team)) is not None]
    return Outcome(name, seen, note, share, BY_TRIAL)


def of_players(
    name: str,
    teams: Sequence[Team],
    value: Callable[[Row], Number | None],
    note: str,
    share: bool = False,
) -> Outcome:
    """Less any trial in which a person was absent, and their figure went on without them."""
    rows = (row for team in teams for row in team)
    seen = observed(
        (row for row in rows if not (row["agent"] == "human" and row["invalid"])), value
    )
    return Outcome(name, seen, note, share, BY_TRIAL)


def rates(teams: Sequence[Team], part: str, whole: str) -> list[Observation]:
    """Weighted, so that a society's mean is its total of `part` over its total of `whole`."""
    return [
        Observation(row, row[part] / row[whole], row["player"], row[whole])
        for team in teams
        for row in team
        if row[whole]
    ]


def by_agent(outcome: Outcome) -> list[Finding]:
    """None or one table, with a column for each trial."""
    cells: dict[tuple[str, str], dict[int, dict[Any, list[float]]]] = {}
    for seen in outcome.observations:
        row = seen.row
        agent = row["agent"] + " (oracle)" * row["oracle"]
        trials = cells.setdefault((row["treatment"], agent), {})
        societies = trials.setdefault(row["trial"], defaultdict(list))
        societies[society_of(row)].append(float(seen.value))

    def mean(societies: dict[Any, list[float]] | None) -> str | float | None:
        if not societies:
            return None
        value = fmean(map(fmean, societies.values()))
        return f"{value:.1%}" if outcome.share else value

    numbers = sorted({number for trials in cells.values() for number in trials})
    rows = [
        (agent, treatment, *(mean(trials.get(number)) for number in numbers))
        for (treatment, agent), trials in sorted(cells.items())
    ]
    columns = ("Agent", "Treatment", *(f"Trial {number}" for number in numbers))
    note = "The mean over societies, by who held the seat, even if a substitute played it."
    return [Listing(f"{outcome.name}, by agent and trial", columns, rows, note)] if rows else []
