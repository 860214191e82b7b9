"""Finds the installed learners, and says how to get the library that they need."""

import sys
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec

from torbel.engine.learning import Learner, LearningError
from torbel.studies.problems import suggestion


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
    """Imports nothing, since PyTorch takes seconds."""
    if missing := [module for module in learner.needs if find_spec(module) is None]:
        install = 'pip install ".[learning]"'
        if sys.platform == "linux":
            install += (
                "\nOn Linux, install PyTorch's CPU build first, or get both at once with: "
                'uv pip install --torch-backend cpu ".[learning]"'
            )
        raise LearningError(
            f"This needs the learning extra, and {missing[0]} is not installed. "
            f"In Torbel's checkout, run: {install}"
        )
