"""What is sent is multiplied, and any of it may be returned."""

from collections.abc import Iterator
from random import Random
from typing import Any

from pydantic import Field

from torbel.engine import AskView, Integer, Phrase, QuizItem, Rows, Table, game, strategy_method
from torbel.engine.findings import Evidence, Finding
from torbel_experiments.library.common import (
    Count,
    InPairs,
    in_rounds,
    named,
    record,
    settle,
    worked,
)
from torbel_experiments.library.findings import Measures

_MOST_CASES = 20


class Settings(InPairs):
    default_rule = "Without a choice in time, nothing is sent, or as much is returned as was sent."

    endowment: Count = 10
    """The points that each player starts a round with."""
    multiplier: int = Field(3, ge=1, le=100)
    """How many points arrive for each that is sent."""
    strategy_method: bool = False
    """The receiver decides for every amount, without seeing which was sent."""

    def problem(self, players: int) -> str | None:
        if self.strategy_method and self.endowment > _MOST_CASES:
            return f"the strategy method needs an endowment of at most {_MOST_CASES}"
        return super().problem(players)


def reciprocal(ask: AskView, random: Random) -> object:
    """I send everything, and return half of what I receive."""
    schema = ask.field.schema()
    if ask.name == "plan":
        return {sent: each["maximum"] // 2 for sent, each in schema["properties"].items()}
    return schema["maximum"] // (1 if ask.name == "send" else 2)


def selfish(ask: AskView, random: Random) -> object:
    """I send nothing, and return nothing."""
    return dict.fromkeys(ask.field.schema()["properties"], 0) if ask.name == "plan" else 0


def quiz(settings: Settings, players: int) -> list[QuizItem]:
    own, times = settings.endowment, settings.multiplier
    return [
        worked(
            "The sender sends {own} points. How many arrive?",
            own * times,
            "{own} × {times}",
            own=own,
            times=times,
        ),
        worked(
            "The sender sends 1 of {own} points, and {times} are returned. How many does the "
            "sender earn?",
            own - 1 + times,
            "{own} − 1 + {times}",
            own=own,
            times=times,
        ),
    ]


@game(
    settings=Settings,
    quiz=quiz,
    shows_points=True,
    players=2,
    title="Sending points",
    bots=named(reciprocal, selfish),
)
async def trust(table: Table, settings: Settings) -> None:
    """Two players are paired, and each gets **{{ endowment }} points**. One, drawn at random, is
    the sender, and may send any of theirs to the other, the receiver. What is sent is **multiplied
    by {{ multiplier }}** on the way. The receiver may then return any part of what arrived. That is
    not multiplied. Each earns the points that they end with.

    {% if strategy_method %}
    The receiver does not see what was sent, but says what to return for every possible amount.
    {% endif %}

    {% if rounds > 1 %}
    The roles are drawn again in each round.
    {% endif %}

    {{ settings.course(_language, people) }}
    """
    await in_rounds(table, settings, play)


async def play(table: Table, settings: Settings) -> None:
    own, times = settings.endowment, settings.multiplier
    sender, receiver = table.random.sample(table.seats, 2)

    def returning(sent: int) -> Integer:
        prompt = "Sent: {sent}. Arriving: {got}. How many do you return?"
        if not settings.strategy_method:
            prompt = "You received {got} points. How many do you return?"
        return Integer(Phrase(prompt, sent=sent, got=sent * times), 0, sent * times, default=sent)

    async def send(table: Table) -> Any:
        return await table.ask(sender, "send", Integer("How many points do you send?", 0, own, 0))

    async def plan(table: Table) -> Any:
        cases = {sent: returning(sent) for sent in range(1, own + 1)}
        return await strategy_method(table, [receiver], "plan", "Decide for each amount.", cases)

    ask = "plan" if settings.strategy_method else "return"
    sent, *plans = await table.parallel(send, *[plan] * settings.strategy_method)
    table.tell(table.seats, Rows("Points sent", table.choices("send", {sender: sent})))
    returns = plans[0][receiver] if plans else {}
    if sent and not plans:
        returns = {sent: await table.ask(receiver, ask, returning(sent))}
    record(table, "trust_sends", sender, "send", sent=sent)
    for case, returned in returns.items():
        record(
            table,
            "trust_returns",
            receiver,
            ask,
            sent=case,
            returned=returned,
            counted=case == sent,
        )
    back = returns.get(sent, 0)
    news = [Rows("Points returned", table.choices(ask, {receiver: back}))] if sent else []
    settle(table, {sender: own - sent + back, receiver: own + sent * times - back}, *news)


def findings(evidence: Evidence) -> Iterator[Finding]:
    yield Measures(evidence, "trust_sends").own(
        "Share sent", lambda r: r["sent"] / r["endowment"], "Of the endowment.", share=True
    )
    of = Measures(evidence, "trust_returns")
    yield of.own(
        "Return ratio",
        lambda r: r["returned"] / r["sent"],
        "Points returned for each point sent. At 1 the sender breaks even.",
        over=["sent", "round"],
    )
    yield of.own(
        "Share returned",
        lambda r: r["returned"] / (r["sent"] * r["multiplier"]),
        "Of what arrived.",
        share=True,
    )
