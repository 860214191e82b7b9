"""What players are asked and told.

Others appear only as the keys of a dict by seat, which the engine relabels and reorders for each
viewer, and only beside what they did in this round. Anything that lasts, such as an endowment or a
total, would undo the shuffle.
"""

from decimal import Decimal
from functools import lru_cache, partial
from typing import Any

from torbel.engine import (
    Effect,
    Figures,
    Form,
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
    endowment, rate = settings.role_of(seat)
    show = _reminders(settings, seat, punishing)
    if settings.conditional:
        show.append(Note("This is your unconditional contribution. Your table comes next."))
    return Question(
        _tokens(endowment, settings.threshold, rate, settings.unequal_returns),
        show=show,
        facts=_facts(settings, seat) | {"others_last_mean": others_mean},
    )


def _reminders(settings: Settings, seat: Seat, punishing: bool) -> list[Note]:
    rule = "Punishment is allowed in this round." if punishing else "This round has no punishment."
    notes = [Note(rule)] if settings.vote else []
    if settings.unequal_returns:
        notes.append(Note("Your return per token is {rate}.", rate=settings.return_of(seat)))
    return notes


def _facts(settings: Settings, seat: Seat) -> dict[str, object]:
    facts: dict[str, object] = {"endowment": settings.endowment_of(seat)}
    if settings.returns:
        facts["return_per_token"] = settings.return_of(seat)
    if settings.pots:
        facts["pots"] = settings.pots
    return facts


@lru_cache(maxsize=256)
def _tokens(endowment: int, threshold: int, return_per_token: Decimal, own: bool) -> Integer:
    gain = "What you put in earns you" if own else "What you put in earns each member"
    if threshold and own:
        gain = "What you put in earns you, if the pot reaches {n}"
    elif threshold:
        gain = "What you put in earns each member, if the pot reaches {n}"
    preview = [
        Effect("You keep", Decimal(endowment), Decimal(-1)),
        Effect(Phrase(gain, n=threshold), NOTHING, return_per_token),
    ]
    prompt = Phrase("How many of your {n} tokens do you put in the pot?", n=endowment)
    return Integer(prompt, 0, endowment, default=0, preview=preview)


def contribution_table(settings: Settings, seat: Seat) -> Question[dict[str, Any]]:
    endowment = settings.endowment_of(seat)
    prompt = Phrase(
        "For each average of the others, how many of your {n} tokens do you put in?", n=endowment
    )
    lines: dict[str, Any] = {
        str(mean): Integer(Phrase("Others' average: {mean}", mean=mean), 0, endowment, default=0)
        for mean in range(settings.highest_mean(endowment) + 1)
    }
    return Question(
        Form(prompt, lines),
        show=[*_reminders(settings, seat, False), Note("This table counts if you are drawn.")],
        facts=_facts(settings, seat),
    )


def split(
    settings: Settings, seat: Seat, punishing: bool, others_mean: Decimal | None
) -> Question[dict[str, Any]]:
    endowment = settings.endowment_of(seat)
    prompt = Phrase(
        "How many of your {n} tokens do you put in each pot? You keep the rest.", n=endowment
    )
    label = "Pot {number}: {rate} a token for each member"
    pots: dict[str, Any] = {
        str(number): Integer(Phrase(label, number=number, rate=rate), 0, endowment, default=0)
        for number, rate in enumerate(settings.pots or (), 1)
    }
    return Question(
        Form(prompt, pots),
        show=_reminders(settings, seat, punishing),
        facts=_facts(settings, seat) | {"others_last_mean": others_mean},
        check=partial(_overspent, endowment),
    )


def _overspent(endowment: int, tokens: dict[str, int]) -> Phrase | None:
    if (total := sum(tokens.values())) <= endowment:
        return None
    return Phrase("These add up to {total}, but you have only {n}.", total=total, n=endowment)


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
        show=[_contributions(table, outcome, seat), costs],
        facts={
            "own": chosen[seat],
            "others": {other: chosen[other] for other in table.others(seat)},
            "max_points": settings.max_points,
        },
    )


def chosen_contributions(table: Table, outcome: Outcome) -> dict[Seat, int | None]:
    """None for a seat that made no choice."""
    return {
        seat: None if table.decision(seat, outcome.ask_of(seat)).defaulted else tokens
        for seat, tokens in outcome.contributions.items()
    }


def reveal(table: Table, outcome: Outcome) -> None:
    if outcome.settings.unequal_returns:
        for seat in table.seats:
            table.tell(seat, _contributions(table, outcome, seat))
    else:
        table.tell(table.seats, _contributions(table, outcome, table.seats[0]))
    silent = [seat for seat in outcome.points if table.decision(seat, "punishment").defaulted]
    for seat in table.seats:
        if outcome.drawn:
            table.tell(seat, _draw(table, outcome, seat))
        if outcome.points:
            table.tell(seat, _punished(outcome, seat, silent))
        table.tell(
            seat,
            Figures(("You earned", outcome.earned(seat)), ("Your total", table.points(seat))),
        )


def _contributions(table: Table, outcome: Outcome, viewer: Seat) -> Rows:
    if outcome.splits:
        return _splits(table, outcome, viewer)
    if outcome.provided and outcome.settings.unequal_returns:
        title = "The pot holds {pot}, so you gain {share}"
    elif outcome.provided:
        title = "The pot holds {pot}, so each member gains {share}"
    elif outcome.settings.refund:
        title = "The pot holds {pot} of the {needed} needed, so all tokens go back"
    else:
        title = "The pot holds {pot} of the {needed} needed, so its tokens are lost"
    rows = {
        seat: "no choice made" if tokens is None else tokens
        for seat, tokens in chosen_contributions(table, outcome).items()
    }
    share, needed = outcome.shares[viewer], outcome.settings.threshold
    return Rows(Phrase(title, pot=outcome.pot, share=share, needed=needed), rows, ["Tokens put in"])


def _splits(table: Table, outcome: Outcome, viewer: Seat) -> Rows:
    chosen = chosen_contributions(table, outcome)
    title = "The pots hold {pot} in all, and each member gains {share}"
    if None in chosen.values():
        title = "The pots hold {pot} in all, and each member gains {share} (—: no choice made)"
    # Words in every column would not fit on a phone.
    dashes = ["—"] * len(outcome.pots)
    rows = {seat: dashes if chosen[seat] is None else outcome.splits[seat] for seat in chosen}
    columns = [Phrase("Pot {number}", number=n) for n in range(1, len(outcome.pots) + 1)]
    return Rows(Phrase(title, pot=outcome.pot, share=outcome.shares[viewer]), rows, columns)


def _draw(table: Table, outcome: Outcome, seat: Seat) -> Note:
    """Each learns only whether it was them."""
    if seat != outcome.drawn:
        return Note("You were not drawn, so your table did not count.")
    if table.decision(seat, "contribution_table").defaulted:
        return Note("You were drawn, but gave no table, so you put in nothing.")
    return Note(
        "You were drawn. The others' rounded average was {mean}, so your table put in {tokens}.",
        mean=outcome.others_mean(seat),
        tokens=outcome.contributions[seat],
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
