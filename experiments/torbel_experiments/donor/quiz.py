"""Questions on the rules, worked out from the real settings."""

from collections.abc import Iterator
from decimal import Decimal

from torbel.engine import Phrase, QuizItem
from torbel.engine.numbers import rounded
from torbel_experiments.donor.settings import Settings


def quiz(settings: Settings, players: int) -> list[QuizItem]:
    return [*_items(settings), *_variants(settings)]


def _items(settings: Settings) -> Iterator[QuizItem]:
    held, times = settings.endowment, settings.multiplier
    gift = rounded(held * Decimal("0.4"), 2)
    gain = rounded(gift * times, 2)
    yield QuizItem.of(
        Phrase("You hold {held} and give {gift}. How much do you hold then?", held=held, gift=gift),
        held - gift,
        [held, held + gift, gift],
        Phrase(
            "A donor loses what they give: {held} − {gift} = {left}.",
            held=held,
            gift=gift,
            left=held - gift,
        ),
    )
    yield QuizItem.of(
        Phrase(
            "You hold {held}, and a donor gives you {gift}. How much do you hold then?",
            held=held,
            gift=gift,
        ),
        held + gain,
        [held, held + gift, held + gain + gift, gain],
        Phrase(
            "A recipient gains {times} times the gift: {held} + {times} × {gift} = {total}.",
            held=held,
            times=times,
            gift=gift,
            total=held + gain,
        ),
    )
    seen, unseen = "Yes, the share that I gave", "No, they see nothing of my past"
    yield QuizItem.of(
        "Does the donor who meets you in the next round see what you gave in this one?",
        seen if settings.trace_depth else unseen,
        [seen, unseen, "Only if I agree to show it"],
        "A donor sees the share that their recipient gave in the last round."
        if settings.trace_depth
        else "A donor sees only what both players hold.",
    )


def _variants(settings: Settings) -> Iterator[QuizItem]:
    held, times = settings.endowment, settings.punishment_multiplier
    if settings.punishment:
        spent = rounded(held * Decimal("0.3"), 2)
        left = max(held - rounded(spent * times, 2), Decimal(0))
        yield QuizItem.of(
            Phrase(
                "You hold {held}, and a donor spends {spent} to punish you. "
                "How much do you hold then?",
                held=held,
                spent=spent,
            ),
            left,
            [held, held - spent, held + spent],
            Phrase(
                "A recipient loses {times} times what is spent, but never falls below 0. "
                "That leaves {left}.",
                times=times,
                left=left,
            ),
        )
    if settings.partner_choice:
        yield QuizItem.of(
            "A donor refuses to play with you. Who loses units?",
            "Neither of us",
            ["Only the donor", "Only I do", "Both of us"],
            "After a refusal, both players keep what they hold.",
        )
