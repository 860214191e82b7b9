"""Any two-player payoff table, such as the stag hunt, chicken or the battle of the sexes."""

from collections.abc import Iterator, Sequence
from functools import partial
from random import Random
from typing import Literal

from torbel.engine import AskView, Choice, Note, PayoffMatrix, Question, QuizItem, Rows, Table, game
from torbel.engine.findings import Evidence, Finding, Row
from torbel_experiments.library.common import (
    InPairs,
    in_rounds,
    joint,
    named,
    record,
    settle,
    worked,
)
from torbel_experiments.library.findings import Measures

Cells = list[list[tuple[int, int]]]
PRESETS: dict[str, Cells] = {
    "stag_hunt": [[(40, 40), (0, 30)], [(30, 0), (30, 30)]],
    "chicken": [[(30, 30), (10, 40)], [(40, 10), (0, 0)]],
    "battle_of_the_sexes": [[(30, 10), (0, 0)], [(0, 0), (10, 30)]],
}
LETTERS = "ABCDEFGH"


class Settings(InPairs):
    default_rule = "Without a choice in time, A is used."

    preset: Literal["stag_hunt", "chicken", "battle_of_the_sexes"] = "stag_hunt"
    """A well-known table. A is the stag, giving way, or the first player's favourite."""
    payoffs: Cells | None = None
    """Your own table, of up to 8 by 8. By the first player's choice and then the second's, a pair
    of their points."""

    @property
    def cells(self) -> Cells:
        return PRESETS[self.preset] if self.payoffs is None else self.payoffs

    def problem(self, players: int) -> str | None:
        sizes = {len(self.cells), *(widths := {len(row) for row in self.cells})}
        if len(widths) != 1 or not 2 <= min(sizes) <= max(sizes) <= len(LETTERS):
            return f"payoffs needs 2 to {len(LETTERS)} rows, each with as many pairs, and 2 or more"
        return super().problem(players)


def first(ask: AskView, random: Random) -> object:
    """I always choose A."""
    return "A"


def cautious(ask: AskView, random: Random) -> object:
    """I choose the option whose worst result is best."""
    return max(ask.facts["your_points"], key=lambda option: min(ask.facts["your_points"][option]))


def quiz(settings: Settings, players: int) -> list[QuizItem]:
    top, (one, two) = settings.cells[0][0][0], settings.cells[0][1]
    return [
        worked(
            "The first player chooses A, and the second B. How many points does the first earn?",
            one,
            "",
            two=two,
            top=top,
        ),
        worked(
            "The first player chooses A, and the second B. How many points does the second earn?",
            two,
            "",
            one=one,
            top=top,
        ),
    ]


@game(
    settings=Settings,
    quiz=quiz,
    shows_points=True,
    players=2,
    title="Choosing a letter",
    bots=named(first, cautious),
)
async def matrix_game(table: Table, settings: Settings) -> None:
    """Two players are paired, as the first and the second. Both choose a letter at the same time.

    | First chooses | Second chooses | First earns | Second earns |
    |---|---|---|---|
    {% for row in settings.cells %}{% set own = loop.index0 %}{% for one, two in row %}
    | {{ "ABCDEFGH"[own] }} | {{ "ABCDEFGH"[loop.index0] }} | {{ one }} | {{ two }} |
    {% endfor %}{% endfor %}

    You see these points from your own side when you choose.

    {{ settings.course(_language, people) }}
    """
    await in_rounds(table, settings, play)


async def play(table: Table, settings: Settings) -> None:
    # Among strangers, a low seat would always be the first.
    one, two = (
        table.seats if settings.matching == "partners" else table.random.sample(table.seats, 2)
    )
    turned = _turned(settings.cells)

    def question(cells: Cells, side: str) -> Question[str]:
        own = {
            a: dict(zip(LETTERS, row, strict=False)) for a, row in zip(LETTERS, cells, strict=False)
        }
        facts = {"your_points": {a: [pair[0] for pair in row.values()] for a, row in own.items()}}
        shown = [Note(side), PayoffMatrix(own)]
        return Question(Choice("What do you choose?", list(own), "A"), shown, facts)

    questions = {
        one: question(settings.cells, "You are the first player."),
        two: question(turned, "You are the second player."),
    }
    moves = await table.ask_all("move", questions)
    points = settings.cells[LETTERS.index(moves[one])][LETTERS.index(moves[two])]
    for side, seat in enumerate((one, two), 1):
        record(table, "matrix_moves", seat, "move", side=side, move=moves[seat])
    table.record("matrix_results", first=moves[one], second=moves[two], source=joint(table, "move"))
    settle(
        table,
        dict(zip((one, two), points, strict=True)),
        Rows("Choices", table.choices("move", moves)),
    )


def findings(evidence: Evidence) -> Iterator[Finding]:
    of = Measures(evidence, "matrix_moves")
    used = sorted({"A", *(row["move"] for row in evidence.choices("matrix_moves"))})
    for letter in used if len(used) > 2 else "A":
        yield of.own(f"Chose {letter}", partial(_chose, letter), "Of all choices.", share=True)
        for side, name in ((1, "first"), (2, "second")):
            chose = partial(_chose, letter, side=side)
            yield of.own(
                f"Chose {letter} as the {name}",
                chose,
                "Where the sides' points differ.",
                share=True,
            )
    yield Measures(evidence, "matrix_results").joint(
        "Chose alike", lambda r: r["first"] == r["second"], "Of all pairs.", share=True
    )


def _chose(letter: str, row: Row, side: int | None = None) -> bool | None:
    cells = [[tuple(pair) for pair in each] for each in row["payoffs"] or PRESETS[row["preset"]]]
    if side and (side != row["side"] or cells == _turned(cells)):
        return None
    return bool(row["move"] == letter)


def _turned(cells: Sequence[Sequence[Sequence[int]]]) -> Cells:
    """From the second player's side."""
    return [[(b, a) for a, b in column] for column in zip(*cells, strict=True)]
