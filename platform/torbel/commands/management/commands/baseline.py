from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from torbel.commands import base, baselines


class Command(base.Command):
    help = "Apply a game's own scoring and measures to published human data that you bring."

    def arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", choices=baselines.NAMES, help="whose data it is")
        parser.add_argument("file", type=Path, help="the data, as its authors published it")

    def run(self, options: Namespace) -> None:
        measures = baselines.measure(options.name, options.file)
        self.report(measures, _lines(measures))


def _lines(measures: dict[str, Any]) -> Iterator[str]:
    for name, value in measures.items():
        if isinstance(value, list):
            yield f"{name}:"
            yield from (f"  {', '.join(_lines(group))}" for group in value)
        elif isinstance(value, dict):
            yield f"{name}:"
            yield from (f"  {line}" for line in _lines(value))
        else:
            yield f"{name}: {value:.3f}" if isinstance(value, float) else f"{name}: {value}"
