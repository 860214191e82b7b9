"""What the library's games share: rounds and matching, pay, records, and the form of a quiz."""

from collections.abc import Callable, Coroutine, Mapping
from decimal import Decimal
from typing import Annotated, Any, ClassVar, Literal, TypeVar, cast

from pydantic import Field

from torbel.engine import (
    AskView,
    Bot,
    Figures,
    GameSettings,
    Integer,
    Message,
    Phrase,
    QuizItem,
    Seat,
    Table,
)
from torbel.engine.language import filled, translate
from torbel.engine.numbers import rounded
from torbel.engine.values import Decision

Points = Annotated[int, Field(ge=0, le=1_000_000)]
Count = Annotated[int, Field(ge=1, le=1_000_000)]
Number = int | Decimal


class InPairs(GameSettings):
    # What people are told of a time-out.
    default_rule: ClassVar[str]

    rounds: int = Field(1, ge=1, le=1000)
    """How many times it is played."""
    matching: Literal["partners", "strangers"] = "partners"
    """Whether groups stay together, or are drawn again from the society in each round."""

    @property
    def size(self) -> int:
        return 2

    def course(self, language: str, people: bool) -> str:
        """The last paragraph of the instructions."""
        sentences = ["There is one round."]
        if self.rounds > 1:
            sentences = ["There are {n} rounds, and your points add up."]
            sentences += [
                "You stay with the same players."
                if self.matching == "partners"
                else "Who meets whom is drawn again for each round."
            ]
        sentences += [self.default_rule] if people else []
        said = (translate(sentence, language, __file__) for sentence in sentences)
        text = " ".join(filled(sentence, {"n": str(self.rounds)}) for sentence in said)
        return text.replace("。 ", "。")

    def problem(self, players: int) -> str | None:
        if players % self.size:
            return f"{players} players do not split into groups of {self.size}"
        if self.matching == "strangers" and players == self.size:
            return f"strangers need two groups or more, so at least {2 * self.size} players"
        return None


class InGroups(InPairs):
    group_size: int = Field(4, ge=2, le=1000)
    """Players in a group."""

    @property
    def size(self) -> int:
        return self.group_size


S = TypeVar("S", bound=InPairs)


async def in_rounds(
    table: Table, settings: S, play: Callable[[Table, S], Coroutine[Any, Any, None]]
) -> None:
    async def as_partners(group: Table) -> None:
        for _ in group.rounds(settings.rounds):
            await play(group, settings)

    async def as_strangers(group: Table) -> None:
        group.shuffle_labels()
        await play(group, settings)

    if settings.matching == "partners":
        await table.in_groups(table.groups(settings.size), as_partners)
    else:
        for _ in table.rounds(settings.rounds):
            await table.in_groups(table.groups(settings.size, matching="strangers"), as_strangers)


def settle(table: Table, points: Mapping[Seat, Number], *news: Message) -> None:
    """Tell everyone the news, and pay each their points."""
    for message in news:
        table.tell(table.seats, message)
    for seat, earned in points.items():
        table.pay(seat, earned)
        table.tell(seat, Figures(("You earned", earned), ("Your total", table.points(seat))))


def split(amount: Number, among: int) -> Decimal:
    return rounded(Decimal(amount) / among, 2)


def chosen(table: Table, ask: str, answers: Mapping[Seat, Any]) -> dict[Seat, Any]:
    """Without the defaults."""
    return {seat: each for seat, each in answers.items() if not table.decision(seat, ask).defaulted}


def record(table: Table, into: str, seat: Seat, ask: str, /, **row: object) -> None:
    source = table.decision(seat, ask)
    table.record(into, seat=seat, player=table.player(seat), **row, source=source)


def joint(table: Table, ask: str) -> Decision:
    """The source of what a group made together, which is a default if any of theirs was."""
    decisions = [table.decision(seat, ask) for seat in table.seats]
    return max(decisions, key=lambda decision: decision.defaulted)


def worked(question: str, right: Number, working: str, /, **values: object) -> QuizItem:
    """A quiz item with a number as its answer. `values` fill in the question and the working."""
    named = [value for value in values.values() if isinstance(value, int | Decimal)]
    wrong = [*dict.fromkeys(n for n in (*named, 0, right + 1, right + 5, right + 9) if n != right)]
    why = Phrase("The answer is {right}.", right=right)
    if working:
        why = Phrase("{working} = {right}", working=Phrase(working, **values), right=right)
    return QuizItem.of(Phrase(question, **values), right, wrong[:3], why)


def named(*bots: Bot) -> dict[str, Bot]:
    return {bot.__name__: bot for bot in bots}


def highest_of(ask: AskView) -> int:
    return cast(Integer, ask.field).high


def lowest_of(ask: AskView) -> int:
    return cast(Integer, ask.field).low
