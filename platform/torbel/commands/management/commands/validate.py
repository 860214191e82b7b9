import math
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from torbel.commands import base, frozen
from torbel.studies import cost_notice
from torbel.studies.design import Design
from torbel.studies.dry_run import dry_run
from torbel.studies.estimate import Cell, Totals, cells_of
from torbel.studies.freezing.freezer import read_frozen
from torbel.studies.freezing.samples import Samples
from torbel.studies.model_checks import vet_models
from torbel.studies.money import money
from torbel.studies.warnings import warnings


class Command(base.Command):
    help = "Check a study file. Show its cells, its length and its worst-case cost."

    def arguments(self, parser: CommandParser) -> None:
        parser.add_argument("study", type=Path, help=frozen.STUDY_HELP)
        parser.add_argument(
            "--prompts", action="store_true", help="also print a request of each kind to each model"
        )

    def run(self, options: Namespace) -> None:
        design = read_frozen(options.study)
        study, payment = design.study, design.study.payment
        vet_models(design, study.max_cost)
        dry_run(design)
        cells = cells_of(design)
        people = study.societies * design.seats
        each = payment.most(study.participants.lobby_seconds)
        result: dict[str, Any] = {
            "name": study.name,
            "cells": cells,
            **({"factors": design.factors} if design.factors else {}),
            "people": people,
            "currency": payment.currency,
            "worst_pay": None if each is None else people * each,
            "worst_model_cost": Totals.of(cells).worst_model_cost,
            "warnings": [*warnings(design), *frozen.check_analysis(design, options.study)],
        }
        result |= {"prompts": list(_prompts(design))} if options.prompts else {}
        self.report(result, _lines(design, result))


def _prompts(design: Design) -> Iterator[dict[str, object]]:
    for treatment in design.study.treatments:
        for (agent, part, ask, _), text in Samples(design, treatment, as_sent=True).prompts.items():
            where = {"treatment": treatment.name, "agent": agent, "part": part, "ask": ask}
            yield {**where, "request": text}


def _lines(design: Design, result: dict[str, Any]) -> Iterator[str]:
    yield f"{result['name']} is valid."
    if design.factors:
        crossed = (f"{name} ({', '.join(levels)})" for name, levels in design.factors.items())
        yield f"Cells: {len(design.cells)}, from {' × '.join(crossed)}."
    if design.afterwards:
        yield "Each person plays alone, and is matched afterwards."
    yield from map(_cell, result["cells"])
    if result["people"]:
        pay = result["worst_pay"]
        most = (
            "has no upper limit" if pay is None else f"is at most {money(pay, result['currency'])}"
        )
        yield f"Pay for {base.counted(result['people'], 'seated person', 'seated people')} {most}."
    if design.models:
        yield f"Model calls cost {cost_notice.at_most(result['worst_model_cost'])}."
    yield from (f"Warning: {warning}" for warning in result["warnings"])
    for prompt in result.get("prompts", ()):
        yield "\n##### {treatment}: {agent}, part {part}, {ask}\n\n{request}".format_map(prompt)


def _cell(cell: Cell) -> str:
    players = " + ".join(f"{count} {name}" for name, count in cell.players.items())
    societies = base.counted(cell.societies, "society", "societies")
    decisions = base.counted(cell.decisions, "decision", "decisions")
    line = f"  {cell.treatment}: {societies} of {players}; {decisions} in each"
    if cell.longest_seconds is None:
        return line
    minutes = base.counted(math.ceil(cell.longest_seconds / 60), "minute", "minutes")
    return f"{line}; {minutes} if every ask takes its full time"
