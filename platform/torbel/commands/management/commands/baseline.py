from argparse import Namespace
from pathlib import Path

from django.core.management.base import CommandParser

from torbel.commands import base, baselines


class Command(base.Command):
    help = "Apply a game's own scoring and measures to published human data that you bring."

    def arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", choices=baselines.NAMES, help="whose data it is")
        parser.add_argument("file", type=Path, help="the data, as its authors published it")

    def run(self, options: Namespace) -> None:
        measures = baselines.measure(options.name, options.file)
        self.report(measures, base.figure_lines(measures))
