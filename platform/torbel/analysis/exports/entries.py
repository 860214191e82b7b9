"""Copies a log's entries to `events.jsonl`, as they are read for the tables."""

from collections.abc import Sequence
from typing import IO

from torbel.analysis.exports.cells import as_json
from torbel.engine.events import Answered
from torbel.engine.values import Texts, texts_by_ask
from torbel.history.society import Row
from torbel.history.stored import Copier, Page


def copier(where: Row, texts: Texts, file: IO[bytes] | None) -> Copier:
    """An answer brings its texts. The rest of a line is the stored JSON as it is."""
    start, by_ask = as_json(where).decode().removesuffix("}"), texts_by_ask(texts)

    def copy(page: Page, events: Sequence[object]) -> None:
        if not file:
            return
        times = {at: f"{at:.3f}" for at in {at for _, at, _, _ in page}}
        lines = [f'{start},"sequence":{n},"at":{times[at]},{e[1:]}\n' for n, at, _, e in page]
        for index, event in enumerate(events if by_ask else ()):
            if isinstance(event, Answered) and (own := by_ask.get(event.ask)):
                lines[index] = f'{lines[index][:-2]},"texts":{as_json(own).decode()}}}\n'
        file.write("".join(lines).encode())

    return copy
