"""Social value orientation, by the six sliders of Murphy, Ackermann and Handgraaf."""

from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from functools import partial
from math import atan2, degrees
from random import Random

from torbel.engine import AskView, Choice, Phrase, QuizItem, Rows, Table, game, strategy_method
from torbel.engine.findings import Evidence, Finding, Row
from torbel_experiments.library.common import (
    InPairs,
    in_rounds,
    named,
    record,
    settle,
    worked,
)
from torbel_experiments.library.findings import Measures

Split = tuple[int, int]
# Each slider's two ends, as points for oneself and for the other.
_ENDS = [
    ((85, 85), (85, 15)),
    ((85, 15), (100, 50)),
    ((50, 100), (85, 85)),
    ((50, 100), (85, 15)),
    ((100, 50), (50, 100)),
    ((100, 50), (85, 85)),
]
SLIDERS: list[list[Split]] = [
    [((a * (8 - n) + c * n + 4) // 8, (b * (8 - n) + d * n + 4) // 8) for n in range(9)]
    for (a, b), (c, d) in _ENDS
]
# Each type, by the angle above which it begins.
TYPES = {"altruistic": 57.15, "prosocial": 22.45, "individualistic": -12.04, "competitive": -180}


class Settings(InPairs):
    default_rule = "Without a choice in time, the middle split of a set is used."


def angle_of(splits: Sequence[Split]) -> float:
    own, other = (sum(side) / len(splits) - 50 for side in zip(*splits, strict=True))
    return degrees(atan2(other, own))


def prosocial(ask: AskView, random: Random) -> object:
    """I choose the most for both together, and then the most equal split."""
    return _best(lambda own, other: (own + other, -abs(own - other)))


def selfish(ask: AskView, random: Random) -> object:
    """I choose the most for myself."""
    return _best(lambda own, other: (own, -abs(other - 50)))


def _best(worth: Callable[[int, int], Split]) -> dict[str, str]:
    places = (each.index(max(each, key=lambda split: worth(*split))) for each in SLIDERS)
    return {str(n): str(place + 1) for n, place in enumerate(places, 1)}


def quiz(settings: Settings, players: int) -> list[QuizItem]:
    return [
        worked("How many of your {n} splits are paid?", 1, "", n=len(SLIDERS)),
        worked(
            "Your split gives you {own}, and the other's split gives you {given}. How many "
            "points do you earn?",
            135,
            "{own} + {given}",
            own=85,
            given=50,
        ),
    ]


@game(
    settings=Settings,
    quiz=quiz,
    shows_points=True,
    players=2,
    title="Six splits",
    bots=named(prosocial, selfish),
)
async def svo(table: Table, settings: Settings) -> None:
    """Two players are paired. Each chooses six splits of points between themselves and the other.
    There are no right or wrong answers. Then **one split of each player is drawn** and paid. So you
    earn what yours gives you, plus what the other's gives you.

    {{ settings.course(_language, people) }}
    """
    await in_rounds(table, settings, play)


async def play(table: Table, settings: Settings) -> None:
    def slider(number: int, splits: Sequence[Split]) -> Choice:
        options = {str(n): _worded(split) for n, split in enumerate(splits, 1)}
        return Choice(Phrase("Set {n}", n=number), options, default="5", steps=len(options))

    cases = {n: slider(n, splits) for n, splits in enumerate(SLIDERS, 1)}
    plans = await strategy_method(
        table, table.seats, "splits", "Choose one split in each set.", cases
    )
    points, paid = dict.fromkeys(table.seats, 0), {}
    for seat in table.seats:
        [other] = table.others(seat)
        splits = [SLIDERS[n - 1][int(place) - 1] for n, place in plans[seat].items()]
        angle = angle_of(splits)
        kind = next(name for name, least in TYPES.items() if angle > least)
        record(table, "svo", seat, "splits", angle=Decimal(f"{angle:.2f}"), type=kind)
        kept, given = table.random.choice(splits)
        points[seat] += kept
        points[other] += given
        paid[seat] = Phrase("kept {kept} and gave {given}", kept=kept, given=given)
    settle(table, points, Rows("The splits that were drawn", table.choices("splits", paid)))


def _worded(split: Split) -> Phrase:
    return Phrase("You {own}, other {other}", own=split[0], other=split[1])


def findings(evidence: Evidence) -> Iterator[Finding]:
    of = Measures(evidence, "svo")
    yield of.own(
        "Angle", "angle", "In degrees. 0 is indifferent to the other, and 45 weighs both alike."
    )
    for kind in TYPES:
        yield of.own(kind.capitalize(), partial(_is, kind), "Of all players.", share=True)


def _is(kind: str, row: Row) -> bool:
    return bool(row["type"] == kind)
