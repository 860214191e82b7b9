"""Sums, counting or sliders against the clock, for a piece rate or in a tournament."""

from collections.abc import Iterator, Sequence
from functools import partial
from random import Random
from typing import Any, Literal

from pydantic import Field

from torbel.engine import (
    AskView,
    Figures,
    GameSettings,
    Grid,
    Integer,
    Phrase,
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
    settle,
    split,
    worked,
)
from torbel_experiments.library.findings import Measures


class Settings(GameSettings):
    task: Literal["sums", "counting", "sliders"] = "sums"
    """Add five numbers, count the zeros in a table, or move a slider to a number."""
    task_seconds: int = Field(120, ge=1, le=3600)
    """The time to work."""
    piece_rate: Points = 5
    """The points for each right answer."""
    tournament: int | None = Field(None, ge=2, le=1000)
    """In groups of this size only the best is paid, at that many times the rate. A tie shares."""

    def asks_per_player(self, players: int) -> int:
        return self.task_seconds // _PACE + 1

    def problem(self, players: int) -> str | None:
        size = self.tournament or 1
        return f"{players} players do not split into groups of {size}" if players % size else None


_PACE = 10


def diligent(ask: AskView, random: Random) -> object:
    """I answer every task correctly."""
    return _solution(ask.facts["task"], ask.facts["numbers"])


def _solution(task: str, numbers: Sequence[int]) -> int:
    return numbers.count(0) if task == "counting" else sum(numbers)


def quiz(settings: Settings, players: int) -> list[QuizItem]:
    rate = settings.piece_rate * (settings.tournament or 1)
    question = "You give {n} right answers and 2 wrong ones. How many points do you earn?"
    if settings.tournament:
        question = (
            "You give {n} right answers, which is more than anyone else. How many points do you"
            " earn?"
        )
    return [
        worked(question, 4 * rate, "{n} × {rate}", n=4, rate=rate),
        worked("How many points does a wrong answer cost you?", 0, "", rate=rate),
    ]


@game(
    settings=Settings,
    quiz=quiz,
    shows_points=True,
    players=1,
    title="Short tasks",
    bots=named(diligent),
    demo={"task_seconds": 45},
)
async def real_effort(table: Table, settings: Settings) -> None:
    """You have **{{ task_seconds }} seconds** for as many tasks as you can do.
    {% if task == "sums" %}
    In each, you add five numbers.
    {% elif task == "counting" %}
    In each, you count the zeros in a table.
    {% else %}
    In each, you move a slider to a given number.
    {% endif %}
    After every answer, a new task follows. A wrong answer costs nothing.

    {% if tournament %}
    You are in a group of {{ tournament }} players. Only the one with the most right answers is
    paid, with **{{ piece_rate * tournament }} points for each**. Those who tie share that.
    {% else %}
    Your points are **the number of your right answers, times {{ piece_rate }}**.
    {% endif %}
    """
    await table.in_groups(table.groups(settings.tournament or 1), partial(work, settings))


async def work(settings: Settings, table: Table) -> None:
    right, tried = dict.fromkeys(table.seats, 0), dict.fromkeys(table.seats, 0)
    seed = table.random.random()

    def numbers(seat: Seat) -> list[int]:
        """Everyone in a group gets the same tasks, in the same order."""
        count, low, high = {"sums": (5, 10, 99), "counting": (50, 0, 1), "sliders": (1, 1, 99)}[
            settings.task
        ]
        random = Random(f"{seed}/{tried[seat]}")
        return [random.randint(low, high) for _ in range(count)]

    def question(seat: Seat) -> Question[int]:
        field, *shown = _task(settings.task, given := numbers(seat))
        score = Figures(("Right so far", right[seat]))
        return Question(field, [score, *shown], {"task": settings.task, "numbers": given})

    async for seat, answer in table.keep_asking(
        "task", question, settings.task_seconds, pace=_PACE
    ):
        right[seat] += answer == _solution(settings.task, numbers(seat))
        tried[seat] += 1
    best = [seat for seat in right if right[seat] == max(right.values())]
    for seat in right:
        table.record(
            "real_effort",
            seat=seat,
            player=table.player(seat),
            right=right[seat],
            tried=tried[seat],
        )
    pay = split(right[best[0]] * settings.piece_rate * len(right), len(best))
    settle(table, {seat: pay * (seat in best) for seat in right}, Rows("Right answers", right))


def _task(task: str, numbers: Sequence[int]) -> list[Any]:
    """Its field, and what is shown with it."""
    if task == "sums":
        return [Integer(Phrase("What is {sum}?", sum=" + ".join(map(str, numbers))), 0, 999)]
    if task == "sliders":
        return [Integer(Phrase("Move the slider to {n}.", n=numbers[0]), 0, 100, ends=[0, 100])]
    lines = ["".join(map(str, numbers[start : start + 10])) for start in range(0, len(numbers), 10)]
    return [Integer("How many zeros are there?", 0, len(numbers)), Grid("The table", lines, {})]


def findings(evidence: Evidence) -> Iterator[Finding]:
    of = Measures(evidence, "real_effort")
    yield of.own(
        "Right answers",
        lambda r: r["right"] if r["tried"] else None,
        "Of those who gave any answer. An agent's speed is set by its pace.",
    )
    yield of.own(
        "Accuracy",
        lambda r: r["right"] / r["tried"] if r["tried"] else None,
        "Of all answers.",
        share=True,
    )
