"""What the agents of one run share."""

import time
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from torbel.otree.model import Model
from torbel.otree.pages import Address
from torbel.otree.records import Records, Setup
from torbel.otree.seating import Seating
from torbel.otree.server import Server

Adapter = Callable[[Any], Awaitable[None]]


@dataclass
class Run:
    server: Server
    records: Records
    setup: Setup
    seating: Seating
    model: Model | None
    adapters: Mapping[str, Adapter]
    tell: Callable[[str], None]
    problems: list[dict[str, str]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    sources: Counter[str] = field(default_factory=Counter)
    moved: float = field(default_factory=time.monotonic)
    any_page: Address | None = None

    @property
    def has_people(self) -> bool:
        """Or another run's agents, who must not be stranded either."""
        return len(self.seating.agents) < self.seating.seats

    @property
    def advice(self) -> str:
        return (
            "To move people on, press “Advance slowest participants” at "
            f"{self.server.url}/SessionMonitor/{self.seating.session}"
        )

    def warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)
            self.tell(warning)

    def report(self, address: Address, problem: str, consequence: str) -> None:
        """The researcher hears at once, and once for each page."""
        app = address.app
        if all((known["app"], known["page"]) != (app, address.name) for known in self.problems):
            self.problems.append({"app": app, "page": address.name, "problem": problem})
            self.tell(f"Cannot play {app}/{address.name}: {problem}")
        if self.has_people:
            seats = {*range(1, self.seating.seats + 1)}
            seats -= {agent.id_in_session for agent in self.seating.agents}
            listed = ", ".join(map(str, sorted(seats)))
            self.warn(
                f"{consequence} {app}/{address.name}, which may hold up the people in these "
                f"seats: {listed}. {self.advice}"
            )
