"""Reads a log for an export, and copies its entries to `events.jsonl` on the way."""

from collections.abc import Iterator, Sequence
from typing import IO

from torbel.analysis.exports.cells import as_json
from torbel.engine.events import Answered
from torbel.engine.values import texts_by_ask
from torbel.history.slim_events import skim
from torbel.history.society import Row
from torbel.storage import store


class Entries:
    def __init__(self, log: int, where: Row, copy: IO[bytes] | None) -> None:
        self.texts = store.texts(log)
        self._log, self._where, self._copy = log, where, copy
        self._by_ask = texts_by_ask(self.texts)

    def skimmed(self) -> Iterator[object]:
        for page in store.pages(self._log):
            events = skim(page)
            self._write(page, events)
            yield from events

    def whole(self) -> Iterator[store.Stored]:
        for page in store.pages(self._log):
            entries = list(store.loaded(page))
            self._write(page, [entry.event for entry in entries])
            yield from entries

    def _write(self, page: store.Page, events: Sequence[object]) -> None:
        """An answer brings its texts. The rest of a line is the stored JSON as it is."""
        if not self._copy:
            return
        start = as_json(self._where).decode().removesuffix("}")
        times = {at: f"{at:.3f}" for at in {at for _, at, _, _ in page}}
        lines = [f'{start},"sequence":{n},"at":{times[at]},{e[1:]}\n' for n, at, _, e in page]
        for index, event in enumerate(events if self._by_ask else ()):
            if isinstance(event, Answered) and (texts := self._by_ask.get(event.ask)):
                lines[index] = f'{lines[index][:-2]},"texts":{as_json(texts).decode()}}}\n'
        self._copy.write("".join(lines).encode())
