import math
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from torbel.commands import base
from torbel.payments.money import money
from torbel.studies.design import Design
from torbel.studies.dry_run import dry_run
from torbel.studies.estimate import Cell
from torbel.studies.pool_costs import estimate
from torbel.studies.reader import read_study
from torbel.studies.warnings import warnings


class Command(base.Command):
    help = "Check a study file. Show its cells, its length and its worst-case cost."

    def arguments(self, parser: CommandParser) -> None:
        parser.add_argument("study", type=Path, help="a study file")

    def run(self, options: Namespace) -> None:
        design = read_study(options.study)
        study, payment = design.study, design.study.payment
        cells = [estimate(design, treatment) for treatment in study.treatments]
        dry_run(design)
        costs = [cell.worst_cost for cell in cells if cell.worst_cost is not None]
        people = study.societies * sum(treatment.people for treatment in study.treatments)
        each = payment.most(study.participants.lobby_seconds)
        result = {
            "name": study.name,
            "cells": cells,
            **({"factors": design.factors} if design.factors else {}),
            "people": people,
            "currency": payment.currency,
            "worst_pay": None if each is None else people * each,
            "worst_model_cost": study.societies * sum(costs) if len(costs) == len(cells) else None,
            "warnings": list(warnings(design)),
        }
        self.report(result, _lines(design, result))


def _lines(design: Design, result: dict[str, Any]) -> Iterator[str]:
    yield f"{result['name']} is valid."
    if design.factors:
        crossed = (f"{name} ({', '.join(levels)})" for name, levels in design.factors.items())
        yield f"Cells: {len(design.cells)}, from {' × '.join(crossed)}."
    yield from map(_cell, result["cells"])
    if result["people"]:
        pay = result["worst_pay"]
        most = (
            "has no upper limit" if pay is None else f"is at most {money(pay, result['currency'])}"
        )
        yield f"Pay for {result['people']} seated people {most}."
    if design.models:
        cost = result["worst_model_cost"]
        most = "an unknown amount" if cost is None else f"at most ${cost:,.2f}"
        yield f"Model calls cost {most}."
    yield from (f"Warning: {warning}" for warning in result["warnings"])


def _cell(cell: Cell) -> str:
    players = " + ".join(f"{count} {name}" for name, count in cell.players.items())
    societies = "1 society" if cell.societies == 1 else f"{cell.societies} societies"
    line = f"  {cell.treatment}: {societies} of {players}; {cell.decisions:,} decisions each"
    if cell.longest_seconds is None:
        return line
    return (
        f"{line}; {math.ceil(cell.longest_seconds / 60)} minutes if every ask takes its full time"
    )
