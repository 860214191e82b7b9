"""Finds the installed learners, and says how to get the library that they need."""

import sys
from functools import cache
from importlib.metadata import EntryPoint, entry_points

from torbel.engine.learning import Learner, LearningError
from torbel.infra import extras
from torbel.studies.problems import suggestion

_SMALLER = "\nOn Linux, install PyTorch's CPU build first, which is far smaller."


@cache
def registered() -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in entry_points(group="torbel.learners")}


def find_learner(name: str) -> Learner:
    if name not in registered():
        raise LearningError(f"There is no learner {name!r}." + suggestion(name, registered()))
    try:
        learner: Learner = registered()[name].load()
    except (ImportError, AttributeError) as error:
        raise LearningError(f"The entry point of {name!r} cannot be loaded: {error}.") from None
    return learner


def check_installed(learner: Learner) -> None:
    try:
        extras.require("learning", "A learned policy", *learner.needs)
    except extras.MissingExtra as error:
        raise LearningError(f"{error}{_SMALLER if sys.platform == 'linux' else ''}") from None
