"""What an export was made from, and how to check that it is whole."""

import hashlib
import io
import json
import platform
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from torbel.sessions.deviations import record
from torbel.sessions.lifecycle import design_of
from torbel.storage.models import Session
from torbel.studies.codebook import Described

_BLOCK_BYTES = 2**20


class Measure:
    def __init__(self) -> None:
        self.checksum, self.lines = hashlib.sha256(), 0

    def add(self, block: bytes) -> None:
        self.checksum.update(block)
        self.lines += block.count(b"\n")


class MeasuredFile(io.BufferedWriter):
    """For a file that is too large to be read a second time."""

    def __init__(self, path: Path, measure: Measure) -> None:
        super().__init__(io.FileIO(path, "w"))
        self._measure = measure

    def write(self, block: Any) -> int:
        self._measure.add(block)
        return super().write(block)


def write_manifest(
    folder: Path,
    sessions: Sequence[Session],
    tables: Mapping[str, Described],
    measured: Mapping[str, Measure],
    **about: object,
) -> None:
    manifest = {
        **about,
        "exported": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": {"torbel": version("torbel"), "python": platform.python_version()},
        "sessions": list(map(_session, sessions)),
        "files": {
            file.name: _file(file, tables.get(file.name), measured.get(file.name) or _measure(file))
            for file in sorted(folder.iterdir())
        },
    }
    text = json.dumps(manifest, indent=1, ensure_ascii=False)
    (folder / "manifest.json").write_text(text + "\n", encoding="utf-8")


def _session(session: Session) -> dict[str, Any]:
    design = design_of(session.pk)
    parts = [part for cell in design.cells.values() for part in cell]
    registered = record(session, design)
    amendments = list(session.amendments.values("version", "changes"))
    return {
        "session": session.pk,
        "study": session.name,
        "opened": session.created.isoformat(timespec="seconds"),
        "state": session.state,
        "test": session.test,
        "parent": session.lineage,
        "seed": design.seed,
        "design_sha256": design.fingerprint,
        "preregistration": registered and registered.model_dump(),
        **({"amendments": amendments} if amendments else {}),
        **({"continues": design.study.continues.model_dump()} if design.study.continues else {}),
        "games_sha256": {part.game: part.source_hash for part in parts},
        "models": {name: agent.model for name, agent in design.models.items()},
        **design.model_dump(include={"policies"}),
    }


def _measure(file: Path) -> Measure:
    measure = Measure()
    with file.open("rb") as content:
        while block := content.read(_BLOCK_BYTES):
            measure.add(block)
    return measure


def _file(file: Path, table: Described | None, measure: Measure) -> dict[str, Any]:
    rows = asdict(table) if table else {"rows": measure.lines} if file.suffix == ".jsonl" else {}
    return {"sha256": measure.checksum.hexdigest(), "bytes": file.stat().st_size, **rows}
