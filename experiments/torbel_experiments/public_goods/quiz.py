"""Questions on the rules, worked out from the real settings."""

from collections.abc import Iterator
from decimal import Decimal

from torbel.engine import Phrase, QuizItem
from torbel_experiments.public_goods.settings import Settings


def quiz(settings: Settings, players: int) -> list[QuizItem]:
    return list(_items(settings))


def _items(settings: Settings) -> Iterator[QuizItem]:
    yield from _on_several_pots(settings, settings.pots) if settings.pots else _on_one_pot(settings)
    if settings.conditional:
        yield from _on_the_table(settings)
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


def _on_one_pot(settings: Settings) -> Iterator[QuizItem]:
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


def _on_several_pots(settings: Settings, rates: list[Decimal]) -> Iterator[QuizItem]:
    own = settings.group_endowments[0]
    others = sum(settings.group_endowments) - own
    for given in (own, 0):
        kept, first, second = own - given, rates[0] * given, rates[1] * others
        total = kept + first + second
        yield QuizItem.of(
            Phrase(
                "You have {own} tokens, put {given} in pot 1 and keep the rest. The others put "
                "{others} in all in pot 2, and nothing elsewhere. How many points do you get from "
                "your tokens and the pots?",
                own=own,
                given=given,
                others=others,
            ),
            total,
            [kept + first, second, own + others, total + given],
            Phrase(
                "You keep {kept}, and gain {first} from pot 1 and {second} from pot 2: "
                "{total} in all.",
                kept=kept,
                first=first,
                second=second,
                total=total,
            ),
        )


def _on_the_table(settings: Settings) -> Iterator[QuizItem]:
    own = settings.group_endowments[0]
    unconditional, listed = own // 4, own - own // 4
    example = Phrase(
        "Your unconditional contribution is {unconditional}. The others put in {mean} on average, "
        "and for that average your table says {listed}.",
        unconditional=unconditional,
        mean=settings.highest_mean(own) // 2,
        listed=listed,
    )
    why = (
        "The member who is drawn follows their table. All others put in their unconditional "
        "contribution."
    )
    for question, right in (
        ("{example} You are drawn. How many tokens do you put in?", listed),
        ("{example} Another member is drawn. How many tokens do you put in?", unconditional),
    ):
        wrong = [unconditional, listed, settings.highest_mean(own) // 2, 0, own]
        yield QuizItem.of(Phrase(question, example=example), right, wrong, why)


def _earnings(question: str, settings: Settings, own: int, given: int, pot: int) -> QuizItem:
    rate = settings.group_returns[0]
    asked = Phrase(question, own=own, pot=pot)
    if settings.unequal_returns:
        asked = Phrase("Say that your return per token is {rate}. {asked}", rate=rate, asked=asked)
    reached = pot >= settings.threshold
    kept, share = own - given, rate * pot if reached else Decimal(0)
    why = (
        "You keep {kept}, and gain {rate} for each of the {pot} tokens in the pot: {total} in all."
        if reached
        else "The pot misses the threshold, so it returns nothing, and you keep {kept}."
    )
    return QuizItem.of(
        asked,
        kept + share,
        [own, pot, rate * pot + given, rate * pot],
        Phrase(why, kept=kept, rate=rate, pot=pot, total=kept + share),
    )
