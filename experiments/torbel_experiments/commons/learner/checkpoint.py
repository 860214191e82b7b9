"""All that training needs to go on, in one file that holds no pickle."""

import json
from collections import defaultdict
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from stable_baselines3.common.policies import BasePolicy

from torbel.engine.learning import LearningError

CHECKPOINT = "checkpoint.safetensors"


@dataclass
class Progress:
    # What must stay the same for training to go on.
    design: dict[str, Any]
    steps: int = 0
    seconds: float = 0.0


def store(path: Path, network: BasePolicy, progress: Progress) -> None:
    tensors = dict(network.state_dict())
    for number, moments in network.optimizer.state_dict()["state"].items():
        tensors |= {f"{number}/{name}": moment for name, moment in moments.items()}
    write_whole(path, save(tensors, {"progress": json.dumps(asdict(progress))}))


def restore(path: Path, network: BasePolicy, design: dict[str, Any]) -> Progress:
    try:
        with safe_open(path, "pt") as file:
            progress = Progress(**json.loads(file.metadata()["progress"]))
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if changed := [key for key in design if design[key] != progress.design[key]]:
            begun = ", ".join(f"{key} {progress.design[key]}" for key in changed)
            raise LearningError(
                f"The training in {path.parent} began with {begun}. "
                "Give the same again, or name another folder."
            )
        network.load_state_dict({name: tensors.pop(name) for name in network.state_dict()})
        state: dict[int, dict[str, torch.Tensor]] = defaultdict(dict)
        for key, moment in tensors.items():
            number, name = key.split("/")
            state[int(number)][name] = moment
        network.optimizer.load_state_dict(network.optimizer.state_dict() | {"state": state})
    except (SafetensorError, KeyError, TypeError, ValueError, RuntimeError):
        raise LearningError(
            f"{path} is damaged, or is another learner's. Name another folder."
        ) from None
    return progress


def write_whole(path: Path, content: bytes) -> None:
    """An interrupt leaves the old file or the new one."""
    partial = path.with_suffix(".partial")
    partial.write_bytes(content)
    partial.replace(path)
