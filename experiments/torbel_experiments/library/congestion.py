"""Each books one of several slots, which is worth less the more who choose it."""

from collections.abc import Iterator
from decimal import Decimal
from random import Random

from pydantic import Field

from torbel.engine import AskView, Choice, Phrase, Question, QuizItem, Rows, Table, game
from torbel.engine.findings import Evidence, Finding
from torbel.engine.numbers import rounded
from torbel_experiments.library.common import (
    Count,
    InGroups,
    chosen,
    in_rounds,
    joint,
    named,
    record,
    settle,
    split,
    worked,
)
from torbel_experiments.library.findings import Measures


class Settings(InGroups):
    default_rule = "Without a choice in time, a player is left out of that round."

    rounds: int = Field(5, ge=1, le=1000)
    slots: list[Count] = Field([60, 48, 36], min_length=2, max_length=20)
    """What each slot is worth. Those who book it share that equally."""


def greedy(ask: AskView, random: Random) -> object:
    """I always book the slot that is worth most."""
    return str(ask.facts["slots"].index(max(ask.facts["slots"])) + 1)


def proportional(ask: AskView, random: Random) -> object:
    """I draw a slot, with chances in proportion to their worth."""
    return str(random.choices(range(1, len(ask.facts["slots"]) + 1), ask.facts["slots"])[0])


def quiz(settings: Settings, players: int) -> list[QuizItem]:
    first, second, *_ = settings.slots
    return [
        worked(
            "You and one other player book slot 1. How many points do you earn?",
            split(first, 2),
            "{first} ÷ 2",
            first=first,
            second=second,
        ),
        worked(
            "You alone book slot 2. How many points do you earn?",
            second,
            "",
            first=first,
            half=split(second, 2),
        ),
    ]


@game(
    settings=Settings,
    quiz=quiz,
    shows_points=True,
    players=4,
    title="Booking a slot",
    bots=named(proportional, greedy),
)
async def congestion(table: Table, settings: Settings) -> None:
    """You are in a group of {{ group_size }}. Every player books one slot at the same time. Those
    who book the same slot **share its points equally**.

    | Slot | Points |
    |---|---|
    {% for worth in slots %}
    | {{ loop.index }} | {{ worth }} |
    {% endfor %}

    {{ settings.course(_language, people) }}
    """
    await in_rounds(table, settings, play)


async def play(table: Table, settings: Settings) -> None:
    worth = {str(n): points for n, points in enumerate(settings.slots, 1)}
    labels = {n: Phrase("Slot {n}, with {points} points", n=int(n), points=worth[n]) for n in worth}
    field = Choice("Which slot do you book?", labels, default="1")
    answers = await table.ask_all("slot", Question(field, facts={"slots": settings.slots}))
    # Someone who made no choice books nothing.
    booked = chosen(table, "slot", answers)
    crowds = {n: [*booked.values()].count(n) for n in worth}
    points = {seat: split(worth[n], crowds[n]) for seat, n in booked.items()}
    for seat, n in answers.items():
        record(table, "bookings", seat, "slot", slot=int(n))
    best = sum(sorted(settings.slots)[-settings.size :])
    used = rounded(Decimal(sum(worth[n] for n in worth if crowds[n])) / best, 6)
    table.record("slot_use", efficiency=used, source=joint(table, "slot"))
    news = Rows("Bookings", [(labels[n], crowds[n]) for n in worth])
    settle(table, dict.fromkeys(table.seats, Decimal(0)) | points, news)


def findings(evidence: Evidence) -> Iterator[Finding]:
    yield Measures(evidence, "bookings").own(
        "Booked the best slot",
        lambda r: r["slots"][r["slot"] - 1] == max(r["slots"]),
        "Of all bookings.",
        share=True,
    )
    yield Measures(evidence, "slot_use").joint(
        "Efficiency",
        "efficiency",
        "The share of the points that a group could have reached.",
        share=True,
    )
