"""An offer is accepted, or both get nothing."""

from collections.abc import Iterator
from random import Random

from torbel.engine import AskView, Boolean, Integer, Phrase, Question, QuizItem, Rows, Table, game
from torbel.engine.findings import UNCHOSEN, Evidence, Finding, Outcome, observed
from torbel_experiments.library.common import (
    Count,
    InPairs,
    in_rounds,
    named,
    record,
    settle,
    worked,
)
from torbel_experiments.library.findings import Measures, in_tens


class Settings(InPairs):
    default_rule = "Without a choice in time, half is offered, or any offer is accepted."

    pie: Count = 100
    """The points to divide."""
    strategy_method: bool = False
    """The responder names the least that they accept, without seeing the offer."""


def fair(ask: AskView, random: Random) -> object:
    """I offer half, and accept a third or more."""
    pie = ask.facts["pie"]
    if ask.name == "accept":
        return 3 * ask.facts["offer"] >= pie
    return pie // 2 if ask.name == "offer" else -(-pie // 3)


def selfish(ask: AskView, random: Random) -> object:
    """I offer one point, and accept anything above nothing."""
    return ask.facts["offer"] > 0 if ask.name == "accept" else 1


def quiz(settings: Settings, players: int) -> list[QuizItem]:
    values = {"pie": settings.pie, "offer": (offer := settings.pie // 3)}
    return [
        worked(
            "An offer of {offer} out of {pie} is accepted. How many points does the proposer earn?",
            settings.pie - offer,
            "{pie} − {offer}",
            **values,
        ),
        worked(
            "An offer of {offer} out of {pie} is rejected. How many points does the proposer earn?",
            0,
            "",
            **values,
        ),
    ]


@game(
    settings=Settings,
    quiz=quiz,
    shows_points=True,
    players=2,
    title="Offer and response",
    bots=named(fair, selfish),
)
async def ultimatum(table: Table, settings: Settings) -> None:
    """Two players are paired. One, drawn at random, is the proposer, and offers the other, the
    responder, a part of **{{ pie }} points**. If the offer is accepted, the responder earns it, and
    the proposer earns the rest. If it is rejected, both earn nothing.

    {% if strategy_method %}
    The responder does not see the offer, but names the least that they accept. Less is rejected.
    {% endif %}

    {% if rounds > 1 %}
    The roles are drawn again in each round.
    {% endif %}

    {{ settings.course(_language, people) }}
    """
    await in_rounds(table, settings, play)


async def play(table: Table, settings: Settings) -> None:
    pie, (proposer, responder) = settings.pie, table.random.sample(table.seats, 2)
    prompt = Phrase("How many of the {pie} points do you offer?", pie=pie)
    offering = Question(Integer(prompt, 0, pie, default=pie // 2), facts={"pie": pie})
    if settings.strategy_method:
        floor = Integer("What is the least offer that you accept?", 0, pie, default=0)
        offer, least = await table.parallel(
            lambda own: own.ask(proposer, "offer", offering),
            lambda own: own.ask(responder, "least", Question(floor, facts={"pie": pie})),
        )
        accepted, ask = offer >= least, "least"
    else:
        offer = await table.ask(proposer, "offer", offering)
        shown = [Rows("The offer", table.choices("offer", {proposer: offer}))]
        question = Question(Boolean("Do you accept?", True), shown, {"pie": pie, "offer": offer})
        accepted, ask, least = await table.ask(responder, "accept", question), "accept", None
    record(table, "ultimatum_offers", proposer, "offer", offer=offer)
    row = {"offer": offer, "accepted": accepted, "least": least}
    made = table.decision(proposer, "offer")
    record(table, "ultimatum_responses", responder, ask, **row, offer_source=made)
    settle(
        table,
        {proposer: accepted * (pie - offer), responder: accepted * offer},
        Rows("The offer", table.choices("offer", {proposer: offer})),
        Rows("Accepted", table.choices(ask, {responder: accepted})),
    )


def findings(evidence: Evidence) -> Iterator[Finding]:
    of = Measures(evidence, "ultimatum_offers")
    yield of.own("Share offered", lambda r: r["offer"] / r["pie"], "Of the pie.", share=True)
    yield of.own("Offered half", lambda r: 2 * r["offer"] == r["pie"], "Of all offers.", share=True)
    yield Measures(evidence, "ultimatum_responses").own(
        "Least accepted",
        lambda r: r["least"] and r["least"] / r["pie"],
        "As a share of the pie.",
        share=True,
    )
    responses = [
        {**row, "offer": in_tens(row["offer"], evidence.settings(row)["pie"])}
        for row in evidence.choices("ultimatum_responses")
        if row["offer_source"] not in UNCHOSEN
    ]
    note = "Of the offers that were made, which are in per cent of the pie, to the nearest ten."
    yield Outcome("Acceptance", observed(responses, lambda r: r["accepted"]), note, True, ["offer"])
