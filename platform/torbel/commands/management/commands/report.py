from argparse import ArgumentTypeError, Namespace
from collections import defaultdict
from pathlib import Path

from django.core.management.base import CommandError, CommandParser

from torbel.commands import base, baselines
from torbel.engine.findings import Row


class Command(base.Command):
    help = "Write sessions' figures and contrasts as one HTML file. This is safe during play."

    def arguments(self, parser: CommandParser) -> None:
        base.add_sessions(parser)
        parser.add_argument(
            "--out", type=Path, metavar="FILE", required=True, help="the HTML file to write"
        )
        parser.add_argument(
            "--baseline",
            type=_named_file,
            action="append",
            default=[],
            metavar="NAME=FILE",
            help=f"published human data to show: {', '.join(baselines.NAMES)}",
        )

    def run(self, options: Namespace) -> None:
        # Its libraries are slow to import, and `--help` needs none of them.
        from torbel.analysis.reports.page import report

        sessions = base.chosen_sessions(options)
        if options.out.is_dir():
            raise CommandError(f"{options.out} is a folder. Name a file, such as report.html.")
        measured = _measured(options.baseline)
        options.out.parent.mkdir(parents=True, exist_ok=True)
        page, warnings = report(sessions, measured)
        options.out.write_text(page, encoding="utf-8")
        self.report(
            {"sessions": [s.pk for s in sessions], "out": str(options.out), "warnings": warnings},
            [*(f"Warning: {warning}" for warning in warnings), f"Wrote {options.out}"],
        )


def _named_file(text: str) -> tuple[str, Path]:
    name, _, file = text.partition("=")
    if name not in baselines.NAMES or not file:
        names = " or ".join(baselines.NAMES)
        raise ArgumentTypeError(f"{text!r} is not NAME=FILE, where NAME is {names}")
    return name, Path(file)


def _measured(files: list[tuple[str, Path]]) -> dict[str, list[Row]]:
    measures: dict[str, list[Row]] = defaultdict(list)
    for name, file in dict.fromkeys(files):
        measures[name].append(baselines.measure(name, file))
    return dict(measures)
