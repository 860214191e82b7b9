"""Reads a session's societies a few at a time, on every core if there are many entries."""

import shutil
import tempfile
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from django.db.models import Sum

from torbel.analysis.exports.codebook import Notes
from torbel.analysis.exports.csv_writer import Batch, Batcher
from torbel.analysis.exports.rows import Source
from torbel.history.society import Row
from torbel.infra import helpers
from torbel.storage.models import Log, Session

# Pieces are cut alike however many processes read them, so the files are the same too.
_ENTRIES, _SOCIETIES = 10_000, 50
_ENTRIES_A_SECOND = 150_000
_AHEAD = 3


@dataclass
class Piece:
    """What some societies add to an export, besides their entries."""

    tables: dict[str, list[Batch]] = field(default_factory=dict)
    surveys: list[Row] = field(default_factory=list)
    disclosed: dict[int, str] = field(default_factory=dict)


@dataclass
class PieceReader:
    """Helpers are outside the export's snapshot, and need not be in it. All that can change comes
    to them in a `Source`, and the entries up to its length never do."""

    notes: Notes
    crew: list[helpers.Helper]
    scratch: Path

    def read(self, sources: Iterable[Source], events: IO[bytes]) -> Iterator[Piece]:
        """In order. Their entries are added to `events`."""
        if not self.crew:
            yield from (_read(some, self.notes, events) for some in _cut(sources))
            return
        ahead: deque[tuple[list[Source], Path, Future[Piece]]] = deque()
        for some in _cut(sources):
            helper = min(self.crew, key=lambda helper: helper.load)
            file = self.scratch / str(some[0].log)
            ahead.append((some, file, helper.call(_read_as_helper, some, self.notes, file)))
            if len(ahead) >= _AHEAD * len(self.crew):
                yield self._collect(*ahead.popleft(), events)
        yield from (self._collect(*each, events) for each in ahead)

    def _collect(
        self, sources: list[Source], file: Path, reading: Future[Piece], events: IO[bytes]
    ) -> Piece:
        with suppress(helpers.Lost):
            piece = reading.result()
            with file.open("rb") as entries:
                shutil.copyfileobj(entries, events, 2**20)
            file.unlink()
            return piece
        return _read(sources, self.notes, events)


@contextmanager
def piece_reader(sessions: Sequence[Session], notes: Notes, folder: Path) -> Iterator[PieceReader]:
    logs = Log.objects.filter(society__session__in=sessions)
    entries = logs.aggregate(entries=Sum("length"))["entries"] or 0
    with ExitStack() as stack:
        scratch = stack.enter_context(tempfile.TemporaryDirectory(dir=folder))
        crew = helpers.start(helpers.worth_starting(entries / _ENTRIES_A_SECOND) if entries else 0)
        for helper in crew:
            stack.callback(helper.close)
        yield PieceReader(notes, crew, Path(scratch).resolve())


def _cut(sources: Iterable[Source]) -> Iterator[list[Source]]:
    some: list[Source] = []
    for source in sources:
        some.append(source)
        if len(some) == _SOCIETIES or sum(each.length for each in some) >= _ENTRIES:
            yield some
            some = []
    if some:
        yield some


def _read(sources: list[Source], notes: Notes, events: IO[bytes]) -> Piece:
    piece = Piece()
    batchers: dict[str, Batcher] = {}
    for source in sources:
        for table, row in source.rows(piece.disclosed, events, items=True):
            if table not in batchers:
                batches = piece.tables[table] = []
                batchers[table] = Batcher(notes.columns(table), batches.append)
            batchers[table].add(row)
            if table == "surveys":
                piece.surveys.append(row)
    for batcher in batchers.values():
        batcher.flush()
    return piece


def _read_as_helper(sources: list[Source], notes: Notes, file: Path) -> Piece:
    with file.open("wb") as events:
        return _read(sources, notes, events)
