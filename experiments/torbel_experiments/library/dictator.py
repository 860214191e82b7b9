"""One player divides a pie."""

from collections.abc import Iterator
from random import Random

from torbel.engine import AskView, Integer, Note, Phrase, QuizItem, Rows, Table, beliefs, game
from torbel.engine.findings import Evidence, Finding
from torbel_experiments.library.common import (
    Count,
    InPairs,
    Points,
    highest_of,
    in_rounds,
    named,
    record,
    settle,
    worked,
)
from torbel_experiments.library.findings import Measures


class Settings(InPairs):
    default_rule = "Without a choice in time, the divider gives half."

    pie: Count = 100
    """The points to divide."""
    everyone: bool = False
    """Both decide, and whose division counts is drawn afterwards."""
    belief_prize: Points = 0
    """What a player can win by guessing the other's gift. With 0, nobody guesses."""


def selfish(ask: AskView, random: Random) -> object:
    """I keep everything."""
    return 0


def fair(ask: AskView, random: Random) -> object:
    """I give half."""
    return highest_of(ask) // 2


def quiz(settings: Settings, players: int) -> list[QuizItem]:
    values = {"pie": settings.pie, "gift": (gift := settings.pie // 3)}
    return [
        worked(
            "The divider gives {gift} of {pie} points. How many does the divider earn?",
            settings.pie - gift,
            "{pie} − {gift}",
            **values,
        ),
        worked(
            "The divider gives {gift} of {pie} points. How many does the other earn?",
            gift,
            "",
            **values,
        ),
    ]


@game(
    settings=Settings,
    quiz=quiz,
    shows_points=True,
    players=2,
    title="Dividing points",
    bots=named(fair, selfish),
)
async def dictator(table: Table, settings: Settings) -> None:
    """Two players are paired. One, the divider, has **{{ pie }} points**, and gives any number of
    them to the other. The divider keeps the rest. The other has no say.

    {% if everyone %}
    You both decide as the divider. Then one of you is drawn, and that decision counts.
    {% else %}
    The divider is drawn at random.
    {% endif %}

    {% if belief_prize %}
    Before the result is shown, {{ "each of you" if everyone else "the other" }} guesses how much
    {{ "the other" if everyone else "the divider" }} gave. The nearer the guess, the likelier it is
    to win a prize, which adds **{{ belief_prize }}** to the guesser's points.
    {% endif %}

    {% if rounds > 1 %}
    The roles are drawn again in each round.
    {% endif %}

    {{ settings.course(_language, people) }}
    """
    await in_rounds(table, settings, play)


async def play(table: Table, settings: Settings) -> None:
    pie, (divider, other) = settings.pie, table.random.sample(table.seats, 2)
    if not settings.everyone:
        table.tell(other, Note("The other player is the divider."))
    prompt = Phrase("How many of the {pie} points do you give?", pie=pie)
    field = Integer(prompt, 0, pie, default=pie // 2)
    gifts = await table.ask_all("give", field, table.seats if settings.everyone else [divider])
    if settings.belief_prize:
        guess = Integer("How many points do you think the other gave?", 0, pie, default=0)
        await beliefs(table, "give", gifts, guess, settings.belief_prize)
    for seat, given in gifts.items():
        record(table, "dictator", seat, "give", given=given, counted=seat == divider)
    gift = gifts[divider]
    news = Rows("The divider gave", table.choices("give", {divider: gift}))
    settle(table, {divider: pie - gift, other: gift}, news)


def findings(evidence: Evidence) -> Iterator[Finding]:
    of = Measures(evidence, "dictator")
    yield of.own("Share given", lambda r: r["given"] / r["pie"], "Of the pie.", share=True)
    yield of.own("Gave nothing", lambda r: r["given"] == 0, "Of all decisions.", share=True)
    yield of.own("Gave half", lambda r: 2 * r["given"] == r["pie"], "Of all decisions.", share=True)
    yield Measures(evidence, "beliefs").own("Expected gift", "guess", "In points.")
