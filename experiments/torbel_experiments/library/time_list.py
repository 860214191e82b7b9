"""Sooner or later, row by row. The amounts are imagined."""

from collections.abc import Iterator
from random import Random

from pydantic import Field

from torbel.engine import AskView, GameSettings, Phrase, QuizItem, Table, game, price_list
from torbel.engine.findings import Evidence, Finding
from torbel_experiments.library.common import (
    Count,
    Points,
    named,
    record,
    settle,
    worked,
)
from torbel_experiments.library.findings import Measures


class Settings(GameSettings):
    sooner: Count = 100
    """The sooner amount, in every row."""
    later: list[Count] = Field(
        [100, 102, 105, 110, 115, 120, 130, 140, 160, 200], min_length=2, max_length=30
    )
    """The later amount in each row, rising."""
    sooner_weeks: int = Field(0, ge=0, le=5000)
    """When the sooner amount would come."""
    later_weeks: int = Field(4, ge=1, le=5000)
    """When the later amount would come."""
    points: Points = 100
    """What everyone earns for the list. A bonus cannot be held back, so no row is paid."""

    def problem(self, players: int) -> str | None:
        if self.later != sorted(set(self.later)) or self.sooner_weeks >= self.later_weeks:
            return "later must rise from row to row, and later_weeks be above sooner_weeks"
        return None


def patient(ask: AskView, random: Random) -> object:
    """I wait whenever that brings more."""
    rows = enumerate(ask.facts["later"], 1)
    return {str(n): "second" if later > ask.facts["sooner"] else "first" for n, later in rows}


def quiz(settings: Settings, players: int) -> list[QuizItem]:
    return [
        worked(
            "How many weeks later does the later amount come?",
            settings.later_weeks - settings.sooner_weeks,
            "{later} − {sooner}",
            later=settings.later_weeks,
            sooner=settings.sooner_weeks,
        ),
        worked(
            "You choose the later amount in every row. How many points do you really earn?",
            settings.points,
            "",
            most=settings.later[-1],
        ),
    ]


@game(
    settings=Settings,
    quiz=quiz,
    shows_points=True,
    group=1,
    title="Amounts and dates",
    bots=named(patient),
)
async def time_list(table: Table, settings: Settings) -> None:
    """In each row, you choose between an amount sooner and an amount later. The sooner amount comes
    {{ {0: "today", 1: "in a week"}.get(sooner_weeks, "in %d weeks" % sooner_weeks) }}, and the
    later amount {{ "in a week" if later_weeks == 1 else "in %d weeks" % later_weeks }}.

    **These amounts are imagined, and none is paid.** Please choose as if they were real. You earn
    {{ points }} points for the list, whatever you choose.

    {% if people %}
    If time runs out, the list counts as unanswered, and you earn the same.
    {% endif %}
    """
    [seat] = table.seats

    def amount(points: int, weeks: int) -> Phrase:
        when = {0: "{points} points today", 1: "{points} points in a week"}.get(
            weeks, "{points} points in {weeks} weeks"
        )
        return Phrase(when, points=points, weeks=weeks)

    sooner = amount(settings.sooner, settings.sooner_weeks)
    rows = [(sooner, amount(later, settings.later_weeks)) for later in settings.later]
    facts = {"sooner": settings.sooner, "later": settings.later}
    taken = await price_list(table, seat, "amounts", "Choose an amount in each row.", rows, facts)
    record(
        table, "time_list", seat, "amounts", switch=taken.switch, switches_back=taken.switches_back
    )
    settle(table, {seat: settings.points})


def findings(evidence: Evidence) -> Iterator[Finding]:
    yield Measures(evidence, "price_lists").own(
        "Waiting", lambda r: r["option"] == "second", "Of all rows.", share=True, over=["row"]
    )
    of = Measures(evidence, "time_list")
    yield of.own(
        "Switch point",
        lambda r: None if r["switches_back"] else r["switch"],
        "The first row with the later amount, for those who switched once.",
    )
    yield of.own("Switching back", "switches_back", "Of all lists.", share=True)
