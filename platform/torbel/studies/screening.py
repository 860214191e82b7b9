"""The `[screening]` table: questions before the lobby, which decide who goes on."""

from random import Random
from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from torbel.engine.conditions import Condition
from torbel.engine.fields import Reading
from torbel.engine.questionnaire.answers import drawn_order, fields_of, values_of
from torbel.engine.questionnaire.pages import HEADING
from torbel.engine.questionnaire.questions import SurveyQuestion, problem_in
from torbel.engine.shown import Shown
from torbel.studies.problems import suggestion
from torbel.studies.sections import Section


class Screening(Section):
    questions: Annotated[list[SurveyQuestion], Shown(help="")] = Field(min_length=1, max_length=100)
    """As in a survey, but not `optional` by default. The answers start each person's variables."""
    require: Annotated[
        str,
        Shown(
            "Who goes on",
            help="A condition on the answers, such as age >= 18. The others are paid and leave.",
        ),
    ]
    """A condition on the answers. Whoever does not meet it is `screened_out`, and paid."""
    heading: str = HEADING
    """Shown above each page."""

    @field_validator("questions", mode="before")
    @classmethod
    def _need_answers(cls, raw: Any) -> Any:
        """Or declining to answer would meet a condition such as `country != 'US'`."""
        listed = raw if isinstance(raw, list) else ()
        return [{"optional": False} | q if isinstance(q, dict) else q for q in listed] or raw

    def example(self) -> dict[str, Any]:
        """Answers that someone might give, for trying the study out."""
        random, found = Random(0), dict[str, Any]()
        for question in self.questions:
            for name in question.task_names():
                asked = fields_of(question, name, drawn_order(question, random), {})
                given = {k: f.parse(f.sample(random), Reading()) for k, f in asked.items()}
                found |= {name: given[name]} if name in question.sets else {}
                found |= values_of(question, name, given)
        return {name: str(v) if isinstance(v, str) else v for name, v in found.items()}

    @model_validator(mode="after")
    def _is_sound(self) -> Self:
        gate = SurveyQuestion.model_construct(name="require", text="", show_if=self.require)
        Condition(self.require)
        known: set[str] = set()
        for question in (*self.questions, gate):
            if unknown := sorted(question.reads - known):
                hint = suggestion(unknown[0], known)
                raise ValueError(f"{question.name}: no earlier question is {unknown[0]!r}.{hint}")
            known |= question.sets
        if problem := problem_in([*self.questions, gate]):
            raise ValueError(problem.replace("the show_if of 'require'", "require"))
        return self
