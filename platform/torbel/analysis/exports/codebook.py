"""Says what an export's tables hold, from the platform's notes and those of its games."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from torbel.analysis.exports.csv_writer import CsvTable
from torbel.analysis.exports.factors import level_notes
from torbel.analysis.exports.independence import on_independence
from torbel.analysis.exports.people import MONEY_TABLES
from torbel.analysis.exports.twins import TWINS
from torbel.analysis.exports.waves import wave_notes
from torbel.studies.codebook import (
    Codebook,
    Column,
    Described,
    Kind,
    TableNotes,
    explain,
    read_codebook,
)
from torbel.studies.design import Design
from torbel.studies.survey_items import items_in

# The rows of a table about designs, each with the sessions that it is true of.
_Sessions = dict[tuple[str, ...], set[str]]

_PLACE = ("session", "treatment", "society")
_PLACE_IN_GAME = (*_PLACE, "part", "generation", "play", "round")
_INTRODUCTION = """\
# Codebook

Everything counts from 1. A society, named by `session` and `society` together, is the unit of
independent observation. A value whose `source` is `timeout` or `model_failure` is a default that
nobody chose. Nor did anyone choose one whose `source` is `fork`.
In CSV files, take one leading apostrophe off a cell to get its text as it was typed.
`events.jsonl` has the logs' entries, and `model_calls.jsonl` each request to a model.
"""


class Notes:
    def __init__(self, designs: Collection[Design], more: Codebook) -> None:
        self._own = (
            read_codebook(Path(__file__)) | level_notes(designs) | wave_notes(designs) | more
        )
        self._common = self._own.pop("common").columns
        self._games: Codebook = {}
        for design in designs:
            self._games |= design.codebook

    def promised(self, identified: bool) -> list[str]:
        """The tables that are written even with no rows."""
        unpromised = {TWINS, *(() if identified else MONEY_TABLES)}
        return [table for table in self._own | self._games if table not in unpromised]

    def columns(self, table: str) -> list[str]:
        return [*(_PLACE if table in self._own else _PLACE_IN_GAME), *self._of(table).columns]

    def describe(self, table: str, sheet: CsvTable, order: Sequence[str]) -> Described:
        notes = self._of(table)
        columns = {name: self.column(table, name, sheet.columns[name]) for name in order}
        return Described(f"One row for each {notes.row}" if notes.row else "", sheet.rows, columns)

    def column(self, table: str, name: str, found: Collection[Kind]) -> Column:
        if meaning := self._of(table).columns.get(name):
            return explain(meaning, found)
        # A game may mean something else by a common name, as with a `decision` that is a number.
        common = self._common.get(name, "")
        return explain(common if all(map(common.startswith, found)) else "", found)

    def _of(self, table: str) -> TableNotes:
        return self._own.get(table) or self._games.get(table) or TableNotes()


def as_markdown(files: Mapping[str, Described], designs: Mapping[str, Design]) -> str:
    lines = [
        _INTRODUCTION,
        *dict.fromkeys(f"{n}\n" for d in designs.values() for n in on_independence(d)),
        *_design_lines(designs),
    ]
    for file, table in files.items():
        lines += [f"## {file}\n", f"{table.title}. " * bool(table.title) + f"Rows: {table.rows:,}."]
        described = [(name, about.kind, about.label) for name, about in table.columns.items()]
        lines += ["", *_table(("Column", "Kind", "Meaning"), described)]
    return "\n".join(lines)


def _design_lines(designs: Mapping[str, Design]) -> Iterator[str]:
    treatments: _Sessions = defaultdict(set)
    questions: _Sessions = defaultdict(set)
    for session, design in designs.items():
        for treatment in design.study.treatments:
            players = ", ".join(f"{count} {name}" for name, count in treatment.players.items())
            players += f" (the pool: {', '.join(treatment.pool)})" if treatment.pool else ""
            for number, part in enumerate(design.cells[treatment.name], 1):
                settings = {key: value for key, value in part.settings.items() if value is not None}
                for item in items_in(settings) if part.game == "survey" else ():
                    otherwise = "Free text" if item.kind == "text" else item.kind.capitalize()
                    answers = "; ".join(item.options) or item.steps or item.span or otherwise
                    questions[str(number), item.name, item.label, answers].add(session)
                listed = ", ".join(f"{key} = {value}" for key, value in settings.items())
                listed = "" if part.game == "survey" else listed
                treatments[treatment.name, players, str(number), part.game, listed].add(session)
    yield "## Treatments\n"
    yield from _by_session(
        ("Treatment", "Players", "Part", "Game", "Settings"), treatments, designs
    )
    if questions:
        yield "## Survey questions\n"
        yield from _by_session(("Part", "Question", "Text", "Answers"), questions, designs)


def _by_session(header: Sequence[str], rows: _Sessions, sessions: Collection[str]) -> Iterator[str]:
    if all(len(own) == len(sessions) for own in rows.values()):
        yield from _table(header, list(rows))
        return
    yield "**The sessions differ here.** Check that they are comparable before you pool them.\n"
    listed = [(*row, ", ".join(sorted(own))) for row, own in rows.items()]
    yield from _table((*header, "Sessions"), listed)


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> Iterator[str]:
    for row in (header, ["---"] * len(header), *rows):
        cells = (re.sub(r"([|<\[\\])", r"\\\1", " ".join(cell.split())) for cell in row)
        yield f"| {' | '.join(cells)} |"
    yield ""
