"""What players are asked and told.

Others appear only as the keys of a dict by seat, which the engine relabels and reorders for each
viewer, and only beside what they did in this round. Anything that lasts, such as an endowment or a
total, would undo the shuffle.
"""

from decimal import Decimal
from functools import lru_cache

from torbel.engine import (
    Effect,
    Figures,
    Integer,
    Note,
    PerSeat,
    Phrase,
    Question,
    Rows,
    Seat,
    Table,
)
from torbel_experiments.public_goods.payoffs import NOTHING, Outcome
from torbel_experiments.public_goods.settings import Settings


def contribution(
    settings: Settings, seat: Seat, punishing: bool, others_mean: Decimal | None
) -> Question[int]:
    endowment = settings.endowment_of(seat)
    rule = "Punishment is allowed in this round." if punishing else "This round has no punishment."
    return Question(
        _tokens(endowment, settings.threshold, settings.return_per_token),
        show=[Note(rule)] if settings.vote else [],
        facts={"endowment": endowment, "others_last_mean": others_mean},
    )


@lru_cache(maxsize=256)
def _tokens(endowment: int, threshold: int, return_per_token: Decimal) -> Integer:
    gain = "What you put in earns each member"
    if threshold:
        gain = "What you put in earns each member, if the pot reaches {n}"
    preview = [
        Effect("You keep", Decimal(endowment), Decimal(-1)),
        Effect(Phrase(gain, n=threshold), NOTHING, return_per_token),
    ]
    prompt = Phrase("How many of your {n} tokens do you put in the pot?", n=endowment)
    return Integer(prompt, 0, endowment, default=0, preview=preview)


def punishment(table: Table, outcome: Outcome, seat: Seat) -> Question[dict[Seat, int]]:
    settings = outcome.settings
    costs = Note(
        "So far you earn {income} in this round. Each point costs you {own} and them {theirs}.",
        income=outcome.income(seat),
        own=settings.cost_to_giver,
        theirs=settings.cost_to_target,
    )
    points = Integer("", 0, settings.max_points, default=0)
    chosen = chosen_contributions(table, outcome)
    return Question(
        PerSeat("How many punishment points do you give each?", table.others(seat), points),
        show=[_contributions(table, outcome), costs],
        facts={
            "own": chosen[seat],
            "others": {other: chosen[other] for other in table.others(seat)},
            "max_points": settings.max_points,
        },
    )


def chosen_contributions(table: Table, outcome: Outcome) -> dict[Seat, int | None]:
    """None for a seat that made no choice."""
    return {
        seat: None if table.decision(seat, "contribution").defaulted else tokens
        for seat, tokens in outcome.contributions.items()
    }


def reveal(table: Table, outcome: Outcome) -> None:
    table.tell(table.seats, _contributions(table, outcome))
    silent = [seat for seat in outcome.points if table.decision(seat, "punishment").defaulted]
    for seat in table.seats:
        if outcome.points:
            table.tell(seat, _punished(outcome, seat, silent))
        table.tell(
            seat,
            Figures(("You earned", outcome.earned(seat)), ("Your total", table.points(seat))),
        )


def _contributions(table: Table, outcome: Outcome) -> Rows:
    if outcome.provided:
        title = "The pot holds {pot}, so each member gains {share}"
    elif outcome.settings.refund:
        title = "The pot holds {pot} of the {needed} needed, so all tokens go back"
    else:
        title = "The pot holds {pot} of the {needed} needed, so its tokens are lost"
    rows = {
        seat: "no choice made" if tokens is None else tokens
        for seat, tokens in chosen_contributions(table, outcome).items()
    }
    return Rows(
        Phrase(title, pot=outcome.pot, share=outcome.share, needed=outcome.settings.threshold),
        rows,
        ["Tokens put in"],
    )


def _punished(outcome: Outcome, seat: Seat, silent: list[Seat]) -> Note:
    """Totals only. Of those who made no choice, too, it gives only the number."""
    others_silent = sum(other != seat for other in silent)
    sentences = {"received": Phrase("You received no punishment points.")}
    if points := outcome.received(seat):
        news = "Punishment points you received: {points}, which cost you {loss}."
        sentences["received"] = Phrase(news, points=points, loss=outcome.loss(seat))
    if others_silent:
        news = "{silent} of the others made no choice, so gave no points."
        sentences["silent"] = Phrase(news, silent=others_silent)
    if seat in silent:
        sentences["given"] = Phrase("You made no choice, so gave no points.")
    elif points := outcome.given(seat):
        news = "Points you gave: {points}, which cost you {cost}."
        sentences["given"] = Phrase(news, points=points, cost=outcome.cost(seat))
    return Note(" ".join(f"{{{name}}}" for name in sentences), **sentences)
