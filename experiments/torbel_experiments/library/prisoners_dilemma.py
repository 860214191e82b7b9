"""Cooperate or defect: once, for fixed rounds, or in supergames."""

from collections.abc import Iterator
from decimal import Decimal
from functools import partial
from math import ceil
from random import Random
from typing import Annotated

from pydantic import Field

from torbel.engine import (
    AskView,
    Choice,
    GameSettings,
    PayoffMatrix,
    Question,
    QuizItem,
    Rows,
    Seat,
    Table,
    game,
)
from torbel.engine.findings import Evidence, Finding
from torbel_experiments.library.common import (
    Points,
    named,
    record,
    settle,
    worked,
)
from torbel_experiments.library.findings import Measures

OPTIONS = {"cooperate": "X", "defect": "Y"}


class Settings(GameSettings):
    rounds: int = Field(10, ge=1, le=1000)
    """Rounds with one partner."""
    continue_with: Annotated[Decimal, Field(ge=0, le=0.99, decimal_places=2)] | None = None
    """The chance of another round after each. It takes the place of `rounds`."""
    plays: int = Field(1, ge=1, le=1000)
    """How many supergames there are. Pairs are drawn again for each."""
    temptation: Points = 50
    """For defecting against a cooperator."""
    reward: Points = 40
    """For each if both cooperate."""
    punishment: Points = 25
    """For each if both defect."""
    sucker: Points = 12
    """For cooperating with a defector."""

    def earned(self, own: str, other: str) -> int:
        if own == other:
            return self.reward if own == "cooperate" else self.punishment
        return self.sucker if own == "cooperate" else self.temptation

    def asks_in_generation(self, players: int) -> int:
        rounds = self.rounds if self.continue_with is None else 1 / (1 - self.continue_with)
        return self.plays * ceil(rounds) + self.deliberation

    def problem(self, players: int) -> str | None:
        if not self.temptation > self.reward > self.punishment > self.sucker:
            return "a dilemma needs temptation > reward > punishment > sucker. See matrix_game"
        return f"{players} players do not split into pairs" if players % 2 else None


def tit_for_tat(ask: AskView, random: Random) -> object:
    """I choose X first, and then what the other chose last."""
    return ["cooperate", *ask.facts["others_choices"]][-1]


def grim(ask: AskView, random: Random) -> object:
    """I choose X until the other has once chosen Y."""
    return "defect" if "defect" in ask.facts["others_choices"] else "cooperate"


def defector(ask: AskView, random: Random) -> object:
    """I always choose Y."""
    return "defect"


def quiz(settings: Settings, players: int) -> list[QuizItem]:
    question = "You choose {own}, and the other chooses {other}. How many points do you earn?"
    table = {"a": settings.temptation, "b": settings.reward, "c": settings.punishment}
    return [
        worked(question, settings.sucker, "", own="X", other="Y", **table),
        worked(question, settings.temptation, "", own="Y", other="X", **table),
    ]


@game(
    settings=Settings,
    quiz=quiz,
    shows_points=True,
    players=2,
    title="Two options",
    bots=named(tit_for_tat, grim, defector),
)
async def prisoners_dilemma(table: Table, settings: Settings) -> None:
    """Two players are paired. In each round, both choose **X** or **Y** at the same time.

    | You | The other | You earn | The other earns |
    |---|---|---|---|
    | X | X | {{ reward }} | {{ reward }} |
    | X | Y | {{ sucker }} | {{ temptation }} |
    | Y | X | {{ temptation }} | {{ sucker }} |
    | Y | Y | {{ punishment }} | {{ punishment }} |

    {% if continue_with is none %}
    The number of rounds with the same player is {{ rounds }}.
    {% else %}
    After each round, another follows with a chance of {{ continue_with * 100 }}%.
    {% endif %}
    {% if plays > 1 %}
    All this happens {{ plays }} times, and the pairs are drawn again each time.
    {% endif %}
    Your points add up.{% if people %} If time runs out, X is used, and is shown as no
    choice.{% endif %}
    """
    for _ in table.plays(settings.plays) if settings.plays > 1 else [1]:
        pairs = table.groups(2, shuffle=settings.plays > 1)
        await table.in_groups(pairs, partial(supergame, settings))


async def supergame(settings: Settings, table: Table) -> None:
    other = dict(zip(table.seats, table.seats[::-1], strict=True))
    seen: dict[Seat, list[str]] = {seat: [] for seat in table.seats}
    cells = {
        OPTIONS[a]: {OPTIONS[b]: (settings.earned(a, b), settings.earned(b, a)) for b in OPTIONS}
        for a in OPTIONS
    }
    field, chance = Choice("What do you choose?", OPTIONS, "cooperate"), settings.continue_with
    if settings.plays > 1:
        table.shuffle_labels()
    for _ in table.rounds(settings.rounds if chance is None else None, continue_with=chance):
        moves = await table.ask_all(
            "move",
            lambda seat: Question(field, [PayoffMatrix(cells)], {"others_choices": seen[seat]}),
        )
        for seat, move in moves.items():
            seen[other[seat]].append(move)
            record(table, "prisoners_dilemma", seat, "move", cooperated=move == "cooperate")
        points = {seat: settings.earned(move, moves[other[seat]]) for seat, move in moves.items()}
        settle(table, points, Rows("Choices", table.choices("move", moves)))


def findings(evidence: Evidence) -> Iterator[Finding]:
    of = Measures(evidence, "prisoners_dilemma")
    yield of.own("Cooperation", "cooperated", "Of all choices.", share=True, over=["round", "play"])
    yield of.own(
        "First-round cooperation",
        lambda r: r["cooperated"] if r["round"] == 1 else None,
        "With a new partner.",
        share=True,
        over=["play"],
    )
