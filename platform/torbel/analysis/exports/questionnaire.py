"""The table with a row for each respondent, and a labelled column for each item of a survey."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator

from torbel.engine.questionnaire.questions import DECLINED, Item
from torbel.history.society import Row
from torbel.studies.codebook import Codebook, TableNotes
from torbel.studies.design import Design
from torbel.studies.survey_items import items_of

TABLE = "questionnaire"
_PLACE = ("session", "treatment", "society")
_WHO = ("player", "agent", "participant")


class Questionnaire:
    def __init__(self, designs: Collection[Design]) -> None:
        self._items = {(p, item.name): item for d in designs for p, item in items_of(d)}
        parts = Counter(name for _, name in self._items)
        # A name that two parts share, or that the table has already, gets its part's number.
        self._columns = {
            (part, name): f"{name}_part{part or 0}"
            if parts[name] > 1 or name in _PLACE + _WHO
            else name
            for part, name in self._items
        }

    def notes(self) -> Codebook:
        items = {self._columns[key]: _meaning(item) for key, item in self._items.items()}
        notes = TableNotes(row="respondent", columns=dict.fromkeys(_WHO, "") | items)
        return {TABLE: notes} if items else {}

    def beside(self, rows: Iterable[tuple[str, Row]]) -> Iterator[tuple[str, Row]]:
        """One session's rows, and then its respondents'."""
        respondents: dict[object, Row] = {}
        for table, row in rows:
            yield table, row
            if table == "surveys" and (key := (row["part"], row.get("question"))) in self._items:
                who = row["participant"] or (row["society"], row["player"])
                own = respondents.setdefault(who, {name: row[name] for name in _PLACE + _WHO})
                declined = row["answer"] == DECLINED and self._items[key].kind != "text"
                # This table has no `source` that could mark a substitute's answer.
                is_theirs = row["source"] != "substitute"
                own[self._columns[key]] = row["answer"] if is_theirs and not declined else None
        yield from ((TABLE, row) for row in respondents.values())


def _meaning(item: Item) -> str:
    return f"{item.kind}: {' '.join(item.label.split())}"
