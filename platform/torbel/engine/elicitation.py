"""Ways of asking under which a true answer is the best one."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from math import ceil
from typing import Any, TypeVar

from torbel.engine.errors import GameError
from torbel.engine.fields import Choice, Field, Form, Integer
from torbel.engine.messages import Note, Wording
from torbel.engine.question import Question
from torbel.engine.table import Table
from torbel.engine.values import Phrase, Seat

K = TypeVar("K")
T = TypeVar("T")

_CASES_IN_ONE_ASKS_TIME = 3
_SCORING = (
    "You can win {prize} points with this guess. The closer it is, the better your chance, so it "
    "is best to say what you expect on average."
)


@dataclass(frozen=True)
class PriceList:
    # For each row, whether its second option was taken.
    second: Sequence[bool]
    # The row that counts, as an index.
    drawn: int

    @property
    def switch(self) -> int | None:
        """The first row with the second option, counted from 1."""
        return self.second.index(True) + 1 if any(self.second) else None

    @property
    def switches_back(self) -> bool:
        return list(self.second) != sorted(self.second)


async def price_list(
    table: Table,
    seat: Seat,
    name: str,
    prompt: Wording,
    rows: Sequence[tuple[Wording, Wording]],
    facts: Mapping[str, object] | None = None,
) -> PriceList:
    """A choice in each row, on one page. One row is drawn, for the game to pay."""
    cases = {
        number: Choice(Phrase("Row {n}", n=number), {"first": a, "second": b}, "first", steps=2)
        for number, (a, b) in enumerate(rows, 1)
    }
    taken = (await strategy_method(table, [seat], name, prompt, cases, facts))[seat]
    second = [option == "second" for option in taken.values()]
    result = PriceList(second, table.random.randrange(len(rows)))
    for number, option in taken.items():
        row = {"name": name, "row": number, "option": option, "drawn": number == result.drawn + 1}
        _record(table, "price_lists", seat, name, row)
    return result


async def strategy_method(
    table: Table,
    seats: Iterable[Seat],
    name: str,
    prompt: Wording,
    cases: Mapping[K, Field[T]],
    facts: Mapping[str, object] | None = None,
) -> dict[Seat, dict[K, T]]:
    """Each seat's answer for every case that may come about, before it is known which does."""
    fields: dict[str, Any] = {str(case): field for case, field in cases.items()}
    if not 0 < len(fields) == len(cases):
        raise GameError("Give at least one case, and cases that differ when written out.")
    seconds = table.seconds and table.seconds * ceil(len(cases) / _CASES_IN_ONE_ASKS_TIME)
    plans = await table.ask_all(name, Question(Form(prompt, fields), (), facts, seconds), seats)
    return {seat: {case: plan[str(case)] for case in cases} for seat, plan in plans.items()}


async def beliefs(
    table: Table,
    about: str,
    answers: Mapping[Seat, int | Decimal],
    field: Integer,
    prize: int | Decimal,
    seats: Iterable[Seat] | None = None,
) -> dict[Seat, int]:
    """Each seat guesses the mean of the others' `answers` to the ask `about`. For yes or no, that
    is the percentage of yes. Call it before they are told.

    The prize is won with a chance of 1 less the squared error, as a share of the field's range
    (Hossain and Okui 2013). So no attitude to risk makes another guess better than the true one.
    """
    if field.high == field.low:
        raise GameError("A belief needs a field with more than one answer.")
    name = f"{about}_belief"
    asked = [seat for seat in (table.seats if seats is None else seats) if answers.keys() - {seat}]
    guesses = await table.ask_all(name, Question(field, [Note(_SCORING, prize=prize)]), asked)
    for seat, guess in guesses.items():
        chosen = [
            100 * answer if isinstance(answer, bool) else answer
            for other, answer in answers.items()
            if other != seat and not table.decision(other, about).defaulted
        ]
        truth = Decimal(sum(chosen)) / len(chosen) if chosen else None
        # If nobody chose, the guess was not wrong.
        error = 0 if truth is None else (guess - truth) / (field.high - field.low)
        won = table.random.random() >= error**2 and not table.decision(seat, name).defaulted
        table.pay(seat, prize * won)
        table.tell(seat, Note("Your guess won {points} points.", points=prize * won))
        row = {"about": about, "guess": guess, "truth": truth, "won": won}
        _record(table, "beliefs", seat, name, row)
    return guesses


def _record(table: Table, into: str, seat: Seat, name: str, row: Mapping[str, object]) -> None:
    table.record(
        into, seat=seat, player=table.player(seat), **row, source=table.decision(seat, name)
    )
