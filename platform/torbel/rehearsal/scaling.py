"""The copy of a design that is rehearsed: faster, perhaps smaller, and tied to no real account."""

import json
import math
from collections import Counter
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any

from torbel.studies.design import Design
from torbel.studies.schema import HUMAN

# Real seconds, in which everyone books.
_TO_BOOK = 3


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
    if screening := study.get("screening"):
        screening["require"] = "true"  # Random answers would say nothing of who qualifies.
    if booking := study.get("appointments"):
        del booking["times"][societies * sum(bool(t.people) for t in design.study.treatments) :]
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
    for key in ("early_minutes", "late_minutes") if "appointments" in raw["study"] else ():
        raw["study"]["appointments"][key] /= speed
    payment["waiting_per_hour"] = f"{float(payment['waiting_per_hour']) * speed:.6f}"
    for part in (part for cell in raw["cells"].values() for part in cell):
        part["seconds"] /= speed
        # A game's own limits are known only by their names, and may have to be whole.
        for key, value in part["settings"].items():
            if key.endswith("_seconds") and type(value) in (int, float):
                part["settings"][key] = math.ceil(value / speed)


def starting_now(design: Design) -> Design:
    """With its appointments one after another, from a moment from now."""
    if not (booking := design.study.appointments):
        return design
    early, late = (timedelta(minutes=m) for m in (booking.early_minutes, booking.late_minutes))
    first = datetime.now(UTC) + timedelta(seconds=_TO_BOOK) + early
    times = [first + number * (early + late) for number in range(len(booking.times))]
    return _with(design, appointments=booking.model_copy(update={"times": times}))


def its_past(design: Design) -> Design:
    """Stands in for the session that it continues: its own agents, up to that generation."""
    raw = json.loads(design.model_dump_json())
    study, wanted = raw["study"], raw["study"].pop("continues")
    treatment = min(design.study.treatments, key=lambda each: each.people)
    players = Counter(treatment.players)
    people = players.pop(HUMAN, 0)
    players[next(iter(+players))] += people
    study["treatments"] = [{"name": treatment.name, "players": players}]
    raw["cells"], raw["levels"] = {treatment.name: raw["cells"][treatment.name]}, {}
    for part in filter(lambda part: part["instructions"], raw["cells"][treatment.name]):
        part["settings"] |= {"generations": max(wanted["generation"] - 1, 2), "schedule": []}
    for key in ("wave", "appointments"):
        study.pop(key, None)
    return Design.model_validate_json(json.dumps(raw))


def continuing(design: Design, session: str) -> Design:
    assert design.study.continues
    source = {"session": session, "treatment": None}
    return _with(design, continues=design.study.continues.model_copy(update=source))


def _with(design: Design, **tables: object) -> Design:
    return design.model_copy(update={"study": design.study.model_copy(update=tables)})
