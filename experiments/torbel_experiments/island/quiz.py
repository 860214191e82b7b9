"""Questions on the rules, worked out from the real settings."""

from torbel.engine import QuizItem
from torbel_experiments.island.settings import Settings


def quiz(settings: Settings, players: int) -> list[QuizItem]:
    items = [
        QuizItem.of(
            "How many players sit on the jury in the final?",
            players - 2,
            [0, players - 1, players],
            "Everyone but the last two is on the jury.",
        ),
        QuizItem.of(
            "What do the other players learn about your vote?",
            "Only the totals",
            ["Whom I chose", "Whom I chose, and why"],
            "Votes and reasons are secret. Only the totals are announced.",
        ),
        QuizItem.of(
            "You are voted out. What happens next?",
            "I stay, and vote for the winner",
            ["My part is over", "I go on making pitches"],
            "Players who are out follow the game, and vote for the winner in the final.",
        ),
    ]
    if settings.uses("sidebars", players):
        why = "No other player sees a sidebar."
        wrong = ["All the players", "Those who are still in"]
        items.append(QuizItem.of("Which players see a sidebar?", "Only the two in it", wrong, why))
    return items
