"""A survey is a part that is declared in the study file, as `game = "survey"`."""

from dataclasses import replace
from typing import Literal

import jinja2
from pydantic import Field

from torbel.engine.game import game
from torbel.engine.questionnaire.pages import HEADING, take
from torbel.engine.questionnaire.questions import SurveyQuestion, problem_in, unless_set
from torbel.engine.settings import GameSettings
from torbel.engine.table import Table


class Settings(GameSettings):
    generations: Literal[1] = 1
    strategies: Literal[False] | None = None
    heading: str = HEADING
    """Shown above each page."""
    questions: list[SurveyQuestion] = Field(min_length=1, max_length=500)
    """In the order in which they are asked."""
    shuffle: bool = unless_set(False)
    """Draw the order of the questions on each page, for each respondent."""
    models: bool = True
    """Whether models take it too. Bots and recordings never do."""

    def problem(self, players: int) -> str | None:
        return problem_in(self.questions)


@game(settings=Settings, group=1, title="Survey")
async def _survey(table: Table, settings: Settings) -> None:
    """A survey has no instructions."""
    [seat] = table.seats
    size = sum(question.size * question.tasks for question in settings.questions)
    await table.idle(seat, "survey", table.seconds and table.seconds * size)
    if table.occupant(seat).kind in (("person", "model") if settings.models else ("person",)):
        await take(table, seat, settings.questions, settings.heading, settings.shuffle)


survey = replace(_survey, name="survey", template=jinja2.Template(""), scored=False)
