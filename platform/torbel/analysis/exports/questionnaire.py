"""The table with a row for each respondent, and a labelled column for each item of a survey."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator

from torbel.engine.questionnaire.questions import DECLINED, Item
from torbel.history.society import Row
from torbel.studies.codebook import Codebook, TableNotes
from torbel.studies.design import Design
from torbel.studies.survey_items import questions_of

TABLE = "questionnaire"
_PLACE = ("session", "treatment", "society")
_WHO = ("player", "agent", "participant")
_OF_PROFILES = dict.fromkeys(("part", "generation", "play", "round", "seat", *_WHO), "") | {
    "question": "text: The question's name",
    "task": "integer: Which time the question was asked",
    "profile": "integer: The profile's place among those that were shown together",
    "answer": "any: The answer; empty if none was given",
    "chosen": "boolean: This profile was chosen; empty for a vignette, or with no choice",
    "source": "",
}


class Questionnaire:
    def __init__(self, designs: Collection[Design]) -> None:
        questions = [each for design in designs for each in questions_of(design)]
        self._items = {(part, item.name): item for part, q in questions for item in q.items()}
        self._factors = [factor for _, question in questions for factor in question.factors]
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
        wide = TableNotes(row="respondent", columns=dict.fromkeys(_WHO, "") | items)
        levels = {name: f"text: The level of {name} that was drawn" for name in self._factors}
        profiles = TableNotes(row="drawn vignette or profile", columns=_OF_PROFILES | levels)
        return ({TABLE: wide} if items else {}) | ({"survey_profiles": profiles} if levels else {})

    def beside(
        self, rows: Iterable[tuple[str, Row]], respondents: dict[object, Row]
    ) -> Iterator[tuple[str, Row]]:
        """One session's rows, and then its respondents', which may have been begun."""
        for table, row in rows:
            yield table, row
            if table == "surveys":
                self.note(row, respondents)
        yield from ((TABLE, row) for row in respondents.values())

    def note(self, row: Row, respondents: dict[object, Row]) -> None:
        """Puts a row of `surveys` in its respondent's row."""
        if (key := (row["part"], row.get("question"))) in self._items:
            who = row["participant"] or (row["society"], row["player"])
            own = respondents.setdefault(who, {name: row[name] for name in _PLACE + _WHO})
            # This table has no `source` that could mark a substitute's answer.
            if row["source"] != "substitute":
                own[self._columns[key]] = _cell(self._items[key], row["answer"])


def _cell(item: Item, answer: object) -> object:
    """Every reader takes a column of numbers and blanks as numeric, and a bare date as a date."""
    if answer is None or item.kind == "text":
        return answer
    if item.kind == "date":
        return str(answer)
    return None if answer == DECLINED else int(answer) if type(answer) is bool else answer


def _meaning(item: Item) -> str:
    # Not integers, which ReadStat's Python reader turns into objects once one is missing.
    kind = "text" if item.kind in ("text", "date") else "number"
    return f"{kind}: {' '.join(item.label.split())}"
