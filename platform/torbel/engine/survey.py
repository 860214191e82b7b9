"""A survey is a part that is declared in the study file, as `game = "survey"`."""

from dataclasses import replace
from typing import Any, Literal, Self

import jinja2
from pydantic import BaseModel, ConfigDict, Field, model_validator

from torbel.engine import fields
from torbel.engine.game import game
from torbel.engine.question import Question
from torbel.engine.settings import GameSettings
from torbel.engine.table import Table
from torbel.engine.values import Verbatim

_HEADING = "A few questions"
_DECLINED = "declined"


class SurveyQuestion(BaseModel):
    """Free text, unless it has `options`, or `low` and `high`."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    name: str = Field(pattern=r"^[A-Za-z][A-Za-z0-9_]*$")
    """What the export calls it."""
    text: str = Field(min_length=1)
    options: list[str] | None = Field(None, min_length=2)
    """Pick one of these."""
    low: int | None = None
    high: int | None = None
    """A whole number from `low` to `high`."""
    optional: bool = True
    """Whether free text may be left empty, and whether options include declining to say."""
    max_length: int = Field(1000, ge=1, le=10_000)

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if (self.low is None) != (self.high is None) or (self.low or 0) > (self.high or 0):
            raise ValueError("Give both low and high, in that order")
        if self.options and self.low is not None:
            raise ValueError("Give options or a range, not both")
        if self.optional and _DECLINED in (self.options or ()):
            raise ValueError(
                f"{_DECLINED!r} is how the export marks someone who prefers not to say. Word that "
                "option differently, or set optional = false"
            )
        return self

    def field(self) -> Any:
        if self.options:
            options: dict[str, Any] = {option: Verbatim(option) for option in self.options}
            if self.optional:
                options[_DECLINED] = "I prefer not to say"
            return fields.Choice(Verbatim(self.text), options, self.options[0])
        if self.low is not None and self.high is not None:
            return fields.Integer(Verbatim(self.text), self.low, self.high, self.low)
        return fields.Text(Verbatim(self.text), self.max_length, self.optional)


class Settings(GameSettings):
    generations: Literal[1] = 1
    strategies: Literal[False] | None = None
    heading: str = _HEADING
    questions: list[SurveyQuestion] = Field(min_length=1)
    models: bool = True
    """Whether models take it too. Bots and recordings never do."""

    def problem(self, players: int) -> str | None:
        names = [question.name for question in self.questions]
        twice = sorted({name for name in names if names.count(name) > 1})
        return f"two questions are named {twice[0]!r}" if twice else None


@game(settings=Settings, group=1, title="Survey")
async def _survey(table: Table, settings: Settings) -> None:
    """A survey has no instructions."""
    [seat] = table.seats
    # The part's time is for each question.
    seconds = table.seconds and table.seconds * len(settings.questions)
    await table.idle(seat, "survey", seconds)
    if table.occupant(seat).kind not in (("person", "model") if settings.models else ("person",)):
        return
    heading = _HEADING if settings.heading == _HEADING else Verbatim(settings.heading)
    form = fields.Form(heading, {q.name: q.field() for q in settings.questions})
    answers = await table.ask(seat, "survey", Question(form, seconds=seconds, aside=True))
    decision = table.decision(seat, "survey")
    given = {
        name: answer if name in decision.kept or not decision.defaulted else None
        for name, answer in answers.items()
    }
    table.stage.variables(seat).take_exported(given)
    for name, answer in given.items():
        table.record(
            "surveys",
            seat=seat,
            player=table.player(seat),
            agent=table.occupant(seat).agent,
            participant=table.occupant(seat).participant,
            question=name,
            answer=answer,
            source=decision,
        )


survey = replace(_survey, name="survey", template=jinja2.Template(""), scored=False)
