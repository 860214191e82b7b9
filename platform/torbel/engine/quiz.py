"""Questions that test whether the instructions were understood."""

from collections.abc import Sequence
from decimal import Decimal
from random import Random
from string import ascii_lowercase
from typing import Any

from msgspec import Struct

from torbel.engine.fields import Choice, Continue
from torbel.engine.messages import Message, Note, Wording
from torbel.engine.question import Question
from torbel.engine.table import Table
from torbel.engine.values import Json, Seat, encode


class QuizItem(Struct):
    field: Choice
    right: str
    explanation: Any

    @classmethod
    def of(
        cls, question: Wording, right: object, wrong: Sequence[object], explanation: Wording
    ) -> "QuizItem":
        """A multiple-choice question. Wrong options that equal the right one are left out."""
        options = list(dict.fromkeys([right, *wrong]))
        if all(isinstance(option, int | Decimal) for option in options):
            options.sort(key=lambda number: Decimal(str(number)))
        else:
            Random(str(encode(question))).shuffle(options)
        field = Choice(question, dict(zip(ascii_lowercase, options, strict=False)), default="a")
        return cls(field, ascii_lowercase[options.index(right)], encode(explanation))


async def take_quiz(table: Table, seat: Seat, items: Sequence[QuizItem], attempts: int) -> str:
    """Returns "passed", "failed", or "left" if an ask went unanswered. Every try is recorded."""
    result = "passed"
    for number, item in enumerate(items, 1):
        heading = Note("Question {number} of {count}", number=number, count=len(items))
        show: list[Message] = [heading]
        for attempt in range(1, attempts + 1):
            answer = await table.ask(seat, "quiz", Question(item.field, show, aside=True))
            decision = table.decision(seat, "quiz")
            occupant = table.occupant(seat)
            row: dict[str, Json] = {"agent": occupant.agent, "participant": occupant.participant}
            row |= {"question": number, "attempt": attempt}
            if not decision.defaulted:
                row |= {"answer": answer, "correct": answer == item.right}
            table.record("quiz", seat=seat, **row, source=decision)
            if decision.defaulted:
                return "left"
            if answer == item.right:
                break
            show = [heading, Note("That is not right. {why}", why=item.explanation)]
        else:
            result = "failed"
            if table.occupant(seat).kind == "person":
                await table.ask(
                    seat, "explanation", Question(Continue("Continue"), show, aside=True)
                )
    return result
