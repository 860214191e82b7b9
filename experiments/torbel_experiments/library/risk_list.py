"""Holt and Laury's ten pairs of lotteries, of which one is paid."""

from collections.abc import Iterator
from decimal import Decimal
from random import Random

from torbel.engine import (
    AskView,
    GameSettings,
    Phrase,
    QuizItem,
    Rows,
    Seat,
    Share,
    Table,
    game,
    price_list,
)
from torbel.engine.findings import Evidence, Finding, Row
from torbel_experiments.library.common import (
    Points,
    named,
    record,
    settle,
    worked,
)
from torbel_experiments.library.findings import Measures

_ROWS = 10


class Settings(GameSettings):
    safe: tuple[Points, Points] = (200, 160)
    """The high and the low prize of the safer lottery."""
    risky: tuple[Points, Points] = (385, 10)
    """The high and the low prize of the riskier one."""

    def problem(self, players: int) -> str | None:
        if not self.risky[0] > self.safe[0] >= self.safe[1] > self.risky[1]:
            return (
                "each lottery lists its high prize first, and the risky prizes lie outside the safe"
            )
        return None


def _is_better(row: int, lotteries: Row) -> bool:
    """Whether the riskier lottery has the higher mean."""
    safe, risky = (
        row * lotteries[k][0] + (_ROWS - row) * lotteries[k][1] for k in ("safe", "risky")
    )
    return bool(risky > safe)


def risk_neutral(ask: AskView, random: Random) -> object:
    """I take the lottery with the higher mean."""
    lotteries = {"safe": ask.facts["first"], "risky": ask.facts["second"]}
    return {str(n): "second" if _is_better(n, lotteries) else "first" for n in range(1, _ROWS + 1)}


def quiz(settings: Settings, players: int) -> list[QuizItem]:
    high, low = settings.risky
    return [
        worked("How many of the {rows} rows are paid?", 1, "", rows=_ROWS),
        worked(
            "A lottery pays {high} with a chance of 30%, and otherwise {low}. What is the "
            "chance of {low}, in per cent?",
            70,
            "100 − {chance}",
            high=high,
            low=low,
            chance=30,
        ),
    ]


@game(
    settings=Settings,
    quiz=quiz,
    shows_points=True,
    group=1,
    title="Choosing lotteries",
    bots=named(risk_neutral),
)
async def risk_list(table: Table, settings: Settings) -> None:
    """You see ten rows, each with two lotteries, and choose one in each. Then **one row is drawn**,
    and the lottery that you chose there is played for points. Any row may be the one that counts.

    {% if people %}
    If time runs out, the lottery whose two prizes are closer together is used in each open row.
    {% endif %}
    """
    [seat] = table.seats

    def lottery(row: int, high: int, low: int) -> Phrase:
        return Phrase(
            "{chance} chance of {high}, otherwise {low}",
            chance=Share(Decimal(row) / _ROWS),
            high=high,
            low=low,
        )

    rows = [(lottery(n, *settings.safe), lottery(n, *settings.risky)) for n in range(1, _ROWS + 1)]
    facts = {"first": settings.safe, "second": settings.risky}
    taken = await price_list(table, seat, "lotteries", "Choose a lottery in each row.", rows, facts)
    row = {"switch": taken.switch, "switches_back": taken.switches_back}
    record(table, "risk_list", seat, "lotteries", safe_choices=taken.second.count(False), **row)
    high, low = settings.risky if taken.second[taken.drawn] else settings.safe
    points = high if table.random.randrange(_ROWS) <= taken.drawn else low
    told: dict[Seat, object] = {seat: rows[taken.drawn][taken.second[taken.drawn]]}
    if str(taken.drawn + 1) not in table.decision(seat, "lotteries").kept:
        told = table.choices("lotteries", told)
    settle(table, {seat: points}, Rows(Phrase("Row {n} was drawn", n=taken.drawn + 1), told))


def findings(evidence: Evidence) -> Iterator[Finding]:
    of = Measures(evidence, "risk_list")
    neutral = {"risk neutral": lambda s: sum(not _is_better(n, s) for n in range(1, _ROWS + 1))}
    yield of.own("Safe choices", "safe_choices", "Of ten.", theory=neutral)
    yield of.own(
        "Switch point",
        lambda r: None if r["switches_back"] else r["switch"],
        "The first row with the riskier lottery, for those who switched once.",
    )
    yield of.own("Switching back", "switches_back", "Of all lists.", share=True)
    yield Measures(evidence, "price_lists").own(
        "Chose the riskier lottery",
        lambda r: r["option"] == "second",
        "Of all rows.",
        share=True,
        over=["row"],
        theory={"risk neutral": lambda r: _is_better(r["row"], r)},
    )
