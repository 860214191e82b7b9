"""The copy of a design that is rehearsed: faster, perhaps smaller, and tied to no real account."""

import json
import math
from decimal import Decimal
from typing import Any

from torbel.studies.design import Design


def for_rehearsal(
    design: Design,
    *,
    speed: float,
    societies: int,
    models: bool,
    seed: int,
    max_cost: Decimal | None = None,
) -> Design:
    raw = json.loads(design.model_dump_json())
    study = raw["study"]
    if design.study.seed is None:
        raw["seed"] = seed
    if societies != design.study.societies:
        study["societies"] = societies
        study["listing"] |= {"places": None, "max_places": None}
    if max_cost is not None:
        study["max_cost"] = str(max_cost)
    if not models:
        study["agents"] |= {name: {"bot": "random"} for name in design.models}
    study["link"] = {}
    study["prolific"] |= {"workspace": None, "project": None}
    if study["participants"]["recruiter"] == "mturk":
        study["participants"]["recruiter"] = "link"
    if design.study.has_people:
        _speed_up(raw, speed)
    return Design.model_validate_json(json.dumps(raw))


def _speed_up(raw: dict[str, Any], speed: float) -> None:
    people, payment = raw["study"]["participants"], raw["study"]["payment"]
    for key in ("lobby_seconds", "reading_seconds", "pace_seconds"):
        people[key] = people[key] and people[key] / speed
    payment["waiting_per_hour"] = f"{float(payment['waiting_per_hour']) * speed:.6f}"
    for part in (part for cell in raw["cells"].values() for part in cell):
        part["seconds"] /= speed
        # A game's own limits are known only by their names, and may have to be whole.
        for key, value in part["settings"].items():
            if key.endswith("_seconds") and type(value) in (int, float):
                part["settings"][key] = math.ceil(value / speed)
