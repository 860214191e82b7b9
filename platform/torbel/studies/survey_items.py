"""The items of a design's surveys and of its screening."""

from collections.abc import Iterator, Mapping
from typing import Any

from torbel.engine.questionnaire.questions import Item, SurveyQuestion
from torbel.studies.design import Design


def items_in(settings: Mapping[str, Any]) -> Iterator[Item]:
    """From a survey's settings, as they are frozen."""
    for question in settings["questions"]:
        yield from SurveyQuestion.model_validate(question).items()


def items_of(design: Design) -> Iterator[tuple[int | None, Item]]:
    """Each with its part, or with None if it is of the screening."""
    for question in design.study.screening.questions if design.study.screening else ():
        yield from ((None, item) for item in question.items())
    for cell in design.cells.values():
        for number, part in enumerate(cell, 1):
            if part.game == "survey":
                yield from ((number, item) for item in items_in(part.settings))
