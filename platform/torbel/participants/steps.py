"""The script of a participant's own log: the steps before and after their society."""

from torbel.engine import Boolean, Continue, Page, Question, Seat, Table
from torbel.engine.driver import Driver
from torbel.engine.events import Occupant, Place
from torbel.engine.fields import Hold
from torbel.engine.table import Stage
from torbel.studies.design import Design
from torbel.studies.schema import HUMAN

ME = Seat(1)
# Nobody waits for a person at these steps. The limits only close the visits of those who left.
_READING_SECONDS = 3600
_DEBRIEF_SECONDS = 1800

_CONSENT = Boolean("Do you agree to take part?", False, "I agree", "I do not agree")
_THANKS = """\
# Thank you

The game is over. We study how people and artificial agents cooperate, and your decisions are part
of that work. The next page shows what you have earned."""


async def steps(design: Design, participant: int, driver: Driver) -> str:
    """Returns the participant's outcome."""
    table = Table(Stage(driver, f"{design.seed}/visit/{participant}"), "visit", [ME], Place(), None)
    table.replace(ME, Occupant(HUMAN, "person", participant))
    if not await table.ask(ME, "consent", Question(_CONSENT, [Page(design.consent)])):
        return "declined"
    for instructions in design.briefing.values():
        if not await _read(table, "instructions", instructions, "Continue", _READING_SECONDS):
            return "dropped"
    wait = Question(Hold(""), seconds=design.study.participants.lobby_seconds)
    if await table.ask(ME, "lobby", wait) is None:
        return "unmatched"
    result = await table.ask(ME, "play", Hold(""))
    await _read(table, "debrief", design.debrief or _THANKS, "See my earnings", _DEBRIEF_SECONDS)
    return str(result["outcome"])


async def _read(table: Table, name: str, markdown: str, button: str, seconds: float) -> bool:
    return await table.ask(ME, name, Question(Continue(button), [Page(markdown)], seconds=seconds))
