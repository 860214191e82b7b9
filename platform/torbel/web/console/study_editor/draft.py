"""A filled-in form as a study file, which is then read as if it had been uploaded."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from typing import Any

import tomli_w

from torbel.studies.design import Design
from torbel.studies.games import find_game
from torbel.studies.schema import HUMAN
from torbel.web.console.opening import read_upload
from torbel.web.console.study_editor.entries import Entry
from torbel.web.console.study_editor.sections import (
    BOT,
    MODEL,
    PART,
    PAYMENT,
    PLAYERS,
    Section,
    sections_for,
)

CONSENT, TREATMENT = "consent.md", "main"


def starter_consent() -> bytes:
    return (files("torbel") / "starter" / f"{CONSENT}.txt").read_bytes()


@dataclass
class Filled:
    entry: Entry
    text: str
    problems: list[str]


@dataclass
class FilledSection:
    section: Section
    rows: list[Filled]
    problems: list[str]

    @property
    def touched(self) -> bool:
        return any(row.problems or row.text != row.entry.initial_text for row in self.rows)


class Draft:
    def __init__(self, reference: str, given: Mapping[str, Any]) -> None:
        self._reference, self.game = reference, find_game(reference, Path())
        self._sections = sections_for(self.game)
        self._entries = [entry for section in self._sections for entry in section.entries]
        self._texts = {e.key: str(given.get(e.key, e.initial_text)) for e in self._entries}

    def read(self) -> Design:
        """Raises `NotOpened`."""
        return read_upload({"study.toml": self.toml.encode(), CONSENT: starter_consent()})

    def filled(self, problems: Sequence[tuple[str, str]]) -> list[FilledSection]:
        def about(key: str | None) -> list[str]:
            return [problem for where, problem in problems if where == key]

        return [
            FilledSection(
                section,
                [Filled(e, self._texts[e.key], about(e.key)) for e in section.entries],
                about(section.key),
            )
            for section in self._sections
        ]

    @cached_property
    def toml(self) -> str:
        players = {name: count for name, count in self._table(PLAYERS).items() if count}
        settings = self._stated_settings()
        top = self._table("")
        if HUMAN in players:
            top |= {PAYMENT: self._table(PAYMENT), "participants": {"consent": CONSENT}}
        agents = {
            name: {name: ""} | table
            for name in (BOT, MODEL)
            if ((table := self._table(f"agents.{name}")) and name in settings.values())
            or name in players
        }
        if agents:
            top["agents"] = agents
        if MODEL not in agents:
            top.pop("max_cost", None)
        # Table by table, or the short ones would be written inline, unlike those in the manual.
        tables = {
            "": top,
            "[[treatments]]\n": {"name": TREATMENT},
            "[treatments.players]\n": players,
            "[[parts]]\n": {"game": self._reference, **settings},
        }
        return "\n".join(heading + tomli_w.dumps(table) for heading, table in tables.items())

    def _table(self, key: str) -> dict[str, Any]:
        own = (entry for entry in self._entries if entry.key.rpartition(".")[0] == key)
        values = {entry.name: entry.read(self._texts[entry.key]) for entry in own}
        return {name: value for name, value in values.items() if value is not None}

    def _stated_settings(self) -> dict[str, Any]:
        """All but those at a default that is the same with people and without."""
        without = {name: field.default for name, field in self.game.settings.model_fields.items()}
        with_people = {entry.key: entry.initial for entry in self._entries}
        return {
            name: value
            for name, value in self._table(PART).items()
            if not value == without.get(name) == with_people[f"{PART}.{name}"]
        }
