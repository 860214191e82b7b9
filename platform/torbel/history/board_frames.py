"""A board's frames, from any table whose name ends in `_frames`. docs/writing-a-game.md has the
format. Nothing else of the log is read but who played, so a long game opens quickly."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Q

from torbel.engine import events
from torbel.engine.findings import FRAMES
from torbel.history.wording import name_of, who
from torbel.storage.models import Entry, Society

_CELL = r"\d{1,2}:\d{1,2}"
_SEAT = r"\d{1,4}"
_LISTS = {
    column: re.compile(rf"({item}( {item})*)?", re.ASCII)
    for column, item in {
        "cells": rf"{_CELL}:[!-~]{{2}}",
        "players": rf"{_SEAT}:{_CELL}:[nesw]:\d+:-?\d+(\.\d+)?(e[-+]\d+)?",
        "beams": rf"{_SEAT}:{_CELL}",
    }.items()
}
_SIGHT = re.compile(r"\d{1,2}:\d{1,2}:\d{1,2}", re.ASCII)
_USUAL_SIGHT = "9:1:5"
_MOST = {"trial": 10**6, "step": 10**6, "height": 100, "width": 100}


class BadFrame(Exception):
    pass


@dataclass
class Trial:
    title: str
    game: str
    height: int
    width: int
    sight: str
    # By seat, its player's name and who played.
    seats: dict[int, tuple[str, str]]
    # Each one's step, cells, players and beams, as they were recorded.
    frames: list[tuple[int, str, str, str]] = field(default_factory=list)
    # Where the step-by-step replay has it.
    place: str = ""


def trials_of(society: Society) -> list[Trial]:
    """In the order that they began. Groups that play side by side have trials of their own."""
    trials: dict[tuple[Any, ...], Trial] = {}
    log = list(_events(society))
    records = (event.row for event in log if isinstance(event, events.Recorded))
    oracles = [row.get("agent") for row in records if row.get("oracle")]
    seats: dict[int, tuple[str, str]] = {}
    game = ""
    for event in log:
        if isinstance(event, events.Began):
            game = event.game
        elif isinstance(event, events.Seated):
            oracle = event.occupant.kind == "bot" and event.occupant.agent in oracles
            played_by = f"{event.occupant.agent} (oracle bot)" if oracle else who(event.occupant)
            seats[event.seat] = name_of(event), played_by
        elif isinstance(event, events.Recorded) and event.table.endswith(FRAMES):
            row, place = _checked(event.table, event.row), event.place
            key = place.part, place.generation, event.branch, row["trial"], event.table
            if key not in trials:
                size, sight = (row["height"], row["width"]), row.get("sight", _USUAL_SIGHT)
                trials[key] = Trial("", game, *size, sight, dict(seats))
                levels = {"part": place.part, "generation": place.generation, "play": place.play}
                trials[key].place = "&".join(f"{k}={at}" for k, at in levels.items() if at)
            trials[key].frames.append((row["step"], row["cells"], row["players"], row["beams"]))
    _name(trials)
    return list(trials.values())


def _name(trials: Mapping[tuple[Any, ...], Trial]) -> None:
    """By whatever tells them apart."""
    parts, generations = ({key[level] for key in trials} for level in (0, 1))
    branches: dict[tuple[int, ...], list[str]] = {}
    for part, generation, branch, number, _ in trials:
        branches.setdefault((part, generation, number), []).append(branch)
    for (part, generation, branch, number, _), trial in trials.items():
        groups = branches[part, generation, number]
        words = (
            f"part {part}" * (len(parts) > 1),
            f"generation {generation}" * (len(generations) > 1),
            f"group {groups.index(branch) + 1}" * (len(groups) > 1),
            f"trial {number}",
        )
        trial.title = ", ".join(filter(None, words)).capitalize()


def _checked(table: str, row: Mapping[str, Any]) -> Mapping[str, Any]:
    wrong = [c for c, most in _MOST.items() if not _is_within(row.get(c), c != "step", most)]
    wrong += [c for c, pattern in _LISTS.items() if not _matches(pattern, row.get(c))]
    wrong += [] if _matches(_SIGHT, row.get("sight", _USUAL_SIGHT)) else ["sight"]
    if wrong:
        raise BadFrame(f"A row of {table} has a missing or malformed {' and '.join(wrong)}.")
    return row


def _is_within(value: object, least: int, most: int) -> bool:
    return type(value) is int and least <= value <= most


def _matches(pattern: re.Pattern[str], value: object) -> bool:
    return isinstance(value, str) and bool(pattern.fullmatch(value))


def _events(society: Society) -> Iterator[events.Event]:
    frames, oracles = Q(event__contains=f'{FRAMES}","row":'), Q(event__contains='"oracle":1')
    records = Q(event__startswith='{"event":"recorded"') & (frames | oracles)
    began, seated = (Q(event__startswith=f'{{"event":"{tag}"') for tag in ("began", "seated"))
    entries = Entry.objects.filter(records | began | seated, log_id=society.log_id)
    return map(events.load, entries.order_by("sequence").values_list("event", flat=True))
