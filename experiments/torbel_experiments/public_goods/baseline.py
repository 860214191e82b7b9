"""Our measures over the data of Herrmann, Thöni and Gächter 2008 (doi 10.5061/dryad.87301)."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from torbel.engine import findings
from torbel.engine.csv_files import Row, read_table
from torbel.engine.text_files import UnreadableFile
from torbel_experiments.public_goods import measures
from torbel_experiments.public_goods.settings import Settings

_COLUMNS = (
    "subjectid", "p", "city", "period", "senderscontribution", "otherscontribution", "punishment",
)  # fmt: skip
_PUNISHMENT, _NO_PUNISHMENT = "P-experiment", "N-experiment"
_DESIGN = Settings()


@dataclass(frozen=True)
class Period:
    """One subject's round, as rows of the game's own tables."""

    city: str
    condition: str
    subject: int
    contribution: findings.Row
    punishments: list[findings.Row]


def herrmann2008(data: bytes) -> dict[str, Any]:
    """The headline figures are those of the punishment condition, if the file has it."""
    periods = _periods(read_table(data, _COLUMNS))
    headline = [period for period in periods if period.condition == _PUNISHMENT] or periods
    pools: dict[tuple[str, str], list[Period]] = defaultdict(list)
    for period in periods:
        pools[period.city, period.condition].append(period)
    return {
        "condition": headline[0].condition,
        **_measured(headline),
        "by_city": [
            {"city": city, "condition": condition, **_measured(pools[city, condition])}
            for city, condition in sorted(pools)
        ],
        "by_round": [
            {"city": city, "condition": condition, "round": round, "mean_contribution": mean}
            for city, condition in sorted(pools)
            for round, mean in measures.mean_contribution_by_round(
                period.contribution for period in pools[city, condition]
            ).items()
        ],
    }


def _measured(periods: Sequence[Period]) -> dict[str, Any]:
    contributions = [period.contribution for period in periods]
    return {
        "subjects": len({(period.city, period.subject) for period in periods}),
        "mean_contribution": measures.mean_contribution(contributions),
        "free_rider_share": measures.free_rider_share(contributions),
        "antisocial_share": measures.antisocial_share(
            row for period in periods for row in period.punishments
        ),
    }


def _periods(rows: Sequence[Row]) -> list[Period]:
    cities: dict[str, str] = {}
    together: dict[tuple[str, str, int, int], list[Row]] = defaultdict(list)
    for row in rows:
        if not row.text("city"):
            raise row.error("city", "Name the city in every row.")
        city = cities.setdefault(row.text("city").casefold(), row.text("city"))
        together[city, _condition(row), row.integer("subjectid"), row.integer("period")].append(row)
    return [_period(*key, rows) for key, rows in together.items()]


def _period(city: str, condition: str, subject: int, number: int, rows: Sequence[Row]) -> Period:
    if len(rows) != (others := _DESIGN.group_size - 1):
        raise UnreadableFile(
            f"Line {rows[-1].line}: subject {subject} of {city!r} needs {others} rows in period "
            f"{number}, one for each other member of the group, but has {len(rows)}."
        )
    own = _up_to(rows[0], "senderscontribution", _DESIGN.endowment)
    for row in rows:
        if row.integer("senderscontribution") != own:
            raise row.error(
                "senderscontribution", f"Line {rows[0].line} has {own} for this subject and period."
            )
    punishments: list[findings.Row] = [
        {
            "giver_contribution": own,
            "target_contribution": _up_to(row, "otherscontribution", _DESIGN.endowment),
            "points": _up_to(row, "punishment", _DESIGN.max_points),
        }
        for row in rows
        if condition == _PUNISHMENT
    ]
    return Period(city, condition, subject, {"round": number, "contribution": own}, punishments)


def _condition(row: Row) -> str:
    for condition in (_PUNISHMENT, _NO_PUNISHMENT):
        if row.text("p").casefold() == condition.casefold():
            return condition
    raise row.error("p", f"It must be {_PUNISHMENT} or {_NO_PUNISHMENT}.")


def _up_to(row: Row, column: str, most: int) -> int:
    if not 0 <= (number := row.integer(column)) <= most:
        raise row.error(column, f"It must be from 0 to {most}.")
    return number
