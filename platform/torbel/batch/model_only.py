"""Model-only cases: each row of a table is put in the situation of some person's first decision."""

import random
from collections.abc import Collection

from torbel.engine.findings import FEWEST_SOCIETIES
from torbel.engine.text_files import UnreadableFile, decode_table
from torbel.history.first_decisions import (
    Case,
    by_treatment,
    check_balance,
    check_sources,
    earliest_decisions,
)
from torbel.history.twins import spec_of
from torbel.sessions.interventions import Refused
from torbel.sessions.models import Twin
from torbel.storage.models import Session
from torbel_agents.personas import BadPersona, Personas

_LONGEST_ID = 255


class ModelOnly:
    def __init__(
        self, session: Session, table: bytes, template: str, asks: Collection[str], seed: str
    ) -> None:
        """Raises `Refused` unless the rows can be of the people's population."""
        try:
            self.table = decode_table(table)
            self.personas = personas = Personas(self.table.encode(), template)
        except (BadPersona, UnreadableFile) as error:
            raise Refused(f"The personas: {error}") from None
        if len(personas.ids) < FEWEST_SOCIETIES or max(map(len, personas.ids)) > _LONGEST_ID:
            raise Refused(
                f"Give at least {FEWEST_SOCIETIES} personas, with ids of at most {_LONGEST_ID} "
                "characters."
            )
        self._seed = seed
        decisions = earliest_decisions(session, personas.template)
        rows = [personas.template.used(row) for row in personas.rows.values()]
        self._cases: dict[tuple[str, str], list[Case]] = {}
        for name, cases in decisions.items():
            if name in asks if asks else any(case.first for case in cases):
                treatments = by_treatment(name, cases)
                check_sources(cases, rows)
                check_balance(treatments, rows, name)
                self._cases |= {(each, name): first for each, first in treatments.items()}
        if not (self._cases or asks):
            raise Refused("No person made a first decision, so there is none to ask a persona.")

    def check_unchanged(self, twin: Twin) -> None:
        """A table may grow, but a row that has answered stays as it was."""
        answers = twin.predictions.filter(failure="").exclude(persona="")
        if asked := set(answers.values_list("persona", flat=True)):
            was, now = Personas(twin.personas.encode(), spec_of(twin).persona), self.personas
            for id in sorted(asked):
                if id not in now.rows or was.template.used(now.rows[id]) != was.template.used(
                    was.rows[id]
                ):
                    raise Refused(
                        f"The twin {twin.agent!r} has been asked as the persona {id!r}, which this "
                        "table lacks or has changed. Add rows only, or give the twin another name."
                    )

    @property
    def situations(self) -> set[tuple[int, str]]:
        """By society and ask."""
        return {(c.society.pk, c.ask.event.id) for cases in self._cases.values() for c in cases}

    def draws(self) -> list[tuple[str, Case]]:
        """In a drawn order, so that a run which stops early still has a random sample."""
        ids = random.Random(self._seed).sample(self.personas.ids, len(self.personas.ids))
        return [
            (id, random.Random(str((self._seed, id, cell))).choice(cases))
            for id in ids
            for cell, cases in self._cases.items()
        ]
