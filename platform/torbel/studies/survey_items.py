"""The questions and items of a design's surveys and of its screening."""

from collections.abc import Iterator, Mapping
from typing import Any

from torbel.engine.questionnaire.questions import Item, SurveyQuestion
from torbel.studies.design import Design


def items_in(settings: Mapping[str, Any]) -> Iterator[Item]:
    """From a survey's settings, as they are frozen."""
    for question in _questions_in(settings):
        yield from question.items()


def questions_of(design: Design) -> Iterator[tuple[int | None, SurveyQuestion]]:
    """Each with its part, or with None if it is of the screening."""
    for question in design.study.screening.questions if design.study.screening else ():
        yield None, question
    for cell in design.cells.values():
        for number, part in enumerate(cell, 1):
            if part.game == "survey":
                yield from ((number, question) for question in _questions_in(part.settings))


def _questions_in(settings: Mapping[str, Any]) -> Iterator[SurveyQuestion]:
    return map(SurveyQuestion.model_validate, settings["questions"])
