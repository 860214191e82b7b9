"""One player sets a wage, and the other then chooses a costly effort."""

from collections.abc import Iterator
from random import Random

from pydantic import Field

from torbel.engine import AskView, Integer, Note, Question, QuizItem, Rows, Table, game
from torbel.engine.findings import UNCHOSEN, Evidence, Finding, Outcome, observed
from torbel_experiments.library.common import (
    Count,
    InPairs,
    Points,
    highest_of,
    in_rounds,
    lowest_of,
    named,
    record,
    settle,
    worked,
)
from torbel_experiments.library.findings import Measures, in_tens


class Settings(InPairs):
    default_rule = "Without a choice in time, the wage is half of the points, or the effort is 1."

    endowment: Count = 100
    """The employer's points, from which the wage is paid."""
    value: Count = 10
    """What each unit of effort earns the employer."""
    costs: list[Points] = Field([0, 1, 2, 4, 6, 8, 10, 12, 15, 18], min_length=2, max_length=20)
    """What each effort, from 1 up, costs the worker."""


def reciprocal(ask: AskView, random: Random) -> object:
    """I pay half of my points, and work harder the more I am paid."""
    most = highest_of(ask)
    if ask.name == "wage":
        return most // 2
    return 1 + (most - 1) * ask.facts["wage"] // ask.facts["endowment"]


def selfish(ask: AskView, random: Random) -> object:
    """I pay nothing, and choose the least effort."""
    return lowest_of(ask)


def quiz(settings: Settings, players: int) -> list[QuizItem]:
    own, value, wage, cost = (
        settings.endowment,
        settings.value,
        settings.endowment // 2,
        settings.costs[1],
    )
    return [
        worked(
            "The wage is {wage}, and the effort is 2. How many points does the employer earn?",
            own - wage + 2 * value,
            "{own} − {wage} + 2 × {value}",
            own=own,
            wage=wage,
            value=value,
        ),
        worked(
            "The wage is {wage}, and the effort is 2. How many points does the worker earn?",
            wage - cost,
            "{wage} − {cost}",
            wage=wage,
            cost=cost,
        ),
    ]


@game(
    settings=Settings,
    quiz=quiz,
    shows_points=True,
    players=2,
    title="Wage and effort",
    bots=named(reciprocal, selfish),
)
async def gift_exchange(table: Table, settings: Settings) -> None:
    """Two players are paired, and drawn as employer and worker. The employer has **{{ endowment }}
    points**, and pays a wage from them. The worker sees it, and chooses an effort.

    The employer earns what is left, plus **{{ value }} for each unit of effort**. The worker earns
    the wage, less the cost of the effort:

    | Effort | Cost |
    |---|---|
    {% for cost in costs %}
    | {{ loop.index }} | {{ cost }} |
    {% endfor %}

    {% if rounds > 1 %}
    The roles are drawn again in each round.
    {% endif %}

    {{ settings.course(_language, people) }}
    """
    await in_rounds(table, settings, play)


async def play(table: Table, settings: Settings) -> None:
    own, (employer, worker) = settings.endowment, table.random.sample(table.seats, 2)
    wage = await table.ask(employer, "wage", Integer("What wage do you pay?", 0, own, own // 2))
    table.tell(table.seats, Rows("The wage", table.choices("wage", {employer: wage})))
    field = Integer("What level of effort do you choose?", 1, len(settings.costs), default=1)
    costs = Note("The costs, from effort 1 up, are {costs}.", costs=settings.costs)
    facts = {"wage": wage, "endowment": own}
    effort = await table.ask(worker, "effort", Question(field, [costs], facts))
    record(table, "wages", employer, "wage", wage=wage)
    paid = table.decision(employer, "wage")
    record(table, "work", worker, "effort", wage=wage, effort=effort, wage_source=paid)
    points = {
        employer: own - wage + settings.value * effort,
        worker: wage - settings.costs[effort - 1],
    }
    settle(table, points, Rows("The effort", table.choices("effort", {worker: effort})))


def findings(evidence: Evidence) -> Iterator[Finding]:
    yield Measures(evidence, "wages").own("Wage", "wage", "In points.")
    work = [
        {**row, "wage": in_tens(row["wage"], evidence.settings(row)["endowment"])}
        for row in evidence.choices("work")
        if row["wage_source"] not in UNCHOSEN
    ]
    note = "After chosen wages, which are in per cent of the endowment, to the nearest ten."
    yield Outcome("Effort", observed(work, lambda r: r["effort"]), note, over=["wage", "round"])
