"""The learned negotiators of Lewis, Yarats, Dauphin, Parikh and Batra 2017. PyTorch is imported
only to train or to load one."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from torbel.engine.language import ENGLISH
from torbel.engine.learning import Files, Learner, Policy, Training
from torbel_experiments.bargaining.negotiator.corpus import read_folder, read_session


def _between(kind: type[float], low: int, high: int) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not low <= (value := kind(text)) <= high:
            raise ArgumentTypeError(f"must be from {low} to {high:,}")
        return value

    return number


def _arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "data", metavar="DATA", help="a folder with the corpus's data.txt, or the id of a session"
    )
    count = _between(int, 1, 10**6)
    options = {
        "--epochs": (count, 20, "passes over people's dialogues"),
        "--updates": (count, 900, "updates by self-play, of 128 negotiations each"),
        "--width": (count, 192, "units in the model's state"),
        "--min-count": (count, 20, "a word that is seen less often is unknown"),
        "--partner-weight": (_between(float, -1, 1), 0.0, "the partner's score in the reward"),
        "--feigning-penalty": (_between(float, 0, 100), 0.0, "points lost for feigned interest"),
        "--threads": (_between(int, 1, 256), 1, "processor threads"),
    }
    for flag, (kind, default, help) in options.items():
        text = f"{help} (default: {default:g})"
        parser.add_argument(flag, type=kind, default=default, metavar="N", help=text)


def _train(training: Training) -> Mapping[str, Any]:
    from torbel_experiments.bargaining.negotiator.training import train

    data = training.options.data
    if (tables := training.tables(data)) is None:
        return train(training, read_folder(Path(data), training.seed))
    return train(training, read_session(data, tables, training.seed))


def _load(files: Files) -> Policy:
    import torch

    from torbel_experiments.bargaining.negotiator.folders import load_model
    from torbel_experiments.bargaining.negotiator.policy import Negotiator

    # A move is many small steps, which threads only slow down.
    torch.set_num_threads(1)
    return Negotiator(load_model(files))


def _problem(card: Mapping[str, Any], settings: object, language: str) -> str | None:
    return None if language == ENGLISH else "a negotiator reads and writes only English"


learner = Learner(
    summary="Train negotiators for bargaining: from people's dialogues, then by self-play.",
    games=("bargaining",),
    asks=("move", "selection"),
    plans=("move",),
    load=_load,
    arguments=_arguments,
    train=_train,
    problem=_problem,
)
