"""Players who were told to favour the group, against those told to favour themselves."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from statistics import fmean

from torbel.engine.findings import Chart, Finding, Listing, Row, by_society
from torbel_experiments.commons.findings.cleaning import cleaned
from torbel_experiments.commons.findings.teams import Team, of_teams

_ROLES = {1: "Cooperators", 0: "The others"}
_COLUMNS = ("Role", "Other cooperators", "Points", "Societies")


def findings(teams: Sequence[Team]) -> Iterator[Finding]:
    if not (told := [team for team in teams if team[0]["cooperator"] is not None]):
        return
    note = "A cooperator's mean {} in a trial, less that of the others in the same society."
    name = "Cooperators' lead in points"
    yield of_teams(name, told, lambda team: _lead(team, _points), note.format("points"))
    if told[0][0]["clears"] is not None:
        name = "Cooperators' lead in cleaning"
        yield of_teams(name, told, lambda team: _lead(team, cleaned), note.format("cleaning"))
    yield _schelling(told)


def _points(row: Row) -> float:
    return float(row["points"])


def _lead(team: Team, value: Callable[[Row], float]) -> float | None:
    ours, theirs = ([value(row) for row in team if row["cooperator"] == role] for role in _ROLES)
    return fmean(ours) - fmean(theirs) if ours and theirs else None


def _schelling(teams: Sequence[Team]) -> Chart:
    groups: dict[tuple[str, int], list[Row]] = defaultdict(list)
    for team in teams:
        cooperators = sum(row["cooperator"] for row in team)
        for row in team:
            groups[_ROLES[row["cooperator"]], cooperators - row["cooperator"]].append(row)
    rows = []
    for (role, others), members in sorted(groups.items()):
        means = [fmean(map(_points, society)) for society in by_society(members)]
        rows.append((role, others, fmean(means), len(means)))
    role_of = {"field": "Role", "title": None, "scale": {"domain": list(_ROLES.values())}}
    spec = {
        "data": {"values": [dict(zip(_COLUMNS, row, strict=True)) for row in rows]},
        "encoding": {
            "x": {"field": "Other cooperators", "type": "ordinal", "axis": {"labelAngle": 0}},
            "y": {"field": "Points", "type": "quantitative"},
            "color": role_of,
        },
        "layer": [
            {"mark": "line"},
            {
                "mark": {"type": "point", "filled": True, "opacity": 1, "size": 60},
                "encoding": {"shape": role_of},
            },
        ],
    }
    note = (
        "A Schelling diagram: a player's points in a trial, by how many of the others were told "
        "to favour the group. It pools this mode's treatments. A role is what a player was told, "
        "and not what they did."
    )
    return Chart(spec, Listing("Points by role", _COLUMNS, rows, note))
