"""The keys of a question, and the items that its answer is exported as."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from decimal import Decimal
from functools import cached_property
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BaseModel, Field, model_validator

from torbel.engine.conditions import Condition
from torbel.engine.docstrings import EXPLAINED
from torbel.engine.shown import Shown

DECLINED, OTHER = "declined", "other"
PLACEHOLDER = re.compile(r"\{\{ *(\w+) *\}\}")
# The table of drawn profiles has these beside a column for each factor.
_NOT_FOR_FACTORS = (
    *("session", "treatment", "society", "part", "generation", "play", "round", "seat"),
    *("player", "agent", "participant", "source", "version"),
    *("question", "task", "profile", "answer", "chosen"),
)

Name = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]*$")]
Labels = Annotated[list[Annotated[str, Field(min_length=1)]], Field(min_length=2, max_length=300)]
Kind = Literal[
    "text",
    "choice",
    "integer",
    "decimal",
    "slider",
    "date",
    "scale",
    "several",
    "ranking",
    "allocation",
]
ItemKind = Literal["integer", "number", "boolean", "text", "date"]
# The kinds that have an item for each option: how its label starts, and what it holds.
_FOR_EACH_OPTION: dict[str, tuple[str, ItemKind]] = {
    "several": ("Chose", "boolean"),
    "ranking": ("Rank of", "integer"),
    "allocation": ("Given to", "integer"),
}
# By each key that only some kinds of question take, those kinds.
ONLY_FOR: dict[str, Sequence[str]] = {
    "options": ("choice", "several", "ranking", "allocation"),
    "low": ("integer", "decimal", "slider", "several"),
    "high": ("integer", "decimal", "slider", "several"),
    "scale": ("scale",),
    "rows": ("scale",),
    "reverse": ("scale",),
    "ends": ("slider",),
    "total": ("allocation",),
    "other": ("choice", "several"),
    "earliest": ("date",),
    "latest": ("date",),
    "expect": ("choice", "scale", "integer", "slider"),
    "shuffle": ("choice", "several", "ranking", "allocation", "scale"),
    "factors": ("choice", "scale", "integer", "decimal", "slider", "text"),
}
NEEDS = {
    "scale": ("scale",),
    "allocation": ("options", "total"),
    "slider": ("low", "high", "ends"),
}
NEEDS |= dict.fromkeys(("choice", "several", "ranking"), ("options",))
NEEDS |= dict.fromkeys(("integer", "decimal"), ("low", "high"))


def unless_set(default: Any = None, **limits: Any) -> Any:
    """A key that a frozen design leaves out while it has its default."""
    return Field(default, exclude_if=lambda value: value == default, **limits)


class Item(NamedTuple):
    """One value of an answer: a row of the table `surveys`, and a column of `questionnaire`."""

    name: str
    label: str
    kind: ItemKind
    # For one of several texts, all of them.
    options: tuple[str, ...] = ()
    # Of a number, its bounds in words.
    span: str = ""
    # Of a scale, every step's number and label.
    steps: str = ""


class SurveyQuestion(BaseModel):
    model_config = EXPLAINED

    name: Annotated[Name, Shown("Name in the data")]
    """What the export, conditions and later wording call it."""
    text: Annotated[str, Shown("Question", holds="prose")] = Field(min_length=1)
    """It can show an earlier answer or a variable, as `{{ name }}`."""
    kind: Annotated[
        Kind | None,
        Shown(
            first=True,
            words={
                "text": "Free text",
                "choice": "One option",
                "integer": "Whole number",
                "decimal": "Number with decimals",
                "slider": "Slider",
                "date": "Date",
                "scale": "Scale or matrix",
                "several": "Several options",
                "ranking": "Ranking",
                "allocation": "Sharing a sum",
            },
            help="",
        ),
    ] = unless_set()
    """By default, the other keys decide, and with none it is `text`."""
    options: list[str] | None = Field(None, min_length=2)
    """What there is to choose, rank or share among."""
    low: Annotated[int | Decimal | None, Shown("Lowest")] = None
    """The least number, or the fewest of several."""
    high: Annotated[int | Decimal | None, Shown("Highest")] = None
    """The greatest number, or the most of several."""
    scale: Annotated[Labels | None, Shown("Steps of the scale")] = unless_set()
    """The labels of a scale's steps, which count from 1."""
    rows: Annotated[Labels | None, Shown("Rows of a matrix", first=True)] = unless_set()
    """Statements that are each rated on the scale."""
    reverse: Annotated[list[int], Shown("Reversed rows")] = unless_set([])
    """The rows, counted from 1, that are scored backwards in the total."""
    ends: list[str] | None = unless_set(min_length=2, max_length=2)
    """What the two ends of a slider mean."""
    total: int | None = unless_set(ge=1)
    """The sum to share among the options."""
    earliest: Annotated[date | None, Shown(first=True)] = unless_set()
    """The first date that is accepted."""
    latest: Annotated[date | None, Shown(first=True)] = unless_set()
    """The last date that is accepted."""
    other: bool = unless_set(False)
    """Add the option "Other", with a box to say what."""
    optional: bool = True
    """Whether free text may be left empty, and whether one may decline a choice or a scale."""
    max_length: int = Field(1000, ge=1, le=10_000)
    """The most characters of free text."""
    shuffle: bool = unless_set(False)
    """Draw the order of its options or rows for each respondent."""
    show_if: Annotated[str | None, Shown("Condition")] = unless_set()
    """A condition on earlier answers and variables. The others skip the question."""
    new_page: bool = unless_set(False)
    """Start a page with this question."""
    expect: Annotated[str | int | None, Shown("Right answer")] = unless_set()
    """Makes it an attention check, which this answer passes."""
    factors: Annotated[dict[Name, Labels], Shown("Vignette factors")] = unless_set({})
    """By name, levels that are drawn for each respondent, and shown as `{{ name }}`."""
    profiles: int = unless_set(1, ge=1, le=4)
    """With 2 or more, that many are drawn from the factors, shown side by side and chosen among."""
    tasks: int = unless_set(1, ge=1, le=50)
    """How many times it is asked, with the factors drawn anew."""

    @cached_property
    def form(self) -> str:
        """Its kind."""
        given: dict[str, object] = {
            "slider": self.ends,
            "scale": self.scale,
            "allocation": self.total,
        }
        given |= {"choice": self.options or self.profiles > 1, "date": self.earliest or self.latest}
        if kinds := [self.kind] if self.kind else [kind for kind, key in given.items() if key]:
            return kinds[0]
        bounds = [bound for bound in (self.low, self.high) if bound is not None]
        return "text" if not bounds else "decimal" if any(b % 1 for b in bounds) else "integer"

    @cached_property
    def condition(self) -> Condition | None:
        return Condition(self.show_if) if self.show_if else None

    @property
    def placeholders(self) -> set[str]:
        texts = [self.text, *(self.rows or ())]
        return {name for text in texts for name in PLACEHOLDER.findall(text)} - self.factors.keys()

    @property
    def reads(self) -> set[str]:
        return self.placeholders | (self.condition.names if self.condition else set())

    @property
    def sets(self) -> set[str]:
        """The variables that it gives a value."""
        listed = {self.name} if self.form in ("several", "ranking") else set()
        return listed | {item.name for item in self.items()}

    @property
    def choices(self) -> list[str]:
        """Its options, with the one that `other` adds."""
        profiles = [str(number) for number in range(1, self.profiles + 1)]
        return [*(self.options or (profiles if self.profiles > 1 else ())), *[OTHER] * self.other]

    @property
    def size(self) -> int:
        """How many questions it counts as, for the time that it is given."""
        return len(self.rows) if self.rows else 1

    def task_names(self) -> list[str]:
        return [self.name] if self.tasks == 1 else self._numbered(self.tasks)

    def items(self) -> Iterator[Item]:
        if self.rows:
            yield from self._items_of_rows(self.rows)
        elif self.form in _FOR_EACH_OPTION:
            what, kind = _FOR_EACH_OPTION[self.form]
            for name, option in zip(self._numbered(len(self.choices)), self.choices, strict=True):
                yield Item(name, f"{what} “{option}”: {self.text}", kind)
        else:
            for number, name in enumerate(self.task_names(), 1):
                yield self._item_of_task(name, f"Task {number}: " * (self.tasks > 1) + self.text)
        if self.other:
            yield Item(f"{self.name}_other", f"Other, in words: {self.text}", "text")
        if self.expect is not None:
            yield Item(f"{self.name}_passed", f"Passed the attention check {self.name}", "boolean")

    def _items_of_rows(self, rows: Sequence[str]) -> Iterator[Item]:
        for name, row in zip(self._numbered(len(rows)), rows, strict=True):
            yield self._on_scale(name, row)
        reversed_ = f", with rows {', '.join(map(str, self.reverse))} reversed" * bool(self.reverse)
        yield Item(f"{self.name}_total", f"Sum of {self.name}{reversed_}", "integer")

    def _on_scale(self, name: str, text: str) -> Item:
        steps = [f"{number} = {label}" for number, label in enumerate(self.scale or (), 1)]
        return Item(name, f"{text} ({steps[0]}, {steps[-1]})", "integer", steps="; ".join(steps))

    def _item_of_task(self, name: str, text: str) -> Item:
        match self.form:
            case "scale":
                return self._on_scale(name, text)
            case "choice":
                return Item(name, text, "text", (*self.choices, *[DECLINED] * self.optional))
            case "text":
                return Item(name, text, "text")
            case "date":
                return Item(name, text, "date")
            case "slider" if self.ends:
                ends = f"{self.low} = {self.ends[0]}, {self.high} = {self.ends[1]}"
                return Item(name, f"{text} ({ends})", "integer")
        kind: ItemKind = "number" if self.form == "decimal" else "integer"
        return Item(name, text, kind, span=f"{self.low} to {self.high}")

    def _numbered(self, count: int) -> list[str]:
        return [f"{self.name}_{number}" for number in range(1, count + 1)]

    @model_validator(mode="before")
    @classmethod
    def _a_point_means_decimals(cls, raw: Any) -> Any:
        bounds = [raw.get("low"), raw.get("high")] if isinstance(raw, dict) else []
        if any(isinstance(bound, Decimal | float) for bound in bounds) and "ends" not in raw:
            return {"kind": "decimal"} | raw
        return raw

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        form, keys = self.form, type(self).model_fields
        if self.options and self.low is not None and form == "choice":
            raise ValueError('Give options or a range, not both. For several, add kind = "several"')
        given = {key for key, field in keys.items() if getattr(self, key) != field.default}
        for key in sorted(given & ONLY_FOR.keys()):
            if form not in ONLY_FOR[key]:
                raise ValueError(f"A question of the kind {form!r} takes no {key}")
        missing = {*NEEDS.get(form, ())} - given - ({"options"} if self.profiles > 1 else set())
        if missing & {"low", "high"} or (
            self.low is not None and self.high is not None and self.low > self.high
        ):
            raise ValueError("Give both low and high, in that order")
        if missing:
            raise ValueError(f"A question of the kind {form!r} needs {min(missing)}")
        self._check_values()
        self._check_drawing()
        return self

    def _check_values(self) -> None:
        if self.optional and DECLINED in (self.options or ()):
            raise ValueError(
                f"{DECLINED!r} is how the export marks someone who prefers not to say. Word that "
                "option differently, or set optional = false"
            )
        # A plain choice merges repeated options, and designs that were frozen so must still open.
        merges = self.form == "choice" and not (self.other or self.shuffle)
        if len(set(self.choices)) < len(self.choices) and not merges:
            raise ValueError("An option is listed twice")
        places = 2 if self.form == "decimal" else 0
        if any(bound and bound != round(bound, places) for bound in (self.low, self.high)):
            raise ValueError(f"low and high may have {places} decimals here")
        counts = [bound for bound in (self.low, self.high) if bound is not None]
        if self.form == "several" and not all(0 <= n <= len(self.choices) for n in counts):
            raise ValueError("low and high lie between 0 and the number of options")
        if self.earliest and self.latest and self.earliest > self.latest:
            raise ValueError("earliest must come before latest")
        if not {*self.reverse} <= set(range(1, len(self.rows or ()) + 1)):
            raise ValueError("reverse lists the numbers of rows, counted from 1")
        possible = self.scale or self.options or range(int(self.low or 0), int(self.high or 0) + 1)
        if self.expect is not None and (self.rows or self.expect not in possible):
            raise ValueError("expect is one of the answers to a single question, as it is written")
        if self.show_if:
            Condition(self.show_if)

    def _check_drawing(self) -> None:
        if not self.factors and (self.profiles > 1 or self.tasks > 1):
            raise ValueError("profiles and tasks need factors")
        if self.factors and (self.rows or self.other or self.expect is not None):
            raise ValueError("A question with factors takes no rows, other or expect")
        if self.profiles > 1 and (self.options or self.form != "choice" or self.shuffle):
            raise ValueError("The profiles are the options, so give no others")
        if taken := sorted(self.factors.keys() & _NOT_FOR_FACTORS):
            raise ValueError(f"The export has a column {taken[0]!r}. Rename that factor")
        shown = set(PLACEHOLDER.findall(self.text))
        if self.profiles == 1 and (unseen := sorted(self.factors.keys() - shown)):
            raise ValueError(f"The text never shows the factor {{{{ {unseen[0]} }}}}")
        if self.profiles > 1 and shown & self.factors.keys():
            raise ValueError("The profiles are shown in a table, and not in the text")


def problem_in(questions: Sequence[SurveyQuestion]) -> str | None:
    """What is wrong between the questions of one questionnaire."""
    names = [question.name for question in questions]
    names += [name for q in questions for name in q.sets - {q.name}]
    if twice := sorted({name for name in names if names.count(name) > 1}):
        return f"two questions are named {twice[0]!r}"
    known = {item.name: item for question in questions for item in question.items()}
    options = {q.name: q.choices for q in questions if q.form in ("several", "ranking")}
    options |= {name: [*item.options] for name, item in known.items() if item.options}
    for question in questions:
        for name, value in question.condition.compared if question.condition else ():
            where = f"the show_if of {question.name!r} compares {name} with {value!r}"
            if name in options and value not in options[name]:
                return f"{where}, which is none of: {', '.join(map(repr, options[name]))}"
            if (
                name in known
                and known[name].kind not in ("text", "date")
                and isinstance(value, str)
            ):
                return f"{where}, but that answer is no text"
    return None
