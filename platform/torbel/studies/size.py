"""How large any study may be. An upload has lower limits."""

import math
from pathlib import Path
from typing import Any

from torbel.engine.schedule import in_force
from torbel.engine.text_files import UnreadableFile
from torbel.studies.design import Design, FrozenPart
from torbel.studies.schema import Treatment

TEXT_MB = 1
TABLE_MB = 100
TURNS_A_SOCIETY = 500_000

# The settings that say how often a game repeats.
_REPEATS = ("generations", "plays", "rounds", "negotiations", "max_turns")
_PROBES = 2


def read_at_most(path: Path, megabytes: int) -> bytes:
    with path.open("rb") as file:
        data = file.read(megabytes * 2**20 + 1)
    if len(data) > megabytes * 2**20:
        raise UnreadableFile(f"{path.name} is larger than {megabytes} MB, which is the limit")
    return data


def turns_of_a_society(design: Design, treatment: Treatment) -> int:
    size, turns = treatment.size, 0
    planned = design.plan(treatment.name, 1, ()).parts
    for frozen, part in zip(design.cells[treatment.name], planned, strict=True):
        own = max(era.asks_per_player(era.together(size)) for _, era in part.settings.eras())
        turns += size * own * _turns(frozen)
    return turns


def _turns(part: FrozenPart) -> int:
    """Of one player, as if the schedule's longest generation were every one."""
    schedule = part.settings.get("schedule", ())
    starts = {start for c in schedule for start in (c["generation"], (c["until"] or 0) + 1)}
    return max(_turns_under(in_force(part.settings, start)) for start in {1, *starts})


def _turns_under(settings: dict[str, Any]) -> int:
    lines = settings.get("chat_messages", 0) if settings.get("chat") else 0
    lines += settings.get("appeal_exchanges", 0) if settings.get("appeals") else 0
    probes = _PROBES if settings.get("justice_probe") else 0
    between = settings["generations"] * (settings["deliberation"] + probes)
    repeats = map(settings.get, _REPEATS)
    return int(
        math.prod(count or 1 for count in repeats if isinstance(count, int)) * (1 + lines) + between
    )
