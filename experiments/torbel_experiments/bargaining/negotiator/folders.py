"""A policy's folder, and a checkpoint. Both hold only JSON and safetensors, which run no code."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import load, save
from torch import Tensor

from torbel.engine.learning import CARD, WEIGHTS, Files, LearningError
from torbel_experiments.bargaining.negotiator.model import Model
from torbel_experiments.bargaining.negotiator.words import MARKS, TOKEN, Vocabulary

Card = dict[str, Any]
WIDTHS = range(8, 1025, 2)


def load_model(files: Files) -> Model:
    try:
        card, weights = json.loads(files[CARD]), load(files[WEIGHTS])
        words, width = card["vocabulary"], card["recipe"]["width"]
        usable = (
            tuple(words[: len(MARKS)]) == MARKS
            and any(map(TOKEN.fullmatch, words))
            and width in WIDTHS
            and weights["embedding.weight"].shape == (len(words), width // 2)
            and all(each.float().isfinite().all() for each in weights.values())
        )
        if usable:
            model = Model(Vocabulary(words), width)
            if card["stage"] == "rl":
                model.partner = Model(model.vocabulary, width)
            model.load_state_dict(weights)
            return model
    except (KeyError, RuntimeError, SafetensorError, TypeError, ValueError):
        pass
    raise LearningError(
        f"{CARD} and {WEIGHTS} are not a negotiator's, or do not belong together. "
        "Use a folder as `torbel train negotiator` wrote it."
    )


def read_policy(folder: Path) -> tuple[Card, Model]:
    try:
        files = {name: (folder / name).read_bytes() for name in (CARD, WEIGHTS)}
        model = load_model(files)
    except (LearningError, OSError) as error:
        raise LearningError(f"Cannot read {folder}: {error}") from error
    return json.loads(files[CARD]), model


def write_policy(folder: Path, card: Card, model: Model) -> None:
    """The card comes last, since it marks the folder as finished."""
    folder.mkdir(parents=True, exist_ok=True)
    _write(folder / WEIGHTS, save(model.state_dict()))
    _write(folder / CARD, json.dumps(card, indent=1).encode() + b"\n")


def write_checkpoint(path: Path, notes: Card, groups: Mapping[str, Mapping[str, Tensor]]) -> None:
    flat = {f"{name}/{key}": each for name, group in groups.items() for key, each in group.items()}
    path.parent.mkdir(parents=True, exist_ok=True)
    _write(path, save(flat, {"notes": json.dumps(notes)}))


def read_checkpoint(path: Path) -> tuple[Card, dict[str, dict[str, Tensor]]]:
    groups: dict[str, dict[str, Tensor]] = {}
    try:
        with safe_open(path, "pt") as file:
            for name, tensor in load(path.read_bytes()).items():
                group, key = name.split("/")
                groups.setdefault(group, {})[key] = tensor
            return json.loads(file.metadata()["notes"]), groups
    except (KeyError, OSError, SafetensorError, TypeError, ValueError) as error:
        raise LearningError(f"{path} is damaged. Delete it to train that stage again.") from error


def _write(path: Path, data: bytes) -> None:
    """An interrupt leaves the old file or the new one."""
    partial = path.with_name(f".{path.name}.partial")
    partial.write_bytes(data)
    partial.replace(path)
