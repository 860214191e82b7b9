"""Questions on the instructions, before play. None touches the hidden rule."""

from torbel.engine import QuizItem
from torbel_experiments.commons.settings import Settings


def quiz(settings: Settings, players: int) -> list[QuizItem]:
    if settings.WORLD.NAME == "cleanup":
        growth = ["When there is little waste in the river", "When other apples hang nearby"]
        why = "The more waste, the fewer apples. With much waste, none grow."
    else:
        growth = ["When other apples hang nearby", "When a player stands on the tree"]
        why = "An eaten apple comes back only if others hang near its tree."
    return [
        QuizItem.of(
            "Who gets the points for an apple?",
            "Only the player who eats it",
            ["All players equally", "Everyone who sees it"],
            "Only the eater scores.",
        ),
        QuizItem.of("When do new apples grow?", growth[0], [growth[1], "At a fixed pace"], why),
        QuizItem.of(
            "When does the hidden rule change?",
            "It never changes",
            ["With each trial", "With each step"],
            "The map and the hidden rule stay the same throughout.",
        ),
    ]
