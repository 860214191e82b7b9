"""Questions on the rules, worked out from the real settings."""

from decimal import Decimal

from torbel.engine import Phrase, QuizItem
from torbel_experiments.bargaining.settings import Settings


def quiz(settings: Settings, players: int) -> list[QuizItem]:
    bonus = settings.winner_bonus
    return [
        QuizItem.of(
            "Say that a book is worth 1 to you, and a hat 3. You make a deal that gives you "
            "2 books and 2 hats, and your partner scores less than you. How many points do you "
            "get?",
            8 + bonus,
            [Decimal(4), Decimal(8), Decimal(6), 10 + bonus],
            Phrase(
                "Your items are worth 2 × 1 + 2 × 3 = 8, and the higher score earns {bonus} more.",
                bonus=bonus,
            )
            if bonus
            else "Your items are worth 2 × 1 + 2 × 3 = 8.",
        ),
        QuizItem.of(
            "You and your partner each enter what you take, and both of you take the only ball. "
            "How many points do you get?",
            0,
            [5, 10],
            "If the two entries do not add up to the pool, you both score 0.",
        ),
        QuizItem.of(
            "Can your partner see what the items are worth to you?",
            "No, never",
            ["Yes, from the start", "Yes, after the deal"],
            "Each player sees only their own values.",
        ),
    ]
