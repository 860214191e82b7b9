"""A recorded agent: the answers in a decisions.csv, given again."""

from collections import defaultdict
from decimal import Decimal

import msgspec

from torbel.engine import (
    Boolean,
    Choice,
    Continue,
    Form,
    GameError,
    PerSeat,
    Rejected,
    Text,
    answers,
)
from torbel.engine.answers import Submission
from torbel.engine.csv_files import TRUTH, Row, read_table
from torbel.engine.fields import ListField
from torbel.engine.state import Ask
from torbel.engine.text_files import UnreadableFile

_COLUMNS = ("society", "round", "seat", "name", "chosen")
# Matched too, where the file has them.
_OPTIONAL = ("part", "generation", "play")
_json = msgspec.json.Decoder(float_hook=Decimal)


class Recording:
    """Rows with the same key answer that seat's asks of that name in that round, in order."""

    def __init__(self, file: str, data: bytes) -> None:
        self._file = file
        self._rows: dict[tuple[object, ...], list[Row]] = defaultdict(list)
        try:
            rows = read_table(data, _COLUMNS)
            self._keys = ["society", *(c for c in _OPTIONAL if rows[0].text(c)), "round", "seat"]
            for row in rows:
                # What happens outside rounds has no round, and a guest has no seat.
                numbers = [row.integer(column) if row.text(column) else 0 for column in self._keys]
                self._rows[*numbers, row.text("name").casefold()].append(row)
        except UnreadableFile as error:
            raise UnreadableFile(f"{file}: {error}") from None

    def answer(self, society: int, ask: Ask, earlier: list[Ask]) -> Submission:
        """`earlier` holds the seat's asks so far. Raises `GameError` for a missing or bad row."""
        key = self._key(society, ask)
        rows = self._rows.get(key, [])
        where = ", ".join(f"{name} {n}" for name, n in zip(self._keys, key, strict=False) if n)
        where += f", name {ask.event.name}"
        repeat = sum(self._key(society, other) == key for other in earlier[: earlier.index(ask)])
        if repeat >= len(rows):
            which = f"only {len(rows)} of the rows needed" if rows else "no row"
            raise GameError(f"{self._file} has {which} for {where}.")
        row = rows[repeat]
        # What was a failure when it was recorded stays one.
        match source := row.text("source").casefold():
            case "timeout":
                return answers.defaulted(ask, "timeout", ask.opened, "recorded")
            case "model_failure":
                return answers.defaulted(ask, "model_failure", ask.opened, "recorded")
        column = "applied" if source == "fork" else "chosen"
        try:
            given = answers.chosen(ask, _value(row, column, ask), "recorded", ask.opened)
        except Rejected as rejection:
            raise GameError(
                f"{self._file} ({where}): {row.error(column, str(rejection))}"
            ) from None
        return answers.forked(given) if source == "fork" else given

    def _key(self, society: int, ask: Ask) -> tuple[object, ...]:
        place = ask.event.place
        known = {
            "society": society,
            "part": place.part,
            "generation": place.generation,
            "play": place.play or 1,
            "round": place.round,
            "seat": ask.event.seat,
        }
        return *(known[column] for column in self._keys), ask.event.name.casefold()


def _value(row: Row, column: str, ask: Ask) -> object:
    # An export puts an apostrophe before text that a spreadsheet would run.
    text = row.text(column).removeprefix("'")
    match ask.event.field:
        case Text():
            return row.cells.get(column, "").removeprefix("'")
        case Boolean() | Continue():
            return TRUTH.get(text.casefold(), text)
        case Choice(options=options) if text not in options:
            return next(
                (option for option in options if option.casefold() == text.casefold()), text
            )
        case Form() | PerSeat() | ListField():
            try:
                return _json.decode(text)
            except msgspec.DecodeError:
                raise Rejected('Write it as JSON, such as {"2": 0, "3": 10}.') from None
    return text
