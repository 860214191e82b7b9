"""Results from elsewhere, drawn beside a study's: those that a game ships, and a researcher's."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal, InvalidOperation
from pathlib import Path
from statistics import fmean
from typing import Any

from pydantic import BaseModel, ConfigDict, PositiveInt, TypeAdapter

from torbel.analysis.reports.dataset import Dataset, Part
from torbel.engine import GameSettings
from torbel.engine.csv_files import read_table
from torbel.engine.findings import PUBLISHED, Baseline, Finding, Outcome
from torbel.engine.text_files import UnreadableFile, parse_toml
from torbel.studies.games import find_game, registered

YOURS = "Your baseline"
Settings = Mapping[str, Any]


class Result(BaseModel):
    """One group of people's means, by the names of a game's outcomes."""

    model_config = ConfigDict(extra="forbid")

    name: str
    label: str
    kind: str = PUBLISHED
    # Empty if it goes with any game that has such outcomes.
    game: str = ""
    credit: str = ""
    population: str = ""
    protocol: str = ""
    # The settings without which it is not comparable, and the others that it was played with.
    needs: dict[str, Any] = {}
    settings: dict[str, Any] = {}
    means: dict[str, float] = {}
    # By outcome and then by a column such as `round`, the mean at each step from 1.
    curves: dict[str, dict[str, list[float]]] = {}
    # By outcome, each value and how often it came up. These give the outcome's mean too.
    counts: dict[str, list[tuple[float, PositiveInt]]] = {}
    # The most of those observations that are independent, such as the number of people.
    units: PositiveInt | None = None

    def model_post_init(self, _: object) -> None:
        self.means = {
            o: fmean(*zip(*each, strict=True)) for o, each in self.counts.items()
        } | self.means

    def fits(self, settings: Settings) -> bool:
        changing = {key for change in settings["schedule"] for key in change["set"]}
        return changing.isdisjoint(self.needs) and not any(_unlike(self.needs, settings))

    def beside(self, outcome: str) -> Baseline:
        curves = {c: dict(enumerate(each, 1)) for c, each in self.curves.get(outcome, {}).items()}
        return Baseline(self.name, self.label, self.means[outcome], "", curves, self.kind)


def shipped(game: str) -> list[Result]:
    """From the `baselines.toml` beside an installed game."""
    if game not in registered():
        return []
    file = find_game(game, Path()).source.with_name("baselines.toml")
    tables = parse_toml(file.read_text(encoding="utf-8")) if file.is_file() else {}
    return TypeAdapter(list[Result]).validate_python(tables.get(game, []))


def from_csv(label: str, data: bytes) -> Result:
    """Each row has an `outcome` and a `value`. Rows of the same outcome are averaged."""
    values: dict[str, list[float]] = {}
    for row in read_table(data, ("outcome", "value")):
        if not (outcome := " ".join(row.text("outcome").split())):
            raise row.error("outcome", "Name it as the report does.")
        text = row.text("value")
        number = replace(row, cells={"value": text.removesuffix("%")}).number("value")
        values.setdefault(outcome, []).append(float(number) / (100 if text.endswith("%") else 1))
    means = {name: sum(each) / len(each) for name, each in values.items()}
    return Result(name=label, label=label, kind=YOURS, means=means)


def with_results(
    dataset: Dataset, part: Part, findings: Sequence[Finding], results: Sequence[Result]
) -> list[Finding]:
    """The findings with each result that is comparable, and a note on how it came about."""
    cells = {
        treatment: cell[part.number - 1].settings
        for design in dataset.designs.values()
        for treatment, cell in design.cells.items()
        if len(cell) >= part.number and cell[part.number - 1].game == part.game
    }
    found = list(findings)
    for result in (each for each in results if each.game in ("", part.game)):
        fitting = {t: own for t, own in cells.items() if result.fits(own)}
        places = [
            n for n, f in enumerate(found) if isinstance(f, Outcome) and f.name in result.means
        ]
        if not (fitting and places):
            continue
        for place in places:
            outcome = found[place]
            assert isinstance(outcome, Outcome)
            if outcome.share and not result.game and result.means[outcome.name] > 1:
                problem = f"In the baseline {result.label}, “{outcome.name}” is a share."
                raise UnreadableFile(f"{problem} Write it as 0.45 or 45%.")
            found[place] = replace(
                outcome, baselines=[*outcome.baselines, result.beside(outcome.name)]
            )
        found.append(note_on(result, fitting, for_all=len(fitting) == len(cells)))
    return found


def note_on(result: Result, fitting: Mapping[str, Settings], for_all: bool) -> str:
    sentences = [f"{result.kind}, {result.label}.", result.population, result.protocol]
    if not for_all:
        sentences.append(f"It is comparable only with: {', '.join(fitting)}.")
    unlike = {name: "; ".join(_unlike(result.settings, own)) for name, own in fitting.items()}
    if len(differences := set(unlike.values())) > 1:
        sentences += [f"Settings that differ in {t}: {each}." for t, each in unlike.items() if each]
    elif each := differences.pop():
        sentences.append(f"Settings that differ: {each}.")
    sentences += [result.credit, "These people were not part of this study."]
    return " ".join(filter(None, sentences))


def _unlike(theirs: Settings, ours: Settings) -> Iterator[str]:
    for key, value in theirs.items():
        # A frozen design leaves out some settings while they are off.
        if _plain(value or None) != _plain((own := ours.get(key)) or None):
            yield f"{key} is {_worded(own)} here, and was {_worded(value)} there"


def _plain(value: object) -> object:
    """A frozen design has its decimals as text."""
    try:
        return Decimal(str(value))
    except InvalidOperation:
        return value


def _worded(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return "not set" if value is None else str(value)


def own_settings(settings: Settings) -> dict[str, Any]:
    """Without those that every game has."""
    return {key: value for key, value in settings.items() if key not in GameSettings.model_fields}
