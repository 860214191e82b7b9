"""The learned policies that a study names: what is kept of each folder, and loading it."""

import hashlib
import json
import threading
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from pydantic import BaseModel

from torbel.engine import Game, GameSettings
from torbel.engine.learning import CARD, WEIGHTS, Learner, LearningError, Policy
from torbel.studies.learners import check_installed, find_learner

_MEGABYTES = {CARD: 1, WEIGHTS: 50}
_loading = threading.Lock()


class FrozenPolicy(BaseModel):
    """A policy's folder as it was when the study was read."""

    learner: str
    # By file.
    sha256: dict[str, str]

    @property
    def digest(self) -> str:
        """The start of the weights' hash, for a reader to tell policies apart by."""
        return self.sha256[WEIGHTS][:8]


def read_policy(read: Callable[[str, int], bytes]) -> tuple[FrozenPolicy, dict[str, bytes]]:
    """With its files, by hash. `read` takes a file's name and its most megabytes."""
    card = read(CARD, _MEGABYTES[CARD])
    name = parsed_card(card)["learner"]
    check_installed(find_learner(name))
    files = {CARD: card, WEIGHTS: read(WEIGHTS, _MEGABYTES[WEIGHTS])}
    load(name, files[CARD], files[WEIGHTS])
    hashes = {file: hashlib.sha256(content).hexdigest() for file, content in files.items()}
    return FrozenPolicy(learner=name, sha256=hashes), {hashes[f]: files[f] for f in files}


def parsed_card(content: bytes) -> dict[str, Any]:
    try:
        card = json.loads(content)
    except (ValueError, RecursionError):
        card = None
    if not (isinstance(card, dict) and isinstance(card.get("learner"), str)):
        raise LearningError(f"{CARD} must be a JSON object that names its `learner`.")
    return card


def load(learner: str, card: bytes, weights: bytes) -> Policy:
    """Once in each process. The first call imports the learning library, which takes seconds."""
    with _loading:
        return _load(learner, card, weights)


@lru_cache(maxsize=32)
def _load(name: str, card: bytes, weights: bytes) -> Policy:
    learner = find_learner(name)
    check_installed(learner)
    if not _is_safetensors(weights):
        raise LearningError(f"{WEIGHTS} is not in the safetensors format, and no other is loaded.")
    try:
        return learner.load({CARD: card, WEIGHTS: weights})
    except LearningError:
        raise
    except Exception as error:
        raise LearningError(f"The learner {name!r} cannot load it: {error!r}") from error


def _is_safetensors(content: bytes) -> bool:
    """It begins with the length of a JSON object. So no learner is ever handed a pickle."""
    length = int.from_bytes(content[:8], "little")
    try:
        return 8 + length <= len(content) and isinstance(json.loads(content[8 : 8 + length]), dict)
    except (ValueError, RecursionError):
        return False


def misfit(
    learner: Learner, card: bytes, game: Game[Any], settings: GameSettings, language: str
) -> str | None:
    """Why a policy cannot play that game, if it cannot."""
    if game.name not in learner.games:
        return f"It plays {' and '.join(sorted(learner.games))}, and not {game.name}"
    problems = (learner.problem(parsed_card(card), era, language) for _, era in settings.eras())
    return next(filter(None, problems), None)
