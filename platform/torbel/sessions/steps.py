"""The script of a participant's own log: the steps before and after their society."""

from collections.abc import Iterator
from typing import Any

import msgspec

from torbel.engine import Boolean, Continue, Message, Note, Page, Question, QuizItem, Seat, Table
from torbel.engine.branch import Stage
from torbel.engine.conditions import Condition
from torbel.engine.driver import Driver
from torbel.engine.events import Began, Occupant, Place
from torbel.engine.fields import Hold
from torbel.engine.questionnaire import pages
from torbel.engine.quiz import take_quiz
from torbel.studies.design import Design
from torbel.studies.disclosure import consent_notices
from torbel.studies.schema import HUMAN

ME = Seat(1)
# The record of the variables that someone takes from the screening into their society.
SCREENED = "screened"
# Nobody waits for a person at these steps. The limit only closes the visits of those who left.
_IDLE_SECONDS = 3600

_CONSENT = Boolean("Do you agree to take part?", False, "I agree", "I do not agree")
_THANKS = "The game is over. Thank you for playing. The next page shows what you have earned."
_LATER = "You have done your part. Thank you. The next page says how you are paid."
_LEFT = {
    "withdrew": "You have left the game. The next page shows what you have earned.",
    "dropped": "You are no longer in the game. The next page shows what you have earned.",
}


async def steps(design: Design, participant: int, driver: Driver) -> str:
    """Returns the participant's outcome."""
    stage = Stage(driver, f"{design.seed}/visit/{participant}")
    table = Table(stage, "visit", [ME], Place(), None)
    table.replace(ME, Occupant(HUMAN, "person", participant))
    form = [Page(design.consent), *consent_notices(design.study, design.models, design.afterwards)]
    if not await table.ask(ME, "consent", Question(_CONSENT, form)):
        return "declined"
    table.seconds = _IDLE_SECONDS
    if outcome := await _screen(table, design) or await _brief(table, design):
        return outcome
    table.place, table.seconds = Place(), None
    wait = Question(Hold(""), seconds=design.study.participants.lobby_seconds)
    if await table.ask(ME, "lobby", wait) is None:
        return "unmatched"
    result = await table.ask(ME, "play", Hold(""))
    debrief = Question(
        Continue("See my earnings"), list(_debrief(design, result)), None, _IDLE_SECONDS
    )
    await table.ask(ME, "debrief", debrief)
    return str(result["outcome"])


async def _screen(table: Table, design: Design) -> str | None:
    """Returns an outcome if the person goes no further."""
    if not (screening := design.study.screening):
        return None
    if not await pages.screen(table, ME, screening.questions, screening.heading):
        return "dropped"
    if not Condition(screening.require).holds(table.vars(ME)):
        return "screened_out"
    table.record(SCREENED, values=table.vars(ME))
    return None


async def _brief(table: Table, design: Design) -> str | None:
    """Instructions and quizzes. Returns an outcome if the person goes no further."""
    people = design.study.participants
    for number, part in design.briefing.items():
        table.place = Place(part=number)
        table.stage.driver.emit(Began(number, part.game, "", part.instructions))
        page = Question(Continue("Continue"), [Page(part.instructions)])
        if not await table.ask(ME, "instructions", page):
            return "dropped"
        items = msgspec.convert(part.quiz, list[QuizItem]) if people.quiz else []
        match await take_quiz(table, ME, items, people.quiz_attempts):
            case "left":
                return "dropped"
            case "failed" if people.quiz_failure == "exclude":
                return "failed_quiz"
    return None


def _debrief(design: Design, result: dict[str, Any]) -> Iterator[Message]:
    if result.get("replaced"):
        yield Note("By the rules of the game, another player has taken your seat.")
    if result.get("idle"):
        yield Note("In the role that you were given, there is nothing to decide.")
    usual = _LATER if result.get("later") else _LEFT.get(result["outcome"], _THANKS)
    yield Page(design.debrief) if design.debrief else Note(usual)
    if result["hidden"]:
        yield Note(
            "Of the {players} players that you started with, counting you, the number that were "
            "computer programs was {agents}.",
            players=result["players"],
            agents=result["agents"],
        )
    if result["deceived"]:
        yield Note("The number that you were told during the game was not true.")
    if result.get("untrue_story"):
        yield Note("The story that you were told about the task was not true.")
