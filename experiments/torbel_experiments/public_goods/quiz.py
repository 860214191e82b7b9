"""Questions on the rules, worked out from the real settings."""

from collections.abc import Iterator
from decimal import Decimal

from torbel.engine import Phrase, QuizItem
from torbel_experiments.public_goods.settings import Settings


def quiz(settings: Settings, players: int) -> list[QuizItem]:
    return list(_items(settings))


def _items(settings: Settings) -> Iterator[QuizItem]:
    own, pot = settings.group_endowments[0], sum(settings.group_endowments)
    yield _earnings(
        "You have {own} tokens. Everyone puts in all that they have, so the pot holds {pot}. "
        "How many points do you get from your tokens and the pot?",
        settings,
        own,
        own,
        pot,
    )
    yield _earnings(
        "You have {own} tokens and put in none. The others put in {pot} in all. "
        "How many points do you get from your tokens and the pot?",
        settings,
        own,
        0,
        pot - own,
    )
    if settings.punishment:
        points = min(2, settings.max_points)
        cost, harm = points * settings.cost_to_giver, points * settings.cost_to_target
        yield QuizItem.of(
            Phrase(
                "You give another member punishment points: {points}. What does that cost you?",
                points=points,
            ),
            cost,
            [Decimal(0), harm, cost + harm, cost + 1],
            Phrase(
                "Each point costs you {giver}, and costs the other member {target}.",
                giver=settings.cost_to_giver,
                target=settings.cost_to_target,
            ),
        )


def _earnings(question: str, settings: Settings, own: int, given: int, pot: int) -> QuizItem:
    rate = settings.return_per_token
    reached = pot >= settings.threshold
    kept, share = own - given, rate * pot if reached else Decimal(0)
    why = (
        "You keep {kept}, and gain {rate} for each of the {pot} tokens in the pot: {total} in all."
        if reached
        else "The pot misses the threshold, so it returns nothing, and you keep {kept}."
    )
    return QuizItem.of(
        Phrase(question, own=own, pot=pot),
        kept + share,
        [own, pot, rate * pot + given, rate * pot],
        Phrase(why, kept=kept, rate=rate, pot=pot, total=kept + share),
    )
