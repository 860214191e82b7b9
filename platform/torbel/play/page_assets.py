"""What the participant's page needs besides its own scripts: games' widgets, and its wording."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path, PurePosixPath

from django.utils.crypto import salted_hmac

from torbel.engine.language import catalogue, translate
from torbel.engine.rewording import reworded
from torbel.studies.games import static_folders

# A treatment's own words reach these, which frame its play. Disclosure and pay keep theirs.
_IN_PLAY = (
    "Game",
    "Part {n}",
    "Generation {n}",
    "Play {n}",
    "Trial {n}",
    "Round {n}",
    "You missed several decisions, so the game is going on without your choices.",
    "What happens in each round will be listed here.",
    "Show earlier rounds ({n})",
    "Show only the latest rounds",
    "Waiting for the other players",
    "The game goes on by itself. Please keep this page open.",
)


def for_page(language: str) -> dict[str, object]:
    return {
        "scripts": of_games("widgets.js"),
        "styles": of_games("styles.css"),
        "wording": wording(language),
    }


def of_games(name: str) -> list[str]:
    """That static file of every installed game, so that a page does not tell which is played."""
    return [f"{at}/{name}" for at, folder in static_folders().items() if (folder / name).is_file()]


@cache
def wording(language: str) -> dict[str, str]:
    beside = [*(folder / "widgets.js" for folder in static_folders().values()), Path(__file__)]
    return {text: entry for file in beside for text, entry in catalogue(language, file).items()}


def in_own_words(language: str, words: Mapping[str, str]) -> dict[str, str]:
    return {text: reworded(translate(text, language, __file__), words) for text in _IN_PLAY}


def alias(token: str, file: str) -> str:
    """A file's name for one participant. Nobody can work it out, and it gives nothing away."""
    digest = salted_hmac("file", f"{token}/{file}", algorithm="sha256").hexdigest()
    return digest[:32] + PurePosixPath(file).suffix.lower()
