"""Places in a study file, and where a place is after the file has changed."""

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

Step = str | int
Path = tuple[Step, ...]


class Change(NamedTuple):
    do: Literal["put", "remove", "insert", "move", "rename"]
    path: Path
    # The last step of its path afterwards, for a move or a rename.
    to: Step = ""


def value_at(data: Any, path: Path) -> Any:
    """None where there is nothing, since TOML has no such value."""
    for step in path:
        if isinstance(data, dict):
            data = data.get(step)
        elif isinstance(data, list) and isinstance(step, int) and 0 <= step < len(data):
            data = data[step]
        else:
            return None
    return data


def within(path: Path, outer: Path) -> bool:
    return path[: len(outer)] == outer


def key_of(path: Path) -> str:
    """As the reader writes it in a problem."""
    steps = (f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in path)
    return "".join(steps).removeprefix(".")


def followed(path: Path, changes: Iterable[Change]) -> Path | None:
    """None if what was there has been removed."""
    for do, (*outer, at), to in changes:
        depth = len(outer)
        if len(path) <= depth or not within(path, tuple(outer)):
            continue
        step = path[depth]
        if step == at and do in ("move", "rename"):
            step = to
        elif step == at and do == "remove":
            return None
        elif isinstance(step, int) and isinstance(at, int):
            step -= do in ("remove", "move") and step > at
            step += (do == "insert" and step >= at) or (do == "move" and step >= int(to))
        path = (*outer, step, *path[depth + 1 :])
    return path
