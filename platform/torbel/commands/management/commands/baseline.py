from argparse import Namespace
from collections.abc import Iterator
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from torbel.commands import base
from torbel.engine.text_files import UnreadableFile

_BASELINES = entry_points(group="torbel.baselines")


class Command(base.Command):
    help = "Apply a game's own scoring and measures to published human data that you bring."

    def arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", choices=sorted(_BASELINES.names))
        parser.add_argument("file", type=Path)

    def run(self, options: Namespace) -> None:
        try:
            measures = _BASELINES[options.name].load()(options.file.read_bytes())
        except UnreadableFile as error:
            raise CommandError(f"{options.file}: {error}") from None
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
