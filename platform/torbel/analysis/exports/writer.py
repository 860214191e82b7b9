"""Writes sessions' tables into a folder."""

import logging
import tempfile
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import IO, Literal

from torbel.analysis.exports import people
from torbel.analysis.exports.cells import as_json
from torbel.analysis.exports.codebook import Notes, as_markdown
from torbel.analysis.exports.csv_writer import CsvTable
from torbel.analysis.exports.factors import TABLE, level_rows
from torbel.analysis.exports.manifest import Measure, MeasuredFile, write_manifest
from torbel.analysis.exports.otree_layout import WIDE, WIDE_COLUMNS, Layout
from torbel.analysis.exports.pieces import PieceReader, piece_reader
from torbel.analysis.exports.questionnaire import Questionnaire
from torbel.analysis.exports.rows import call_rows, rows_after_societies, session_rows, sources
from torbel.analysis.exports.twins import TWINS, twin_call_rows, twin_rows
from torbel.history.society import Row
from torbel.infra import extras
from torbel.sessions.lifecycle import design_of
from torbel.storage.database import snapshot
from torbel.storage.models import Session
from torbel.studies.codebook import Described

logger = logging.getLogger(__name__)

Format = Literal["csv", "stata", "parquet", "otree"]
_EVENTS = "events.jsonl"


def export(
    sessions: Sequence[Session], out: Path, identified: bool = False, format: Format = "csv"
) -> list[str]:
    """Returns the files' names. They appear only once all are complete, and the manifest last."""
    if format == "parquet":
        extras.require("parquet", "A Parquet file", "pyarrow")
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".export-", dir=out) as draft:
        _Export(sessions, Path(draft), identified, format).write()
        names = sorted(file.name for file in Path(draft).iterdir())
        (out / "manifest.json").unlink(missing_ok=True)
        for name in sorted(names, key=lambda name: name == "manifest.json"):
            Path(draft, name).replace(out / name)
    tables = (file for file in out.iterdir() if file.suffix in (".csv", ".dta", ".parquet"))
    if others := sorted(file.name for file in tables if file.name not in names):
        logger.warning("These files in %s are not of this export: %s", out, ", ".join(others))
    return names


def read_tables(sessions: Sequence[Session]) -> tuple[Notes, dict[str, list[Row]]]:
    """What `export` would write, in memory."""
    reading = _Export(sessions, Path(), identified=False, format="csv")
    tables: dict[str, list[Row]] = {table: [] for table in reading.notes.promised(False)}
    with snapshot():
        for session in sessions:
            rows = reading.questionnaire.beside(session_rows(session, items=True), {})
            for table, row in chain(rows, reading._further_rows(session)):
                tables.setdefault(table, []).append(row)
    return reading.notes, tables


class _Export:
    def __init__(
        self, sessions: Sequence[Session], folder: Path, identified: bool, format: Format
    ) -> None:
        self.sessions, self.folder, self.identified = sessions, folder, identified
        self.format = format
        self.designs = {session.pk: design_of(session.pk) for session in sessions}
        self.questionnaire = Questionnaire(self.designs.values())
        self.notes = Notes(self.designs.values(), self.questionnaire.notes())
        self.layout = Layout(identified) if format == "otree" else None
        self.sheets: dict[str, CsvTable] = {}
        self.events = Measure()

    def write(self) -> None:
        with snapshot():
            self._read()
        tables = dict(map(self._write_table, self.sheets))
        codebook = as_markdown(tables, self.designs)
        (self.folder / "codebook.md").write_text(codebook, encoding="utf-8")
        about = {"format": self.format, "identified": self.identified}
        write_manifest(self.folder, self.sessions, tables, {_EVENTS: self.events}, **about)

    def _read(self) -> None:
        for table in self.notes.promised(self.identified):
            if self._is_ours(table):
                self._sheet(table)
        if self.layout:
            self.sheets[WIDE] = CsvTable(WIDE_COLUMNS)
        with (
            MeasuredFile(self.folder / _EVENTS, self.events) as events,
            (self.folder / "model_calls.jsonl").open("wb") as calls,
            piece_reader([] if self.layout else self.sessions, self.notes, self.folder) as reader,
        ):
            for session in self.sessions:
                session.refresh_from_db(fields=["state", "version"])
                if self.layout:
                    rows = self.layout.rows(session, events)
                else:
                    rows = self._add_societies(session, reader, events)
                for table, row in chain(rows, self._further_rows(session)):
                    (self.sheets.get(table) or self._sheet(table)).add(row)
                calls.writelines(as_json(call) + b"\n" for call in call_rows(session))
        if twinned := [session for session in self.sessions if session.twins.exists()]:
            with (self.folder / "twin_calls.jsonl").open("wb") as calls:
                calls.writelines(as_json(c) + b"\n" for s in twinned for c in twin_call_rows(s))

    def _add_societies(
        self, session: Session, reader: PieceReader, events: IO[bytes]
    ) -> Iterator[tuple[str, Row]]:
        """Returns the rows that follow theirs."""
        disclosed: dict[int, str] = {}
        respondents: dict[object, Row] = {}
        for piece in reader.read((source for _, source in sources(session)), events):
            disclosed |= piece.disclosed
            for row in piece.surveys:
                self.questionnaire.note(row, respondents)
            for table, batches in piece.tables.items():
                for batch in batches:
                    (self.sheets.get(table) or self._sheet(table)).add_batch(batch)
        rows = rows_after_societies(session, disclosed, events)
        return self.questionnaire.beside(rows, respondents)

    def _further_rows(self, session: Session) -> Iterator[tuple[str, Row]]:
        yield from level_rows(session, self.designs[session.pk])
        yield from ((TWINS, row) for row in twin_rows(session))
        if self.identified:
            yield from people.money_rows(session, self.designs[session.pk].study.payment)

    def _is_ours(self, table: str) -> bool:
        return not self.layout or table in (*people.MONEY_TABLES, TABLE, TWINS)

    def _sheet(self, table: str) -> CsvTable:
        self.sheets[table] = CsvTable(self.notes.columns(table) if self._is_ours(table) else ())
        return self.sheets[table]

    def _write_table(self, table: str) -> tuple[str, Described]:
        sheet, path = self.sheets[table], self.folder / f"{table}.csv"
        sheet.flush()
        columns = list(sheet.columns)
        if self.layout and not self._is_ours(table):
            columns.sort(key=self.layout.rank)
        sheet.write(path, columns)
        described = self.notes.describe(table if self._is_ours(table) else "", sheet, columns)
        if self.format in ("csv", "otree"):
            return path.name, described
        # Slow to import.
        if self.format == "stata":
            from torbel.analysis.exports.stata import to_stata as convert
        else:
            from torbel.analysis.exports.parquet import to_parquet as convert
        converted = convert(path, described)
        path.unlink()
        return converted.name, described
