"""The output folder. Each row is written as it happens, and a resumed run adds to the files."""

import csv
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from torbel.analysis.exports.cells import as_json, cell
from torbel.otree.errors import BridgeError
from torbel.otree.seating import Seating
from torbel_agents.spec import ModelSpec

_WHO = ("session", "id_in_session", "participant")
_WHERE = ("time", *_WHO, "app", "page", "page_index")
_HOW = ("source", "sent", "failure", "outcome", "message")
_COLUMNS = {
    "agents": (*_WHO, "label", "kind", "model"),
    "pages": (*_WHERE, "kind", "text"),
    "answers": (*_WHERE, "attempt", "field", "value", *_HOW),
}


class Setup(BaseModel):
    """What session.json holds: all that is needed to go on."""

    model: ModelSpec | None
    seed: str
    language: str
    max_cost: Decimal | None = None
    seating: Seating | None = None

    @property
    def kind(self) -> str:
        return "model" if self.model else "bot"


class Records:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._setup = folder / "session.json"

    @contextmanager
    def claimed(self, resume: bool) -> Iterator[None]:
        if resume and not self._setup.exists():
            raise BridgeError(f"{self.folder} holds no run to resume.")
        self.folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.folder / ".lock", blocking=False)
        try:
            lock.acquire()
        except Timeout:
            raise BridgeError(f"Another run is writing to {self.folder}.") from None
        try:
            if self._setup.exists() and not resume:
                raise BridgeError(f"{self.folder} holds a run. Name another folder, or --resume.")
            yield
        finally:
            lock.release()

    def setup(self) -> Setup:
        try:
            return Setup.model_validate_json(self._setup.read_bytes())
        except ValidationError:
            raise BridgeError(f"{self._setup} is not as a run left it.") from None

    def save(self, setup: Setup) -> None:
        draft = self._setup.with_suffix(".part")
        draft.write_text(setup.model_dump_json(indent=2), encoding="utf-8")
        draft.replace(self._setup)

    def add_row(self, table: str, row: Mapping[str, object]) -> None:
        row = {"time": _now(), **row}
        with (self.folder / f"{table}.csv").open("a", encoding="utf-8", newline="") as file:
            writer = csv.writer(file)
            if not file.tell():
                writer.writerow(_COLUMNS[table])
            writer.writerow(cell(row.get(column)) for column in _COLUMNS[table])

    def add_line(self, log: str, entry: Mapping[str, object]) -> None:
        with (self.folder / f"{log}.jsonl").open("ab") as file:
            file.write(as_json({"time": _now(), **entry}) + b"\n")

    def lines(self, log: str) -> list[dict[str, Any]]:
        path = self.folder / f"{log}.jsonl"
        try:
            written = path.read_bytes().splitlines() if path.exists() else []
            return [json.loads(line, parse_float=Decimal) for line in written]
        except ValueError:
            raise BridgeError(f"{path} has a broken line. Remove it, and try again.") from None


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")
