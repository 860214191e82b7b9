"""One run's options, and the figures that it gathers."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from benchmarks import otree_system, torbel_system, uproot_system
from benchmarks.processes import profiled
from benchmarks.system import System

Name = Literal["torbel", "uproot", "otree"]
_SERVING: dict[Name, Callable[[Path, dict[str, str]], AbstractContextManager[System]]] = {
    "torbel": torbel_system.serving,
    "uproot": uproot_system.serving,
    "otree": otree_system.serving,
}


@dataclass
class Figure:
    measure: str
    label: str
    at_least: float | None = None
    at_most: float | None = None
    torbel: float | None = None
    uproot: float | None = None
    otree: float | None = None

    @property
    def met(self) -> bool | None:
        if self.torbel is not None and self.at_least is not None:
            return self.torbel >= self.at_least
        if self.torbel is not None and self.at_most is not None:
            return self.torbel <= self.at_most
        return None

    def as_dict(self) -> dict[str, Any]:
        return asdict(self) | {"met": self.met}


@dataclass
class Bench:
    # Gives the environment for a new, empty database.
    database: Callable[[], dict[str, str]]
    systems: list[Name]
    # In place of each measure's own number.
    people: int | None = None
    profile: Path | None = None
    figures: dict[tuple[str, str], Figure] = field(default_factory=dict)

    def note(
        self,
        measure: str,
        label: str,
        value: float,
        system: Name = "torbel",
        *,
        at_least: float | None = None,
        at_most: float | None = None,
    ) -> Figure:
        new = Figure(measure, label, at_least, at_most)
        figure = self.figures.setdefault((measure, label), new)
        setattr(figure, system, round(value, 3))
        return figure

    @contextmanager
    def folder(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix="torbel-benchmark-") as folder:
            yield Path(folder)

    @contextmanager
    def serving(self, name: Name = "torbel") -> Iterator[System]:
        with self.folder() as folder, _SERVING[name](folder, self.database()) as system:
            yield system

    def profiled(self, system: System, span: str) -> AbstractContextManager[None]:
        ours = isinstance(system, torbel_system.TorbelSystem)
        return profiled(system.pid, self.profile if ours else None, span)
